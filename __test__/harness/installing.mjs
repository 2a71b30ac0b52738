// Runs `followthrough install` and `uninstall` in a sandbox.
import fs from "node:fs";
import path from "node:path";
import { BIN } from "./claude.mjs";

export const followthrough = (sandbox, args, options) => sandbox.finish([process.execPath, BIN, ...args], options);

/** Every file under a folder, as a byte for each character. */
export function contents(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }).toSorted() : [];
  const files = names.filter((name) => fs.statSync(path.join(folder, name), { throwIfNoEntry: false })?.isFile());
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(folder, name), "latin1")]));
}
