// Draws the blocks that the server half words, with the host's own copy of its UI libraries.
import type { Order, Panel, Terminal } from "./terminal.js";

const REFRESH_MS = 1000;

interface Libraries {
  createSignal<T>(initial: T): [() => T, (next: T) => void];
  createElement(tag: string): unknown;
  insert(parent: unknown, children: unknown): void;
  setProp(node: unknown, name: string, value: unknown): void;
}

export interface Sidebar {
  render(session: () => string): unknown;
  hear(order: Order): void;
  /** For any event of the host's that may have changed what it shows. */
  touch(): void;
  end(): void;
}

export async function sidebar(terminal: Terminal): Promise<Sidebar> {
  const modules = await Promise.all([import("solid-js"), import("@opentui/solid")]);
  const { createSignal, createElement, insert, setProp } = Object.assign({}, ...modules) as Libraries;
  const [shown, show] = createSignal<{ session?: string; panels: Panel[] }>({ panels: [] });
  let isMounted = false;
  let timer: NodeJS.Timeout | undefined;
  let isStale = false;

  function element(tag: string, properties: Record<string, unknown>, children: unknown): unknown {
    const node = createElement(tag);
    for (const [name, value] of Object.entries(properties)) setProp(node, name, value);
    insert(node, children);
    return node;
  }

  function block({ title, rows }: Panel): unknown {
    const colours = terminal.colours();
    const span = (fg: unknown, text: string): unknown => element("span", { style: { fg } }, text);
    const lines = rows.map(({ tone, label, text }) =>
      element("text", {}, [span(colours[tone], "• "), span(tone === "plain" ? colours.text : colours[tone], `${label} `), span(colours.plain, text)]),
    );
    return element("box", {}, [element("text", { fg: colours.text }, element("b", {}, title)), ...lines]);
  }

  /** At most once a second, and never again for a session that has nothing to show. */
  function touch(): void {
    isStale = true;
    const session = terminal.shownSession();
    if (timer || !session || !isMounted || (shown().session === session && shown().panels.length === 0)) return;
    isStale = false;
    terminal.report(session, { kind: "watch", session });
    timer = setTimeout(() => {
      timer = undefined;
      if (isStale) touch();
    }, REFRESH_MS);
  }

  return {
    touch,
    render(session) {
      isMounted = true;
      const box = element("box", { gap: 1 }, () => {
        const panels = shown().session === session() ? shown().panels : undefined;
        if (!panels) queueMicrotask(touch);
        queueMicrotask(() => setProp(box, "visible", !!panels?.length));
        return panels?.map(block);
      });
      queueMicrotask(touch);
      return box;
    },
    hear(order) {
      const isNews = order.kind === "panels" && order.session === terminal.shownSession();
      if (isNews && JSON.stringify([order.session, order.panels]) !== JSON.stringify([shown().session, shown().panels])) show(order);
    },
    end() {
      isMounted = false;
      clearTimeout(timer);
    },
  };
}
