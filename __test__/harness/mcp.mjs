// Speaks to `followthrough mcp` as Claude Code would, for one request.
import { BIN } from "./claude.mjs";

const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };

/** The request's result. `options` are those of the sandbox's start(). */
export async function askMcp(sandbox, request, options) {
  const messages = [{ id: 0, method: "initialize", params: HELLO }, { method: "notifications/initialized" }, { id: 1, ...request }];
  const input = messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
  const { stdout } = await sandbox.finish([process.execPath, BIN, "mcp"], { ...options, input });
  return JSON.parse(stdout.trim().split("\n").at(-1)).result;
}
