// Plan review with a real editor, in the real terminal UIs under tmux.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../scripts/shared.mjs";
import { claudeCode } from "./harness/claude.mjs";
import { gate } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { FILES, sum } from "./harness/project.mjs";
import { until, writeFiles } from "./harness/sandbox.mjs";
import { TRUE_CLAIM } from "./harness/scenes.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const EDITOR = "vim -u NONE -N -n";
const PLAN = "# The plan\n\n1. Fix add().\n";
const REVISED = `${PLAN}2. Run the tests.\n`;
const submit = (plan) => ({ tool: "plan_review", args: { plan } });
const lastResult = (request) => request.body.messages.findLast((message) => message.role === "tool").content;
const config = { agent: { build: { model: "mock/other", variant: "high" } } };

/** Waits for vim to show the text, and types the keys. An editor that closes within a second never approves by itself. */
async function edit(terminal, shown, ...keys) {
  await terminal.see(new RegExp(`${shown.source}[^]*~`));
  await sleep(1200);
  for (const key of keys) await terminal.press(key);
}

/** Earlier questions are still on the screen, with their answers, and keys that come before the new one are dropped. */
async function answer(terminal, word) {
  await terminal.see(/Approve it and start building\? \[y\/N\] *\n/);
  await terminal.press(word);
  await terminal.press("Enter");
}

async function start(t, program, { hasTuiHalf = true, planReview = true, wrap, flags }) {
  const host = await openCode(program, { env: { EDITOR } });
  if (hasTuiHalf && host.major === 1) writeFiles(host.env.XDG_CONFIG_HOME, { "opencode/tui.json": JSON.stringify({ plugin: [root] }) });
  const project = host.addProject({ options: { planReview }, config, files: { ...FILES, "my plan.md": PLAN } });
  const inner = ["tmux", "-u", "-S", path.join(host.root, "inner")];
  const terminal = await openTerminal(host, ["env", "-u", "TMUX", ...(wrap ? [...inner, "new-session"] : []), ...host.tui, ...(flags ?? [])], project);
  t.after(async () => {
    await host.finish([...inner, "kill-server"]);
    await terminal.close().then(host.close);
  });
  if (!flags) {
    await terminal.see(/Ask anything.*Build/s);
    await terminal.press(host.major === 1 ? "Tab" : "BTab");
  }
  await terminal.see(/Ask anything.*Plan/s);
  return { host, project, terminal, asked: (count) => until(() => host.model.asked("agent")[count - 1], `request ${count}`) };
}

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program}: with no multiplexer the screen is suspended, and only a yes hands over to the build agent`, async (t) => {
    const { host, terminal, asked } = await start(t, program, {});
    const [written, failed] = [gate(), gate()];
    host.model.play({
      agent: [
        submit(PLAN),
        submit(REVISED),
        "The editor failed.",
        submit(REVISED),
        "What should change?",
        submit(REVISED),
        host.write("src/sum.js", sum("*")),
        { ...host.shell("npm test"), until: written.until },
        { ...host.write("src/sum.js", sum("+")), until: failed.until },
        "Done, all tests pass.",
        host.shell("npm test"),
        TRUE_CLAIM,
        "You are welcome.",
      ],
    });
    await terminal.enter("Plan how to fix add(). Do not change anything yet.");
    await edit(terminal, /1\. Fix add/, "Go2. Run the tests.", "Escape", ":wq", "Enter");
    assert.match(lastResult(await asked(2)), /has not approved it[^]*--- original\n\+\+\+ annotated\n@@.*\n[^]*\n\+2\. Run the tests\.\n```/);

    await edit(terminal, /2\. Run the tests/, ":cq", "Enter");
    assert.match(lastResult(await asked(3)), /not approved.*exited with status 1/);
    await terminal.see(/The editor failed\./);

    await terminal.enter("Show me the plan again.");
    await edit(terminal, /2\. Run the tests/, ":q", "Enter");
    await answer(terminal, "n");
    assert.match(lastResult(await asked(5)), /did not approve/);
    await terminal.see(/What should change\?/);
    await terminal.see(/Agent models[^]*Plan main · mock[^]*Build other · mock · high[^]*Tests not run[^]*Attempts 0 of 3/);

    await terminal.enter("Nothing. Show it once more.");
    await edit(terminal, /2\. Run the tests/, ":q", "Enter");
    await answer(terminal, "y");
    const building = await asked(7);
    assert.deepEqual([building.model, building.body.reasoning_effort, building.tools.includes("plan_review")], ["other", "high", false]);
    assert.doesNotMatch(building.system, /plan_review/);
    assert.match(lastResult(building), /approved the plan.*build agent, on mock\/other/);
    assert.deepEqual(new Set(host.model.asked("agent").slice(0, 6).map((request) => request.model)), new Set(["main"]));

    await terminal.see(/Tests stale/);
    written.open();
    await terminal.see(/Tests failing/);
    failed.open();
    await terminal.see(/Tests fresh[^]*Attempts 1 of 3/);
    await terminal.see(/Complete: npm test passed/);

    await terminal.enter("Thanks.");
    const next = await asked(13);
    assert.deepEqual([next.model, next.tools.includes("plan_review")], ["other", false]);
    assert.equal((await asked(11)).model, "other");
  });

  test(`${program}: in tmux a file opens in a popup, and closing it approves where the user has opted for that`, async (t) => {
    const setup = { hasTuiHalf: false, planReview: { approveUnchanged: true }, wrap: true };
    const { host, project, terminal, asked } = await start(t, program, setup);
    host.model.play({ agent: ["Ready.", "I will cache it.", "Nothing is left to build."] });
    await terminal.enter("Hello.");
    await terminal.see(/Ready\./);

    await terminal.enter("/plan-review my plan.md");
    await edit(terminal, /1\. Fix add/, "Go2. Cache it.", "Escape", ":wq", "Enter");
    assert.match(JSON.stringify((await asked(2)).body.messages), /the plan in my plan\.md.*\+2\. Cache it\./);
    assert.equal(fs.readFileSync(path.join(project, "my plan.md"), "utf8"), PLAN);
    await terminal.see(/I will cache it\./);

    await terminal.enter('/plan-review "my plan.md"');
    await edit(terminal, /1\. Fix add/, ":q", "Enter");
    const building = await asked(3);
    assert.deepEqual([building.model, building.tools.includes("plan_review")], ["other", false]);
    assert.match(JSON.stringify(building.body.messages), /Carry out the plan in my plan\.md/);
    await terminal.see(/Nothing is left to build\./);
  });
}

