// Registers with OpenCode 1 whatever Rust's manifest lists.
import { type Bridge, type Fields, connect } from "./bridge.js";
import { consultingHooks } from "./consulting.js";
import { directoryCalls } from "./directories.js";
import { describe } from "./errors.js";
import { TO_SERVER, TO_TERMINALS, asCommand, fromCommand } from "./rpc.js";

const BUILT_IN_AGENTS = ["plan", "build"];

export interface Input {
  directory: string;
  client: { tui: Record<"showToast" | "publish", (request: { body: Fields }) => Promise<unknown>> };
}

export async function server(given: Input, options?: unknown): Promise<Fields> {
  const { client, directory } = given;
  const writes: Promise<unknown>[] = [];
  const writer = (stream: "stdout" | "stderr") => (text: string): void => {
    writes.push(new Promise((done) => process[stream].write(text, done)));
  };
  const setExitCode = (code: number): void => void (process.exitCode = code);
  const tellTerminals = (message: unknown): Promise<unknown> => client.tui.publish(asCommand(TO_TERMINALS, message));
  let bridge: Bridge;
  try {
    const calls = { client, print: writer("stdout"), printError: writer("stderr"), setExitCode, tellTerminals, ...directoryCalls(given) };
    bridge = connect({ major: 1, directory, options }, calls);
  } catch (error) {
    return noticeOnly(client, describe(error));
  }
  const { manifest, hook } = bridge;
  void hook("start");

  const forwarded = manifest.hooks.map((name: string) => [
    name,
    async (input: unknown, output: Fields): Promise<void> => {
      const answer = await hook(name, { input, output });
      patch(output, answer.patch);
      if (answer.part) (output.parts as Fields[]).push(answer.part);
    },
  ]);
  const tools = manifest.tools.map(({ name, description, input: schema }) => [
    name,
    {
      description,
      args: schema.properties,
      execute: async (input: unknown, { sessionID }: { sessionID: string }): Promise<string | undefined> =>
        (await hook("tool", { name, input, sessionID })).text,
    },
  ]);
  return {
    ...Object.fromEntries(forwarded),
    ...consultingHooks(bridge),
    tool: Object.fromEntries(tools),
    async config(config: Record<string, Fields | undefined>): Promise<void> {
      for (const [key, ours] of Object.entries(manifest.config ?? {})) config[key] = { ...config[key], ...ours };
      const { agent, ...general } = manifest.permissions ?? {};
      // Permissions for an agent that does not exist would make one, which could write.
      const known = Object.entries(agent ?? {}).filter(([name]) => BUILT_IN_AGENTS.includes(name) || config.agent?.[name]);
      if (agent) merge(config, { ...general, agent: Object.fromEntries(known) });
    },
    "experimental.chat.system.transform": (input: unknown, { system }: { system: string[] }): Promise<void> => shapeSystem(bridge, input, system),
    /** From `args` alone, the host would declare every field as required. */
    async "tool.definition"({ toolID }: { toolID: string }, output: Fields): Promise<void> {
      const tool = manifest.tools.find(({ name }) => name === toolID);
      if (tool && output.jsonSchema) output.jsonSchema = tool.input;
    },
    async event({ event }: { event: { type: string; properties?: { command?: unknown } } }): Promise<void> {
      const message = fromCommand(TO_SERVER, event.properties?.command);
      if (message) await hook("terminal", message);
      else if (manifest.events.includes(event.type)) await hook("event", event);
    },
    async dispose(): Promise<void> {
      await bridge.dispose();
      await Promise.all(writes);
    },
  };
}

/** Runs before each step, so the system prompt is kept from the trip to Rust. */
async function shapeSystem({ manifest: { hiddenPrompt, briefs }, hook }: Bridge, input: unknown, system: string[]): Promise<void> {
  if (hiddenPrompt && system[0]?.startsWith(hiddenPrompt)) return void system.splice(0, system.length, hiddenPrompt);
  // The calls for a session's title and summary have no description of the environment.
  if (!briefs || !system.some((part: string) => part.includes("<env>"))) return;
  const { text } = await hook("brief", { input: { sessionID: (input as Fields).sessionID } });
  if (text) system.push(text);
}

/** Adds what is missing, so that the user's own settings stand. */
function merge(config: Fields, ours: Fields): void {
  for (const [key, value] of Object.entries(ours)) {
    const theirs = config[key];
    if (Array.isArray(theirs) && Array.isArray(value)) config[key] = [...new Set([...theirs, ...value])];
    else if (theirs && typeof theirs === "object" && typeof value === "object") merge(theirs as Fields, value as Fields);
    else config[key] ??= structuredClone(value);
  }
}

/** The host goes on using the arrays that it passed, so they are changed in place. */
function patch(output: Fields, changes: Fields = {}): void {
  for (const [key, value] of Object.entries(changes)) {
    const current = output[key];
    if (Array.isArray(current) && Array.isArray(value)) current.splice(0, current.length, ...value);
    else output[key] = value;
  }
}

/** The toast waits for the first prompt, when there is a screen to show it. */
function noticeOnly(client: Input["client"], message: string): Fields {
  let isGiven = false;
  return {
    async "chat.message"(): Promise<void> {
      if (isGiven) return;
      isGiven = true;
      client.tui.showToast({ body: { message, variant: "error", duration: 15_000 } }).catch(() => {});
    },
  };
}
