// What our hooks add to a tool call, and our tools to a model request, in both OpenCodes. Run it by `npm run bench hooks`.
import fs from "node:fs";
import path from "node:path";
import { isolate } from "../__test__/harness/isolation.mjs";
import { openCode } from "../__test__/harness/opencode.mjs";
import { install } from "../__test__/harness/programs.mjs";
import { FILES } from "../__test__/harness/project.mjs";
import { root } from "../scripts/shared.mjs";

const PROGRAMS = ["opencode-1", "opencode-2"];
const CALLS = 30;
const WARM_UP = 5;
const LOCAL = ["judge", "sessions", "index", "selfImprove", "turnCheck", "overhelm", "advisor", "planReview", "reminders", "worktree"];
const WITHOUT_SERVICES = Object.fromEntries(LOCAL.map((key) => [key, true]));
const EVERYTHING = { ...WITHOUT_SERVICES, speech: { engine: "os" }, telegram: true };

PROGRAMS.forEach(install);
isolate();

/**
 * Loads the plugin from inside another, which times every hook and every call into the addon. A hook counts for as long
 * as it holds the thread, or until it resolves if the host has to wait for a call of ours. Otherwise the host's own
 * concurrent work would be counted. Each tool call adds a line with all the time since the call before it.
 */
const PROBE = `
  import fs from "node:fs";
  import addon from ${JSON.stringify(path.join(root, "dist/addon.cjs"))};
  import plugin from ${JSON.stringify(path.join(root, "dist/server.js"))};
  let [spent, isInHook, hasCalled] = [{}, false, false];
  const add = (name, started) => void (spent[name] = (spent[name] ?? 0) + performance.now() - started);
  const timed = (name, hook) => async (...input) => {
    const started = performance.now();
    [isInHook, hasCalled] = [true, false];
    const result = hook(...input);
    isInHook = false;
    if (hasCalled && name !== "event") await result;
    add(name, started);
    await result;
  };
  const timedOutsideHooks = (original) => function (message) {
    const started = performance.now();
    const output = original.call(this, message);
    if (isInHook) hasCalled ||= output.includes('{"type":"call"');
    else add("outside hooks", started);
    return output;
  };
  const { prototype } = addon.load().OpenCodePlugin;
  // The addon outlives each project's copy of this module.
  prototype.send = timedOutsideHooks((globalThis.plainSend ??= prototype.send));
  addon.serialise = timedOutsideHooks((globalThis.plainSerialise ??= addon.serialise));
  const flush = (directory) => {
    fs.appendFileSync(directory + "/.git/hooks.jsonl", JSON.stringify(spent) + "\\n");
    spent = {};
  };
  export default {
    id: "probe",
    async server(input, options) {
      const hooks = await plugin.server(input, options);
      for (const [name, hook] of Object.entries(hooks)) if (typeof hook === "function") hooks[name] = timed(name, hook);
      const before = hooks["tool.execute.before"];
      return { ...hooks, "tool.execute.before": (...given) => (flush(input.directory), before?.(...given)) };
    },
    async setup(context) {
      if (!context.session) return undefined;
      await context.tool.hook("execute.before", async () => flush(context.location.directory));
      const watched = (domain) => ({ ...domain, hook: (name, hook) => domain.hook(name, timed(name, hook)) });
      return plugin.setup({ ...context, session: watched(context.session), tool: watched(context.tool) });
    },
  };`;

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)].toFixed(2);

async function measureHooks(host, server) {
  const files = { ...FILES, "probe/package.json": JSON.stringify({ name: "probe", type: "module", exports: { "./server": "./server.js" } }), "probe/server.js": PROBE };
  const scenes = {
    "a short result": (serial) => host.shell(`echo ${serial}`),
    "a 50 kB result": (serial) => host.shell(`seq -f %49g ${serial} ${serial + 999}`),
    "50 kB streamed in 20 parts": (serial) => host.shell(`for part in $(seq 20); do seq -f %49g ${serial} ${serial + 49}; sleep 0.02; done`),
    "a 50 kB input": (serial) => host.write("notes.txt", `${serial}\n${"A line of notes.\n".repeat(3000)}`),
    "every other call failing": (serial) => host.shell(`echo ${serial}; exit ${serial % 2}`),
  };
  for (const [name, call] of Object.entries(scenes)) {
    const project = host.addProject({ files, config: { compaction: { auto: false } }, otherPlugins: [["./probe", WITHOUT_SERVICES]] });
    host.model.play({ agent: [...Array.from({ length: CALLS + WARM_UP }, (_, serial) => call(serial)), "That is all."] });
    const session = await server.session(project);
    await session.send("Look around.");
    await session.settle(600_000);
    const lines = fs.readFileSync(path.join(project, ".git/hooks.jsonl"), "utf8").trim().split("\n");
    const calls = lines.slice(WARM_UP).map((line) => JSON.parse(line));
    const totals = calls.map((spent) => Object.values(spent).reduce((sum, ms) => sum + ms, 0));
    const inHooks = calls.map((spent, index) => totals[index] - (spent["outside hooks"] ?? 0));
    const spread = (values) => `median ${quantile(values, 0.5)} ms, 90th percentile ${quantile(values, 0.9)} ms`;
    const hooks = [...new Set(calls.flatMap(Object.keys))].map((hook) => `${hook} ${quantile(calls.map((spent) => spent[hook] ?? 0), 0.5)}`);
    console.log(`  For ${name} (n = ${calls.length}), hooks: ${spread(inHooks)}; with our background work: ${spread(totals)}\n    ${hooks.join(", ")}`);
  }
}

async function measureDefinitions(host, server) {
  async function offered(agent, options) {
    const project = host.addProject({ otherPlugins: options ? [[root, options]] : [] });
    host.model.play({ agent: ["Hello."] });
    await (await server.session(project, { agent })).prompt("Hello.");
    return host.model.asked("agent")[0].body.tools;
  }
  for (const agent of ["build", "plan"]) {
    const theirs = new Set((await offered(agent)).map((tool) => tool.function.name));
    for (const [name, options] of Object.entries({ "the defaults": {}, "everything on": EVERYTHING })) {
      const ours = (await offered(agent, options)).filter((tool) => !theirs.has(tool.function.name));
      const sizes = ours.map((tool) => [tool.function.name, Buffer.byteLength(JSON.stringify(tool))]);
      const total = sizes.reduce((sum, [, bytes]) => sum + bytes + ",".length, 0);
      console.log(`  Tool definitions for the ${agent} agent with ${name}: ${total} bytes\n    ${sizes.map((size) => size.join(" ")).join(", ")}`);
    }
  }
}

for (const program of PROGRAMS) {
  console.log(program);
  const host = await openCode(program, { plugin: null });
  try {
    const server = await host.serve();
    await measureHooks(host, server);
    await measureDefinitions(host, server);
  } finally {
    await host.close();
  }
}