test("opencode-1: under --agent, an approval as the session's first input moves the prompt to the build agent", async (t) => {
  const { host, terminal } = await start(t, "opencode-1", { flags: ["--agent", "plan"] });
  host.model.play({ agent: ["Nothing is left to build."] });
  await terminal.enter("/plan-review my plan.md");
  await edit(terminal, /1\. Fix add/, "OAPPROVED", "Escape", ":wq", "Enter");
  await terminal.see(/Nothing is left to build\.[^]*┃ +Build · other/);
});

test("claude-code: edits go back to the agent, and the host's own dialog approves", async (t) => {
  const host = await claudeCode(t, { env: { EDITOR }, options: { planReview: true } });
  const claude = await host.terminal();
  const outer = { ...host, root: fs.mkdtempSync(path.join(host.root, "outer-")) };
  const terminal = await openTerminal(outer, ["env", "-u", "TMUX", "tmux", "-u", "-S", path.join(host.root, "tmux"), "attach"], host.project);
  const write = (content) => (request) => ({ tool: "Write", args: { file_path: /\/[\w./-]+\/plans\/[\w-]+\.md/.exec(JSON.stringify(request.body))[0], content } });
  const [enter, propose] = ["EnterPlanMode", "ExitPlanMode"].map((tool) => () => ({ tool, args: {} }));
  const steps = [enter, write(PLAN), propose, write(REVISED), propose];
  host.model.play({ agent: (request) => steps.shift()?.(request) });
  await claude.type("Plan how to fix add().");
  await edit(terminal, /1\. Fix add/, "Go2. Run the tests.", "Escape", ":wq", "Enter");
  const revising = await until(() => host.model.asked("agent")[3], "the edits to reach the agent");
  assert.match(JSON.stringify(revising.body.messages), /has not approved it.*\+2\. Run the tests\./);
  assert.doesNotMatch(JSON.stringify(revising.body.tools), /plan_review/);

  await edit(terminal, /2\. Run the tests/, ":q", "Enter");
  await claude.shows(/Would you like to proceed|Exit plan mode/);
  assert.equal(host.model.asked("agent").length, 5);
  await terminal.close();
});
