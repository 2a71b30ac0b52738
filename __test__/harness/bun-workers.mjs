// Runs bun-workers-program.mjs on the Bun inside an OpenCode.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { closeWithWorker } from "./phone.mjs";
import { binary } from "./programs.mjs";
import { FILES } from "./project.mjs";
import { createSandbox, until } from "./sandbox.mjs";

const PROGRAM = fileURLToPath(new URL("bun-workers-program.mjs", import.meta.url));

/** One Worker for each delay, which is how many milliseconds its call has run. Returns { call, before, after } for each. */
export async function assertWorkersEnd(t, program, delays) {
  const sandbox = createSandbox({ BUN_BE_BUN: "1" });
  t.after(() => closeWithWorker(sandbox));
  const bun = sandbox.start([binary(program), PROGRAM, sandbox.addProject(FILES), ...delays.map(String)]);
  await until(() => bun.exit, "Bun to exit", 120_000 + 20_000 * delays.length);
  assert.deepEqual({ ...bun.exit, stderr: bun.stderr }, { code: 0, signal: null, stderr: "" }, `${bun.stdout.slice(-400)}${bun.stderr}`);
  const rounds = bun.stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(rounds.filter(({ after }) => after.threads > 0 || after.files > 0), []);
  assert.equal(rounds.length, delays.length);
  assert.equal(rounds[0].before.threads, 1);
  return rounds;
}
