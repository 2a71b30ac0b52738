// The TUI half on OpenCode 2, which gives a server plugin no toasts, and no way to answer a question.
import { editor } from "./editor.js";
import { CHANNEL, type FormOrder, type FormReport } from "./rpc.js";
import { sidebar } from "./sidebar.js";
import type { Order, Terminal } from "./terminal.js";

const CHANGES = /^session\.(execution|step|tool\.(success|failed)|inbox|metadata|agent|model|updated)|\.toast$/;

interface Channel {
  events: { on<Data>(name: string, listener: (event: { data: Data; location?: unknown }) => void): () => void };
  formDone(report: FormReport, options: { location?: unknown }): Promise<unknown>;
  report(message: unknown, options: { location?: unknown }): Promise<unknown>;
}

interface Client {
  rpc?(definition: unknown): Channel;
  session: { form: Record<Exclude<FormOrder["action"], "ping">, (input: unknown) => Promise<unknown>> };
}

type Shade = { base: unknown } | undefined;

export interface Context {
  client?: Client;
  data: {
    listen(listener: (event: { details: { type: string } }) => void): () => void;
    session: { get(session: string): { location?: unknown } | undefined };
  };
  renderer: Record<"suspend" | "resume", () => unknown>;
  theme: { text: { base: unknown; muted: unknown; feedback?: Record<"info" | "success" | "warning" | "error", Shade> } };
  ui: {
    toast: { show(toast: unknown): void };
    router: { current(): { sessionID?: string } };
    slot(claim: { append: string; render(props: { sessionID: string }): unknown }): () => void;
  };
}

export async function setup(context: Context): Promise<(() => void) | undefined> {
  const { client, data, ui } = context;
  const channel = client?.rpc?.(CHANNEL);
  if (!client || !channel) return undefined;
  const terminal = terminalOf(context, channel);
  const plans = editor(terminal);
  const cleanUps = [
    channel.events.on("toast", (event) => ui.toast.show(event.data)),
    channel.events.on<FormOrder>("form", ({ data: order, location }) => {
      actOnForm(client, order).then((report) => channel.formDone(report, { location })).catch(() => {});
    }),
    channel.events.on<Order>("order", (event) => plans.hear(event.data)),
    channel.events.on<Order>("order", (event) => reportVariables(terminal, event.data)),
    plans.end,
  ];
  try {
    const panels = await sidebar(terminal);
    cleanUps.push(panels.end, channel.events.on<Order>("order", (event) => panels.hear(event.data)));
    cleanUps.push(data.listen(({ details }) => CHANGES.test(details.type) && panels.touch()));
    cleanUps.push(ui.slot({ append: "sidebar.content", render: (props) => panels.render(() => props.sessionID) }));
  } catch {
    // A release that draws its sidebar differently keeps the rest.
  }
  return (): void => cleanUps.forEach((end) => end());
}

function terminalOf(context: Context, channel: Channel): Terminal {
  const { data, renderer, ui } = context;
  return {
    shownSession: () => ui.router.current().sessionID,
    report: (session, message) => void channel.report(message, { location: data.session.get(session)?.location }).catch(() => {}),
    warn: (message) => ui.toast.show({ message, variant: "warning", duration: 30_000 }),
    suspend: () => renderer.suspend(),
    resume: () => renderer.resume(),
    colours() {
      const { base, muted, feedback } = context.theme.text;
      const { info, success, warning, error } = feedback ?? {};
      return { text: base, plain: muted, active: info?.base, success: success?.base, warning: warning?.base, error: error?.base };
    },
  };
}

function reportVariables(terminal: Terminal, order: Order): void {
  if (order.kind !== "variables" || order.session !== terminal.shownSession()) return;
  // A server on another machine gets no more of this one's environment than that.
  const names = order.names.filter((name: string) => /^(TMUX|ZELLIJ|SSH_CONNECTION)/.test(name));
  const value = Object.fromEntries(names.map((name: string) => [name, process.env[name] ?? ""]));
  terminal.report(order.session, { kind: "done", ticket: order.ticket, value });
}

async function actOnForm(client: Client, { ticket, action, input }: FormOrder): Promise<FormReport> {
  try {
    if (action !== "ping") await client.session.form[action](input);
    return { ticket };
  } catch (error) {
    return { ticket, error: (error as Error | undefined)?.message || "the host refused it" };
  }
}
