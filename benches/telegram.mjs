// How soon a reply from the phone is in its session, and whether any is lost while the poller keeps dying.
// Real hosts, with stand-ins for Telegram and the model.
//
//   npm run bench telegram [REPLIES [KILLS]]
import { setTimeout as sleep } from "node:timers/promises";
import { isolate } from "../__test__/harness/isolation.mjs";
import { openCode } from "../__test__/harness/opencode.mjs";
import { closeWithWorker, killWorker, promptsIn, startPhone } from "../__test__/harness/phone.mjs";
import { install } from "../__test__/harness/programs.mjs";

const [REPLIES = 1000, KILLS = 20] = process.argv.slice(2).map(Number);
const TIMED_REPLIES = 20;
const HOSTS = 3;
/** Short sessions keep each of the host's turns quick. */
const SESSIONS_A_HOST = 5;
const PATIENCE_MS = 30 * 60_000;

["opencode-1", "opencode-2"].forEach((program) => install(program));
isolate();

async function withBot(program, work) {
  const [{ telegram, owner, options }, host] = [await startPhone(), await openCode(program)];
  host.model.play({ agent: () => "It is so." });
  /** A session, and the notification through which it is reached. */
  async function open(server, project) {
    const session = await server.session(project);
    await session.send("Is it so?");
    return { session, result: await owner.next(session.id, 120_000) };
  }
  try {
    await work({ telegram, owner, host, open, addProject: () => host.addProject({ options: { telegram: options } }) });
  } finally {
    await closeWithWorker(host).finally(telegram.close);
  }
}

/** From the update's arrival at Telegram to the host's first event with its text, as a client sees it. */
async function measureDelay({ owner, host, open, addProject }) {
  const server = await host.serve();
  const { session, result } = await open(server, addProject());
  const delays = [];
  while (delays.length < TIMED_REPLIES) {
    await sleep(1000 + Math.random() * 100);
    const [text, from, sentAt] = [`Timed ${delays.length}?`, server.events.length, performance.now()];
    owner.reply(result, text);
    await owner.next(session.id);
    delays.push(server.events.slice(from).find((event) => JSON.stringify(event.data).includes(text)).at - sentAt);
  }
  const sorted = delays.toSorted((a, b) => a - b).map(Math.round);
  console.log(`OpenCode ${host.major}, reply to session: median ${sorted[TIMED_REPLIES >> 1]} ms, at most ${sorted.at(-1)} ms (n = ${TIMED_REPLIES})`);
}

async function measureLoss({ telegram, owner, host, open, addProject }) {
  const targets = [];
  while (targets.length < HOSTS * SESSIONS_A_HOST) {
    const [server, project] = [await host.serve(), addProject()];
    for (let count = 0; count < SESSIONS_A_HOST; count++) targets.push({ ...(await open(server, project)), sent: [] });
  }
  const [replies, started] = [[], performance.now()];
  function reply() {
    const [target, text] = [targets[replies.length % targets.length], `Is ${replies.length} so?`];
    target.sent.push(text);
    replies.push(owner.reply(target.result, text));
  }
  // Each kill falls somewhere within a stream of replies.
  for (let round = 1; round <= KILLS; round++) {
    await telegram.until(() => telegram.pending().length === 0 && telegram.isPolled(), PATIENCE_MS);
    const end = Math.round((REPLIES * round) / KILLS);
    const killAfter = replies.length + 1 + Math.floor(Math.random() * (end - replies.length));
    let killing;
    while (replies.length < end) {
      reply();
      await sleep(Math.random() * 10);
      if (replies.length === killAfter) killing = killWorker(host);
    }
    await killing;
  }
  await telegram.until(() => replies.every(({ reaction }) => reaction === "👍" || reaction === "👎"), PATIENCE_MS);
  const seconds = Math.round((performance.now() - started) / 1000);

  const faults = { lost: 0, doubled: 0, misrouted: 0, "sessions out of order": 0 };
  for (const { session, sent } of targets) {
    const arrived = (await promptsIn(session, host.major)).slice(1).map((text) => text.replace("[User via Telegram] ", ""));
    faults.lost += sent.filter((text) => !arrived.includes(text)).length;
    faults.doubled += arrived.length - new Set(arrived).size;
    faults.misrouted += arrived.filter((text) => !sent.includes(text)).length;
    faults["sessions out of order"] += Number(arrived.join() !== sent.join());
  }
  const counts = Object.entries(faults).map(([name, count]) => `${count} ${name}`);
  console.log(`${HOSTS} hosts, ${replies.length} replies, ${KILLS} kills, ${seconds} s: ${counts.join(", ")}`);
  if (Object.values(faults).some(Boolean)) process.exitCode = 1;
}

await withBot("opencode-1", measureDelay);
await withBot("opencode-2", measureDelay);
await withBot("opencode-1", measureLoss);
