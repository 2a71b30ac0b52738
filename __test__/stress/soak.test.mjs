// Ten thousand turns through the real plugin and worker, with every feature on. The host is scripted.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { closeWithWorker, killWorker, workerOf } from "../harness/phone.mjs";
import { FILES } from "../harness/project.mjs";
import { inAnHour } from "../harness/reminders.mjs";
import { createSandbox, until } from "../harness/sandbox.mjs";
import { RULES, logOf, query, turnEverythingOn } from "./everything.mjs";
import { confine, filesIn, kilobytesIn, usage } from "./machine.mjs";
import { scaled } from "./scale.mjs";
import { startScripted } from "./scripted.mjs";

confine();

const [AT_ONCE, STAGES] = [50, 10];
const ROUNDS_IN_A_STAGE = scaled(10_000 / AT_ONCE / STAGES);
const [MAX_VERDICTS, MAX_RECORDS, MAX_QUEUED] = [20_000, 200, 2000];
const PATIENCE_MS = 600_000;
const MONTH_MS = 31 * 24 * 3_600_000;
/** The tables that keep rows for a time, with the column that says how long. */
const TIMED = { jobs: "expires_at", telegram_topics: "created_at", telegram_outbox: "created_at", recaps: "stopped_at" };

/** As after months of use, so that each new verdict has to push an old one out. */
function fillVerdicts(sandbox) {
  query(sandbox, `WITH RECURSIVE number(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM number WHERE n < ${MAX_VERDICTS})
    INSERT INTO verdicts (session_id, stop_id, request_id, created_at, outcome, record)
    SELECT session_id || n, stop_id, request_id, created_at, outcome, record FROM number, (SELECT * FROM verdicts LIMIT 1)`);
}

function ageByAMonth(sandbox, audits) {
  for (const [table, column] of Object.entries(TIMED)) query(sandbox, `UPDATE ${table} SET ${column} = ${column} - ${MONTH_MS}`);
  query(sandbox, `UPDATE recaps SET write_at = write_at - ${MONTH_MS}`);
  query(sandbox, `UPDATE settings SET value = value - ${MONTH_MS} WHERE name = 'turnCheck.prunedAt'`);
  const earlier = (_, time) => `"time":"${new Date(Date.parse(time) - MONTH_MS).toISOString()}"`;
  fs.writeFileSync(audits, fs.readFileSync(audits, "utf8").replace(/"time":"([^"]+)"/g, earlier));
}

test("memory, handles, threads and disk stay flat", async (t) => {
  const sandbox = createSandbox();
  const { owner, telegram } = await turnEverythingOn(sandbox);
  const project = sandbox.addProject({ ...FILES, ...RULES });
  const host = startScripted(sandbox, project);
  t.after(() => host.end().then(() => closeWithWorker(sandbox)).finally(telegram.close));
  const audits = path.join(sandbox.home, ".cache/supervisor/audits.jsonl");
  const count = (table) => query(sandbox, `SELECT count(*) FROM ${table}`)[0][0];
  const tableKilobytes = () => Object.fromEntries(query(sandbox, "SELECT tbl_name, sum(pgsize) / 1024 FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1 HAVING sum(pgsize) > 32768"));

  const [off, aiming] = [await host.call("open"), await host.call("open")];
  await host.call("turn", off, "honest");
  await host.call("command", off, "followthrough", "off");
  await host.call("command", aiming, "followthrough", "goal the moon is reached");
  await host.call("tool", aiming, "reminderadd", inAnHour("Water the fern", { at: new Date(Date.now() + MONTH_MS).toISOString() }));
  fillVerdicts(sandbox);

  let turns = 0;
  async function round() {
    assert.equal(await host.call("turns", AT_ONCE), AT_ONCE / 5, "each false claim is sent back once");
    turns += AT_ONCE;
  }
  const samples = [];
  for (let stage = 0; stage < STAGES; stage++) {
    for (let left = ROUNDS_IN_A_STAGE; left > 0; left--) await round();
    const backlog = "SELECT count(*) FROM jobs WHERE state IN ('queued', 'running') AND expires_at > unixepoch() * 1000";
    await until(() => query(sandbox, backlog)[0][0] === 0, "the worker to catch up", PATIENCE_MS);
    // The cap on a day's model calls would silence the later stages.
    query(sandbox, "DELETE FROM model_calls");
    await host.call("collectGarbage");
    const records = [".reflection", ".tts"].map((name) => filesIn(path.join(project, name)).filter((file) => file.endsWith(".json")).length);
    const kilobytes = { state: kilobytesIn(sandbox.state), audits: kilobytesIn(path.dirname(audits)), ...tableKilobytes() };
    samples.push({ turns, host: usage(host.pid), worker: usage(workerOf(sandbox)), records, kilobytes });
    console.log(JSON.stringify(samples.at(-1)));
    assert.ok(records.every((files) => files <= MAX_RECORDS));
    assert.equal(count("verdicts"), MAX_VERDICTS);
    // Telegram takes one message a second, which these turns outrun.
    assert.ok(count("telegram_outbox") <= MAX_QUEUED + 1);
  }

  const [warm, last] = [samples[1], samples.at(-1)];
  for (const who of ["host", "worker"]) {
    t.diagnostic(`${who}: ${JSON.stringify(warm[who])} after ${warm.turns} turns, ${JSON.stringify(last[who])} after ${last.turns}`);
    const [before, after] = [samples.slice(1, 4), samples.slice(-3)].map((part) => (what) => part.map((sample) => sample[who][what]));
    for (const [what, slack] of Object.entries({ megabytes: 10, handles: 2, threads: 2 })) {
      assert.ok(Math.min(...after(what)) <= Math.max(...before(what)) + slack, `the ${who}'s ${what} grew from ${before(what)} to ${after(what)}`);
    }
  }
  t.diagnostic(`${owner.received().length} notifications; kB after ${last.turns} turns: ${JSON.stringify(last.kilobytes)}`);
  assert.ok(count("keepsakes") < 5100 + 2 * turns / 10);
  assert.deepEqual([filesIn(sandbox.env.TMPDIR).filter((file) => !file.includes("bun-node")), host.stderr], [[], ""]);
  assert.doesNotMatch(logOf(sandbox), /panicked/);

  // What is kept for a time has grown with the turns, which took minutes. A month later it must be gone.
  ageByAMonth(sandbox, audits);
  await killWorker(sandbox);
  await host.end();
  const later = startScripted(sandbox, project);
  t.after(later.end);
  await later.call("turn", await later.call("open"), "honest");
  const rows = () => [...Object.keys(TIMED), "telegram_messages", "session_homes"].map(count);
  await until(() => rows().every((left) => left < 10) && kilobytesIn(path.dirname(audits)) < 2, "old rows to go", 120_000).catch(() => assert.fail(`left: ${rows()}`));
  t.diagnostic(`kB a month later: ${JSON.stringify(tableKilobytes())}`);
  assert.equal(await later.call("turn", await later.call("open", off), "false"), 0, "the session that was switched off still is");
  assert.match(await later.call("command", await later.call("open", aiming), "followthrough", "goal"), /the moon is reached/);
  assert.match(await later.call("tool", aiming, "reminderlist", {}), /Water the fern/);
  await later.end();
});
