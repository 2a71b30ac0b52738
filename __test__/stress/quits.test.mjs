// Quits each real terminal UI in the middle of our work, with every feature on.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../../scripts/shared.mjs";
import { claudeCode } from "../harness/claude.mjs";
import { gate } from "../harness/model.mjs";
import { openCode } from "../harness/opencode.mjs";
import { closeWithWorker } from "../harness/phone.mjs";
import { FILES, sum } from "../harness/project.mjs";
import { until, writeFiles } from "../harness/sandbox.mjs";
import { FALSE_CLAIM, TWO_PARTS, unsureStop } from "../harness/scenes.mjs";
import { openTerminal } from "../harness/terminal.mjs";
import { SEED, dice } from "./chance.mjs";
import { RULES, assent, isAudit, logOf, query, turnEverythingOn } from "./everything.mjs";
import { confine, isWorker, openFiles, processes } from "./machine.mjs";
import { scaled } from "./scale.mjs";

confine();

const PATIENCE_MS = 240_000;
const NOISE = "NOISE-OF-A-CHILD";
const STRAY = new RegExp(`${NOISE}|panic|Segmentation|has crashed|(WARN|ERROR|INFO) followthrough`);
/** OpenCode's renderer says this when it is closed while it draws a reply. */
const HOSTS_OWN_WARNING = /^Code highlighting failed.*TreeSitter client destroyed\n( +at .*\n)*\n?/gm;
/** Keeps the pane, and what is on it, after the host has gone. */
const WRAPPER = 'trap : INT; tty > "$0/tty"; read -r _; "$@" 2> "$0/stderr"; echo $? > "$0/exit"; read -r _';

/** Each plays its part, sends a request, and returns once that work is under way. */
const MOMENTS = {
  async "a verify command runs"({ host, play, ask, round }) {
    writeFiles(host.root, { "slow-check": "" });
    play([host.write("src/sum.js", `${sum("+")}// ${round}\nexports.round = ${round};\n`), host.shell("node --test"), "I changed the operator."]);
    await ask(() => processes().some(({ line }) => line === "sleep 900"));
  },
  async "a stop is sent back"({ host, play, ask, round, held }) {
    play([host.write("src/sum.js", sum(`* ${round} *`)), FALSE_CLAIM, { text: "I will look again.", midway: held }]);
    await ask(() => host.model.asked("agent").length > 1);
  },
  async "a result is spoken"({ play, ask, voice, round }) {
    voice.hold();
    play([`The answer is ${round} pears.`]);
    await ask(() => voice.said().at(-1)?.includes(`${round} pears`), "What is in the basket?");
    return voice.release;
  },
  async "a Telegram reply comes in"({ play, ask, owner, telegram, round, held }) {
    play([`The answer is ${round} plums.`, { text: "Let me count again.", midway: held }]);
    const result = () => owner.received().find(({ text }) => text?.includes(`${round} plums`));
    await ask(() => result() && telegram.isPolled(), "What is in the basket?");
    owner.reply(result(), "Are you sure?");
  },
  async "the agent streams"({ host, play, ask, held }) {
    play([{ text: "Let me think about that.", midway: held }]);
    await ask(() => host.model.asked("agent").length > 0);
  },
  async "the judge asks a model"({ host, play, ask, held }) {
    let isAsked = false;
    play(unsureStop(host), (prompt) => ((isAsked ||= !isAudit(prompt)), { text: assent(prompt), until: held }));
    await ask(() => isAsked);
  },
};

async function openCodeScene(t, program) {
  const host = await openCode(program);
  t.after(() => closeWithWorker(host, host.close));
  if (host.major === 1) writeFiles(host.env.XDG_CONFIG_HOME, { "opencode/tui.json": JSON.stringify({ plugin: [root] }) });
  const project = host.addProject({ files: { ...FILES, ...RULES } });
  return { host, project, command: host.tui, ready: /Ask anything.*main/s, farewell: /^[\s█▀▄⠀]*$|^\s*(Session|Continue)\b/, presses: 1 };
}

async function claudeCodeScene(t) {
  const host = await claudeCode(t);
  writeFiles(host.project, RULES);
  const command = ["claude", "--permission-mode", "manual", "--allowedTools=Bash,Read,Write", "--plugin-dir", root];
  return { host, project: host.project, command, ready: /mode on/, farewell: /^$|^Resume this session with:$|^claude --resume [\w-]+$/, presses: 2 };
}

