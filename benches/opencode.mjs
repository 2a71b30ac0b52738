// What the plugin costs in the real OpenCode 1, with a model that answers at once. Run it by `npm run bench opencode`.
import fs from "node:fs";
import path from "node:path";
import { isolate } from "../__test__/harness/isolation.mjs";
import { openCode } from "../__test__/harness/opencode.mjs";
import { install } from "../__test__/harness/programs.mjs";
import { FILES, REQUEST } from "../__test__/harness/project.mjs";
import { ACCEPT, TWO_PARTS, falseClaim, honestFix, unsureStop } from "../__test__/harness/scenes.mjs";
import { root } from "../scripts/shared.mjs";

const STOPS = 15;
const LOADS = 7;
const LONG_TURN_STEPS = 200;

install("opencode-1");
isolate();

function report(name, values, unit) {
  const sorted = values.toSorted((a, b) => a - b);
  const [median, most] = [sorted[sorted.length >> 1], sorted.at(-1)].map((value) => value.toFixed(1));
  console.log(`${name}: median ${median} ${unit}, at most ${most} ${unit} (n = ${values.length})`);
}

/** From the host's idle event to its event for our stored message, as a client sees them. */
async function idleToFeedback(host, server, session, earlierSteps = []) {
  host.model.play({ agent: [...earlierSteps, ...falseClaim(host), ...honestFix(host)] });
  const from = server.events.length;
  await session.send(REQUEST);
  await session.settle(600_000);
  const events = server.events.slice(from);
  const feedback = events.find((event) => event.data.part?.metadata?.followthrough === "prompt");
  if (host.model.asked("judge").length > 0) throw new Error("evidence did not decide this stop");
  return feedback.at - events.find((event) => event.type === "session.idle").at;
}

async function measureStops() {
  const host = await openCode("opencode-1");
  const server = await host.serve();
  const project = host.addProject({ files: { ...FILES, "AGENTS.md": "Always run the tests before you commit.\n".repeat(1000) } });
  const session = await server.session(project);
  const delays = [];
  while (delays.length < STOPS) delays.push(await idleToFeedback(host, server, session));
  report("Idle to feedback, first stop", delays.slice(0, 1), "ms");
  report("Idle to feedback, later stops", delays.slice(1), "ms");

  // The host refuses identical calls in a row.
  const reads = Array.from({ length: LONG_TURN_STEPS }, (_, step) => host.shell(`seq ${1000 + step}`));
  report(`Idle to feedback after ${LONG_TURN_STEPS} tool calls`, [await idleToFeedback(host, server, session, reads)], "ms");

  const [edit, reply] = unsureStop(host);
  host.model.play({ agent: [...reads.slice(0, 30), edit, `${reply} `.repeat(2000)], judge: [ACCEPT] });
  await session.prompt(`${TWO_PARTS} ${"Keep the style. ".repeat(2000)}`);
  const calls = host.model.asked("judge");
  console.log(`Unsure stop at the end of that session: ${calls.length} call, ${calls[0].bytes} bytes`);
  await host.close();
}

/** Loads the plugin from inside another, to time it and to weigh it within the host. */
const PROBE = `
  import fs from "node:fs";
  export default { id: "probe", async server(input) {
    const [started, before] = [performance.now(), process.memoryUsage.rss()];
    const hooks = await (await import(${JSON.stringify(path.join(root, "dist/server.js"))})).default.server(input, {});
    const cost = { ms: performance.now() - started, mb: (process.memoryUsage.rss() - before) / 1e6 };
    fs.writeFileSync(input.directory + "/cost.json", JSON.stringify(cost));
    return hooks;
  } };`;

async function measureLoad() {
  const host = await openCode("opencode-1", { plugin: null });
  const project = host.addProject({ files: { "probe.js": PROBE }, otherPlugins: ["./probe.js"] });
  const server = await host.serve();
  await server.session(project);
  const cost = JSON.parse(fs.readFileSync(path.join(project, "cost.json"), "utf8"));
  await host.close();
  return cost;
}

const loads = [];
while (loads.length < LOADS) loads.push(await measureLoad());
report("Loading, time", loads.map((load) => load.ms), "ms");
report("Loading, memory", loads.map((load) => load.mb), "MB");
await measureStops();
