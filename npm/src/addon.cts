// Finds and loads the native addon. CommonJS, because a hook pays for every millisecond of start-up.
// editor.ts runs this file by hand, so it may require no other script of ours.
import fs = require("node:fs");
import path = require("node:path");

/** The private bridge to Rust. Its strings are JSON. */
interface Addon {
  OpenCodePlugin: new (setup: string) => { manifest(): string; send(message: string): string };
  PlanEditor: new (
    order: string,
    variables: Record<string, string>,
  ) => { poll(): string | null; takeScreen(): void; abandon(): string | null };
  WorkerCall: new (
    name: string,
    args: string,
    bytes: Uint8Array | undefined,
    variables: Record<string, string>,
    directory: string,
  ) => { poll(): { json: string; bytes: Buffer } | null; end(): void };
  runCommandLine(argv: string[], variables: Record<string, string>, directory: string): number;
  judge(
    session: Uint8Array,
    project: string | undefined,
    mayAsk: boolean,
    variables: Record<string, string>,
    directory: string,
  ): Promise<string>;
}

interface Manifest {
  name: string;
  version: string;
}

const FILE = `followthrough.${process.platform}-${process.arch}.node`;
const FIX = "Install Followthrough again with its optional dependencies, or in a checkout run `npm ci && npm run build`.";

const off = (fault: string, cause?: unknown): Error => new Error(`Followthrough is off: its native addon ${fault}. ${FIX}`, { cause });

/** A system may have both C libraries, so this asks which one runs this process. */
function isMusl(): boolean {
  try {
    return fs.readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    return fs.existsSync(`/lib/ld-musl-${process.arch === "arm64" ? "aarch64" : "x86_64"}.so.1`);
  }
}

function platform(): string {
  const abi = process.platform === "linux" ? (isMusl() ? "-musl" : "-gnu") : process.platform === "win32" ? "-msvc" : "";
  return `${process.platform}-${process.arch}${abi}`;
}

function platformFolder(): string {
  let ours: Manifest & { optionalDependencies: Record<string, string> };
  try {
    ours = require("../package.json") as typeof ours;
  } catch (cause) {
    throw off(`${path.join(__dirname, FILE)} is missing`, cause);
  }
  const name = `${ours.name}-${platform()}`;
  if (!(name in ours.optionalDependencies)) {
    throw new Error(`Followthrough is off: it has no prebuilt addon for ${platform()}. Install it from its git repository, which builds one.`);
  }
  let folder: string;
  try {
    folder = path.dirname(require.resolve(`${name}/${FILE}`));
  } catch (cause) {
    throw off(`${name}@${ours.version} is missing`, cause);
  }
  const { version } = require(path.join(folder, "package.json")) as Manifest;
  if (version !== ours.version) throw off(`in ${folder} belongs to release ${version}, and this is ${ours.version}`);
  return folder;
}

let found: string | undefined;

/** The folder of all three libraries: a build from source wins over the platform's package. */
function libraries(): string {
  return (found ??= fs.existsSync(path.join(__dirname, FILE)) ? __dirname : platformFolder());
}

function load(): Addon {
  const file = path.join(libraries(), FILE);
  try {
    return require(file) as Addon;
  } catch (cause) {
    throw off(`${file} does not load (${(cause as Error).message.split("\n")[0]})`, cause);
  }
}

/** The environment, where the other libraries are, and what it takes to start this code again as the worker. */
function variables(): Record<string, string> {
  const set = Object.entries(process.env).filter((entry): entry is [string, string] => !!entry[1]);
  return {
    ...Object.fromEntries(set),
    "followthrough:interpreter": process.execPath,
    "followthrough:folder": __dirname,
    "followthrough:libraries": libraries(),
  };
}

/** JSON that Rust can read, which rules out half a surrogate pair. Attachments are left behind. */
function serialise(value: unknown): string {
  return JSON.stringify(value, (key: string, item: unknown): unknown => {
    if (item instanceof Error) return { ...item, message: item.message };
    if (typeof item !== "string") return item;
    return (key === "url" || key === "uri") && item.startsWith("data:") ? "data:" : item.toWellFormed();
  });
}

export = { load, variables, serialise };