/** Returns how long the host took to go. */
async function quitOnce({ host, project, command, ready, farewell, presses }, stage, { round, moment, way, delayMs }) {
  const folder = fs.mkdtempSync(path.join(host.root, "round-"));
  const read = (name) => (fs.existsSync(path.join(folder, name)) ? fs.readFileSync(path.join(folder, name), "utf8") : "");
  const terminal = await openTerminal(host, ["sh", "-c", WRAPPER, folder, ...command], project);
  const hold = gate();
  try {
    await terminal.record(path.join(folder, "stream"));
    await terminal.press("Enter");
    await terminal.see(ready, PATIENCE_MS);
    const play = (agent, judge = assent) => host.model.play({ agent, judge: (request) => judge(request.user ?? request.text) });
    const ask = (isUnderWay, request = TWO_PARTS) => terminal.enter(request).then(() => until(isUnderWay, moment, PATIENCE_MS));
    const release = await MOMENTS[moment]({ ...stage, host, play, ask, round, held: hold.until });
    await sleep(delayMs);

    const started = Date.now();
    if (way === "/exit") await terminal.enter("/exit");
    // Claude Code takes the first Ctrl-C as an interrupt, and wants two more in quick succession.
    for (let pressedAt = 0; !read("exit"); await sleep(20)) {
      assert.ok(Date.now() - started < 60_000, "the host hangs");
      if (way === "Ctrl-C" && Date.now() - pressedAt > (presses > 1 ? 3000 : 20_000)) {
        for (let press = 0; press < presses; press++) await terminal.press("C-c").then(() => sleep(100));
        pressedAt = Date.now();
      }
    }
    const tookMs = Date.now() - started;
    release?.();

    assert.deepEqual({ exit: read("exit"), stderr: read("stderr").replace(HOSTS_OWN_WARNING, "") }, { exit: "0\n", stderr: "" });
    const others = () => processes().filter((other) => !isWorker(other) && !other.line.includes(folder));
    await until(() => others().length === 0 && processes().filter(isWorker).length <= 1, "its processes to end", 60_000).catch(() => assert.fail(`left behind: ${JSON.stringify(processes())}`));
    assert.deepEqual(processes().filter(isWorker).filter(({ pid }) => openFiles(pid).includes(read("tty").trim())), []);
    assert.doesNotMatch(read("stream"), STRAY);
    assert.deepEqual((await terminal.screen()).split("\n").filter((line) => !farewell.test(line)), []);
    return tookMs;
  } catch (error) {
    throw new Error(`Round ${round}, ${way} ${delayMs} ms after ${moment}: ${error.message}\n${(await terminal.screen()).trim()}\n${logOf(host).slice(-1500)}`, { cause: error });
  } finally {
    hold.open();
    for (const file of ["slow-check", "system-voice/held"]) fs.rmSync(path.join(host.root, file), { force: true });
    await terminal.close();
    await until(() => !processes().some(({ line }) => line.startsWith("tmux")), "tmux to end");
  }
}

for (const program of ["opencode-1", "opencode-2", "claude-code"]) {
  test(`${program} quits cleanly in the middle of work`, async (t) => {
    const scene = await (program === "claude-code" ? claudeCodeScene(t) : openCodeScene(t, program));
    const { host } = scene;
    const check = `echo ${NOISE}; echo ${NOISE} >&2; if [ -e '${host.root}/slow-check' ]; then sleep 900; fi`;
    const stage = await turnEverythingOn(host, { verify: [check], verifyTimeoutSeconds: 900 });
    t.after(stage.telegram.close);
    const [roll, moments, times, faults] = [dice(program), Object.keys(MOMENTS), [], []];
    for (let round = 0; round < scaled(50); round++) {
      const way = (round + Math.floor(round / moments.length)) % 2 ? "/exit" : "Ctrl-C";
      const plan = { round, moment: moments[round % moments.length], way, delayMs: roll(300) };
      const tookMs = await quitOnce(scene, stage, plan).catch((error) => void (faults.push(error.message), console.log(error.message)));
      if (tookMs) times.push(tookMs);
      console.log(`${program} ${round + 1}: ${way} while ${plan.moment}, ${tookMs ? `gone in ${tookMs} ms` : "FAILED"}`);
    }
    times.sort((a, b) => a - b);
    t.diagnostic(`${times.length} of ${scaled(50)} quits were clean (seed ${SEED}); median ${times[times.length >> 1]} ms, slowest ${times.at(-1)} ms`);
    assert.deepEqual(faults, []);
    assert.doesNotMatch(logOf(host), /panicked/);
    assert.deepEqual(query(host, "PRAGMA integrity_check"), [["ok"]]);
  });
}
