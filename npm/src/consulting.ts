// Registers a feature's hidden agent, and filters the hooks around tool calls, which Rust must not see whole.
import type { Bridge, Fields } from "./bridge.js";

interface Consulting {
  agent: { name: string; system: string; steps: number; tools: string[] } | null;
  reportsCalls: boolean;
}

interface ToolPart {
  type: string;
  tool: string;
  callID: string;
  state: { status: string; input?: unknown; output?: string; error?: string; metadata?: Fields };
}

interface Message {
  info: { id: string; role: string; sessionID: string };
  parts: ToolPart[];
}

/** What OpenCode 2 hands to a tool hook. */
interface Execution {
  tool: string;
  sessionID: string;
  messageID: string;
  id: string;
  agent: string;
  input: unknown;
  status?: string;
  result?: { content?: string | { text?: string }[]; metadata?: Fields };
  error?: { message?: string };
}

interface Context {
  agent: { transform(edit: (editor: { update(id: string, change: (agent: Fields) => void): void }) => void): Promise<unknown> };
  session: { hook(name: "context", callback: (request: { agent: string; sessionID: string; tools: Fields; options: Fields }) => Promise<void>): Promise<unknown> };
  tool: { hook(name: string, callback: (execution: Execution) => Promise<void>): Promise<unknown> };
}

const KEPT_AT_EACH_END = 1000;

/** More hooks for OpenCode 1. */
export function consultingHooks(bridge: Bridge): Fields {
  const { agent, reportsCalls } = bridge.manifest.consulting as Consulting;
  const hooks = reportsCalls ? stepHooks(bridge) : {};
  if (!agent) return hooks;
  // Tool hooks do not name the agent. No id is ever taken out, as a call may still follow an abort.
  const sessions = new Set<string>();
  return {
    ...hooks,
    async "chat.params"(input: { agent: string; sessionID: string }, output: { options: Fields }): Promise<void> {
      if (input.agent !== agent.name) return;
      sessions.add(input.sessionID);
      await tune(bridge, input.sessionID, output, output.options);
    },
    async "tool.execute.before"({ tool, sessionID }: { tool: string; sessionID: string }, { args }: { args: Fields }): Promise<void> {
      if (!sessions.has(sessionID)) return;
      const admitted = await admit(bridge, tool, args);
      // The host goes on using the object that it passed.
      for (const key of Object.keys(args)) delete args[key];
      Object.assign(args, admitted);
    },
    async "tool.execute.after"({ sessionID }: { sessionID: string }, result: { output: string }): Promise<void> {
      if (sessions.has(sessionID)) result.output = await redacted(bridge, result.output);
    },
  };
}

function stepHooks(bridge: Bridge): Fields {
  // A compaction passes its old messages through the same hook.
  const compacting = new Set<string>();
  return {
    async "experimental.session.compacting"({ sessionID }: { sessionID: string }): Promise<void> {
      compacting.add(sessionID);
    },
    async "experimental.chat.messages.transform"(_: unknown, { messages }: { messages: Message[] }): Promise<void> {
      const last = messages.at(-1);
      if (last && !compacting.delete(last.info.sessionID) && last.info.role === "assistant") await beforeStep(bridge, last);
    },
  };
}

async function beforeStep({ hook }: Bridge, message: Message): Promise<void> {
  const calls = message.parts.filter((part: ToolPart) => part.type === "tool");
  if (calls.length === 0) return;
  const parts = calls.map(({ type, tool, callID, state }: ToolPart): Fields => {
    const { status, input, output, error, metadata } = state;
    return { type, tool, callID, state: { status, input: outline(input), output: ends(output), error: ends(error), metadata: outcome(metadata) } };
  });
  const { text } = await hook("calls", { sessionID: message.info.sessionID, messageID: message.info.id, parts });
  const last = calls.findLast(({ state }: ToolPart) => state.status === "error" || state.status === "completed");
  if (!text || !last) return;
  last.state[last.state.status === "error" ? "error" : "output"] += text;
  await hook("amended", last);
}

