// Starts scripted-program.mjs on the Bun inside OpenCode 1.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { binary } from "../harness/programs.mjs";

const PROGRAM = fileURLToPath(new URL("scripted-program.mjs", import.meta.url));

/** `under` is a program to run it under, with its arguments. */
export function startScripted(sandbox, project, under = []) {
  const [program, ...args] = [...under, binary("opencode-1"), PROGRAM];
  const child = spawn(program, args, { cwd: project, env: { ...sandbox.env, BUN_BE_BUN: "1" } });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const exited = once(child, "exit");
  child.stdin.on("error", () => {});
  const self = {
    pid: child.pid,
    stderr: "",
    /** One at a time. Rejects with the method's error, or when the host has gone. */
    async call(...message) {
      child.stdin.write(`${JSON.stringify(message)}\n`);
      const { value: line, done } = await lines.next();
      if (done) throw Object.assign(new Error(`the host has gone: ${self.stderr}`), { isGone: true });
      const { value, error } = JSON.parse(line);
      if (error) throw new Error(error);
      return value;
    },
    end: () => (child.stdin.end(), exited),
    kill: () => (child.kill("SIGKILL"), exited),
  };
  child.stderr.on("data", (text) => (self.stderr += text));
  return self;
}
