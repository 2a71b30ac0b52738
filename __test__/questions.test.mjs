// When the real hosts call their user: at a question, a permission request and a final stop. Speech is the listener.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { claudeCode } from "./harness/claude.mjs";
import { openCode } from "./harness/opencode.mjs";
import { REQUEST } from "./harness/project.mjs";
import { until, writeFiles } from "./harness/sandbox.mjs";
import { falseClaim, honestFix } from "./harness/scenes.mjs";
import { spokenAtLeast, standInSystemVoice } from "./harness/speech.mjs";

const speech = { engine: "os" };
const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
const question = { question: "Which colour?", header: "Colour", options };

/** Speaks on until it is released. */
function heldVoice(host) {
  const voice = standInSystemVoice(host);
  voice.hold();
  return voice;
}

/** The worker has a socket of its own for the instant in which it starts a program. */
async function inheritsNoSocket(host, voice) {
  const descriptors = () => host.finish(["ls", "-l", `/proc/${voice.ownerPid()}/fd`]);
  const isClean = ({ stdout }) => stdout.includes("worker.lock") && !stdout.includes("socket:");
  if (process.platform === "linux") await until(() => descriptors().then(isClean), "a worker without sockets", 10_000);
}

async function announcements(project, count) {
  const records = await spokenAtLeast(project, count);
  return records.map(({ outcome, spokenText }) => `${outcome}: ${spokenText.replace(/ in project \d+/, "")}`);
}

const FINISHED = "spoken: Finished. I fixed the operator, and the tests pass.";

for (const program of ["opencode-1", "opencode-2"]) {
  const setUp = async (t) => {
    const host = await openCode(program);
    t.after(host.close);
    const rules = [{ permission: { bash: { "touch *": "ask" } } }, { permissions: [{ action: "shell", resource: "touch *", effect: "ask" }] }];
    return { host, voice: heldVoice(host), config: rules[host.major - 1] };
  };

  test(`${program}: a subagent's request and a question are announced until they are settled`, async (t) => {
    const { host, voice, config } = await setUp(t);
    const [project, server] = [host.addProject({ options: { speech, judge: false }, config }), await host.serve()];
    const session = await server.session(project);
    const ask = { tool: "question", args: { questions: [question] } };
    host.model.play({ agent: [host.subagent("Help."), host.shell("touch a"), "Touched.", ask, "It is done."] });
    await session.send("Paint it.");

    await voice.begins(/permission/);
    await inheritsNoSocket(host, voice);
    const { id, sessionID } = server.events.find((event) => event.type === "permission.asked").data;
    if (host.major === 1) await session.api("POST", `/permission/${id}/reply`, { reply: "once" });
    else await session.api("POST", `/api/session/${sessionID}/permission/${id}/reply`, { decision: "once" });
    await voice.begins(/Which colour/);
    await session.interrupt();
    await announcements(project, 2);
    await session.settle();

    voice.release();
    await session.send("Never mind.");
    await announcements(project, 3);
    const expected = [`cut: Your permission is needed. ${host.shell("").tool}.`, "cut: You are needed. Which colour?", "spoken: Finished. It is done."];
    if (host.major === 2) {
      await session.settle();
      const review = (verdict) => JSON.stringify({ verdict, reason: "So it is.", next_step: "Go on." });
      host.model.play({ agent: ["I have begun.", review("continue"), "It is painted.", review("done")] });
      await session.command("it is painted", "goal");
      expected.push("spoken: Finished. It is painted.");
    }
    assert.deepEqual(await announcements(project, expected.length), expected);
    assert.ok(fs.readdirSync(path.join(project, ".tts")).every((name) => !name.startsWith(sessionID)));
  });

  test(`${program}: a headless run announces its last stop alone, and the voice outlives it`, async (t) => {
    const { host, voice, config } = await setUp(t);
    const project = host.addProject({ options: { speech }, config });
    host.model.play({ agent: [host.shell("touch a"), ...falseClaim(host), ...honestFix(host)] });
    assert.equal((await host.run(project, "--auto", REQUEST)).code, 0);
    await voice.begins(/Finished/);
    voice.release();
    assert.deepEqual(await announcements(project, 1), [FINISHED]);
  });
}

