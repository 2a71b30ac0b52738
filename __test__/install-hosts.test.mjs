// A clean home: after `install` each real host catches a premature stop, and after `uninstall` it does not.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { TOOL_PREFIX, claudeCode } from "./harness/claude.mjs";
import { contents, followthrough } from "./harness/installing.mjs";
import { openCode, records } from "./harness/opencode.mjs";
import { binary } from "./harness/programs.mjs";
import { FILES, REQUEST } from "./harness/project.mjs";
import { startRegistry } from "./harness/registry.mjs";
import { FALSE_CLAIM, TRUE_CLAIM, falseClaim, honestFix } from "./harness/scenes.mjs";

async function succeed(host, ...args) {
  const { code, stdout, stderr } = await followthrough(host, args);
  assert.deepEqual([code, stderr], [0, ""], stdout);
  return stdout;
}

async function judgements(host) {
  const project = host.addProject({ files: { ...FILES, "opencode.json": "{}" } });
  host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
  const { code, stdout, stderr } = await host.run(project, REQUEST);
  assert.equal(code, 0, stderr);
  return [records(project).length, (stdout + stderr).includes(TRUE_CLAIM)];
}

for (const [program, found] of [["opencode-1", /Found OpenCode 1 \(1\./], ["opencode-2", /Found OpenCode 2 \(2\./]]) {
  test(`${program} judges after install, and not after uninstall`, async (t) => {
    const host = await openCode(program, { plugin: null });
    t.after(host.close);
    host.env.PATH = `${path.dirname(binary(program))}:${host.env.PATH}`;
    assert.match(await succeed(host, "install", "--yes"), found);
    assert.equal(fs.existsSync(path.join(host.env.XDG_CONFIG_HOME, "opencode/tui.json")), host.major === 1);
    assert.deepEqual(await judgements(host), [2, true]);
    await succeed(host, "uninstall", "--yes");
    assert.deepEqual(await judgements(host), [0, false]);
    assert.match(await succeed(host, "why"), /^Session ses_\w+ in .*project-1.*\nComplete: [^]*Before that: Sent back \(1 of 3\)/);
  });
}

async function judgesInClaudeCode(host) {
  const guide = { tool: `${TOOL_PREFIX}set_reflection`, args: { guidance: "Be strict." } };
  host.model.play({ agent: [guide, ...falseClaim(host), ...honestFix(host)] });
  const run = await host.run(REQUEST);
  assert.deepEqual([run.result, run.feedback.length, run.hookErrors], [TRUE_CLAIM, 1, []]);
  assert.match(host.model.asked("agent")[1].text, /The guidance is set for this session/);
}

test("Claude Code has the hooks, tools, commands and skills after install, and no hook after uninstall", async (t) => {
  const host = await claudeCode(t, { plugin: false });
  assert.match(await succeed(host, "install", "--yes"), /Found Claude Code \(2\./);
  await judgesInClaudeCode(host);
  assert.match(JSON.stringify(host.model.asked("agent")[0]), /followthrough:readiness-check/);
  assert.match((await host.run("/followthrough status")).result, /Last verdict: Complete/);
  assert.match(await succeed(host, "why", host.id.slice(0, 8)), new RegExp(`^Session ${host.id} [^]*Check: npm test \\(pass\\)`));
  assert.equal((await followthrough(host, ["why", "nobody"])).code, 1);

  await succeed(host, "uninstall", "--yes");
  assert.equal(fs.readFileSync(path.join(host.env.CLAUDE_CONFIG_DIR, "settings.json"), "utf8"), "{}");
  host.model.play({ agent: falseClaim(host) });
  const run = await host.run(REQUEST);
  assert.deepEqual([run.result, run.feedback, run.notices], [FALSE_CLAIM, [], []]);
});

test("installed by npx, the hosts go on judging once its cache is cleared", async (t) => {
  const host = await claudeCode(t, { plugin: false });
  const registry = await startRegistry(host);
  t.after(registry.close);
  const { name, version } = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8"));
  const opencode = await openCode("opencode-2", { plugin: null, env: { npm_config_offline: "false" } });
  t.after(opencode.close);
  for (const { home } of [host, opencode]) fs.writeFileSync(path.join(home, ".npmrc"), `registry=${registry.url}\n`);
  const folder = path.join(opencode.env.XDG_CONFIG_HOME, "opencode");
  const installed = await host.finish(["npx", "--yes", name, "install", "--yes"], { env: { OPENCODE_CONFIG_DIR: folder } });
  assert.equal(installed.code, 0, installed.stderr);
  assert.deepEqual(JSON.parse(fs.readFileSync(path.join(folder, "opencode.json"), "utf8")).plugin, [`${name}@${version}`]);
  fs.rmSync(path.join(host.home, ".npm"), { recursive: true });
  await judgesInClaudeCode(host);
  assert.deepEqual(await judgements(opencode), [2, true]);
  await succeed(host, "uninstall", "--yes");
  assert.deepEqual(contents(path.join(host.env.XDG_DATA_HOME, "followthrough")), {});
});
