// Ends Bun Workers in the middle of a call, on the Bun inside each OpenCode.
import { test } from "node:test";
import { assertWorkersEnd } from "../harness/bun-workers.mjs";
import { SEED, dice } from "./chance.mjs";
import { scaled } from "./scale.mjs";

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program}'s Bun outlives Workers that are ended mid-call, and nothing of ours does`, async (t) => {
    const roll = dice(program);
    const rounds = await assertWorkersEnd(t, program, Array.from({ length: scaled(100, 4) }, () => roll(40)));
    const busy = rounds.filter(({ before }) => before.threads > 0).length;
    t.diagnostic(`${rounds.length} Workers ended (seed ${SEED}), ${busy} of them with a thread of ours running; no thread or open file stayed`);
  });
}
