// `followthrough say` beside piper-tts, with the same voice and threads, each from a cold process. Needs Linux and GNU time.
//
//   npm run bench speak [rounds]
//
// Each round runs every speaker once, so that a change in the machine's load hits all alike. Our first sound has gone
// through cpal and ALSA into a file; piper-tts only has to write its samples. Prefix `taskset -c 0` for one thread.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { alsaFile } from "../__test__/harness/audio.mjs";
import { installModels, piperModel, whisperBase } from "../__test__/harness/models.mjs";
import { createSandbox } from "../__test__/harness/sandbox.mjs";
import { installSystemPrograms } from "../scripts/setup.mjs";
import { root, run } from "../scripts/shared.mjs";

const ROUNDS = Number(process.argv[2] ?? 5);
const FIRST_SOUNDS_A_ROUND = 3;
const THREADS = Math.min(os.availableParallelism(), 4);
const PEER = "piper-tts==1.8.0";
const TEXT = fs.readFileSync(path.join(root, "benches/speak/text.txt"), "utf8").trim();
const CLI = [process.execPath, path.join(root, "dist/bin.cjs")];
const venv = path.join(root, "node_modules/.cache/speak-venv");

installSystemPrograms("espeak-ng", "python3");
await installModels();
if (!fs.existsSync(venv)) run("python3", ["-m", "venv", venv]);
run(path.join(venv, "bin/pip"), ["install", "--quiet", "--disable-pip-version-check", PEER]);

const sandbox = createSandbox({ ORT_DISABLE_TELEMETRY: "1" });
const device = alsaFile(sandbox);
const wav = path.join(sandbox.root, "speech.wav");
const say = (out) => [...CLI, "say", TEXT, "--voice", piperModel, ...(out ? ["--out", out] : [])];
const peer = (out) => [path.join(venv, "bin/python"), path.join(root, "benches/speak/peer.py"), piperModel, `${THREADS}`, TEXT, out ?? device.file];
const speakers = [
  { name: "followthrough", command: say },
  { name: "followthrough without espeak-ng", command: (out) => ["env", `PATH=${sandbox.root}`, ...say(out)] },
  { name: PEER.replace("==", " "), command: peer },
];

/** Of a running process and the children that it has waited for. */
function cpuSeconds(pid) {
  const ticks = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(11, 15);
  return ticks.reduce((sum, count) => sum + Number(count), 0) / 100;
}

async function firstSound({ name, command }) {
  fs.writeFileSync(device.file, "");
  const started = performance.now();
  const child = sandbox.start(command(), { env: device.env });
  while (!fs.readFileSync(device.file).some(Boolean)) {
    assert.ok(!child.exit, `${name} made no sound: ${child.stderr}`);
    await sleep(2);
  }
  const result = { wall: (performance.now() - started) / 1000, cpu: cpuSeconds(child.pid) };
  await child.stop("SIGKILL");
  return result;
}

async function wholeText({ name, command }) {
  const { code, stderr } = await sandbox.finish(["time", "-f", "%e %U %S %M", ...command(wav)]);
  // Any other line could be the notice of a fallback to another engine.
  assert.ok(code === 0 && /^[\d. ]+\n$/.test(stderr), `${name} failed: ${stderr}`);
  const [wall, user, system, kibibytes] = stderr.split(" ").map(Number);
  const bytes = fs.readFileSync(wav);
  const seconds = bytes.length / bytes.readUInt32LE(28);
  return { wall: wall / seconds, cpu: (user + system) / seconds, megabytes: (kibibytes * 1024) / 1e6, errors: await misheard() };
}

/** An identifier counts as its words, whichever way Whisper writes it. */
const words = (text) => text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().match(/[a-z0-9']+/g) ?? [];

/** The edit distance in words between the text and what Whisper base hears. */
async function misheard() {
  const { code, stdout, stderr } = await sandbox.finish([...CLI, "transcribe", wav, "--model", whisperBase, "--language", "en"]);
  assert.equal(code, 0, stderr);
  const heard = words(stdout);
  let row = Array.from({ length: heard.length + 1 }, (_, index) => index);
  for (const word of words(TEXT)) {
    const next = [row[0] + 1];
    heard.forEach((other, at) => next.push(Math.min(row[at] + Number(word !== other), row[at + 1] + 1, next[at] + 1)));
    row = next;
  }
  return row.at(-1);
}

const median = (results, key) => results.map((result) => result[key]).toSorted((a, b) => a - b)[results.length >> 1];

try {
  for (const speaker of speakers) await firstSound(speaker);
  const results = speakers.map(() => ({ firsts: [], wholes: [] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (let repeat = 0; repeat < FIRST_SOUNDS_A_ROUND; repeat++) {
      for (const [index, speaker] of speakers.entries()) results[index].firsts.push(await firstSound(speaker));
    }
    for (const [index, speaker] of speakers.entries()) results[index].wholes.push(await wholeText(speaker));
  }
  console.log(`Node ${process.version}, ${THREADS} threads on ${os.cpus()[0]?.model}, load ${os.loadavg()[1].toFixed(1)}, ${ROUNDS} rounds`);
  console.log(`${TEXT.length} characters, ${words(TEXT).length} words. Medians of wall time, with CPU time in brackets.\n`);
  console.log("| Speaker | First sound, s | Against piper-tts | Real-time factor | Peak RSS | Word errors, each round |");
  console.log("| --- | --- | --- | --- | --- | --- |");
  for (const [index, { firsts, wholes }] of results.entries()) {
    const both = (figure, digits) => `${figure("wall").toFixed(digits)} (${figure("cpu").toFixed(digits)})`;
    const cells = [
      speakers[index].name,
      both((key) => median(firsts, key), 2),
      both((key) => median(firsts, key) / median(results.at(-1).firsts, key), 2),
      both((key) => median(wholes, key), 3),
      `${Math.max(...wholes.map((whole) => whole.megabytes)).toFixed(0)} MB`,
      wholes.map((whole) => whole.errors).join(", "),
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
} finally {
  await sandbox.close();
}
