// The calls behind sessions in other directories, beyond those of the host's own client.
import type { Fields } from "./bridge.js";

interface ServerRequest {
  server: { url: string; user: string; password?: string };
  method: string;
  url: string;
  query?: Record<string, string>;
  body?: unknown;
}

interface Question {
  sessionID: string;
  names: string[];
}

interface Report {
  sessionID: string;
  variables: Fields;
}

interface Registration {
  events: { emit(name: "question", data: Question): Promise<void> };
}

interface Server2 {
  rpc: { register(definition: unknown, handlers: Fields): Promise<unknown> };
}

interface TerminalChannel {
  events: { on(name: "question", listener: (event: { data: Question; location?: unknown }) => void): () => void };
  report(report: Report, options: { location?: unknown }): Promise<unknown>;
}

interface Terminal2 {
  client: { rpc(definition: unknown): TerminalChannel };
  ui: { router: { current(): { sessionID?: string } } };
}

const OBJECT = { type: "object" };
/** Between OpenCode 2's server and the terminal that shows a session. */
const TERMINAL = {
  id: "followthrough.terminal",
  methods: { report: { input: OBJECT, output: OBJECT } },
  events: { question: { schema: OBJECT } },
};
const TERMINAL_PATIENCE_MS = 2000;

export const directoryCalls1 = (input: unknown): Fields => ({
  ownServer: (): Fields => ({ argv: process.argv, url: (input as { serverUrl?: URL }).serverUrl?.href }),
  otherServer,
});

export function directoryCalls2({ rpc }: Server2): Fields {
  const waiting = new Map<string, (variables: Fields | null) => void>();
  const report = async ({ sessionID, variables }: Report): Promise<Fields> => (waiting.get(sessionID)?.(variables), {});
  let registration: Promise<unknown> | undefined;
  return {
    ownServer: (): Fields => ({ argv: process.argv }),
    /** Null when no terminal shows the session. */
    async terminalVariables(question: Question): Promise<Fields | null> {
      const channel = (await (registration ??= rpc.register(TERMINAL, { report }))) as Registration;
      return new Promise<Fields | null>((resolve, reject) => {
        waiting.set(question.sessionID, resolve);
        setTimeout(resolve, TERMINAL_PATIENCE_MS, null).unref();
        channel.events.emit("question", question).catch(reject);
      }).finally(() => waiting.delete(question.sessionID));
    },
  };
}

/** For the TUI half of OpenCode 2. Returns the function that ends it. */
export function reportTerminal(context: unknown): () => void {
  const { client, ui } = context as Terminal2;
  const channel = client.rpc(TERMINAL);
  return channel.events.on("question", ({ data: { sessionID, names }, location }): void => {
    if (ui.router.current().sessionID !== sessionID) return;
    // A server on another machine gets no more of this one's environment than that.
    const known = names.filter((name: string) => /^(TMUX|ZELLIJ|SSH_CONNECTION)/.test(name));
    const variables = Object.fromEntries(known.map((name: string) => [name, process.env[name] ?? ""]));
    channel.report({ sessionID, variables }, { location }).catch(() => {});
  });
}

/** Answers as OpenCode 1's own client does. */
async function otherServer({ server, method, url, query, body }: ServerRequest): Promise<Fields> {
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (server.password) headers.authorization = `Basic ${Buffer.from(`${server.user}:${server.password}`).toString("base64")}`;
  const request: RequestInit = { method, headers, body: JSON.stringify(body), redirect: "error" };
  const response = await fetch(`${server.url}${url}?${new URLSearchParams(query)}`, request);
  return response.ok ? { data: await response.json().catch(() => null) } : { error: `HTTP ${response.status}` };
}
