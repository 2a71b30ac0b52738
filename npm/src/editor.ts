// Opens a plan in the editor of this terminal, when the server half asks.
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { describe } from "./errors.js";
import type { Order, Terminal } from "./terminal.js";

const POLL_MS = 50;
const HEARTBEAT_MS = 1000;
/** The server closes a ticket when it has the outcome. */
const RECEIPT_PATIENCE_MS = 10_000;

interface Ticket {
  id: string;
  session: string;
  isOpen: boolean;
  closed: AbortController;
}

interface PlanEditor {
  poll(): string | null;
  takeScreen(): void;
  abandon(): string | null;
}

/** The hosts' loader for TUI plugins can load no CommonJS, so this goes past addon.cjs. */
function startEditor(order: unknown): PlanEditor {
  const addon = createRequire(import.meta.url)(`./followthrough.${process.platform}-${process.arch}.node`) as {
    PlanEditor: new (order: string, variables: unknown) => PlanEditor;
  };
  return new addon.PlanEditor(JSON.stringify(order), Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)));
}

export function editor(terminal: Terminal): { hear(order: Order): void; end(): void } {
  const name = crypto.randomUUID();
  let held: Ticket | undefined;
  let abandon: (() => void) | undefined;

  async function open({ id, session, closed: { signal } }: Ticket, order: unknown): Promise<void> {
    const report = (kind: string, value?: unknown): void => terminal.report(session, { kind, ticket: id, value });
    const heartbeat = setInterval(() => report("alive"), HEARTBEAT_MS);
    let isSuspended = false;
    let outcome: unknown;
    try {
      const review = startEditor(order);
      abandon = (): void => {
        const notice = review.abandon();
        if (notice) terminal.warn(notice);
      };
      while (!signal.aborted && !outcome) {
        const progress = JSON.parse(review.poll() ?? "{}") as { needsScreen?: boolean; outcome?: unknown };
        outcome = progress.outcome;
        if (progress.needsScreen) {
          if (!isSuspended) await terminal.suspend();
          isSuspended = true;
          review.takeScreen();
        }
        await sleep(POLL_MS);
      }
    } catch (error) {
      outcome = { Failed: describe(error) };
    }
    clearInterval(heartbeat);
    const isWanted = !signal.aborted;
    try {
      if (isWanted) report("done", outcome);
      else abandon?.();
    } finally {
      if (isSuspended) await terminal.resume();
    }
    if (isWanted && (await sleep(RECEIPT_PATIENCE_MS, true, { signal }).catch(() => false))) abandon?.();
  }

  function hear(order: Order): void {
    if (order.kind === "offer" && !held?.isOpen && order.session === terminal.shownSession()) {
      held = { id: order.ticket, session: order.session, isOpen: false, closed: new AbortController() };
      terminal.report(order.session, { kind: "claim", ticket: order.ticket, terminal: name });
    } else if (order.kind === "open" && order.ticket === held?.id && order.terminal === name && !held.isOpen) {
      held.isOpen = true;
      open(held, order.order)
        .catch((error: unknown) => terminal.warn(describe(error)))
        .finally(() => (held = abandon = undefined));
    } else if (order.kind === "close" && order.ticket === held?.id) {
      held.closed.abort();
    }
  }

  function end(): void {
    held?.closed.abort();
    abandon?.();
  }

  return { hear, end };
}
