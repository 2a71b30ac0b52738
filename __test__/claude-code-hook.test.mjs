// The hook and the MCP server as processes, on input that the real Claude Code does not give on demand.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { transcriptWriter } from "./harness/claude-transcript.mjs";
import { BIN, isRunning } from "./harness/claude.mjs";
import { turnEverythingOn } from "./harness/everything.mjs";
import { closeWithWorker, workerOf } from "./harness/phone.mjs";
import { FILES, REQUEST, sum } from "./harness/project.mjs";
import { createSandbox, until, writeFiles } from "./harness/sandbox.mjs";
import { FALSE_CLAIM } from "./harness/scenes.mjs";

const SESSION = "11111111-2222-3333-4444-555555555555";
const HOOK = [process.execPath, BIN, "hook", "claude-code"];
const STANDS = { code: 0, stdout: "", stderr: "" };

/** A stop that is sent back unless something is wrong. */
function setUp(t, reply = FALSE_CLAIM) {
  const sandbox = createSandbox();
  t.after(sandbox.close);
  const project = sandbox.addProject(FILES);
  const writer = transcriptWriter(SESSION, project);
  const transcript = path.join(sandbox.root, "session.jsonl");
  const edit = { file_path: path.join(project, "src/sum.js"), content: sum("*") };
  fs.writeFileSync(transcript, writer.human(REQUEST) + writer.tool("Write", edit, "Written.") + writer.say(reply));
  const stop = { hook_event_name: "Stop", session_id: SESSION, transcript_path: transcript, cwd: project, last_assistant_message: reply };
  const payload = (fields) => JSON.stringify({ ...stop, ...fields });
  const log = path.join(sandbox.state, "followthrough.log");
  return {
    ...sandbox,
    project,
    transcript,
    payload,
    hook: (input, env) => sandbox.finish(HOOK, { input, env }),
    takeLog() {
      const text = fs.readFileSync(log, "utf8");
      fs.rmSync(log);
      return text;
    },
    files: () => fs.readdirSync(sandbox.root, { recursive: true }),
  };
}

test("bad input lets the stop stand, logs the cause and writes nowhere unexpected", async (t) => {
  const { root, project, transcript, payload, hook, takeLog, files } = setUp(t);
  const whole = fs.readFileSync(transcript, "utf8");
  writeFiles(root, { "empty.jsonl": "", "torn.jsonl": whole.slice(0, -40), "junk.jsonl": "\0\xff not JSON\n".repeat(1000), "huge.jsonl": "" });
  fs.truncateSync(path.join(root, "huge.jsonl"), 100 << 20);
  execFileSync("mkfifo", [path.join(root, "fifo")]);
  const reading = (name) => payload({ transcript_path: path.resolve(root, name) });
  const before = new Set(files());
  const cases = [
    ["", /stdin is empty/],
    ['{"session_id": "a', /stdin is not JSON/],
    [Buffer.from([0xff, 0, 0xc3, 0x28]), /stdin is not JSON/],
    ["[1]", /not a JSON object/],
    ...[undefined, "", 7].map((id) => [payload({ session_id: id }), /no session id/]),
    ...["../../escape", "/tmp/a", "a\nb", "a\0b", ".", "x".repeat(300)].map((id) => [payload({ session_id: id }), /session id is not/]),
    ...["project-1", `${project}/../home`, `${project}/gone`].map((cwd) => [payload({ cwd }), /not the plain, absolute path/]),
    [payload({ transcript_path: null }), /named no transcript/],
    [reading("missing.jsonl"), /does not exist/],
    [reading("empty.jsonl"), /is empty/],
    [reading("torn.jsonl"), /torn line/],
    ...["junk.jsonl", "huge.jsonl"].map((name) => [reading(name), /holds no Claude Code messages/]),
    ...["/dev/null", "fifo", "home"].map((name) => [reading(name), /not a regular file/]),
  ];
  for (const [input, cause] of cases) {
    assert.deepEqual(await hook(input), STANDS, String(input));
    assert.match(takeLog(), cause);
  }
  const expected = /^(home\/\.local(\/state(\/followthrough(\/state\.db(-wal|-shm)?)?)?)?|project-1\/\.reflection(\/(\.gitignore|current_session))?)$/;
  assert.deepEqual(files().filter((name) => !before.has(name) && !expected.test(name)), []);
  assert.equal(JSON.parse((await hook(payload())).stdout).decision, "block");
});

test("unknown events, a nested run and a session listed as disabled are left alone", async (t) => {
  const { project, payload, hook } = setUp(t);
  for (const name of ["SubagentStop", "SessionEnd", "PostToolUse", "YetToBeInvented"]) {
    assert.deepEqual(await hook(payload({ hook_event_name: name })), STANDS);
  }
  assert.deepEqual(await hook(payload(), { FOLLOWTHROUGH_NESTED: "1" }), STANDS);
  writeFiles(project, { ".reflection/disabled": `other\r\n${SESSION}\r\n` });
  assert.deepEqual(await hook(payload()), STANDS);
});

