// `followthrough plan-review`, in a pipe and with real vim on a terminal. The launchers are tested in crates/editor.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { createSandbox, until, writeFiles } from "./harness/sandbox.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const COMMAND = [process.execPath, path.join(root, "dist/bin.cjs"), "plan-review"];
const PLAN = "# Plan\n-- café\nold";
const DIFF = "--- original\n+++ annotated\n@@ -1,3 +1,3 @@\n # Plan\n -- café\n-old\n+new\n";
const SED = "sed -i.bak s/old/new/";

function newUser(t, files = {}) {
  const sandbox = createSandbox({ EDITOR: SED });
  writeFiles(sandbox.root, { "plan.md": PLAN, ...files });
  let terminal;
  t.after(async () => {
    await terminal?.close();
    await sandbox.close();
  });
  return {
    sandbox,
    read: (name) => fs.readFileSync(path.resolve(sandbox.root, name), "utf8"),
    /** In a session of its own, so that it cannot reach the terminal of whoever runs the tests. */
    review(args, { env, ...options } = {}) {
      const settings = { cwd: sandbox.root, env: { ...sandbox.env, ...env }, encoding: "utf8", detached: true };
      const { status, stdout, stderr } = spawnSync(COMMAND[0], [...COMMAND.slice(1), ...args], { ...settings, ...options });
      return { status, stdout, stderr };
    },
    /** Runs a script in which "$@" is the command. */
    async onTerminal(script) {
      const whole = `unset TMUX; ${script}; echo "status $?"; read -r _`;
      return (terminal = await openTerminal(sandbox, ["sh", "-c", whole, "sh", ...COMMAND], sandbox.root));
    },
  };
}

test("a scripted editor works in a pipe, from each source and in any encoding", (t) => {
  const wide = Buffer.from(`\ufeff${PLAN.replaceAll("\n", "\r\n")}`, "utf16le");
  const { review, read, sandbox } = newUser(t, { "it's wide.md": wide });
  const changed = { status: 0, stdout: DIFF, stderr: "" };
  assert.deepEqual(review(["--file", "plan.md"]), changed);
  assert.deepEqual(review(["--file", "it's wide.md"]), changed);
  assert.deepEqual(review(["--plan-text", PLAN]), changed);
  assert.deepEqual(review(["--plan-text-stdin"], { input: PLAN }), changed);
  assert.match(review(["--plan-text", "- old"]).stdout, /^\+- new$/m);
  assert.equal(read("plan.md"), PLAN);
  assert.deepEqual(fs.readdirSync(sandbox.env.TMPDIR), []);
});

test("an unchanged or empty plan prints nothing", (t) => {
  const { review } = newUser(t);
  const silent = { status: 0, stdout: "", stderr: "" };
  assert.deepEqual(review(["--plan-text", "nothing to replace"]), silent);
  assert.deepEqual(review(["--plan-text", ""], { env: { EDITOR: "false" } }), silent);
  assert.deepEqual(review(["--plan-text-stdin"], { input: " \n", env: { EDITOR: "false" } }), silent);
});

test("failures exit with 1 and name their cause, and bad usage exits with 2", (t) => {
  const { review } = newUser(t, { "big.md": "a\n".repeat(600_000), "plan.docx": "PK\x03\x04\0\0" });
  for (const [args, EDITOR, status, cause] of [
    [["--file", "missing.md"], SED, 1, /cannot read missing\.md: No such file/],
    [["--file", "big.md"], SED, 1, /limit of 1 MiB/],
    [["--file", "plan.docx"], SED, 1, /not text/],
    [["--file", "plan.md"], "no-such-editor", 1, /`no-such-editor` was not found/],
    [["--file", "plan.md"], "false", 1, /`false` exited with status 1/],
    [["--file", "plan.md"], "vim", 1, /no terminal to show the plan on/],
    [["--no-color"], SED, 2, /required/],
    [["--file", "plan.md", "--plan-text-stdin"], SED, 2, /cannot be used with/],
  ]) {
    const result = review(args, { env: { EDITOR } });
    assert.deepEqual([result.status, result.stdout], [status, ""], result.stderr);
    assert.match(result.stderr, cause);
  }
});

test("a diff that cannot be written goes to stderr", { skip: !fs.existsSync("/dev/full") && "no /dev/full" }, (t) => {
  const full = fs.openSync("/dev/full", "w");
  t.after(() => fs.closeSync(full));
  const { status, stderr } = newUser(t).review(["--file", "plan.md"], { stdio: ["ignore", full, "pipe"] });
  assert.equal(status, 1);
  assert.ok(stderr.startsWith(DIFF), stderr);
});

test("vim gets the terminal while the plan and the diff go through pipes", async (t) => {
  const { onTerminal, read } = newUser(t);
  const terminal = await onTerminal(`cat plan.md | EDITOR='vim -u NONE -i NONE' "$@" --plan-text-stdin >diff`);
  await terminal.see(/# Plan/);
  await terminal.enter(":%s/old/new/|wq");
  await terminal.see(/status 0/);
  assert.equal(read("diff"), DIFF);
});

test("only a terminal gets colour, unless it is turned off", async (t) => {
  const { onTerminal, sandbox } = newUser(t);
  const runs = ["NO_COLOR= $r", "NO_COLOR=1 $r", "$r --no-color", "$r | cat"].map((run) => run.replace("$r", '"$@" --file plan.md'));
  const terminal = await onTerminal(`export EDITOR='sed -i.bak -e s/old/new/ -e s/--/++/'; ${runs.join("; echo next; ")}`);
  await terminal.see(/status 0/);
  const screen = execFileSync("tmux", ["-u", "-S", path.join(sandbox.root, "tmux"), "capture-pane", "-p", "-e"], { encoding: "utf8" });
  const [coloured, ...plain] = screen.replaceAll("\x1b[39m", "").replaceAll("\x1b[", "<").split("next\n");
  assert.equal(coloured, "--- original\n+++ annotated\n<36m@@ -1,3 +1,3 @@\n # Plan\n<31m--- café\n-old\n<32m+++ café\n+new\n");
  assert.deepEqual(plain.map((text) => text.includes("+new") && !text.includes("<")), [true, true, true]);
});

test("when the command is killed, its editor ends and the files go", async (t) => {
  const { onTerminal, sandbox, read } = newUser(t);
  const terminal = await onTerminal(`EDITOR='vim -u NONE -i NONE' sh -c 'echo $$ >pid; exec "$@"' sh "$@" --file plan.md`);
  await terminal.see(/# Plan/);
  process.kill(Number(read("pid")), "SIGKILL");
  await until(() => fs.readdirSync(sandbox.env.TMPDIR).length === 0, "the temporary files to go");
});
