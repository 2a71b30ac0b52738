// Drives the real OpenCode, either version, with this checkout as its plugin and a scripted model.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";
import { startModel } from "./model.mjs";
import { dialectOf } from "./opencode-dialects.mjs";
import { binary } from "./programs.mjs";
import { FILES } from "./project.mjs";
import { createSandbox, until, writeFiles } from "./sandbox.mjs";

const DISABLED = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "EXTERNAL_SKILLS"];
/** Long enough for a judgement that follows the turn's end to show itself, on a busy machine too. */
const QUIET_MS = 1000;

/** A scratch home that is set up for `program`. Nothing runs until serve(), run() or command(). */
export async function openCode(program, { env, plugin = path.resolve(root) } = {}) {
  const dialect = dialectOf(program);
  const model = await startModel();
  const sandbox = createSandbox({
    ...Object.fromEntries(DISABLED.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_PASSWORD: randomUUID(),
    npm_config_offline: "true",
    ...env,
  });
  // OpenCode 1 installs its SDK here unless a lock file names it.
  const manifest = { dependencies: { "@opencode-ai/plugin": "*" } };
  writeFiles(path.join(sandbox.env.XDG_CONFIG_HOME, "opencode"), {
    "opencode.json": JSON.stringify({ model: "mock/main", share: "disabled", ...dialect.config(model.url) }),
    "package.json": JSON.stringify(manifest),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": manifest } }),
    "node_modules/.keep": "",
  });

  const host = {
    ...sandbox,
    ...dialect.tools,
    major: dialect.major,
    model,
    /** A repository whose opencode.json loads the plugin with these options. */
    addProject({ options = {}, files = FILES, config, otherPlugins = [] } = {}) {
      const settings = { plugin: [...(plugin ? [[plugin, options]] : []), ...otherPlugins], ...config };
      return sandbox.addProject({ "opencode.json": JSON.stringify(settings), ...files });
    },
    /** The command line of the terminal UI. */
    tui: [binary(program), ...dialect.standalone],
    runLine: (...args) => [binary(program), "run", ...dialect.standalone, ...args],
    run: (cwd, ...args) => sandbox.finish(host.runLine(...args), { cwd }),
    exportSession: async (cwd, id) => (await sandbox.finish([binary(program), ...dialect.exportCommand, id], { cwd })).stdout,
    serve: () => serve(host, dialect, program),
    async close() {
      await sandbox.close();
      model.close();
    },
  };
  return host;
}

/** The judgements under .reflection/, oldest first. */
export function records(project, sessionID = "") {
  const folder = path.join(project, ".reflection");
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => /_\d{13}\.json$/.test(name)) : [];
  return names.filter((name) => name.startsWith(sessionID)).toSorted().map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")));
}

async function serve(host, dialect, program) {
  const process = host.start([binary(program), "serve", "--hostname", "127.0.0.1", "--port", "0"]);
  const url = await until(() => {
    if (process.exit) throw new Error(`the host exited: ${process.stderr}`);
    return process.stdout.match(/(http:\/\/127\.0\.0\.1:\d+)\s/)?.[1];
  }, "the host to listen");
  const headers = { authorization: `Basic ${btoa(`opencode:${host.env.OPENCODE_PASSWORD}`)}`, "content-type": "application/json" };
  const events = [];
  collect(await fetch(url + dialect.eventRoute, { headers }), dialect, events).catch(() => {});

  const apiOf = (project) => async (method, route, body) => {
    const request = { method, headers: { ...headers, "x-opencode-directory": project } };
    const response = await fetch(url + route, body ? { ...request, body: JSON.stringify(body) } : request);
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${route}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  };

  /** `choice` is { agent, model, variant }, or { id } to take up a session that exists. */
  async function session(project, choice = {}) {
    const api = apiOf(project);
    const handle = choice.id ? choice : await dialect.open(api, project, choice);
    const first = events.length;
    let awaitedFrom = first;
    const self = {
      id: handle.id,
      api,
      toasts: () => events.slice(first).filter(dialect.isToast).map((event) => event.data),
      toast: (pattern) => until(() => self.toasts().find((toast) => pattern.test(toast.message)), `a toast like ${pattern}`),
      records: () => records(project, handle.id),
      feedback: () => dialect.feedback(api, handle),
      children: () => dialect.children(api, handle),
      interrupt: () => dialect.interrupt(api, handle),
      /** Switches to another { agent, model, variant }. */
      choose: (next) => dialect.choose(api, handle, next),
      compact: () => dialect.compact(api, handle),
      send(text) {
        awaitedFrom = events.length;
        return dialect.send(api, handle, text);
      },
      /** Waits until the turn has ended and the host has been quiet for a while. */
      settle: (timeoutMs) =>
        until(async () => {
          const hasEnded = events.slice(awaitedFrom).some((event) => dialect.isEnd(event) && event.data.sessionID === handle.id);
          return hasEnded && performance.now() - events.at(-1).at > QUIET_MS && !(await dialect.isBusy(api));
        }, "the session to settle", timeoutMs),
      prompt: (text) => self.send(text).then(() => self.settle()),
      /** Runs a slash command, and returns what it shows. */
      async command(text, name = "followthrough") {
        const from = events.length;
        await dialect.command(api, handle, name, text);
        const output = (event) => dialect.shown(event) || (dialect.isToast(event) && event.data.message);
        return name === "followthrough" && until(() => events.slice(from).map(output).find(Boolean), `the output of ${text}`);
      },
    };
    return self;
  }

  return { process, events, session };
}

async function collect(response, dialect, events) {
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    const parsed = lines.filter((line) => line.startsWith("data:")).map((line) => dialect.readEvent(JSON.parse(line.slice(5))));
    events.push(...parsed.filter((event) => event.type !== "server.heartbeat").map((event) => ({ ...event, at: performance.now() })));
  }
}
