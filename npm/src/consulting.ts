// Registers a feature's hidden agent, and the hooks that Rust is too far away to filter.
import type { Bridge, Fields } from "./bridge.js";

/** More hooks for OpenCode 1. Its `event` sees every event. */
export function consultingHooks(_bridge: Bridge): Fields & { event?(event: { type: string }): Promise<void> } {
  return {};
}

export async function registerConsulting(_context: unknown, _bridge: Bridge): Promise<void> {}