test("claude-code: /tts says how to turn speech on", async (t) => {
  const host = await claudeCode(t);
  const terminal = await host.terminal();
  await terminal.type("/tts status");
  await terminal.shows(/\/tts belongs to a feature that is off\. To turn it on, set "speech": true in/);
  assert.deepEqual(host.model.asked("agent"), []);
});

test("claude-code: a dialog is announced until it is answered or dismissed, and a subagent's as well", async (t) => {
  const host = await claudeCode(t, { options: { speech, judge: false }, settings: { permissions: { ask: ["Bash(touch *)"] } } });
  const [voice, terminal] = [heldVoice(host), await host.terminal()];
  const ask = { tool: "AskUserQuestion", args: { questions: [{ ...question, multiSelect: false }] } };
  host.model.play({ agent: [host.shell("touch a; until [ -e b ]; do sleep 0.05; done"), ask, "It is done."] });
  await terminal.type("Paint it.");

  await voice.begins(/permission/);
  await inheritsNoSocket(host, voice);
  await terminal.shows(/proceed\?/);
  // A dialog that has only just been drawn drops keys.
  await until(() => (terminal.press("Enter"), fs.existsSync(path.join(host.project, "a"))), "the approval");
  // The approval counts while its command still runs.
  await announcements(host.project, 1);
  writeFiles(host.project, { b: "" });
  await voice.begins(/Which colour/);
  await terminal.shows(/Which colour\?[^]*Blue/);
  // Slowly, as a double Esc opens a menu.
  await until(async () => {
    terminal.press("Escape");
    await sleep(2000);
    return !/Esc to cancel/.test(terminal.screen());
  }, "the question to be dismissed");
  await announcements(host.project, 2);

  voice.release();
  await terminal.type("Never mind.");
  const expected = ["cut: Your permission is needed. Bash.", "cut: You are needed. Which colour?", "spoken: Finished. It is done."];
  assert.deepEqual(await announcements(host.project, 3), expected);

  // The turn ends only after the subagent's report.
  const delegate = { tool: "Agent", args: { description: "Help", prompt: "Touch c.", subagent_type: "general-purpose" } };
  const [parent, child] = [[delegate, "I am waiting.", "It is done."], [host.shell("touch c"), "Touched."]];
  host.model.play({ agent: ({ text }) => (text.includes("Paint it.") ? parent : child).shift() });
  await terminal.type("Get help.");
  await announcements(host.project, 4);
  await terminal.shows(/I am waiting[^]*proceed\?/);
  await until(() => (terminal.press("Enter"), fs.existsSync(path.join(host.project, "c"))), "the approval");
  assert.deepEqual(await announcements(host.project, 5), [...expected, "spoken: Your permission is needed. Bash.", "spoken: Finished. It is done."]);
});

test("claude-code: a headless run and the host's own goal announce their last stop alone, and the voice outlives them", async (t) => {
  const host = await claudeCode(t, { options: { speech }, settings: { permissions: { ask: ["Bash(touch *)"] } } });
  const voice = heldVoice(host);
  host.model.play({ agent: [host.shell("touch a"), ...falseClaim(host), ...honestFix(host)] });
  await host.run(REQUEST);
  await voice.begins(/Finished/);
  voice.release();
  assert.deepEqual(await announcements(host.project, 1), [FINISHED]);

  // Slower than our hook, as a real model is.
  const reviews = [false, true];
  const review = ({ text }) => (/condition/i.test(text) ? { text: JSON.stringify({ ok: reviews.shift(), reason: "So it is." }), until: sleep(500) } : "ok");
  host.model.play({ agent: ["I have begun.", "It is painted."], other: review });
  await host.run("/goal it is painted");
  assert.deepEqual(await announcements(host.project, 2), [FINISHED, "spoken: Finished. It is painted."]);
});
