// Whisper base beside faster-whisper int8, with the same weights and threads.
//
//   npm run bench transcribe [rounds] [threads]
//
// Warm, ours is `transcribe()` and its worker; cold, it is `followthrough transcribe`. Each round runs every case once, so
// that a change in the machine's load hits all alike. It reads /proc, so it needs Linux.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { createSandbox } from "../__test__/harness/sandbox.mjs";
import { whisperBase } from "../__test__/harness/models.mjs";
import { root } from "../scripts/shared.mjs";
import { wordErrors, writeClips } from "./transcribe/clips.mjs";
import { installPeer } from "./transcribe/install.mjs";

const ROUNDS = Number(process.argv[2] ?? 5);
const THREADS = Number(process.argv[3] ?? 1);
const TICKS_PER_SECOND = 100;

const peerCommand = await installPeer();
const sandbox = createSandbox({ OPENBLAS_NUM_THREADS: String(THREADS), ORT_DISABLE_TELEMETRY: "1", HF_HUB_OFFLINE: "1" });
const { short, long, all } = writeClips(sandbox.root);
// The API reads its home from this process's variables.
for (const name of Object.keys(process.env)) delete process.env[name];
Object.assign(process.env, sandbox.env);
process.chdir(sandbox.root);
const { transcribe } = await import("opencode-followthrough");

/** CPU seconds of a process, or of the children that it has waited for. */
function cpuSeconds(pid, whose = "own") {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  const first = whose === "own" ? 11 : 13;
  return (Number(fields[first]) + Number(fields[first + 1])) / TICKS_PER_SECOND;
}

const peakMegabytes = (pid) => (Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6;

async function measure(cpu, work) {
  const [cpuBefore, started] = [cpu(), performance.now()];
  const text = await work();
  return { text, cpu: cpu() - cpuBefore, wall: (performance.now() - started) / 1000 };
}

async function startOurs() {
  const hear = async (file) => (await transcribe(file, { model: whisperBase, language: "en", threads: THREADS })).text;
  // Converts the model in a process of its own, and leaves no language behind.
  cold([...ourCommand(short), "--language", "en"]);
  await hear(short.file);
  const { ino } = fs.statSync(path.join(sandbox.state, "worker.lock"));
  const pid = new RegExp(`WRITE (\\d+) \\w+:\\w+:${ino} `).exec(fs.readFileSync("/proc/locks", "utf8"))[1];
  return { pid, hear: (clip) => measure(() => cpuSeconds(pid), () => hear(clip.file)) };
}

async function startPeer() {
  const [program, ...args] = peerCommand(THREADS, "greedy");
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function hear(file) {
    child.stdin.write(`${file}\n`);
    return (await lines.next()).value;
  }
  await hear(short.file);
  return { pid: child.pid, hear: (clip) => measure(() => cpuSeconds(child.pid), () => hear(clip.file)), end: () => child.kill() };
}

function ourCommand(clip) {
  return [process.execPath, path.join(root, "dist/bin.cjs"), "transcribe", clip.file, "--model", whisperBase, "--threads", String(THREADS)];
}

function cold([program, ...args], input, variables) {
  const { status, stdout, stderr } = spawnSync(program, args, { input, encoding: "utf8", env: { ...process.env, ...variables } });
  assert.equal(status, 0, stderr);
  return stdout;
}

const measureCold = (...args) => measure(() => cpuSeconds("self", "children"), () => cold(...args));
/** A new state directory, so that no language is remembered. */
const newState = () => ({ XDG_STATE_HOME: fs.mkdtempSync(path.join(sandbox.root, "state-")) });
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

let peer;
try {
  const ours = await startOurs();
  peer = await startPeer();
  const cases = [
    ...[short, long].map((clip) => ({ name: "Warm, both English and greedy", clip, sides: [() => ours.hear(clip), () => peer.hear(clip)] })),
    ...[short, long].map((clip) => ({
      name: "Cold, no language, the original's options",
      clip,
      sides: [() => measureCold(ourCommand(clip), "", newState()), () => measureCold(peerCommand(THREADS, "original"), `${clip.file}\n`)],
    })),
  ].map((entry) => ({ ...entry, runs: [[], []] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { sides, runs } of cases) for (const side of [0, 1]) runs[side].push(await sides[side]());
  }

  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, load ${os.loadavg()[0].toFixed(1)}, ${THREADS} thread(s), median of ${ROUNDS}`);
  console.log("Each pair is ours / faster-whisper.\n");
  console.log("| Case | Clip | CPU seconds | Times as fast | Wall seconds | Word errors |\n| --- | --- | --- | --- | --- | --- |");
  for (const { name, clip, runs } of cases) {
    const [cpu, wall] = ["cpu", "wall"].map((key) => runs.map((side) => median(side.map((run) => run[key]))));
    const errors = runs.map((side) => Math.max(...side.map((run) => wordErrors(clip.words, run.text))));
    const pair = (values) => values.map((value) => value.toFixed(2)).join(" / ");
    console.log(`| ${name} | ${clip.seconds.toFixed(1)} s | ${pair(cpu)} | ${(cpu[1] / cpu[0]).toFixed(2)} | ${pair(wall)} | ${errors.join(" / ")} |`);
  }

  const errors = [0, 0];
  for (const clip of all) {
    for (const [index, side] of [ours, peer].entries()) errors[index] += wordErrors(clip.words, (await side.hear(clip)).text);
  }
  console.log(`\nWord errors in all ${all.length} clips, ${all.flatMap((clip) => clip.words).length} words: ${errors.join(" / ")}`);
  console.log(`Peak memory of the warm process: ${[ours, peer].map(({ pid }) => peakMegabytes(pid).toFixed(0)).join(" / ")} MB`);
} finally {
  peer?.end();
  await sandbox.close();
}
