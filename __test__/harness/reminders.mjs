// Reminder files, the command line that manages them, and a model that calls the tools when it is told to.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { BIN } from "./claude.mjs";

export const isReminder = (text) => /\[Followthrough: automatic (reminder|monitor) /.test(text);

/** Arguments for `reminderadd`. A slow machine could miss a nearer time, so tests hasten it. */
export const inAnHour = (prompt, more) => ({
  type: "one-time",
  at: new Date(Date.now() + 3_600_000).toISOString(),
  action_prompt: prompt,
  description: prompt,
  ...more,
});

export function reminderFiles(sandbox, project) {
  const root = path.join(project, ".opencode/reminders");
  const paths = () => (fs.existsSync(root) ? fs.readdirSync(root, { recursive: true }) : []).filter((name) => name.endsWith(".json")).map((name) => path.join(root, name));
  const pathOf = (id) => paths().find((name) => name.endsWith(`${id}.json`));
  function save(file, record) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(`${file}.tmp`, JSON.stringify(record, null, 2));
    fs.renameSync(`${file}.tmp`, file);
  }
  function read(id) {
    try {
      return JSON.parse(fs.readFileSync(pathOf(id), "utf8"));
    } catch {
      return undefined;
    }
  }
  return {
    paths,
    pathOf,
    read,
    /** A record as the reminders plugin writes it. */
    plant(sessionID, prompt, { due = Date.now(), ...more } = {}) {
      const id = randomUUID();
      const time = { created: due - 60_000, nextExecution: due };
      const record = { id, sessionID, projectID: "global", type: "one-time", interval: 60_000, originalPrompt: prompt, userDescription: prompt, time, status: "active", ...more };
      save(path.join(root, "global", `${id}.json`), record);
      return id;
    },
    /** The id of the first. */
    first: () => path.basename(paths()[0], ".json"),
    /** As if its next run had come. */
    hasten(id) {
      const record = read(id);
      save(pathOf(id), { ...record, time: { ...record.time, nextExecution: Date.now() } });
    },
    async command(...args) {
      const { code, stdout, stderr } = await sandbox.finish(["node", BIN, "reminders", ...args], { cwd: project });
      assert.equal(code, 0, stderr);
      return args.includes("--json") ? JSON.parse(stdout) : stdout;
    },
  };
}
