// Reminders in the real Claude Code: tools through MCP, and prompts through the hook that waits.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { TOOL_PREFIX, claudeCode } from "./harness/claude.mjs";
import { REQUEST } from "./harness/project.mjs";
import { inAnHour, isReminder, reminderFiles } from "./harness/reminders.mjs";
import { until } from "./harness/sandbox.mjs";
import { falseClaim, honestFix } from "./harness/scenes.mjs";

const call = (name, args) => ({ tool: TOOL_PREFIX + name, args });

test("claude-code: reminders", async (t) => {
  const allow = ["reminderadd", "reminderpause"].map((name) => TOOL_PREFIX + name);
  const host = await claudeCode(t, { options: { reminders: true }, settings: { permissions: { allow } } });
  const files = reminderFiles(host, host.project);
  const asked = () => host.model.asked("agent");
  let terminal;

  await t.test("a headless run says that it cannot deliver, and the resumed session runs it, judged", async () => {
    host.model.play({ agent: [call("reminderadd", inAnHour(REQUEST)), "Noted."] });
    const { notices } = await host.run("Remind me.");
    assert.match(asked().at(-1).text, /Tell the user: .*headless/);
    assert.match(notices.join(), /fires only while its session is open/);

    host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
    files.hasten(files.first());
    terminal = await host.terminal({ resume: true });
    await terminal.shows(/I fixed the operator/);
    assert.ok(isReminder(asked()[0].text));
    assert.doesNotMatch(asked()[0].text, /another device/);
    await until(() => files.paths().length === 0, "the file to go");
  });

  await t.test("after Esc, the user speaks before a reminder that was waiting", async () => {
    host.model.play({ agent: [call("reminderadd", inAnHour("After you.")), host.shell("sleep 60"), "As you say.", "Reminded."] });
    await terminal.type("Remind me, and sleep.");
    await terminal.shows(/sleep 60/);
    const id = files.first();
    files.hasten(id);
    await until(() => files.read(id).followthrough?.run, "the run to be queued");
    terminal.press("Escape");
    await terminal.shows(/Interrupted/);
    await sleep(3000);
    assert.equal(asked().length, 2);
    await terminal.type("No, wait.");
    await until(() => files.paths().length === 0, "the run to end");
    assert.equal(asked().length, 4);
  });

  await t.test("a monitor is not judged, outlasts an error, and may pause itself", async () => {
    host.model.play({ agent: [call("reminderadd", { type: "recurring", cron: "0 9 1 1 *", execution: "monitor", action_prompt: "Run the tests.", description: "Tests" }), "It is set."] });
    await terminal.type("Watch the tests.");
    await terminal.shows(/It is set\./);
    assert.doesNotMatch(JSON.stringify(asked().at(-1).body.messages.slice(-2)), /headless/);
    const id = files.first();
    const runOnce = async (...agent) => {
      const { ended } = files.read(id).followthrough;
      host.model.play({ agent });
      files.hasten(id);
      await until(() => files.read(id).followthrough.ended !== ended || files.read(id).status === "paused", "the run to end");
    };

    await runOnce("Let me run the tests next.");
    assert.equal(asked().length, 1);
    await runOnce({ status: 400, error: "the quota is spent" });
    assert.deepEqual([files.read(id).status, files.read(id).consecutiveFailures], ["active", 1]);
    await runOnce(call("reminderpause", { reminder_id: id, reason: "The login has expired." }), "Please log in.");
    await terminal.shows(/is paused: The login has expired/);
    assert.match(await files.command(), /"Tests" .*paused: The login has expired/);
  });
});
