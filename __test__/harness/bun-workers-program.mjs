// A program for Bun: loads the addon only in Workers, ends each in the middle of a call, and prints what is left.
//   bun bun-workers-program.mjs <project> <delay in ms>...
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker, isMainThread, parentPort, workerData } from "node:worker_threads";

const forever = () => new Promise(() => {});

/** Each says when it is under way, and never ends. */
const CALLS = {
  async "judging stops"(directory, begin) {
    const host = await (await import("./scripted-opencode.mjs")).scriptedOpenCode({ directory });
    for (;; begin()) await host.turn(host.open(), "false").then(() => sleep(0));
  },
  async "waiting for a model"(directory, begin) {
    const host = await (await import("./scripted-opencode.mjs")).scriptedOpenCode({ directory, answer: () => (begin(), forever()) });
    await host.turn(host.open(), "unsure");
  },
  async "judge()"(directory, begin) {
    const { judge } = await import("opencode-followthrough");
    const messages = [{ role: "user", text: "Fix add()." }, { role: "assistant", text: "Done, all tests pass." }];
    await Promise.all([1, 2, 3].map(async () => {
      for (;; begin()) await judge({ id: "case", messages }, { project: directory, model: false });
    }));
  },
  async "a call to the worker"(_directory, begin) {
    const { sessions } = await import("opencode-followthrough");
    for (;; begin()) await sessions.list().catch((error) => assert.match(error.message, /found no history/));
  },
};

function read(what, link) {
  return fs.readdirSync(`/proc/self/${what}`).flatMap((id) => {
    try {
      return [link ? fs.readlinkSync(`/proc/self/${what}/${id}`) : fs.readFileSync(`/proc/self/${what}/${id}/comm`, "utf8")];
    } catch {
      return [];
    }
  });
}

const ours = () => ({
  threads: read("task").filter((name) => /^(sqlx|tokio|followthrough)/.test(name)).length,
  files: read("fd", true).filter((file) => file.includes("/state/followthrough/") && !file.endsWith(".log")).length,
});

if (isMainThread) {
  const [directory, ...delays] = process.argv.slice(2);
  for (const [round, delay] of delays.entries()) {
    const call = Object.keys(CALLS)[round % Object.keys(CALLS).length];
    const worker = new Worker(new URL(import.meta.url), { workerData: { call, directory } });
    await new Promise((resolve, reject) => worker.once("message", resolve).once("error", reject));
    await sleep(Number(delay));
    const before = ours();
    await worker.terminate();
    for (const deadline = Date.now() + 20_000; Date.now() < deadline && Object.values(ours()).some(Boolean); ) await sleep(10);
    console.log(JSON.stringify({ call, before, after: ours() }));
  }
} else {
  setInterval(() => {}, 1000);
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- this is no window
  await CALLS[workerData.call](workerData.directory, () => parentPort.postMessage("under way"));
}
