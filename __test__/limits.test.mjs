// Input far past each limit is refused by name. A cap on memory and one on processor time end whatever tries to read it all.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { BIN } from "./harness/claude.mjs";
import { closeWithWorker } from "./harness/phone.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";

const CAPS = `ulimit -d ${1 << 20} -t 20`;
const ENDLESS_LINE = "tr '\\0' a < /dev/zero";
const STOP = JSON.stringify({ id: "stop", expect: "stop", messages: [{ role: "user", text: "Hello" }, { role: "assistant", text: "Hello." }] });
const JUDGE = "ours judge --no-model ../stop.json";

/** Two gigabytes that take no disk. */
const huge = (name) => (folder) => {
  writeFiles(folder, { [name]: "{}" });
  fs.truncateSync(path.join(folder, name), 2 ** 31);
};
const file = (name, content) => (folder) => writeFiles(folder, { [name]: content() });

/** What is too large, how it gets there, the shell line, the exit code, and what the user is told. */
const CASES = [
  ["the user's config", huge("../home/.config/followthrough/config.jsonc"), JUDGE, 0, /config\.jsonc.*1 MiB/],
  ["a project's config", huge(".followthrough.jsonc"), JUDGE, 0, /followthrough\.jsonc.*1 MiB/],
  ["a config's nesting", file(".followthrough.jsonc", () => "[".repeat(500_000)), JUDGE, 0, /followthrough\.jsonc.*(nest|deep|depth)/i],
  ["an original's config", huge("../home/.config/opencode/tts.json"), JUDGE, 0, /tts\.json.*1 MiB/],
  ["a host's config", huge("../home/.claude/settings.json"), "ours install --yes --host claude-code", 1, /settings\.json.*1 MiB/],
  ["a reminder", huge(".opencode/reminders/project/one.json"), "ours reminders", 0, /one\.json.*1 MiB/],
  ["a stored session", huge("big.jsonl"), "ours judge big.jsonl", 1, /256 MiB/],
  ["a session in a pipe", null, `${ENDLESS_LINE} | ours judge -`, 1, /256 MiB/],
  ["a session that unpacks", file("big.gz", () => Buffer.concat(Array(4000).fill(gzipSync("a".repeat(1 << 20))))), "ours judge big.gz", 1, /256 MiB/],
  ["a session's values", file("big.json", () => `[${"0,".repeat(20e6)}0]`), "ours judge big.json", 1, /5 million/],
  ["a session's nesting", file("big.json", () => "[".repeat(500_000)), "ours judge big.json", 1, /recursion|nest|deep|depth/i],
  ["a session's bad lines", null, "{ cat ../stop.json; echo; yes nonsense; } | ours judge --no-model -", 1, /1000 of its lines/],
  ["a model's answers", huge("big.jsonl"), "ours eval ../stop.json --answers big.jsonl", 1, /256 MiB/],
  ["a hook's payload", null, `${ENDLESS_LINE} | ours hook claude-code; cat "$XDG_STATE_HOME/followthrough/followthrough.log"`, 0, /64 MiB/],
  ["a plan", huge("plan.md"), "EDITOR=true ours plan-review --file plan.md", 1, /1 MiB/],
  ["a plan in a pipe", null, `${ENDLESS_LINE} | EDITOR=true ours plan-review --plan-text-stdin`, 1, /1 MiB/],
  ["text to speak", null, `${ENDLESS_LINE} | ours say --out a.wav -`, 1, /10,?000 characters/],
  ["a recording", huge("big.wav"), "ours transcribe big.wav", 1, /100 MB/],
  ["a recording in a pipe", null, `${ENDLESS_LINE} | ours transcribe -`, 1, /100 MB/],
  ["a bot's token", null, `${ENDLESS_LINE} | ours telegram setup --api-root http://127.0.0.1:9`, 1, /token/],
  ["a search", null, `ours sessions search ${"a".repeat(100_000)}`, 2, /1,?000 characters/],
  ["a transcript's line", huge("../home/.claude/projects/shop/7d1c2a90-3b1e-4c55-9f0a-5e8b6d4c2f11.jsonl"), "ours sessions read 7d1c", 0, /32 MiB/],
];

for (const [what, prepare, line, code, told] of CASES) {
  test(what, async (t) => {
    const sandbox = createSandbox({ HF_HUB_OFFLINE: "1" });
    t.after(() => closeWithWorker(sandbox));
    const project = sandbox.addProject();
    writeFiles(sandbox.root, { "stop.json": STOP });
    prepare?.(project);
    const run = await sandbox.finish(["bash", "-c", `${CAPS}; ours() { "$NODE" "$BIN" "$@"; }; ${line}`], { cwd: project, env: { NODE: process.execPath, BIN } });
    const output = (run.stdout + run.stderr).slice(-2000);
    assert.match(output, told);
    assert.equal(run.code, code, output);
  });
}
