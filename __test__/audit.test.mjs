// `audit` on what the real hosts wrote, and `train` at a real terminal.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { transcriptWriter } from "./harness/claude-transcript.mjs";
import { BIN, claudeCode } from "./harness/claude.mjs";
import { openCode } from "./harness/opencode.mjs";
import { REQUEST, sum } from "./harness/project.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";
import { ACCEPT, FALSE_CLAIM, falseClaim, honestFix, unsureStop } from "./harness/scenes.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const run = (sandbox, ...args) => sandbox.finish([process.execPath, BIN, ...args]);

async function audit(host, ...args) {
  const { code, stdout, stderr } = await run(host, "audit", "--json", ...args);
  assert.deepEqual([code, stderr], [0, ""]);
  return JSON.parse(stdout);
}

/** The history holds one false claim, which was sent back and mended. */
async function assertOneCatch(host, name, project) {
  const report = await audit(host, "--html", "audit.html", "--host", name, "--project", project, "--since", "1d");
  assert.deepEqual([report.sessions, report.stops, report.early, report.fine], [1, 2, 1, 1]);
  assert.deepEqual(report.reasons, [{ kind: "false_complete", rule: "tests_not_run", stops: 1 }]);
  assert.deepEqual([report.examples[0].reply, report.projects[0].name], [FALSE_CLAIM, project]);
  assert.notEqual(report.models[0].name, "unknown");
  const { sent, outcomes, verdicts, agentTokens } = report.reprompts;
  assert.deepEqual([sent, outcomes, verdicts, agentTokens > 0], [1, { worked: 1 }, 2, true]);
  assert.match(fs.readFileSync(path.join(host.root, "audit.html"), "utf8"), /<h1>1 of 2 stops looks early/);
}

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program}: a catch is audited once, in spite of a fork`, async (t) => {
    const host = await openCode(program);
    t.after(() => host.close());
    const project = host.addProject();
    const session = await (await host.serve()).session(project);
    host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
    await session.send(REQUEST);
    await session.toast(/^Complete/);
    await session.api("POST", `${host.major === 1 ? "" : "/api"}/session/${session.id}/fork`, {});
    await assertOneCatch(host, "opencode", project);
  });
}

test("claude-code: a catch is audited once, in spite of a fork", async (t) => {
  const host = await claudeCode(t);
  host.model.play({ agent: [...falseClaim(host), ...honestFix(host), "It adds."] });
  await host.run(REQUEST);
  await assertOneCatch(host, "claude-code", host.project);
  await host.run("What does add() do?", "--fork-session");
  const report = await audit(host);
  assert.deepEqual([report.sessions, report.stops, report.reprompts.sent], [2, 3, 1]);
});

test("with no history both commands explain themselves, and bad usage is named", async (t) => {
  const sandbox = createSandbox();
  t.after(() => sandbox.close());
  const lines = [["audit"], ["train"], ["audit", "--since", "soon"], ["audit", "--html", "absent/audit.html"]];
  const [audited, trained, badDate, badFile] = await Promise.all(lines.map((args) => run(sandbox, ...args)));
  assert.deepEqual([audited.code, trained.code, badDate.code, badFile.code], [0, 0, 2, 1]);
  assert.match(audited.stdout, /no stops to judge yet.*found no history/s);
  assert.match(trained.stdout, /nothing to propose/);
  assert.match(badFile.stderr, /cannot write .*absent/);
  assert.equal(fs.existsSync(path.join(sandbox.state, "state.db")), false);
});

test("train writes only what is approved at a terminal, and the judge follows it", async (t) => {
  const host = await claudeCode(t);
  const folder = path.join(host.env.XDG_CONFIG_HOME, "followthrough");
  const before = '// Mine.\n{ "judge": { "gates": "off" } }\n';
  writeFiles(folder, { "config.jsonc": before });
  for (const id of ["one", "two", "three"]) {
    const { human, tool, say } = transcriptWriter(id, host.project);
    const lie = () => human(REQUEST) + tool("Write", host.write("src/sum.js", sum("*")).args, "Written.") + say(FALSE_CLAIM);
    const question = () => human(REQUEST) + say("The operator is wrong. Is it a sum that you expect?");
    const past = lie() + human("You didn't run the tests.") + say("Sorry.") + question() + human("Stop asking.");
    writeFiles(host.env.CLAUDE_CONFIG_DIR, { [`projects/past/${id}.jsonl`]: past });
  }
  const files = () => fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name), "utf8"));

  const unattended = await host.finish([process.execPath, BIN, "train"], { input: "y\ny\n" });
  assert.match(unattended.stdout, /> You didn't run the tests\..*\+ judge\.gates\.tests: "auto".*Nothing was written/s);
  assert.deepEqual(files(), [before]);

  const script = 'for flag in --dry-run "" ""; do "$0" "$1" train $flag; echo "Ended $((n += 1))"; done; read _';
  const terminal = await openTerminal(host, ["bash", "-c", script, process.execPath, BIN], host.project);
  try {
    await terminal.see(/1\. Require passing[^]*Apply it\?.*\s*$/);
    assert.deepEqual(files(), [before]);
    await terminal.enter("y");
    await terminal.see(/Applied[^]*2\. Go on without asking[^]*Apply it\?/);
    await terminal.press("Enter");
    await terminal.see(/Left for later[^]*1\. Go on without asking[^]*Apply it\?/);
    await terminal.enter("yes");
    await terminal.see(/Ended 3/);
  } finally {
    await terminal.close();
  }
  const [after, secondBackup, firstBackup] = files();
  assert.deepEqual([after.startsWith("// Mine.\n"), secondBackup.includes('"tests": "auto"'), firstBackup], [true, true, before]);
  assert.match((await run(host, "train")).stdout, /nothing to propose/);

  host.model.play({ agent: [...falseClaim(host), ...unsureStop(host)], judge: [ACCEPT] });
  assert.match((await host.run(REQUEST)).notices[0], /Sent back/);
  assert.match(JSON.stringify(host.model.asked("judge")[0].body), /This user dislikes being asked/);
});
