import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs a program in the checkout, and ends this process if it fails. */
export function run(program, args, options = {}) {
  const shell = process.platform === "win32" && program === "npm";
  const result = spawnSync(program, args, { cwd: root, stdio: "inherit", encoding: "utf8", shell, ...options });
  if (result.status === 0) return result.stdout;
  console.error(`Failed: ${program} ${args.join(" ")}${result.error ? ` (${result.error.message})` : ""}`);
  process.exit(result.status ?? 1);
}

export const capture = (program, args, options) =>
  run(program, args, { stdio: ["ignore", "pipe", "inherit"], maxBuffer: 1 << 28, ...options });

/** The options that select every crate outside `default-members`. Cargo compiles again for another selection. */
export function nativeCrates() {
  const workspace = JSON.parse(capture("cargo", ["metadata", "--no-deps", "--format-version=1"]));
  const native = workspace.packages.filter(({ id }) => !workspace.workspace_default_members.includes(id));
  return ["--profile=native", ...native.map(({ name }) => `--package=${name}`)];
}
