// A private PostgreSQL in a scratch folder, on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { until } from "./sandbox.mjs";

const execute = promisify(execFile);
const NOBODY = 65534;

/** The folder with the server's programs, which Debian and Homebrew keep off the PATH. */
export function postgresFolder() {
  const versions = ["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"].flatMap((parent) =>
    fs.existsSync(parent) ? fs.readdirSync(parent).map((name) => path.join(parent, name, "bin")).toReversed() : [],
  );
  return [...versions, ...process.env.PATH.split(path.delimiter)].find((folder) =>
    ["initdb", "postgres", "psql"].every((program) => fs.existsSync(path.join(folder, program))),
  );
}

export async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** PostgreSQL refuses to run as root. Under `unshare -r`, root is the only user, so a nested namespace renames it. */
function unprivileged() {
  if (process.getuid?.() !== 0) return { prefix: [], ids: {} };
  const onlyRoot = process.platform === "linux" && /^\s*0\s+\d+\s+1\s*$/.test(fs.readFileSync("/proc/self/uid_map", "utf8"));
  if (onlyRoot) return { prefix: ["unshare", `--map-user=${NOBODY}`, `--map-group=${NOBODY}`], ids: {} };
  return { prefix: [], ids: { uid: NOBODY, gid: NOBODY } };
}

/** `durable` keeps fsync on. `tls` adds a certificate for localhost, signed by the file `authority`. */
export async function startPostgres({ durable = false, tls = false } = {}) {
  const programs = postgresFolder();
  if (!programs) throw new Error("PostgreSQL is not installed: npm test installs it");
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "followthrough-postgres-"));
  const { prefix, ids } = unprivileged();
  if (ids.uid) fs.chownSync(root, ids.uid, ids.gid);
  const env = { PATH: `${programs}${path.delimiter}${process.env.PATH}`, LC_ALL: "C", PGCLIENTENCODING: "UTF8" };
  const options = { cwd: root, env, ...ids };
  const asOwner = (launch, line, more) => {
    const [program, ...args] = [...prefix, ...line.split(" ")];
    return launch(program, args, { ...options, ...more });
  };

  await asOwner(execute, "initdb -D data -U postgres -A trust -E UTF8 --no-sync");
  if (tls) {
    const key = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    await asOwner(execute, `${key} -subj /CN=authority -keyout authority.key -out authority.crt`);
    const leaf = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE";
    const files = "-CA authority.crt -CAkey authority.key -keyout data/server.key -out data/server.crt";
    await asOwner(execute, `${key} -subj /CN=localhost ${leaf} ${files}`);
  }

  const port = await freePort();
  const url = (database, user = "postgres") => `postgres://${user}@127.0.0.1:${port}/${database}`;
  let server;
  let databases = 0;

  /** Runs SQL, and gives what the last statement printed. */
  async function psql(address, text) {
    const running = execute("psql", ["-XqAt", "-v", "ON_ERROR_STOP=1", address], { env, maxBuffer: 1 << 28 });
    running.child.stdin.on("error", () => {}).end(text);
    return (await running).stdout.trim();
  }

  async function start() {
    const settings = `-c unix_socket_directories= -c shared_buffers=32MB -c fsync=${durable} -c ssl=${tls}`;
    const stdio = ["ignore", "ignore", "pipe"];
    server = asOwner(spawn, `postgres -D data -h 127.0.0.1 -p ${port} ${settings}`, { stdio });
    let log = "";
    server.stderr.on("data", (text) => (log += text));
    await until(() => {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
      return log.includes("ready to accept connections");
    }, "PostgreSQL");
  }

  async function stop() {
    if (server.exitCode === null && server.kill("SIGINT")) await once(server, "exit");
  }

  /** An empty database: { url, sql(text), rows(query), dump() }. */
  async function createDatabase(owner = "postgres") {
    const name = `test_${++databases}`;
    await psql(url("postgres"), `create database ${name} owner ${owner}`);
    const sql = (text) => psql(url(name, owner), text);
    const rows = async (query) => JSON.parse(await sql(`select coalesce(json_agg(t), '[]') from (${query}) t`));
    async function dump() {
      const { stdout } = await execute("pg_dump", ["--no-owner", "--column-inserts", url(name, owner)], { env });
      // Comments and psql's own commands differ between its releases.
      return stdout.replace(/^(--|\\).*\n/gm, "").replace(/\n{2,}/g, "\n").trimStart();
    }
    return { name, url: url(name, owner), sql, rows, dump };
  }

  const abandon = () => server.kill("SIGQUIT");
  async function close() {
    process.off("exit", abandon);
    await stop();
    fs.rmSync(root, { recursive: true, force: true });
  }

  await start();
  process.on("exit", abandon);
  const sql = (text, database = "postgres") => psql(url(database), text);
  return { port, authority: path.join(root, "authority.crt"), sql, createDatabase, start, stop, close };
}
