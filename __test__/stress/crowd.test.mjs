// Fifty sessions at once in each real host, with every feature on, in waves.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/shared.mjs";
import { claudeCode } from "../harness/claude.mjs";
import { gate } from "../harness/model.mjs";
import { openCode } from "../harness/opencode.mjs";
import { closeWithWorker, workerOf } from "../harness/phone.mjs";
import { FILES, REQUEST, sum } from "../harness/project.mjs";
import { until, writeFiles } from "../harness/sandbox.mjs";
import { FALSE_CLAIM } from "../harness/scenes.mjs";
import { RULES, assent, logOf, query, turnEverythingOn } from "./everything.mjs";
import { confine, isWorker, kilobytesIn, openFiles, processes, usage } from "./machine.mjs";
import { scaled } from "./scale.mjs";

confine();

const SESSIONS = scaled(50, 2);
const WAVES = 3;
const PATIENCE_MS = 1_800_000;
const TEST_SCRIPT = { "package.json": JSON.stringify({ scripts: { test: "sh check.sh" } }), "check.sh": "echo '# pass 1'; echo '# fail 0'\n" };
const numbers = Array.from({ length: SESSIONS }, (_, number) => number);
const requestFor = (task) => `${REQUEST} This is task-${task}.`;

/** Each task is a false claim and then an honest fix. All the false claims are let go in the same instant. */
function playWave(host) {
  const [steps, together] = [new Map(), gate()];
  let waiting = 0;
  function agent({ body }) {
    const [, task] = [...JSON.stringify(body.messages).matchAll(/This is task-(\d+-\d+)/g)].at(-1);
    const step = steps.set(task, (steps.get(task) ?? -1) + 1).get(task);
    if (step === 1 && ++waiting === SESSIONS) together.open();
    const claim = { text: FALSE_CLAIM, until: together.until };
    return [host.write(`src/sum-${task}.js`, sum("+")), claim, host.shell("npm test"), `The tests pass, so task-${task} is over.`][step];
  }
  host.model.play({ agent, judge: (request) => assent(request.user ?? request.text) });
  return steps;
}

/** Every session was sent back once, and had one message on the phone. */
async function assertWave(host, owner, steps, wave) {
  const told = (number) => owner.received().filter(({ text }) => text?.includes(`task-${wave}-${number} is over`)).length;
  await until(() => numbers.every(told) || owner.received().length >= SESSIONS * (wave + 1), "every result", PATIENCE_MS);
  assert.deepEqual([...steps.values()], numbers.map(() => 3), logOf(host));
  assert.deepEqual(numbers.map(told), numbers.map(() => 1));
  const perSession = "SELECT sum(outcome = 'sent_back') AS sent, count(*) AS stops FROM verdicts GROUP BY session_id";
  assert.deepEqual(query(host, `SELECT sent, stops, count(*) FROM (${perSession}) GROUP BY 1, 2`), [[wave + 1, 2 * (wave + 1), SESSIONS]]);
  await until(() => query(host, "SELECT count(*) FROM jobs WHERE state = 'running' OR (state = 'queued' AND expires_at > unixepoch() * 1000)")[0][0] === 0, "the worker to catch up", PATIENCE_MS);
  assert.equal(processes().filter(isWorker).length, 1);
  assert.doesNotMatch(logOf(host), /panicked|database is locked/);
}

const figures = (host) => `worker ${JSON.stringify(usage(workerOf(host)))}, state ${kilobytesIn(host.state)} kB`;

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program} serves ${SESSIONS} sessions at once`, async (t) => {
    const host = await openCode(program);
    const { owner, telegram } = await turnEverythingOn(host);
    t.after(() => closeWithWorker(host, host.close).finally(telegram.close));
    // The host's own snapshots run git several times a step.
    const config = host.major === 1 ? { snapshot: false } : { snapshots: false };
    const projects = [1, 2].map(() => host.addProject({ files: { ...FILES, ...RULES, ...TEST_SCRIPT }, config }));
    const [server, sessions, held] = [await host.serve(), [], []];
    for (const number of numbers) sessions.push(await server.session(projects[number % projects.length]));
    for (let wave = 0; wave < WAVES; wave++) {
      const steps = playWave(host);
      await Promise.all(sessions.map((session, number) => session.send(requestFor(`${wave}-${number}`))));
      await assertWave(host, owner, steps, wave);
      held.push(openFiles(server.process.pid).filter((file) => file.startsWith(host.state)).length);
      t.diagnostic(`after ${2 * SESSIONS * (wave + 1)} stops: host ${JSON.stringify(usage(server.process.pid))}, ${held.at(-1)} of its handles ours, ${figures(host)}`);
    }
    assert.ok(held.at(-1) <= held[0] + 2, `our handles in the host: ${held}`);
    const index = path.join(host.home, ".agents/sessions.csv");
    await until(() => fs.readFileSync(index, "utf8").match(/^ses_/gm)?.length === Math.min(SESSIONS, 40), "the index to be full");
  });
}

test(`${SESSIONS} Claude Codes run at once`, async (t) => {
  const host = await claudeCode(t);
  const { owner, telegram } = await turnEverythingOn(host);
  t.after(telegram.close);
  writeFiles(host.project, { ...RULES, ...TEST_SCRIPT });
  const steps = playWave(host);
  const runs = [];
  for (const number of numbers) {
    const flags = ["--session-id", randomUUID(), "--permission-mode", "manual", "--allowedTools=Bash,Write", "--plugin-dir", root];
    runs.push(host.start(["claude", "-p", ...flags], { cwd: host.project, input: requestFor(`0-${number}`) }));
    // They start in turn, since the host gives up on an MCP server that is slow to start. They stop together.
    await until(() => steps.size > number - 2, "a Claude Code to start", PATIENCE_MS);
  }
  await until(() => runs.every((run) => run.exit), "every run to end", PATIENCE_MS);
  assert.deepEqual(runs.map(({ exit, stderr }) => [exit.code, stderr]), runs.map(() => [0, ""]));
  await assertWave(host, owner, steps, 0);
  t.diagnostic(`after ${2 * SESSIONS} stops: ${figures(host)}`);
});
