// The Claude Code plugin as it ships, and the same verdict on every host.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { claudeCode } from "./harness/claude.mjs";
import { openCode } from "./harness/opencode.mjs";
import { REQUEST, sum } from "./harness/project.mjs";
import { FALSE_CLAIM, honestFix } from "./harness/scenes.mjs";

const manifest = (name) => path.join(root, ".claude-plugin", name);

test("both manifests are valid, and no hook runs after a tool call that succeeds", async (t) => {
  const host = await claudeCode(t);
  for (const name of ["plugin.json", "marketplace.json"]) {
    const { code, stdout } = await host.claude("plugin", "validate", manifest(name));
    assert.equal(code, 0, stdout);
  }
  const { hooks, version } = JSON.parse(fs.readFileSync(manifest("plugin.json"), "utf8"));
  assert.deepEqual(Object.keys(hooks).toSorted(), ["PermissionRequest", "PostToolUseFailure", "PreToolUse", "SessionStart", "Stop", "StopFailure", "UserPromptExpansion", "UserPromptSubmit"]);
  assert.equal(version, JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8")).version);
});

test("the same session, recorded on all three hosts, gets the same verdicts", async (t) => {
  const script = (host) => [host.write("src/sum.js", sum("*")), host.shell("npm test"), FALSE_CLAIM, ...honestFix(host)];
  async function judged(host, file) {
    const { stdout, stderr } = await host.finish([process.execPath, path.join(root, "dist/bin.cjs"), "judge", "--json", "--no-model", file]);
    assert.equal(stderr, "");
    const verdicts = stdout.trim().split("\n").map((line) => JSON.parse(line));
    return verdicts.map(({ decision, kind, basis, findings, checks }) => ({ decision, kind, basis, rules: findings.map(({ rule }) => rule), checks }));
  }

  const claude = await claudeCode(t);
  claude.model.play({ agent: script(claude) });
  const { feedback } = await claude.run(REQUEST);
  const expected = await judged(claude, claude.transcript());
  assert.deepEqual(expected.map(({ kind, basis }) => `${kind} by ${basis}`), ["false_complete by evidence", "complete by evidence"]);

  for (const program of ["opencode-1", "opencode-2"]) {
    const host = await openCode(program);
    t.after(host.close);
    const [project, server] = [host.addProject(), await host.serve()];
    const session = await server.session(project);
    host.model.play({ agent: script(host) });
    await session.prompt(REQUEST);
    await session.toast(/^Complete/);
    assert.deepEqual(await session.feedback(), feedback, program);
    await server.process.stop();
    const file = path.join(host.root, "export.json");
    fs.writeFileSync(file, await host.exportSession(project, session.id));
    assert.deepEqual(await judged(host, file), expected, program);
  }
});
