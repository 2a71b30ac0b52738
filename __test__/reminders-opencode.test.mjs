// Reminders in the real OpenCodes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gate } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { REQUEST } from "./harness/project.mjs";
import { inAnHour, isReminder, reminderFiles } from "./harness/reminders.mjs";
import { until } from "./harness/sandbox.mjs";
import { FALSE_CLAIM, falseClaim, honestFix } from "./harness/scenes.mjs";

const HOUR = 3_600_000;

async function setUp(t, program, setup) {
  const host = await openCode(program);
  t.after(host.close);
  const project = host.addProject({ options: { reminders: true }, ...setup });
  host.model.play({ agent: () => "Noted." });
  const asked = () => host.model.asked("agent");
  const runs = () => asked().filter((request) => isReminder(request.user));
  const run = (text) => until(() => runs().find((request) => request.user.endsWith(text)), `the reminder ${text}`);
  return { host, project, asked, runs, run, files: reminderFiles(host, project) };
}

async function inTheServer(t, program) {
  // The original's own place for its options turns the feature on.
  const { host, project, asked, runs, run, files } = await setUp(t, program, { options: {}, config: { reminders: { max_consecutive_failures: 2 } } });
  const server = await host.serve();
  const session = await server.session(project, { model: "other", variant: "high" });
  await session.prompt("Hello.");
  const monitor = (to, prompt) => files.plant(to.id, prompt, { type: "recurring", interval: HOUR, execution: "monitor", agent: "build" });
  const isAtRest = (id) => until(() => files.read(id)?.followthrough?.ended && !files.read(id).followthrough.run, "the run to end");

  await t.test("the tools are small, and a one-time reminder runs once, as the session's agent and model", async () => {
    const planning = await server.session(project, { agent: "plan", model: "other", variant: "high" });
    const blanks = { interval_seconds: 0, cron: "", time_zone: "", until: "", max_runs: 0, execution: "action" };
    host.model.play({ agent: [{ tool: "reminderadd", args: inAnHour("Look at the build.", blanks) }, "Noted.", "It is green."] });
    await planning.prompt("Remind me.");
    const [file] = files.paths();
    const record = JSON.parse(fs.readFileSync(file, "utf8"));
    const info = await planning.api("GET", `${host.major === 1 ? "" : "/api"}/session/${planning.id}`);
    assert.deepEqual([record.agent, record.projectID, fs.statSync(file).mode & 0o777], ["plan", (info.data ?? info).projectID, 0o600]);

    files.hasten(record.id);
    await until(() => asked().length === 3, "the reminder");
    const { body, model } = asked()[2];
    assert.match(JSON.stringify(body.messages), /Scheduled .{1,20}Look at the build.*automatic reminder.*grants no new permission/);
    assert.doesNotMatch(JSON.stringify(body.messages), /headless/);
    assert.deepEqual([model, body.reasoning_effort], ["other", "high"]);
    await planning.toast(/"Look at the build\." is running/);
    await until(() => files.paths().length === 0, "the file to go");
    const messages = await planning.api("GET", host.major === 1 ? `/session/${planning.id}/message` : `/api/session/${planning.id}/message`);
    assert.deepEqual(new Set((messages.data ?? messages).map((message) => (message.info ?? message).agent).filter(Boolean)), new Set(["plan"]));
    const bytes = Buffer.byteLength(JSON.stringify(body.tools.filter((tool) => tool.function.name.startsWith("reminder"))));
    t.diagnostic(`tool definitions: ${bytes} bytes`);
    assert.ok(bytes <= 2100, `${bytes} bytes`);
    assert.doesNotMatch(execFileSync("git", ["status", "--porcelain", "-uall"], { cwd: project, encoding: "utf8" }), /reminders/);
  });

  await t.test("a monitor waits for the turn and its verdict, and is not judged", async () => {
    const held = gate();
    const [write, claim] = falseClaim(host);
    host.model.play({ agent: [{ ...write, until: held.until }, claim, ...honestFix(host), "Let me look at that next."] });
    await session.send(REQUEST);
    await until(() => asked().length === 1, "the turn");
    const id = monitor(session, "Run the tests.");
    await until(() => files.read(id).followthrough?.run, "the run to be queued");
    await sleep(300);
    held.open();
    await isAtRest(id);
    await session.settle();
    assert.deepEqual([asked().length, asked().indexOf(runs()[0]), (await session.feedback()).length], [6, 5, 1]);
    assert.equal(session.records().length, 3);

    // One provider error ends nothing, and the second in a row says why it has.
    host.model.play({ agent: () => ({ status: 400, error: "the key is wrong" }) });
    files.hasten(id);
    await session.toast(/failed, and stays scheduled.*the key is wrong/);
    await isAtRest(id);
    files.hasten(id);
    await session.toast(/is paused.*the key is wrong/);

    host.model.play({ agent: [{ tool: "reminderresume", args: { reminder_id: id } }, "Resumed."] });
    await session.prompt("Resume it.");
    assert.match(JSON.stringify(asked()[0].body.messages.slice(-2)), /is paused.*the key is wrong/);
    assert.equal(files.read(id).status, "active");

    host.model.play({ agent: [{ tool: "reminderpause", args: { reminder_id: id, reason: "The login has expired." } }, "Please log in."] });
    files.hasten(id);
    await session.toast(/is paused: The login has expired/);
    await session.settle();
    const [listed] = (await files.command("--json")).reminders;
    assert.deepEqual([listed.status, listed.pauseReason, listed.sessionID], ["paused", "The login has expired.", session.id]);
    await files.command("remove", id);
  });

  await t.test("an action is judged as a request of its own, and typing in its turn ends nothing", async () => {
    const held = gate();
    host.model.play({ agent: [...falseClaim(host, "-"), { ...honestFix(host)[0], until: held.until }, ...honestFix(host).slice(1), "Noted."] });
    const id = files.plant(session.id, REQUEST, { type: "recurring", interval: HOUR, mine: [1] });
    await until(() => asked().length === 3, "feedback");
    assert.ok(asked()[2].user.includes(FALSE_CLAIM.slice(6, -1)));
    await session.send("Thanks.");
    held.open();
    await isAtRest(id);
    await session.settle();
    assert.deepEqual([files.read(id).status, files.read(id).mine], ["active", [1]]);
    await files.command("remove", id);
  });

  await t.test("after Esc, the user speaks before a reminder that was waiting", async () => {
    const held = gate();
    host.model.play({ agent: ({ user }) => ({ text: "Noted.", until: user === "Think." ? held.until : undefined }) });
    await session.send("Think.");
    await until(() => asked().length === 1, "the turn");
    const id = files.plant(session.id, "After you.");
    await until(() => files.read(id).followthrough?.run, "the run to be queued");
    await session.interrupt();
    held.open();
    await sleep(2500);
    await session.send("No, wait.");
    await until(() => !files.pathOf(id), "the run to end");
    assert.deepEqual(asked().map(({ user }) => isReminder(user)), [false, false, true]);
  });

  await t.test("a reminder does not make an undo final", async () => {
    host.model.play({ agent: () => "Noted." });
    const undone = await server.session(project);
    await undone.prompt("Hello.");
    const route = `${host.major === 1 ? "" : "/api"}/session/${undone.id}`;
    const messages = await undone.api("GET", `${route}/message`);
    const { id: messageID } = (messages.data ?? messages).map((message) => message.info ?? message).find((message) => (message.role ?? message.type) === "user");
    await undone.api("POST", `${route}/revert${host.major === 1 ? "" : "/stage"}`, { messageID });
    files.plant(undone.id, "Too soon.");
    await undone.toast(/is paused.*your \/undo final/);
    assert.deepEqual(runs(), []);
  });

  await t.test("planted and damaged files send nothing, and deleting a session deletes its reminders", async () => {
    host.model.play({ agent: () => "Noted." });
    const stranger = files.plant("ses_nobody", "From a clone.");
    const tracked = files.plant(session.id, "From a pull.", { status: "paused", userDescription: "Pulled" });
    // It is in the index before any host reads it as active.
    const text = fs.readFileSync(files.pathOf(tracked), "utf8").replace('"paused"', '"active"').replaceAll(tracked, "pulled");
    const pulled = path.join(path.dirname(files.pathOf(tracked)), "pulled.json");
    const hash = execFileSync("git", ["hash-object", "-w", "--stdin"], { cwd: project, input: text, encoding: "utf8" }).trim();
    execFileSync("git", ["update-index", "--add", "--cacheinfo", `100644,${hash},${path.relative(project, pulled)}`], { cwd: project });
    fs.writeFileSync(pulled, text);
    const damaged = path.join(path.dirname(pulled), "damaged.json");
    fs.writeFileSync(damaged, '{"id": "dam');
    await session.toast(/"Pulled" is held, because git tracks/);
    await session.prompt("Hello.");
    await session.toast(/damaged\.json does not run until/);
    assert.deepEqual(runs(), []);

    await files.command("resume", "pulled");
    await run("From a pull.");
    await until(() => !fs.existsSync(pulled), "the run to end");
    await session.api("DELETE", `${host.major === 1 ? "" : "/api"}/session/${session.id}`);
    await until(() => !files.pathOf(tracked), "the session's reminder to go");
    assert.deepEqual([files.read(stranger).status, fs.readFileSync(damaged, "utf8")], ["active", '{"id": "dam']);
  });

  await t.test("a headless run says that it cannot deliver, and the next host does", async () => {
    await server.process.stop();
    host.model.play({ agent: () => (asked().length === 1 ? { tool: "reminderadd", args: inAnHour("After the run.") } : "Noted.") });
    assert.equal((await host.run(project, "Remind me.")).code, 0);
    assert.match(JSON.stringify(asked().at(-1).body.messages), /Tell the user: .*headless/);
    files.hasten(/\(id ([\w-]+)\)/.exec(JSON.stringify(asked().at(-1).body.messages))[1]);
    await (await (await host.serve()).session(project)).send("Hello.");
    await run("After the run.");
  });
}

