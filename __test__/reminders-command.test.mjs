// `followthrough reminders`, with no host running.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { BIN } from "./harness/claude.mjs";
import { reminderFiles } from "./harness/reminders.mjs";
import { createSandbox } from "./harness/sandbox.mjs";

test("followthrough reminders lists and manages those of every session and project", async (t) => {
  const sandbox = createSandbox();
  t.after(sandbox.close);
  const [here, there] = [0, 1].map(() => reminderFiles(sandbox, sandbox.addProject()));
  assert.equal(await here.command(), "There are no reminders.\n");

  const later = { type: "recurring", due: Date.now() + 3_600_000 };
  const [first, second] = [here.plant("ses_a", "Use token=abcdef123456 \u001b[2J", later), there.plant("ses_b", "Check CI.", later)];
  assert.match(await there.command("resume", second), /session ses_b\n.*recurring every 1 min; next run/);
  const listed = await here.command("list");
  assert.match(listed, /session ses_a\n.*held: .*\n.*\n.*session ses_b/);
  assert.ok(!listed.includes("abcdef123456") && !listed.includes("\u001b"));

  const damaged = path.join(path.dirname(here.pathOf(first)), "damaged.json");
  fs.writeFileSync(damaged, "{");
  await here.command("pause", second, "--reason", "Not today.");
  await here.command("remove", first);
  const { reminders, problems } = await here.command("--json");
  assert.deepEqual(reminders.map(({ id, status, pauseReason }) => [id, status, pauseReason]), [[second, "paused", "Not today."]]);
  assert.ok(problems[0].includes(damaged));

  const { code, stderr } = await sandbox.finish(["node", BIN, "reminders", "remove", first]);
  assert.equal(code, 1);
  assert.match(stderr, /no reminder has the id/);
});
