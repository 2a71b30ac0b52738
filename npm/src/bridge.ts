// Passes a host's hooks to Rust, and carries out the calls that Rust asks for.
import { isMainThread } from "node:worker_threads";
import addon from "./addon.cjs";
import { describe } from "./errors.js";

export type Fields = Record<string, unknown>;

/** What Rust wants registered with the host. */
export interface Manifest {
  hooks: string[];
  events: string[];
  tools: { name: string; description: string; input: { properties: Fields } }[];
  commands: { name: string; description: string }[];
  config?: Record<string, Fields>;
  /** Merged into the user's config at any depth, where `config` replaces whole entries. */
  permissions?: Fields | null;
  /** Whether a model request may gain an instruction or lose a tool. */
  briefs?: boolean;
  /** The whole system prompt of our own model calls. */
  hiddenPrompt?: string;
  consulting?: unknown;
  /** The metadata key under which a prompt holds text for the model. */
  additionKey?: string | null;
}

export interface Answer {
  text?: string;
  patch?: Fields;
  /** One more part for the message that the hook is about. */
  part?: Fields;
  /** Tools that this model request goes without. */
  withheld?: string[];
  throw?: string | null;
  /** From `dispose`: Rust has work left, which must not keep the host from exiting. */
  lingers?: boolean;
}

type Output =
  | { type: "call"; id: number; method: string; input: unknown }
  | { type: "cancel"; id: number }
  | { type: "done"; id: number; value: Answer | null };

export interface Bridge {
  manifest: Manifest;
  /** Rejects only when Rust asks for that, which is how a host is told that a tool or a turn has failed. */
  hook(name: string, data?: unknown): Promise<Answer>;
  dispose(): Promise<void>;
}

/** `calls` holds whatever Rust may call, by dotted path. Throws when the addon is missing. */
export function connect(setup: { major: 1 | 2; directory: string; options: unknown }, calls: Fields): Bridge {
  const details = { ...setup, environment: addon.variables(), argv: process.argv, isMainThread };
  const plugin = new (addon.load().OpenCodePlugin)(addon.serialise(details));
  const answers = new Map<number, (answer: Answer) => void>();
  const timers = new Map<number, NodeJS.Timeout>();
  let lastHook = 0;
  let isDisposed = false;
  let isLingering = false;

  /** False when the message did not get through; Rust has logged why. */
  function send(message: Fields): boolean {
    let outputs: Output[];
    try {
      if (isDisposed) return false;
      outputs = JSON.parse(plugin.send(addon.serialise(message))) as Output[];
    } catch {
      return false;
    }
    for (const output of outputs) {
      if (output.type === "call") void call(output.id, output.method, output.input);
      else if (output.type === "cancel") stopTimer(output.id);
      else answer(output.id, output.value ?? {});
    }
    return true;
  }

  async function call(id: number, method: string, input: unknown): Promise<void> {
    // Deferred, so that a result never overtakes the rest of its batch.
    const result = await (method === "sleep" ? sleep(id, input as number) : invoke(calls, method, input)).then(
      (value: unknown): Fields => ({ value }),
      (error: unknown): Fields => ({ error: describe(error) }),
    );
    if (!send({ type: "result", id, ...result })) send({ type: "result", id, error: "the result is unreadable" });
  }

  function sleep(id: number, ms: number): Promise<void> {
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ms);
      timers.set(id, isLingering ? timer.unref() : timer);
    }).then(() => stopTimer(id));
  }

  function stopTimer(id: number): void {
    clearTimeout(timers.get(id));
    timers.delete(id);
  }

  function answer(id: number, value: Answer): void {
    answers.get(id)?.(value);
    answers.delete(id);
  }

  async function hook(name: string, data?: unknown): Promise<Answer> {
    const id = ++lastHook;
    const value = await new Promise<Answer>((resolve) => {
      answers.set(id, resolve);
      if (!send({ type: "hook", id, name, data })) answer(id, {});
    });
    if (value.throw) throw new Error(value.throw);
    return value;
  }

  async function dispose(): Promise<void> {
    isLingering = (await hook("dispose")).lingers === true;
    isDisposed = !isLingering;
    for (const [id, timer] of timers) {
      if (isLingering) timer.unref();
      else stopTimer(id);
    }
    for (const id of answers.keys()) answer(id, {});
  }

  return { manifest: JSON.parse(plugin.manifest()) as Manifest, hook, dispose };
}

async function invoke(root: Fields, path: string, input: unknown): Promise<unknown> {
  const names = path.split(".");
  const method = names.pop() ?? "";
  const owner = names.reduce((parent: Fields, name: string) => parent[name] as Fields, root);
  return (owner[method] as (input: unknown) => unknown)(input);
}
