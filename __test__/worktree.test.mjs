// The worktree tools in the real hosts, and the command, with the real git and tmux.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { describe, test } from "node:test";
import { BIN, TOOL_PREFIX, claudeCode } from "./harness/claude.mjs";
import { gate } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { createSandbox, until, writeFiles } from "./harness/sandbox.mjs";
import { servedHost } from "./harness/scenes.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const ON = { worktree: true, judge: false };
const TASK = "Count the \"dunlins\" in $HOME; it's `urgent`.";
const PASSWORD = "pass word-5e1f";
const call = (name, args = {}) => ({ tool: `worktree_${name}`, args });
const cli = (host, cwd, ...args) => host.finish([process.execPath, BIN, "worktree", ...args], { cwd });
const atWork = async (host, cwd) => JSON.parse((await cli(host, cwd, "status", "--json")).stdout).sessions.map(({ id }) => id);
const isTask = (request) => request.user.includes("has handed over");
const results = (request) => request.body.messages.filter((message) => message.role === "tool").map((message) => message.content);
const commandIn = (text) => text.split("to run in one:\n")[1];

/** The agent makes these calls, and a session that gets the task answers `reply`. */
function play(host, calls, reply = "Nine dunlins.") {
  const script = [...calls, "All set."];
  host.model.play({ agent: (request) => (isTask(request) ? reply : script.shift()) });
  return {
    results: async () => results(await until(() => !script.length && host.model.asked("agent").findLast((one) => !isTask(one)), "the calls")).slice(-calls.length),
    task: () => until(() => host.model.asked("agent").find(isTask), "the task"),
  };
}

for (const program of ["opencode-1", "opencode-2"]) {
  describe(program, () => {
    const suite = servedHost(program);

    test("a task runs in a new worktree, which cannot be removed until that stops, and then loses nothing", async () => {
      const { host } = suite;
      // OpenCode 1 would add this key, and so change the new worktree.
      const config = { $schema: "https://opencode.ai/config.json" };
      const session = await suite.session({ options: ON, config, choice: { agent: "plan", model: "other", variant: "high" } });
      const [folder, slow] = [`${session.project}-fix-birds`, gate()];
      let scene = play(host, [call("create", { branch: "fix/birds", base: "", task: TASK })], { text: "Nine.", until: slow.until });
      await session.send("Hand it over.");
      const [[created], task] = [await scene.results(), await scene.task()];
      const id = created.match(/Session: (ses_\w+)/)?.[1];
      assert.ok(created.startsWith(`Created worktree ${folder} on the new branch fix/birds, from main`), created);
      assert.ok(task.user.includes(TASK) && task.system.includes(folder));
      assert.deepEqual([task.model, task.body.reasoning_effort], ["other", "high"]);
      const record = await session.api("GET", host.major === 1 ? `/session/${id}/message` : `/api/session/${id}`);
      assert.equal((record.data ?? record[0].info).agent, "plan");
      if (host.major === 1) assert.match(commandIn(created), /opencode attach http:\/\/127\.0\.0\.1:\d+ --dir \S+ --session ses_/);
      else assert.match(created, /address is unknown/);
      const bytes = JSON.stringify(task.body.tools.filter((tool) => tool.function.name.startsWith("worktree_"))).length;
      assert.ok(bytes > 1000 && bytes <= 1650, `${bytes} bytes`);

      const other = await suite.server.session(session.project);
      writeFiles(folder, { "notes.txt": "mine" });
      const remove = call("delete", { path: folder, force: true, deleteBranch: false });
      scene = play(host, [call("status", { path: "fix/birds" }), call("status", { path: "" }), call("list"), remove, call("attach", { path: folder, session: id })]);
      await other.send("How is it going?");
      const [there, here, list, refusal, joined] = await scene.results();
      const { dirty, busy, currentBranch, changes, sessions } = JSON.parse(there);
      assert.deepEqual([dirty, busy, currentBranch, changes], [true, true, "fix/birds", ["?? notes.txt"]]);
      assert.deepEqual(sessions, [{ id, host: program, current: false }]);
      assert.ok(JSON.parse(here).sessions.some((one) => one.id === other.id && one.current), here);
      assert.match(list, /main {2}[0-9a-f]{8} {2}\(main worktree\)\n.+-fix-birds {2}fix\/birds/);
      assert.match(refusal, new RegExp(`in use by session ${id}`));
      assert.match(joined, host.major === 1 ? new RegExp(`--dir ${folder} --session ${id}$`) : /address is unknown/);

      slow.open();
      await until(async () => !(await atWork(host, folder)).length && !(await atWork(host, session.project)).length, "all to stop");
      const mistakes = [call("create", { branch: "-f" }), call("attach", { path: folder, session: "ses_none" }), call("status", { path: host.home })];
      scene = play(host, [...mistakes, call("delete", { path: folder }), remove]);
      await other.send("Clear it away.");
      const [name, attach, outside, gentle, forced] = await scene.results();
      assert.match(name, /cannot be the name of a branch/);
      assert.match(attach, /cannot be opened/);
      assert.match(outside, /not in a git repository/);
      assert.match(gentle, /1 uncommitted change: \?\? notes.txt/);
      assert.equal(fs.readFileSync(`${forced.match(/now in (\S+),/)[1]}/notes.txt`, "utf8"), "mine");
      assert.ok(!fs.existsSync(folder));
      await other.settle();
    });

    test("the sessions of a killed host do not count", async () => {
      const { host, server } = suite;
      const session = await suite.session({ options: ON });
      host.model.play({ agent: [{ text: "Never.", until: gate().until }] });
      await session.send("Think.");
      await until(async () => (await atWork(host, session.project)).includes(session.id), "the session to be at work");
      await server.process.stop("SIGKILL");
      await until(async () => !(await atWork(host, session.project)).length, "it to be gone");
    });
  });
}

