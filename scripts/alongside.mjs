// Runs two lists of commands at once, so that waiting in one leaves the processor to the other.
import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import { root } from "./shared.mjs";

/** The first command that failed, if any did. */
async function runInOrder(commands, start) {
  for (const command of commands) {
    const [code] = await once(start(command), "close");
    if (code !== 0) return command;
  }
  return undefined;
}

/** `background` gets the time that `foreground` leaves, and prints after it. Ends this process if a command fails. */
export async function alongside(foreground, background) {
  const held = [];
  const startLoud = ([program, ...args]) => spawn(program, args, { cwd: root, stdio: "inherit" });
  function startQuiet([program, ...args]) {
    const child = spawn(program, args, { cwd: root, stdio: ["ignore", "pipe", "pipe"] });
    child.once("spawn", () => os.setPriority(child.pid, os.constants.priority.PRIORITY_LOW));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (bytes) => held.push(bytes));
    return child;
  }
  const [loud, quiet] = await Promise.all([runInOrder(foreground, startLoud), runInOrder(background, startQuiet)]);
  // The end of a log is what gets read, so a success must not bury a failure.
  if (quiet || !loud) await new Promise((resolve) => process.stdout.write(Buffer.concat(held), resolve));
  for (const command of [loud, quiet].filter(Boolean)) console.error(`Failed: ${command.join(" ")}`);
  if (loud || quiet) process.exit(1);
}
