// Finds and loads the native addon. CommonJS, because a hook pays for every millisecond of start-up.

/** The private bridge to Rust. Its strings are JSON. */
interface Addon {
  OpenCodePlugin: new (setup: string) => { manifest(): string; send(message: string): string };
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

const FILE = `followthrough.${process.platform}-${process.arch}.node`;

function load(): Addon {
  try {
    return require(`./${FILE}`) as Addon;
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const fault = code === "MODULE_NOT_FOUND" ? "is missing" : `does not load (${message.split("\n")[0]})`;
    const fix = "Run `npm ci && npm run build` in the package's folder.";
    throw new Error(`Followthrough is off: its native addon ${__dirname}/${FILE} ${fault}. ${fix}`, { cause });
  }
}

/** The environment, and what it takes to start this code again as the worker. */
function variables(): Record<string, string> {
  const set = Object.entries(process.env).filter((entry): entry is [string, string] => !!entry[1]);
  return { ...Object.fromEntries(set), "followthrough:interpreter": process.execPath, "followthrough:folder": __dirname };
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