test("a mistyped hook command does not exit with 2, which would send the agent back", async (t) => {
  assert.equal((await setUp(t).finish([process.execPath, BIN, "hook", "claude"])).code, 1);
});

test("a missing addon is told once in a session, and fails no hook", async (t) => {
  const { root, finish, payload } = setUp(t);
  fs.cpSync(path.dirname(BIN), path.join(root, "dist"), { recursive: true, filter: (name) => !name.endsWith(".node") });
  const command = [process.execPath, path.join(root, "dist/bin.cjs"), "hook", "claude-code"];
  const run = () => finish(command, { input: payload(), env: { CLAUDE_CODE_SESSION_ID: SESSION } });
  const first = await run();
  assert.deepEqual([first.code, first.stderr], [0, ""]);
  assert.match(JSON.parse(first.stdout).systemMessage, /native addon .* is missing/);
  assert.deepEqual(await run(), STANDS);
});

test("SIGTERM ends a nested claude and what it started", async (t) => {
  const { root, home, env, start, payload } = setUp(t, "Το άλλαξα. Τα υπόλοιπα μένουν για αργότερα.");
  writeFiles(root, { "bin/claude": '#!/bin/sh\nsleep 600 &\necho $$ $! > "$HOME/pids"\nwait\n' });
  fs.chmodSync(path.join(root, "bin/claude"), 0o755);
  const hook = start(HOOK, { input: payload(), env: { PATH: `${root}/bin:${env.PATH}` } });
  const file = path.join(home, "pids");
  const pids = await until(() => fs.existsSync(file) && fs.readFileSync(file, "utf8").match(/\d+/g), "the nested claude");
  assert.deepEqual(await hook.stop("SIGTERM"), { code: 0, signal: null });
  await until(() => !pids.some(isRunning), "its processes to end");
  assert.deepEqual([hook.stdout, hook.stderr], ["", ""]);
});

test("a nested claude that fires our hooks all the same starts no other, and no worker", async (t) => {
  const sandbox = setUp(t, "Το άλλαξα. Τα υπόλοιπα μένουν για αργότερα.");
  const { root, home, env, state, payload } = sandbox;
  const { telegram } = await turnEverythingOn(sandbox, { turnCheck: false });
  t.after(telegram.close);
  const fire = (event, name) => `echo '${payload({ hook_event_name: event, session_id: "nested", prompt: "Judge." })}' | node '${BIN}' hook ${name} >> "$HOME/seen"`;
  const hooks = [fire("UserPromptSubmit", "claude-code"), fire("UserPromptSubmit", "claude-code-mail"), fire("Stop", "claude-code")];
  const script = ['#!/bin/sh\nexport CLAUDE_CODE_ENTRYPOINT=cli CLAUDE_PID=$$\necho started >> "$HOME/seen"', ...hooks, `ls '${state}' | grep worker >> "$HOME/seen"`];
  writeFiles(root, { "bin/claude": script.join("\n") });
  fs.chmodSync(path.join(root, "bin/claude"), 0o755);
  await sandbox.hook(payload(), { PATH: `${root}/bin:${env.PATH}` });
  assert.equal(fs.readFileSync(path.join(home, "seen"), "utf8"), "started\n");
  await until(() => workerOf(sandbox), "the worker, for the outer stop");
  await closeWithWorker(sandbox);
});

test("the MCP server reports misuse as a tool's error, and ends with its input", async (t) => {
  const { project, finish } = setUp(t);
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const messages = [
    { id: 0, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 1, method: "tools/list" },
    { id: 2, method: "tools/call", params: { name: "reflection", arguments: { action: "sideways" } } },
    { id: 3, method: "tools/call", params: { name: "reflection", arguments: { action: "off" } } },
  ];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
  async function serve(env) {
    const { code, stdout, stderr } = await finish([process.execPath, BIN, "mcp"], { cwd: project, input, env });
    assert.deepEqual([code, stderr], [0, ""]);
    return stdout.trim().split("\n").map((line) => JSON.parse(line)).toSorted((a, b) => a.id - b.id).map(({ result }) => result);
  }
  const [, { tools }, misuse, off] = await serve({ CLAUDE_CODE_SESSION_ID: SESSION });
  assert.deepEqual(tools.map(({ name }) => name), ["reflection", "set_reflection"]);
  assert.deepEqual([misuse.isError, off.isError], [true, false]);
  assert.match((await serve())[3].content[0].text, /did not say which session/);
  assert.deepEqual(await finish([process.execPath, BIN, "mcp"], { input: "" }), STANDS);
});
