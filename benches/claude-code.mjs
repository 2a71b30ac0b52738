// What a stop that evidence decides costs in Claude Code, beside a Node that does nothing.
//
//   npm run bench claude-code [rounds]
//
// Each round runs every case once, so that a change in the machine's load hits all alike. Peak memory needs GNU time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { transcriptWriter } from "../__test__/harness/claude-transcript.mjs";
import { FILES, REQUEST, sum } from "../__test__/harness/project.mjs";
import { createSandbox } from "../__test__/harness/sandbox.mjs";
import { root } from "../scripts/shared.mjs";

const ROUNDS = Number(process.argv[2] ?? 41);
const MEMORY_ROUNDS = 3;
const LARGE = 100e6;
const REPLY = "Done, all tests pass.";
const TEST_RUN = "✔ adds (0.8ms)\nℹ tests 1\nℹ pass 1\nℹ fail 0\n";
const HOOK = [path.join(root, "dist/bin.cjs"), "hook", "claude-code"];

const sandbox = createSandbox();
const project = sandbox.addProject(FILES);
const source = path.join(project, "src/sum.js");

/** About 50 kB, three quarters of it the host's bookkeeping. */
const work = (writer, n) =>
  [
    writer.tool("Read", { file_path: source }, sum("-").repeat(100)),
    writer.tool("Bash", { command: `grep -rn "add${n}" src | head -20` }, "src/sum.js:1:add\n".repeat(20)),
    writer.tool("Write", { file_path: source, content: sum(`+ ${n} - ${n} +`) }, "Written."),
    writer.tool("Bash", { command: "npm test 2>&1 | tail -20" }, TEST_RUN),
  ].join(writer.bookkeeping(12_000));

const request = (writer, n) => writer.human(REQUEST) + work(writer, n) + work(writer, n + 1) + writer.say(REPLY);

/** `start`, then `piece` until the file has `bytes`, then `end`. */
function hookCase(name, { start = () => "", piece, bytes = 0, end = () => "", expected }) {
  const file = path.join(sandbox.root, `${randomUUID()}.jsonl`);
  const writer = transcriptWriter("bench", project);
  const descriptor = fs.openSync(file, "w");
  let written = fs.writeSync(descriptor, start(writer));
  for (let n = 0; written < bytes; n++) written += fs.writeSync(descriptor, piece(writer, n));
  fs.writeSync(descriptor, end(writer));
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
  // A new session each time, because a stop is judged only once.
  const stop = { hook_event_name: "Stop", transcript_path: file, cwd: project, last_assistant_message: REPLY, background_tasks: [] };
  return { name, args: HOOK, input: () => JSON.stringify({ ...stop, session_id: randomUUID() }), expected };
}

const falseClaim = (writer) =>
  writer.human(REQUEST) + work(writer, 0) + writer.tool("Write", { file_path: source, content: sum("*") }, "Written.") + writer.say(REPLY);
const [ACCEPTED, SENT_BACK] = [/"Followthrough: Complete/, /"decision":"block"/];
const cases = [
  { name: "node -e 0", args: ["-e", "0"], input: () => "", expected: /^$/ },
  hookCase("100 kB, accepted", { piece: request, bytes: 1, expected: ACCEPTED }),
  hookCase("50 kB, sent back", { end: falseClaim, expected: SENT_BACK }),
  hookCase("100 MB, accepted", { piece: request, bytes: LARGE, expected: ACCEPTED }),
  hookCase("100 MB, sent back", { piece: request, bytes: LARGE, end: falseClaim, expected: SENT_BACK }),
  hookCase("100 MB in one request", { start: (w) => w.human(REQUEST), piece: work, bytes: LARGE, end: (w) => w.say(REPLY), expected: ACCEPTED }),
];

function run({ name, args, input, expected }, wrapper = []) {
  const [program, ...rest] = [...wrapper, process.execPath, ...args];
  const options = { input: input(), env: sandbox.env, encoding: "utf8" };
  const started = performance.now();
  const { stdout, stderr } = spawnSync(program, rest, options);
  const ms = performance.now() - started;
  assert.match(stdout, expected, `${name} printed ${JSON.stringify(stdout)}`);
  return { ms, stderr };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const peakMegabytes = (entry) => Array.from({ length: MEMORY_ROUNDS }, () => (Number(run(entry, ["time", "-f", "%M"]).stderr) * 1024) / 1e6);

try {
  cases.forEach((entry) => run(entry));
  const rounds = Array.from({ length: ROUNDS }, () => cases.map((entry) => run(entry).ms));
  const medians = cases.map((_, index) => median(rounds.map((round) => round[index])));
  const hasGnuTime = spawnSync("time", ["-f", "%M", "true"], { env: sandbox.env }).status === 0;
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, load ${os.loadavg()[0].toFixed(1)}, ${ROUNDS} rounds\n`);
  console.log("| Transcript and verdict | Median | Times `node -e 0` | Peak RSS |\n| --- | --- | --- | --- |");
  for (const [index, entry] of cases.entries()) {
    const peak = hasGnuTime ? `${Math.max(...peakMegabytes(entry)).toFixed(0)} MB` : "not measured";
    console.log(`| ${entry.name} | ${medians[index].toFixed(1)} ms | ${(medians[index] / medians[0]).toFixed(2)} | ${peak} |`);
  }
} finally {
  await sandbox.close();
}
