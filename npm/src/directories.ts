// The calls behind sessions in other directories, beyond those of the host's own client.
import type { Fields } from "./bridge.js";

export const directoryCalls1 = (_input: unknown): Fields => ({});

export const directoryCalls2 = (_context: unknown): Fields => ({});
