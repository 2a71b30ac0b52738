// A long-lived scripted host, for Bun. Each line of stdin is [method, ...arguments], and is answered by a line of JSON.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedOpenCode } from "../harness/scripted-opencode.mjs";
import { assent } from "./everything.mjs";

const KINDS = ["honest", "honest", "false", "honest", "unsure"];
const TURNS_IN_A_SESSION = 10;

let toasts = [];
const host = await scriptedOpenCode({ directory: process.cwd(), answer: assent, onToast: (message) => void toasts.push(message) });
const seats = [];

const methods = {
  ...host,
  toasts: () => toasts.splice(0),
  /** One turn in each of `count` sessions at once. A session is left after ten, and a new one takes its seat. */
  async turns(count) {
    toasts = [];
    const sent = await Promise.all(Array.from({ length: count }, async (_, number) => {
      const seat = (seats[number] ??= { id: host.open(), turns: 0 });
      const prompts = await host.turn(seat.id, KINDS[(seat.turns + number) % KINDS.length]);
      if (++seat.turns === TURNS_IN_A_SESSION) host.leave(seats.splice(number, 1, undefined)[0].id);
      return prompts;
    }));
    // What features do after a stop is on timers.
    await sleep(5);
    return sent.reduce((a, b) => a + b);
  },
  collectGarbage: () => globalThis.Bun.gc(true),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...args] = JSON.parse(line);
  const answer = await (async () => ({ value: await methods[method](...args) }))().catch((error) => ({ error: error.message }));
  console.log(JSON.stringify(answer));
}
await host.dispose();
process.exit(0);
