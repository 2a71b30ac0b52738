// The calls behind sessions in other directories, beyond those of the host's own client.
import type { Fields } from "./bridge.js";

interface ServerRequest {
  server: { url: string; user: string; password?: string };
  method: string;
  url: string;
  query?: Record<string, string>;
  body?: unknown;
}

export const directoryCalls = (input: unknown): Fields => ({
  ownServer: (): Fields => ({ argv: process.argv, url: (input as { serverUrl?: URL }).serverUrl?.href }),
  otherServer,
});

/** Answers as OpenCode 1's own client does. */
async function otherServer({ server, method, url, query, body }: ServerRequest): Promise<Fields> {
  const headers: Record<string, string> = { "content-type": "application/json" };
  if (server.password) headers.authorization = `Basic ${Buffer.from(`${server.user}:${server.password}`).toString("base64")}`;
  const request: RequestInit = { method, headers, body: JSON.stringify(body), redirect: "error" };
  const response = await fetch(`${server.url}${url}?${new URLSearchParams(query)}`, request);
  return response.ok ? { data: await response.json().catch(() => null) } : { error: `HTTP ${response.status}` };
}
