// What the TUI half needs of either version, and the messages that it gets from the server half.

export interface Panel {
  title: string;
  rows: { tone: Tone; label: string; text: string }[];
}

export type Tone = "plain" | "active" | "success" | "warning" | "error";

export type Order =
  | { kind: "offer"; ticket: string; session: string }
  | { kind: "open"; ticket: string; terminal: string; order: unknown }
  | { kind: "close"; ticket: string }
  | { kind: "variables"; ticket: string; session: string; names: string[] }
  | { kind: "panels"; session: string; panels: Panel[] }
  | { kind: "follow"; session: string; steps: number };

export interface Terminal {
  shownSession(): string | undefined;
  /** Tells the server half that runs the session. It never rejects. */
  report(session: string, message: Record<string, unknown>): void;
  warn(message: string): void;
  suspend(): unknown;
  resume(): unknown;
  colours(): Record<Tone | "text", unknown>;
}
