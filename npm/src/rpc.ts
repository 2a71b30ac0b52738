// The channels between our halves, and those of the host that we use.

export const PLUGIN_ID = "followthrough";

const OBJECT = { type: "object" };

/** On OpenCode 2, in the plain JSON Schema that it accepts. */
export const CHANNEL = {
  id: PLUGIN_ID,
  methods: { formDone: { input: OBJECT, output: OBJECT }, report: { input: OBJECT, output: OBJECT } },
  events: { toast: { schema: OBJECT }, form: { schema: OBJECT }, order: { schema: OBJECT } },
};

/** On OpenCode 1 a message travels as the name of a TUI command that does not exist, and both halves hear it. */
export const TO_TERMINALS = `${PLUGIN_ID}.order.`;
export const TO_SERVER = `${PLUGIN_ID}.report.`;

export function asCommand(prefix: string, message: unknown): { body: Record<string, unknown> } {
  return { body: { type: "tui.command.execute", properties: { command: prefix + JSON.stringify(message) } } };
}

export function fromCommand(prefix: string, command: unknown): unknown {
  try {
    return typeof command === "string" && command.startsWith(prefix) ? JSON.parse(command.slice(prefix.length)) : undefined;
  } catch {
    return undefined;
  }
}

export interface FormOrder {
  ticket: string;
  /** A ping only asks whether a terminal is attached. */
  action: "get" | "reply" | "cancel" | "ping";
  input: unknown;
}

export interface FormReport {
  ticket: string;
  error?: string;
}

/** The host's own `/goal`. */
export const HOST_GOAL = { id: "opencode.goal", methods: { get: { input: OBJECT, output: {} } }, events: {} };