/** Asks for a worktree in the first tmux window, and waits for the task's answer in a second one. */
async function handOver(t, host, command) {
  const project = host.addProject({ options: ON });
  const scene = play(host, [call("create", { branch: "birds", task: TASK })]);
  const terminal = await openTerminal(host, command, project);
  t.after(() => terminal.close().then(host.close));
  await terminal.see(/Ask anything.*main/s);
  await terminal.enter("Hand it over.");
  const [created] = await scene.results();
  assert.match(created, /Opened the tmux window project-1-birds/);
  const task = await scene.task();
  assert.ok(task.user.includes(TASK) && task.system.includes(`${project}-birds`));
  await host.finish(["tmux", "-S", path.join(host.root, "tmux"), "select-window", "-t", "project-1-birds"]);
  await terminal.see(/Nine dunlins/);
  assert.equal(host.model.asked("agent").filter(isTask).length, 1);
  return created;
}

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program}: a terminal with no server to share starts the task in a new tmux window`, async (t) => {
    const host = await openCode(program);
    assert.match(await handOver(t, host, host.tui), /starts when its terminal opens/);
  });
}

test("opencode-1: the server of worktree.json runs the task, and its password shows nowhere", async (t) => {
  const host = await openCode("opencode-1");
  const server = host.start([host.tui[0], "serve", "--port", "0"], { env: { OPENCODE_SERVER_PASSWORD: PASSWORD } });
  const serverUrl = await until(() => server.stdout.match(/(http:\S+)\s/)?.[1], "the server");
  writeFiles(host.env.XDG_CONFIG_HOME, { "opencode/worktree.json": JSON.stringify({ serverUrl, serverPassword: PASSWORD }) });
  assert.match(await handOver(t, host, host.tui), /has started on the task/);
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" });
  assert.ok(lines.includes(`attach ${serverUrl}`));
  assert.ok(!(lines + JSON.stringify(host.model.requests)).includes(PASSWORD));
});

test("opencode-2: a server that was started outside tmux opens the window beside its terminal", async (t) => {
  const host = await openCode("opencode-2");
  const spare = await new Promise((resolve) => {
    const listener = createServer().listen(0, "127.0.0.1", () => {
      const { port } = listener.address();
      listener.close(() => resolve(port));
    });
  });
  const server = host.start([host.tui[0], "serve", "--port", String(spare)]);
  const url = await until(() => server.stdout.match(/(http:\S+)\s/)?.[1], "the server");
  assert.match(await handOver(t, host, [host.tui[0], "--server", url]), /has started on the task/);
  assert.ok(!JSON.stringify(host.model.requests).includes(host.env.OPENCODE_PASSWORD));
});

test("claude-code: the command that it gives starts the task, and that session counts until it is killed", async (t) => {
  const host = await claudeCode(t, { options: ON });
  const folder = `${host.project}-birds`;
  const allowed = `--allowedTools=${["create", "status", "attach", "delete"].map((name) => `${TOOL_PREFIX}worktree_${name}`).join()}`;
  async function use(name, args) {
    host.model.play({ agent: [{ tool: `${TOOL_PREFIX}worktree_${name}`, args }, "Done."] });
    await host.run("Go.", "--model", "claude-sonnet-4-5", allowed);
    const blocks = host.model.asked("agent").at(-1).body.messages.flatMap((message) => message.content);
    const { content } = blocks.findLast((block) => block.type === "tool_result");
    return content[0].text ?? content;
  }
  const created = await use("create", { branch: "birds", task: TASK });
  const id = created.match(/Session: (\S+)/)[1];
  assert.match(created, /--permission-mode (default|manual) /);

  host.model.play({ agent: [{ text: "Never.", until: gate().until }] });
  const other = host.start(["sh", "-c", commandIn(created).split("\n")[0].replace("&& claude", "&& exec claude -p")]);
  const task = await until(() => host.model.asked("agent")[0], "the task");
  assert.ok(task.text.includes(JSON.stringify(TASK).slice(1, -1)) && task.model === "claude-sonnet-4-5");
  assert.deepEqual(JSON.parse((await use("status", { path: folder })).split("\n")[0]).sessions, [{ id, host: "claude-code", current: false }]);
  assert.match(await use("delete", { path: folder, force: true }), /in use by session/);
  assert.match(await use("attach", { path: folder, session: id }), /at work in another process/);
  await other.stop("SIGKILL");
  assert.ok((await use("attach", { path: "birds", session: id })).includes(`cd ${folder} && claude --resume ${id}`));
  assert.match(await use("delete", { path: folder, deleteBranch: true }), /Removed worktree .+\nDeleted branch birds/);
});

test("the command runs opencode in a worktree, outlives Ctrl-C, and returns its exit code", async (t) => {
  const sandbox = createSandbox();
  t.after(sandbox.close);
  const project = sandbox.addProject();
  const script = `#!/bin/sh\nread line; echo "$line in $PWD"; kill -INT $PPID\n"${process.execPath}" "${BIN}" worktree delete . --force; exit 5\n`;
  fs.writeFileSync(path.join(sandbox.home, "opencode"), script, { mode: 0o755 });
  const env = { PATH: `${sandbox.home}:${sandbox.env.PATH}` };
  const visit = await sandbox.finish([process.execPath, BIN, "worktree"], { cwd: project, env, input: "hello\n" });
  assert.match(visit.stdout, /^hello in .+project-1-worktree-\d{8}-\d{6}\n$/);
  assert.match(visit.stderr, /in use by `followthrough worktree`.+\nRemoved .+ and branch worktree-/);
  assert.equal(visit.code, 5);

  assert.match((await cli(sandbox, project, "a/b", "--", "touch", "new")).stderr, /Kept .+project-1-a-b, because/);
  assert.deepEqual(JSON.parse((await cli(sandbox, project, "list", "--json")).stdout).map(({ branch }) => branch), ["main", "a/b"]);
  // A folder of the same name does not hide the branch.
  fs.mkdirSync(path.join(project, "a/b"), { recursive: true });
  assert.match((await cli(sandbox, project, "status", "a/b")).stdout, /Changes: {2}1 path\n {2}\?\? new/);
  assert.match((await cli(sandbox, project, "status", "./a/b")).stdout, /Branch: +main/);
  assert.equal((await cli(sandbox, project, "delete", "a/b")).code, 1);
  assert.match((await cli(sandbox, project, "delete", "a/b", "--force")).stdout, /Nothing is lost/);
  const missing = await cli(sandbox, project, "x", "--", path.join(sandbox.home, "none"));
  assert.deepEqual([missing.code, /Removed .+did not start/s.test(missing.stderr)], [1, true]);
});
