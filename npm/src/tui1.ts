// The TUI half on OpenCode 1.
import { editor } from "./editor.js";
import { TO_SERVER, TO_TERMINALS, asCommand, fromCommand } from "./rpc.js";
import { sidebar } from "./sidebar.js";
import type { Order, Terminal } from "./terminal.js";

const SIDEBAR_ORDER = 50;
const CHANGES = ["session.status", "session.updated", "message.updated", "tui.toast.show"];

type KeyListener = (key: { name: string }) => void;

export interface Api {
  client: { tui: { publish(request: { body: unknown }): Promise<unknown> } };
  event: { on(type: string, listener: (event: { properties: { command?: unknown } }) => void): unknown };
  keymap: { dispatchCommand(name: string): void };
  lifecycle: { onDispose(cleanUp: () => void): void };
  renderer: {
    keyInput: Record<"prependListener" | "off", (event: "keypress", listener: KeyListener) => void>;
    currentRenderBuffer: { clear(): void };
  } & Record<"suspend" | "resume" | "requestRender", () => void>;
  route: { current: { params?: { sessionID?: string } }; navigate(name: string, params?: { sessionID: string }): void };
  slots: { register(plugin: { order: number; slots: Record<string, (context: unknown, props: { session_id: string }) => unknown> }): void };
  theme: { current: Record<string, unknown> };
  ui: { toast(toast: { message: string; variant: string; duration: number }): void };
}

export async function tui(api: Api): Promise<void> {
  const terminal = terminalOf(api);
  reportEscape(api, terminal);
  const plans = editor(terminal);
  const panels = await sidebar(terminal).catch(() => undefined);
  api.event.on("tui.command.execute", ({ properties }) => {
    const order = fromCommand(TO_TERMINALS, properties.command) as Order | undefined;
    if (!order) return;
    if (order.kind === "follow" && order.session === terminal.shownSession()) follow(api, order);
    plans.hear(order);
    panels?.hear(order);
  });
  api.lifecycle.onDispose(plans.end);
  if (!panels) return;
  for (const type of CHANGES) api.event.on(type, panels.touch);
  api.slots.register({ order: SIDEBAR_ORDER, slots: { sidebar_content: (_context, props) => panels.render(() => props.session_id) } });
  api.lifecycle.onDispose(panels.end);
}

function terminalOf({ client, renderer, route, theme, ui }: Api): Terminal {
  return {
    shownSession: () => route.current.params?.sessionID,
    report: (_session, message) => void client.tui.publish(asCommand(TO_SERVER, message)).catch(() => {}),
    warn: (message) => ui.toast({ message, variant: "warning", duration: 30_000 }),
    suspend: () => renderer.suspend(),
    resume() {
      renderer.currentRenderBuffer.clear();
      renderer.resume();
      renderer.requestRender();
    },
    colours() {
      const { text, textMuted, primary, success, warning, error } = theme.current;
      return { text, plain: textMuted, active: primary, success, warning, error };
    },
  };
}

/** The host counts a session as idle while it is judged, and so tells its server nothing of an Esc. */
function reportEscape({ client, renderer, lifecycle }: Api, terminal: Terminal): void {
  const onKey: KeyListener = (key) => {
    const sessionID = terminal.shownSession();
    if (key.name !== "escape" || !sessionID) return;
    const properties = { command: `followthrough.escape.${sessionID}` };
    client.tui.publish({ body: { type: "tui.command.execute", properties } }).catch(() => {});
  };
  renderer.keyInput.prependListener("keypress", onKey);
  lifecycle.onDispose((): void => renderer.keyInput.off("keypress", onKey));
}

/** On opening a session, the prompt takes on its last message's model, and its agent too unless --agent named one. */
function follow({ keymap, route }: Api, { session, steps }: { session: string; steps: number }): void {
  if (process.argv.some((argument) => /^--agent(=|$)/.test(argument))) {
    for (let step = 0; step < steps; step++) keymap.dispatchCommand("agent.cycle");
  }
  route.navigate("home");
  // Within the host's batch of events, the two moves would cancel out.
  setTimeout(() => route.navigate("session", { sessionID: session }));
}
