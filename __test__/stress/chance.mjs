// Chance that can be repeated. STRESS_SEED picks another sequence.
import { createHash } from "node:crypto";

export const SEED = process.env.STRESS_SEED ?? "1";

/** A function that gives the next whole number below its argument. */
export function dice(name) {
  let throws = 0;
  return (limit) => createHash("sha256").update(`${SEED} ${name} ${throws++}`).digest().readUInt32LE() % limit;
}