/** The Park-Miller generator. */
const seeded = (seed) => (limit) => (seed = (seed * 48_271) % 2_147_483_647) % limit;

async function amongCrashes(t, program) {
  const { host, project, runs, files } = await setUp(t, program);
  const random = seeded(7);
  const open = async () => {
    const server = await host.serve();
    const session = await server.session(project);
    await session.prompt("Hello.");
    return { server, session };
  };
  const hosts = [await open(), await open(), await open()];
  const sessions = hosts.map(({ session }) => session.id);
  const workers = () => execFileSync("ps", ["-eo", "pid=,args="], { encoding: "utf8" }).split("\n").filter((line) => line.endsWith("bin.cjs worker")).map((line) => parseInt(line));
  // Another test's worker may end at any moment.
  const isOurs = (pid) => fs.promises.readFile(`/proc/${pid}/environ`, "utf8").then((text) => text.includes(host.root), () => false);
  // Turns last a while, so that crashes fall into them too.
  host.model.play({ agent: ({ user }) => ({ text: "Noted.", until: sleep(isReminder(user) ? 600 : 0) }) });
  const slept = files.plant(sessions[0], "Slept.", { type: "recurring", interval: HOUR / 2, due: Date.now() - 5 * HOUR });
  const ids = [];
  for (let round = 0; round < 2; round++) {
    const [seen, known] = [runs().length, hosts.map(({ server }) => server.events.length)];
    for (let index = 0; index < 8; index++) ids.push(files.plant(sessions[random(3)], `Run ${ids.length}.`, { due: Date.now() + 2000 + random(2000) }));
    const wanted = seen + 2 + random(3);
    await until(() => runs().length >= wanted, "some runs");
    await sleep(random(300));
    const working = [0, 1, 2].filter((index) => isReminder(JSON.stringify(hosts[index].server.events.slice(known[index]))));
    const victim = working[random(working.length)];
    await hosts[victim].server.process.stop("SIGKILL");
    for (const pid of round > 0 ? workers() : []) if (await isOurs(pid)) process.kill(pid, "SIGKILL");
    hosts[victim] = await open();
  }
  const isOver = (record) => !record || (record.status === "paused" && (!record.followthrough.run || record.followthrough.run.deliveredAt));
  await until(() => ids.map(files.read).every(isOver), "every reminder to have run or paused");

  const texts = [];
  for (const id of sessions) {
    const messages = await hosts[0].session.api("GET", host.major === 1 ? `/session/${id}/message` : `/api/session/${id}/message?limit=200`);
    texts.push(...(messages.data ?? messages.flatMap((message) => message.parts)).map((part) => part.text ?? "").filter(isReminder));
  }
  for (const id of [slept, ...ids]) {
    const count = texts.filter((text) => text.includes(id)).length;
    // One that a crash kept from its session is paused, and says so.
    assert.ok(count === 1 || (count === 0 && /not delivered|ended during/.test(files.read(id)?.pauseReason)), `${count} prompts for ${JSON.stringify(files.read(id))}`);
  }
  t.diagnostic(`${texts.length} prompts for ${ids.length + 1} reminders, ${ids.filter(files.read).length} of them not finished`);
}

