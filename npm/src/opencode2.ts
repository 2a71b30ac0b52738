// Registers with OpenCode 2 whatever Rust's manifest lists.
import { type Bridge, type Fields, connect } from "./bridge.js";
import { registerConsulting } from "./consulting.js";
import { describe } from "./errors.js";
import { forms } from "./forms.js";
import { CHANNEL, HOST_GOAL } from "./rpc.js";

interface Hookable {
  hook(name: string, callback: (event: Fields) => Promise<void>): Promise<unknown>;
}

interface Extensible {
  transform(edit: (editor: { add(definition: Fields): void }) => void): Promise<unknown>;
}

export interface Context {
  options: unknown;
  location: { directory: string };
  session?: Hookable;
  tool: Extensible;
  command: Extensible;
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<{ type: string }> };
  permission?: unknown;
  agent?: unknown;
  model?: unknown;
  provider?: unknown;
  generate?: unknown;
  experimental?: { generate?: unknown };
  rpc: ((definition: unknown) => { get(input: unknown): Promise<unknown> }) & {
    register(definition: unknown, handlers: Fields): Promise<{ events: { emit(name: string, data: Fields): Promise<void> } }>;
  };
}

export async function setup(context: Context): Promise<(() => Promise<void>) | undefined> {
  const { session } = context;
  // OpenCode 1 calls this too, with no sessions to offer.
  if (!session) return undefined;
  const { order, formDone } = forms();
  let connected: Bridge | undefined;
  const report = async (message: Fields): Promise<Fields> => {
    void connected?.hook("terminal", message);
    return {};
  };
  const channel = await context.rpc.register(CHANNEL, { formDone, report });
  const toast = (body: Fields): Promise<void> => channel.events.emit("toast", body);
  let bridge: Bridge;
  try {
    const generate = context.experimental?.generate ?? context.generate;
    const hostGoal = (input: unknown): Promise<unknown> => context.rpc(HOST_GOAL).get(input);
    const form = (input: Fields): Promise<boolean> => order(input, (data) => channel.events.emit("form", data));
    const tellTerminals = (message: Fields): Promise<void> => channel.events.emit("order", message);
    const { location, options, permission, agent, model, provider } = context;
    const calls = { session, permission, agent, model, provider, generate, toast, form, tellTerminals, hostGoal };
    connected = bridge = connect({ major: 2, directory: location.directory, options }, calls);
  } catch (error) {
    await noticeOnly(session, () => toast({ message: describe(error), variant: "error", duration: 15_000 }));
    return undefined;
  }
  const { manifest, hook } = bridge;

  const register = (name: string): Promise<unknown> => {
    const [, event = ""] = name.split(":");
    // Some hooks carry the whole model request, which Rust has no use for.
    const forward = async (data: Fields): Promise<void> => {
      const prompt = (data.prompt as Fields | undefined)?.text;
      const answer = await hook(name, { ...data, system: undefined, messages: undefined, tools: undefined, prompt });
      Object.assign(data, answer.patch);
    };
    return session.hook(event, forward);
  };
  await Promise.all(manifest.hooks.map(register));
  await registerConsulting(context, bridge);
  const { additionKey } = manifest;
  if (additionKey) await session.hook("context", async (request: Fields): Promise<void> => attach(request, additionKey));
  if (manifest.briefs) await session.hook("context", (request: Fields): Promise<void> => brief(request, bridge));
  await context.tool.transform((editor) => {
    for (const tool of manifest.tools) {
      const execute = async (input: unknown, { sessionID }: { sessionID: string }): Promise<Fields> => ({
        content: (await hook("tool", { name: tool.name, input, sessionID })).text,
      });
      editor.add({ ...tool, options: { codemode: false }, execute });
    }
  });
  await context.command.transform((editor) => {
    for (const command of manifest.commands) {
      const execute = async ({ sessionID, prompt }: { sessionID: string; prompt: { text: string } }): Promise<void> => {
        await hook("command", { name: command.name, sessionID, text: prompt.text });
      };
      editor.add({ ...command, execute });
    }
  });

  const subscription = new AbortController();
  const listen = async (): Promise<void> => {
    for await (const event of context.event.subscribe({ signal: subscription.signal })) {
      if (manifest.events.includes(event.type)) void hook("event", event);
    }
  };
  if (manifest.events.length > 0) listen().catch(() => {});
  void hook("start");
  return (): Promise<void> => {
    subscription.abort();
    return bridge.dispose();
  };
}

async function brief({ sessionID, agent, system, tools }: Fields, { hook }: Bridge): Promise<void> {
  const { text, withheld = [] } = await hook("brief", { sessionID, agent });
  if (text && Array.isArray(system)) system.push({ type: "text", text });
  for (const name of withheld) delete (tools as Fields | undefined)?.[name];
}

/** Shows the model what each prompt holds under `key`. A throw here would fail the turn. */
function attach({ messages }: Fields, key: string): void {
  for (const { content, metadata } of (Array.isArray(messages) ? messages : []) as { content?: unknown; metadata?: Fields }[]) {
    const text = metadata?.[key];
    if (typeof text === "string" && Array.isArray(content)) content.push({ type: "text", text });
  }
}

/** The toast waits for the first prompt, when there is a screen to show it. */
function noticeOnly(session: Hookable, show: () => Promise<void>): Promise<unknown> {
  let isGiven = false;
  return session.hook("prompt", async (): Promise<void> => {
    if (!isGiven) show().catch(() => {});
    isGiven = true;
  });
}
