// The command in a shell: completions and colour.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { transcriptWriter } from "./harness/claude-transcript.mjs";
import { BIN } from "./harness/claude.mjs";
import { followthrough } from "./harness/installing.mjs";
import { closeWithWorker } from "./harness/phone.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";

test("bash completes commands, flags and values, and each shell has a script", async (t) => {
  const sandbox = createSandbox();
  t.after(sandbox.close);
  const script = async (shell) => (await followthrough(sandbox, ["completions", shell])).stdout;
  writeFiles(sandbox.root, { "completions.bash": await script("bash") });
  const ask = 'source completions.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _followthrough "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"';
  const complete = async (line) => (await sandbox.finish(["bash", "-c", ask, "bash", "followthrough", ...line.split(" ")])).stdout.trim();
  const lines = ["unin", "wor", "sessions se", "install --dr", "install --with pl"];
  assert.deepEqual(await Promise.all(lines.map(complete)), ["uninstall", "worktree", "search", "--dry-run", "planReview"]);
  for (const shell of ["zsh", "fish", "powershell"]) assert.match(await script(shell), /uninstall[^]*dry-run/);
});

test("colour goes to a terminal alone, and NO_COLOR stops it", async (t) => {
  const sandbox = createSandbox({ TERM: "xterm" });
  t.after(() => closeWithWorker(sandbox));
  const id = randomUUID();
  const writer = transcriptWriter(id, sandbox.root);
  writeFiles(sandbox.home, { [`.claude/projects/a/${id}.jsonl`]: writer.human("Is the zebra late?") + writer.say("It is not late.") });
  const onTerminal = ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"];
  async function hasColour(args, prefix, env) {
    const { stdout, stderr } = await sandbox.finish([...prefix, process.execPath, BIN, ...args], { env });
    assert.notEqual(stdout, "", stderr);
    return (stdout + stderr).split("\u001b").slice(1).some((piece) => /^\[[\d;]*m/.test(piece));
  }
  for (const args of [["audit"], ["sessions", "search", "zebra"], ["install", "--dry-run"]]) {
    const seen = [
      await hasColour(args, onTerminal, { NO_COLOR: "" }),
      await hasColour(args, onTerminal, { NO_COLOR: "1", CLICOLOR_FORCE: "1" }),
      await hasColour(args, onTerminal, { TERM: "dumb" }),
      await hasColour(args, [], { CLICOLOR_FORCE: "1" }),
    ];
    assert.deepEqual(seen, [true, false, false, false], args[0]);
  }
  for (const args of [["--help"], ["nonsense"]]) assert.equal(await hasColour(args, onTerminal, { NO_COLOR: "1" }), false);
});