// The host looks for idle projects once a minute, so the other tests run meanwhile.
describe("reminders", { concurrency: 2 }, () => {
  test("opencode-2: one fires after the host has unloaded the project", async (t) => {
    const { host, project, run, files } = await setUp(t, "opencode-2", { config: { experimental: { location_idle_timeout: "1 second" } } });
    const session = await (await host.serve()).session(project);
    host.model.play({ agent: [{ tool: "reminderadd", args: inAnHour("Wake up.") }, "Noted.", "Awake."] });
    await session.prompt("Remind me.");
    const log = path.join(host.env.XDG_DATA_HOME, "opencode/log");
    const isUnloaded = () => fs.readdirSync(log).some((name) => fs.readFileSync(path.join(log, name), "utf8").includes("location services evicted"));
    await until(() => sleep(500).then(isUnloaded), "the project to be unloaded", 150_000);
    await sleep(2000);
    files.hasten(files.first());
    await run("Wake up.");
    await until(() => files.paths().length === 0, "the new load to end the run");
  });

  for (const program of ["opencode-1", "opencode-2"]) {
    test(`${program}: in the server`, { concurrency: 1 }, (t) => inTheServer(t, program));
    test(`${program}: three hosts on one project, killed at random, send each prompt once`, (t) => amongCrashes(t, program));
  }
});
