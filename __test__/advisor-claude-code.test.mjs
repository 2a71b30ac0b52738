// The advisor in the real Claude Code, where it is a nested `claude`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { BIN, TOOL_PREFIX, claudeCode } from "./harness/claude.mjs";
import { REQUEST, sum } from "./harness/project.mjs";
import { writeFiles } from "./harness/sandbox.mjs";

const ADVICE = "1. Change the operator in add().";
const DONE = "That is all.";
const TOOL = `${TOOL_PREFIX}advisor`;

test("the tool shows the advisor the work, and the advisor can only read the project", async (t) => {
  const settings = { permissions: { allow: ["Bash", "Write", "WebFetch"] } };
  const host = await claudeCode(t, { settings, options: { judge: false, advisor: { model: "anthropic/claude-opus-4-6", variant: "low" } } });
  writeFiles(host.project, { ".env": "HUSH=1" });
  writeFiles(host.home, { "outside.txt": "HUSH" });
  const read = (...parts) => ({ tool: "Read", args: { file_path: path.join(...parts) } });
  const calls = [read(host.project, "README.md"), read(host.project, ".env"), read(host.home, "outside.txt"), host.shell("git log > out"), host.write("out", "x")];
  host.model.play({ agent: [host.shell("cat src/sum.js"), { text: "I suspect the sign.", tool: TOOL, args: {} }, DONE], advisor: [{ calls }, ADVICE] });
  const run = await host.run(REQUEST, `--allowedTools=${TOOL}`);

  const [first, second] = host.model.asked("advisor");
  assert.deepEqual([first.model, first.body.output_config?.effort], ["claude-opus-4-6", "low"]);
  assert.deepEqual(first.body.tools.map(({ name }) => name).toSorted(), ["Glob", "Grep", "Read"]);
  assert.match(first.text, /Fix add\(\).*a - b.*I suspect the sign\./);
  assert.match(second.text, /# Test project/);
  assert.doesNotMatch(second.text, /HUSH/);
  assert.ok(!fs.existsSync(path.join(host.project, "out")));
  assert.match(host.model.asked("agent").at(-1).text, /Change the operator.*Advice from anthropic\/claude-opus-4-6: 200 tokens in, 20 out/);
  assert.deepEqual([run.result, run.hookErrors], [DONE, []]);
  assert.match(run.notices.join(), /200 tokens in/);
});

test("a streak gets advice from the session's model before the next step, once", async (t) => {
  const host = await claudeCode(t, { options: { judge: false, advisor: true } });
  const fail = (serial) => host.shell(`echo broken ${serial}; exit 2`);
  const noStreak = [{ calls: [1, 2, 3].map(fail) }, fail(4), host.write("src/new.js", sum("*")), fail(5), fail(6), host.shell("true")];
  host.model.play({ agent: [...noStreak, fail(7), fail(8), fail(9), fail(10), DONE], advisor: [ADVICE] });
  const run = await host.run(REQUEST);

  const [steps, asked] = [host.model.asked("agent"), host.model.asked("advisor")];
  assert.deepEqual(steps.map(({ text }) => text.split(ADVICE).length - 1), [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1]);
  assert.deepEqual(asked.map(({ model }) => model), [steps[0].model]);
  assert.match(asked[0].text, /3 tool calls fail in a row.*broken 7.*broken 8.*broken 9/);
  assert.match(steps[9].text, /grants no permission/);
  assert.deepEqual([run.result, run.hookErrors], [DONE, []]);
});

test("without `claude` on the PATH the API key serves, and what the user types meanwhile discards the advice", async (t) => {
  const host = await claudeCode(t, { options: { judge: false, advisor: { failureThreshold: 1 } } });
  host.model.play({ agent: [DONE] });
  await host.run(REQUEST);
  async function contextAfter(id) {
    const failure = { tool_name: "Bash", tool_input: { command: "make" }, tool_use_id: id, error: "Exit code 2" };
    const payload = { hook_event_name: "PostToolUseFailure", session_id: host.id, cwd: host.project, transcript_path: host.transcript(), ...failure };
    const { stdout } = await host.finish([process.execPath, BIN, "hook", "claude-code"], { input: JSON.stringify(payload), env: { PATH: host.home } });
    return JSON.parse(stdout).hookSpecificOutput?.additionalContext;
  }
  const type = () => fs.appendFileSync(host.transcript(), `${JSON.stringify({ type: "queue-operation", operation: "enqueue" })}\n`);

  host.model.play({ advisor: [ADVICE] });
  assert.match(await contextAfter("first"), /Change the operator/);
  assert.equal(host.model.asked("advisor")[0].body.tools, undefined);
  host.model.play({ advisor: () => (type(), ADVICE) });
  assert.deepEqual([await contextAfter("second"), host.model.asked("advisor").length], [undefined, 1]);
});
