// The TUI half: what a server plugin cannot see or show by itself.
import { reportTerminal } from "./directories.js";
import { CHANNEL, type FormOrder, type FormReport, PLUGIN_ID } from "./rpc.js";

type KeyListener = (key: { name: string }) => void;

interface Version1 {
  client: { tui: { publish(request: { body: unknown }): Promise<unknown> } };
  renderer: { keyInput: Record<"prependListener" | "off", (event: "keypress", listener: KeyListener) => void> };
  route: { current: { params?: { sessionID?: string } } };
  lifecycle: { onDispose(cleanUp: () => void): void };
}

interface Channel {
  events: { on<Data>(name: string, listener: (event: { data: Data; location?: unknown }) => void): () => void };
  formDone(report: FormReport, options: { location?: unknown }): Promise<unknown>;
}

interface Version2 {
  client?: {
    rpc?(definition: unknown): Channel;
    session: { form: Record<Exclude<FormOrder["action"], "ping">, (input: unknown) => Promise<unknown>> };
  };
  ui: { toast: { show(toast: unknown): void } };
}

/** OpenCode 1 counts a session as idle while it is judged, and so tells its server nothing of an Esc. */
async function tui({ client, renderer, route, lifecycle }: Version1): Promise<void> {
  const onKey: KeyListener = (key) => {
    const sessionID = route.current.params?.sessionID;
    if (key.name !== "escape" || !sessionID) return;
    const properties = { command: `followthrough.escape.${sessionID}` };
    client.tui.publish({ body: { type: "tui.command.execute", properties } }).catch(() => {});
  };
  renderer.keyInput.prependListener("keypress", onKey);
  lifecycle.onDispose((): void => renderer.keyInput.off("keypress", onKey));
}

/** OpenCode 2 gives a server plugin no toasts, and no way to answer a question. */
function setup({ client, ui }: Version2): (() => void) | undefined {
  const channel = client?.rpc?.(CHANNEL);
  if (!client || !channel) return undefined;
  const actOnForm = async ({ ticket, action, input }: FormOrder): Promise<FormReport> => {
    try {
      if (action !== "ping") await client.session.form[action](input);
      return { ticket };
    } catch (error) {
      return { ticket, error: (error as Error | undefined)?.message || "the host refused it" };
    }
  };
  const subscriptions = [
    reportTerminal({ client, ui }),
    channel.events.on("toast", ({ data }) => ui.toast.show(data)),
    channel.events.on<FormOrder>("form", ({ data, location }) => {
      actOnForm(data).then((report) => channel.formDone(report, { location })).catch(() => {});
    }),
  ];
  return (): void => subscriptions.forEach((end) => end());
}

export default { id: PLUGIN_ID, tui, setup };
