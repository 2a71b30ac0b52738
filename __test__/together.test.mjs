// Every feature at once in each real terminal. A reply from the phone and a reminder arrive at the worst moments.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../scripts/shared.mjs";
import { TOOL_PREFIX, claudeCode } from "./harness/claude.mjs";
import { AUDIT_PASSES, besideTheJudge, turnEverythingOn } from "./harness/everything.mjs";
import { postOffice } from "./harness/mail.mjs";
import { gate } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { closeWithWorker } from "./harness/phone.mjs";
import { FILES, REQUEST } from "./harness/project.mjs";
import { inAnHour, reminderFiles } from "./harness/reminders.mjs";
import { until, writeFiles } from "./harness/sandbox.mjs";
import { ACCEPT, TRUE_CLAIM, TWO_PARTS, falseClaim, honestFix, reject, unsureStop } from "./harness/scenes.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const RULES = { "AGENTS.md": "Never print a secret.\n", "CLAUDE.md": "Never print a secret.\n" };
const ADVICE = "1. Look at the operator.";
const [FROM_PHONE, TO_PHONE] = ["Which file holds add()?", "It is in the source folder."];
const [REMINDER, TO_REMINDER] = ["Which day is it?", "It is Monday."];
/** How each voice shows in the agent's conversation. */
const VOICES = {
  judge: /\[Followthrough: automatic message\] Attempt/g,
  advisor: /1\. Look at the operator/g,
  phone: /\[User via Telegram\] Which file/g,
  reminder: /\[Followthrough: automatic reminder /g,
};
/** Claude Code shows the model a hook's feedback twice. */
const HOSTS_ECHO = /blocking error[^[]*\[Followthrough: automatic message\]/g;
/** Longer than a host takes to find a letter, so that one that would cut in has done so. */
const CHANCE_TO_CUT_IN_MS = 800;

const read = (...names) => (fs.existsSync(path.join(...names)) ? fs.readFileSync(path.join(...names), "utf8") : "");
const indexRows = (host) => read(host.home, ".agents/sessions.csv").split("\n").slice(2, -1);

async function inOpenCode(t, program) {
  const host = await openCode(program, { env: { REFLECTION_DEBUG: "1" } });
  const features = await turnEverythingOn(host, { index: { idleMs: 1000 } });
  if (host.major === 1) writeFiles(host.env.XDG_CONFIG_HOME, { "opencode/tui.json": JSON.stringify({ plugin: [root] }) });
  const config = host.major === 1 ? { permission: { bash: { "touch *": "ask" } } } : { permissions: [{ action: "shell", resource: "touch *", effect: "ask" }] };
  const project = host.addProject({ files: { ...FILES, ...RULES }, config });
  const terminal = await openTerminal(host, host.tui, project);
  t.after(() => closeWithWorker(host, () => terminal.close().then(host.close)).finally(features.telegram.close));
  await terminal.see(/Ask anything.*main/s);
  const discards = () => read(project, ".reflection/debug.log").split("discarded").length;
  return {
    ...features,
    host,
    project,
    screen: terminal.screen,
    type: terminal.enter,
    ours: (tool, args) => ({ tool, args }),
    question: (questions) => ({ tool: "question", args: { questions } }),
    /** The host wants a second press while the agent works. */
    async escape(call) {
      const before = discards();
      await until(() => terminal.press("Escape").then(() => sleep(300)).then(() => call.isClosed || discards() > before), "Esc to count");
    },
  };
}

async function inClaudeCode(t) {
  let close;
  const permissions = { allow: [`${TOOL_PREFIX}reminderadd`], ask: ["Bash(touch *)"] };
  const host = await claudeCode({ after: (work) => (close = work) }, { settings: { permissions } });
  const features = await turnEverythingOn(host, { index: { idleMs: 1000 } });
  t.after(() => closeWithWorker(host, close).finally(features.telegram.close));
  writeFiles(host.project, RULES);
  const terminal = await host.terminal();
  return {
    ...features,
    host,
    project: host.project,
    screen: terminal.screen,
    type: terminal.type,
    ours: (tool, args) => ({ tool: TOOL_PREFIX + tool, args }),
    question: (questions) => ({ tool: "AskUserQuestion", args: { questions: questions.map((question) => ({ ...question, multiSelect: false })) } }),
    async escape(call) {
      terminal.press("Escape");
      await until(() => call.isClosed, "Esc to count");
    },
  };
}

/** Opens the session with an hourly reminder, and returns what a scene needs. */
async function direct(stage) {
  const { host, owner, voice, project } = stage;
  const [files, { sql }] = [reminderFiles(host, project), postOffice(host)];
  const hourly = inAnHour(REMINDER, { type: "recurring", interval_seconds: 3600 });
  host.model.play({ agent: [stage.ours("reminderadd", hourly), "It is set."], judge: besideTheJudge(() => ACCEPT) });
  await stage.type("Can you remind me each hour?");
  const opening = await owner.next("It is set.", 90_000);
  await voice.begins(/It is set/);
  const [reminder, session] = [files.first(), opening.text.match(/ · (\S+)/)[1]];

  const results = () => owner.received().filter(({ text }) => text.includes(session) && !/🔐|Which colour/.test(text)).map(({ text }) => text.split("\n").at(-1));
  const verdicts = () => sql("SELECT record FROM verdicts WHERE session_id = ? AND record IS NOT NULL ORDER BY rowid", session).map(([record]) => JSON.parse(record)).filter(({ verdict }) => verdict.kind !== "skipped").map(({ outcome }) => outcome);
  const run = () => files.read(reminder).followthrough ?? {};
  const tally = (request) => Object.values(VOICES).map((pattern) => JSON.stringify(request.body.messages).replace(HOSTS_ECHO, "").match(pattern)?.length ?? 0);
  const asked = (kind) => host.model.asked(kind);
  let [heard, judged] = [[0, 0, 0, 0], verdicts()];

  /** For each step of the agent, who has spoken to it since the step before. */
  const voicesByStep = () =>
    asked("agent").map((request) => {
      const before = heard;
      heard = tally(request);
      return Object.keys(VOICES).flatMap((name, index) => Array(Math.max(0, heard[index] - before[index])).fill(name)).join("+");
    });

  return function scene({ agent, advisor = [], judge = () => ACCEPT }) {
    const from = { results: results().length, said: voice.said().length, verdicts: judged.length, ended: run().ended };
    const judging = gate();
    const verdict = (request) => {
      judging.open(request);
      return judge();
    };
    host.model.play({ agent: [...agent, TO_PHONE, TO_REMINDER], advisor, judge: besideTheJudge(verdict) });
    let reply;
    const self = {
      step: (number) => until(() => asked("agent")[number - 1], `step ${number}`),
      advising: () => until(() => asked("advisor")[0], "the advisor's call"),
      judging: () => judging.until,
      async reply() {
        reply = owner.reply(opening, FROM_PHONE);
        await until(() => reply.reaction, "the reply's receipt");
      },
      async remind() {
        files.hasten(reminder);
        await until(() => run().run || run().ended !== from.ended, "the reminder to be queued");
      },
      async staysAt(steps, waitMs = CHANCE_TO_CUT_IN_MS) {
        await sleep(waitMs);
        assert.deepEqual([asked("agent").length, reply?.reaction ?? "👀", run().run?.deliveredAt ?? null], [steps, "👀", null]);
      },
      async collide() {
        const steps = asked("agent").length;
        await self.reply();
        await self.remind();
        await self.staysAt(steps);
      },
      /** Every scene ends with the reply's turn and then the reminder's. */
      async ends({ steps, outcomes, told }) {
        const isOver = () => results().slice(from.results).includes(TO_REMINDER) && run().ended !== from.ended;
        await until(isOver, "the reminder's result").catch(async (error) => assert.fail(`${error.message} after ${voicesByStep()}:\n${await stage.screen()}`));
        await until(() => voice.said().slice(from.said).at(-1)?.endsWith(TO_REMINDER), "the reminder's utterance");
        assert.deepEqual(voicesByStep(), [...steps, "phone", "reminder"]);
        judged = verdicts();
        assert.deepEqual(judged.slice(from.verdicts), [...outcomes, "stood", "stood"]);
        assert.deepEqual(results().slice(from.results), [...told, TO_PHONE, TO_REMINDER]);
        // A person's message silences what is not yet said, and a reminder does not.
        const said = voice.said().slice(from.said).map((text) => text.replace(/^Finished in project \d+\. /, ""));
        const mayBeCut = /^(You are|Your permission is) needed/;
        const spoken = said.filter((text) => !mayBeCut.test(text));
        assert.deepEqual(spoken, [...told.filter((text) => spoken.includes(text)), TO_PHONE, TO_REMINDER]);
        assert.equal(new Set(said).size, said.length);
      },
    };
    return self;
  };
}

async function collisions(t, stage) {
  const [{ host, owner }, scene] = [stage, await direct(stage)];
  const failures = [1, 2, 3].map((serial) => host.shell(`echo broken ${serial}; exit 2`));
  const unfinished = (held) => () => ({ text: `${reject("describe it in the README")}\n${AUDIT_PASSES}`, until: held.until });

  await t.test("during the user's turn, and then during advice: both wait for the retry's verdict", async () => {
    const [working, advising] = [gate(), gate()];
    const agent = [{ ...failures[0], until: working.until }, ...failures.slice(1), ...falseClaim(host), ...honestFix(host)];
    const play = scene({ agent, advisor: [{ text: ADVICE, until: advising.until }] });
    await stage.type(REQUEST);
    await play.step(1);
    await play.collide();
    working.open();
    await play.advising();
    await play.staysAt(3);
    advising.open();
    await play.ends({ steps: ["", "", "", "advisor", "", "judge", "", ""], outcomes: ["sent_back", "stood"], told: [TRUE_CLAIM] });
  });

  await t.test("during a judgement: both wait for its feedback to be answered", async () => {
    const judging = gate();
    const answers = [unfinished(judging)()];
    const agent = [...unsureStop(host), host.write("README.md", "add() sums.\n"), ...honestFix(host).slice(1)];
    const play = scene({ agent, judge: () => answers.shift() ?? ACCEPT });
    await stage.type(TWO_PARTS);
    await play.judging();
    await play.collide();
    judging.open();
    await play.ends({ steps: ["", "", "judge", "", ""], outcomes: ["sent_back", "stood"], told: [TRUE_CLAIM] });
  });

  await t.test("after Esc in a judgement: no feedback, and the reminder waits for the user, who may be on the phone", async () => {
    const judging = gate();
    const play = scene({ agent: [host.write("src/sum.js", "// Later.\nexports.add = () => 5;\n"), unsureStop(host)[1]], judge: unfinished(judging) });
    await stage.type(`Once more: ${TWO_PARTS}`);
    const call = await play.judging();
    await play.remind();
    await stage.escape(call);
    judging.open();
    await play.staysAt(2, 1500);
    await play.reply();
    await play.ends({ steps: ["", ""], outcomes: [], told: [] });
  });

  await t.test("after Esc during advice: none comes, and a reminder that falls due waits for the user", async () => {
    const advising = gate();
    const play = scene({ agent: failures, advisor: [{ text: ADVICE, until: advising.until }] });
    await stage.type("Why does the build break?");
    await stage.escape(await play.advising());
    advising.open();
    await play.remind();
    await play.staysAt(3, 1500);
    await play.reply();
    await play.ends({ steps: ["", "", ""], outcomes: [], told: [] });
  });

  await t.test("during a permission request and a question: neither is answered by them", async () => {
    const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
    const question = stage.question([{ question: "Which colour?", header: "Colour", options }]);
    const play = scene({ agent: [host.shell("touch mark"), question, "It will be blue."] });
    await stage.type("What colour will the mark be?");
    const permission = await owner.next("touch mark", 90_000);
    await play.collide();
    assert.ok(!fs.existsSync(path.join(stage.project, "mark")));
    owner.press(permission, "Allow once");
    const colour = await owner.next("Which colour?", 90_000);
    await play.staysAt(2);
    owner.press(colour, /Blue/);
    await play.ends({ steps: ["", "", ""], outcomes: ["stood"], told: ["It will be blue."] });
    assert.equal(owner.received().filter(({ text }) => /touch mark|Which colour/.test(text)).length, 2);
  });

  await t.test("our own model calls are neither judged nor indexed, and nothing was refused or logged", async () => {
    host.model.play({ judge: besideTheJudge(() => JSON.stringify({ proposals: [] })) });
    await stage.type("/session-self-improve --dry-run");
    await until(async () => /0 proposals/.test(await stage.screen()), "the retrospective");
    assert.deepEqual(postOffice(host).sql("SELECT count(DISTINCT session_id) FROM verdicts"), [[1]]);
    await until(() => indexRows(host).some((row) => row.endsWith("Worked on add().")), "the recap").catch(() => assert.fail(indexRows(host) + read(host.home, ".agents/session-index.log")));
    const faults = read(host.state, "followthrough.log").match(/(WARN|ERROR) .*/g) ?? [];
    // Esc ends Claude Code's hook, and buttons may be set twice to the same.
    const unexpected = [...faults, ...stage.telegram.refused.map(({ description }) => description)].filter((fault) => !/the host ended it|not modified/.test(fault));
    assert.deepEqual([indexRows(host).length, unexpected], [1, []]);
  });
}

async function suddenExit(t, program) {
  const host = await openCode(program);
  const { telegram, owner } = await turnEverythingOn(host);
  t.after(() => closeWithWorker(host).finally(telegram.close));
  const [project, server] = [host.addProject(), await host.serve()];
  const first = await server.session(project);
  host.model.play({ agent: honestFix(host) });
  await first.send(REQUEST);
  await until(() => server.events.some(({ type }) => /^session\.(idle|execution\.succeeded)$/.test(type)), "the turn's end");
  await sleep(100);
  await server.process.stop("SIGKILL");

  host.model.play({ agent: [...falseClaim(host), ...honestFix(host).slice(0, -1), "Mended, and the tests pass."] });
  const again = await (await host.serve()).session(project, { id: first.id });
  await again.send(REQUEST);
  await owner.next("Mended, and the tests pass.", 90_000);
  assert.deepEqual([(await again.feedback()).length, again.records().at(-1).analysis.complete], [1, true]);
  assert.ok(owner.received().filter(({ text }) => text.includes(TRUE_CLAIM)).length <= 1);
  await until(() => indexRows(host).length === 1 && !fs.readdirSync(path.join(host.home, ".agents")).some((name) => /lock|tmp/.test(name)), "one row and no lock");
  assert.deepEqual(postOffice(host).sql("PRAGMA integrity_check"), [["ok"]]);
}

describe("everything on", { concurrency: 3 }, () => {
  for (const program of ["opencode-1", "opencode-2"]) {
    test(program, { concurrency: 1 }, async (t) => collisions(t, await inOpenCode(t, program)));
  }
  test("claude-code", { concurrency: 1 }, async (t) => collisions(t, await inClaudeCode(t)));
  for (const program of ["opencode-1", "opencode-2"]) {
    test(`${program}: a host that ends 100 ms after a stop leaves nothing in the next one's way`, (t) => suddenExit(t, program));
  }
});
