// A suite's own view of the machine, on Linux: only its processes, and disks that it can fill.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const MARK = "STRESS_IS_CONFINED";

/** Restarts the suite in process and mount namespaces of its own, so that whatever it leaves is seen and then ends. */
export function confine() {
  if (process.env[MARK]) return;
  const flags = [...(process.getuid() === 0 ? [] : ["--map-root-user"]), "--pid", "--mount-proc", "--kill-child"];
  // The shell stays as process 1, and collects orphans.
  const suite = ["sh", "-c", '"$@"; exit $?', "sh", process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status, error } = spawnSync("unshare", [...flags, ...suite], { stdio: "inherit", env: { ...process.env, [MARK]: "1" } });
  if (error) throw new Error(`This suite needs Linux and its unshare program: ${error.message}`);
  process.exit(status ?? 1);
}

/** A process or thread may end while it is read. */
function unlessGone(read) {
  try {
    return [read()];
  } catch {
    return [];
  }
}

/** The living, but for the suite itself. */
export function processes() {
  const pids = fs.readdirSync("/proc").map(Number).filter((pid) => pid > 1 && pid !== process.pid);
  const all = pids.flatMap((pid) => unlessGone(() => ({ pid, line: fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim() })));
  return all.filter(({ line }) => line);
}

export const isWorker = ({ line }) => line.endsWith("bin.cjs worker");

export const openFiles = (pid) =>
  unlessGone(() => fs.readdirSync(`/proc/${pid}/fd`)).flat().flatMap((fd) => unlessGone(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`)));

/** `megabytes` leaves out mapped files, which the system can drop. */
export function usage(pid) {
  const field = (name) => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  return { megabytes: Math.round(field("RssAnon") / 1024), handles: openFiles(pid).length, threads: field("Threads") };
}

export const filesIn = (folder) => unlessGone(() => fs.readdirSync(folder, { recursive: true })).flat().map((name) => path.join(folder, name));

export const kilobytesIn = (folder) => Math.round(filesIn(folder).flatMap((file) => unlessGone(() => fs.statSync(file).size)).reduce((a, b) => a + b, 0) / 1024);

/** Mounts a small disk on a new folder. */
export function smallDisk(folder, megabytes) {
  fs.mkdirSync(folder, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", folder]);
  const ballast = path.join(folder, "ballast");
  return {
    /** Leaves `spare` bytes. */
    fill(spare = 0) {
      try {
        fs.appendFileSync(ballast, Buffer.alloc(megabytes << 20));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
      fs.truncateSync(ballast, fs.statSync(ballast).size - spare);
    },
    free: () => fs.rmSync(ballast),
    unmount: () => execFileSync("umount", ["--lazy", folder]),
  };
}