/** The same for OpenCode 2. A throw in any hook but `execute.before` would fail the turn. */
export async function registerConsulting(given: unknown, bridge: Bridge): Promise<void> {
  const context = given as Context;
  const { agent, reportsCalls } = bridge.manifest.consulting as Consulting;
  if (agent || reportsCalls) {
    await context.tool.hook("execute.after", async (execution: Execution): Promise<void> => {
      if (execution.agent === agent?.name) await redactResult(bridge, execution);
      else if (reportsCalls) await afterCall(bridge, execution);
    });
  }
  if (!agent) return;
  const { name, system, steps, tools } = agent;
  const permissions = [{ action: "*", resource: "*", effect: "deny" }];
  await context.agent.transform((editor) => editor.update(name, (it: Fields) => void Object.assign(it, { mode: "primary", hidden: true, system, steps, permissions: [...permissions] })));
  await context.session.hook("context", async (request): Promise<void> => {
    if (request.agent !== name) return;
    for (const tool of Object.keys(request.tools)) if (!tools.includes(tool)) delete request.tools[tool];
    await tune(bridge, request.sessionID, request.options, request.options);
  });
  await context.tool.hook("execute.before", async (execution: Execution): Promise<void> => {
    if (execution.agent === name) execution.input = await admit(bridge, execution.tool, execution.input);
  });
}

async function afterCall({ hook }: Bridge, { tool, sessionID, messageID, id, input, status, result, error }: Execution): Promise<void> {
  const content = result?.content;
  const texts = Array.isArray(content) ? content.slice(-2).map((part) => part?.text) : [content];
  const state = { status, input: outline(input), content: texts.map((text) => ({ text: ends(text) })), error: { message: ends(error?.message) }, metadata: outcome(result?.metadata) };
  await hook("calls", { sessionID, messageID, part: { type: "tool", id, name: tool, state } });
}

async function redactResult(bridge: Bridge, { result }: Execution): Promise<void> {
  if (typeof result?.content === "string") result.content = await redacted(bridge, result.content);
  else if (Array.isArray(result?.content)) {
    result.content = await Promise.all(result.content.map(async (part) => (part.text ? { ...part, text: await redacted(bridge, part.text) } : part)));
  }
}

async function tune({ hook }: Bridge, sessionID: string, sampling: Fields, providerOptions: Fields): Promise<void> {
  const { patch } = await hook("consultant.request", { sessionID });
  Object.assign(providerOptions, patch?.options);
  for (const key of ["temperature", "topP"]) if (typeof patch?.[key] === "number") sampling[key] = patch[key];
}

/** Throws unless Rust has admitted the call. */
async function admit({ hook }: Bridge, tool: string, input: unknown): Promise<Fields> {
  const { patch } = await hook("consultant.call", { tool, input });
  if (!patch) throw new Error("Refused: the call could not be checked.");
  return patch;
}

async function redacted({ hook }: Bridge, text: string): Promise<string> {
  return (await hook("consultant.result", { text })).text ?? "";
}

function ends(text: unknown): string | undefined {
  if (typeof text !== "string") return undefined;
  return text.length <= 2 * KEPT_AT_EACH_END ? text : `${text.slice(0, KEPT_AT_EACH_END)}\n[cut]\n${text.slice(-KEPT_AT_EACH_END)}`;
}

/** The input's own fields, without whatever is long or nested. */
function outline(input: unknown): Fields {
  const brief = (value: unknown): unknown => (typeof value === "object" ? [] : (ends(value) ?? value));
  return typeof input === "object" && input ? Object.fromEntries(Object.entries(input).map(([key, value]) => [key, brief(value)])) : {};
}

function outcome(metadata: Fields | undefined): Fields {
  return { exit: metadata?.exit, status: metadata?.status, background: metadata?.background };
}
