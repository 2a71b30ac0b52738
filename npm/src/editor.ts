// Opens a plan in the editor of this terminal, when the server half asks.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import type Addon from "./addon.cjs";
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

/** The hosts' loader for TUI plugins can neither import nor require CommonJS, so this runs the file itself. */
function addonModule(): typeof Addon {
  const filename = fileURLToPath(new URL("addon.cjs", import.meta.url));
  const module = { exports: {} };
  const run = compileFunction(readFileSync(filename, "utf8"), ["module", "require", "__dirname"], { filename });
  run(module, createRequire(filename), dirname(filename));
  return module.exports as typeof Addon;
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
      const addon = addonModule();
      const review = new (addon.load().PlanEditor)(JSON.stringify(order), addon.variables());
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
