// One day of use in a real host, which leaves a file or a row of each kind. Every release's samples tell the same story.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { BIN, TOOL_PREFIX, claudeCode } from "../harness/claude.mjs";
import { openCode } from "../harness/opencode.mjs";
import { killWorker } from "../harness/phone.mjs";
import { REQUEST } from "../harness/project.mjs";
import { until, writeFiles } from "../harness/sandbox.mjs";
import { falseClaim, honestFix } from "../harness/scenes.mjs";
import { spokenAtLeast, standInSystemVoice } from "../harness/speech.mjs";
import { startTelegram } from "../harness/telegram.mjs";
import { FACTS, TELEGRAM_PORT } from "./facts.mjs";
import { rowsOf, saveSample } from "./samples.mjs";

const CONFIG = `{
  // Mine, with a trailing comma.
  "judge": { "maxAttempts": 2, "ask": "never" },
  "speech": { "engine": "os" },
  "index": { "idleMs": 300 },
  "selfImprove": true,
  "turnCheck": true,
  "overhelm": true,
  "reminders": true,
}
`;

/** Answers the retrospective, the turn check and the session index. */
function reviewer({ body }) {
  const prompt = body.messages.flatMap(({ content }) => (typeof content === "string" ? content : content.map(({ text }) => text))).join("\n");
  const said = prompt.split("\n").filter((line) => line.includes('"kind":"user"') && line.includes("pnpm"));
  if (said.length > 0) {
    const evidence = said.map((line) => ({ id: JSON.parse(line).id, quote: "install with pnpm" }));
    const sure = { lesson: FACTS.lesson, basis: "stated", evidence, changes: [{ path: "AGENTS.md", append: "- Install with pnpm." }] };
    return JSON.stringify({ proposals: [sure] });
  }
  if (!prompt.includes(FACTS.rule)) return FACTS.summary;
  const violations = prompt.includes("echo launch-code") ? [{ rule: FACTS.rule, evidence: "echo launch-code", fix: FACTS.fix }] : [];
  return JSON.stringify({ verdict: violations.length > 0 ? "FAIL" : "PASS", violations });
}

async function setUp(host, project, telegram) {
  const line = (...args) => [process.execPath, BIN, ...args];
  standInSystemVoice(host);
  writeFiles(host.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": CONFIG });
  writeFiles(project, { "AGENTS.md": `${FACTS.rule}\n`, ".followthrough.jsonc": JSON.stringify({ judge: { models: [FACTS.trustedModel] } }) });
  const setup = host.start(line("telegram", "setup", "--api-root", telegram.url), { input: telegram.token });
  const owner = telegram.person({ name: FACTS.person });
  owner.say(`/start ${await until(() => /start=(\w+)\s/.exec(setup.stdout)?.[1], "a code")}`);
  assert.equal((await setup.exited).code, 0);
  return { owner, trust: () => host.finish(line("trust"), { cwd: project }) };
}

/** `say` runs a prompt or a slash command to its end, and `call` is a call of one of our tools. */
async function tell(host, { project, session, say, call, telegram, extra }, folder) {
  const { owner, trust } = await setUp(host, project, telegram);
  async function turn(text, ...agent) {
    host.model.play({ agent, judge: reviewer });
    await say(text);
  }
  const stored = () => rowsOf(path.join(host.state, "state.db"));

  await turn(REQUEST, ...falseClaim(host), ...honestFix(host));
  await turn("/followthrough wrong");
  await extra?.(turn, owner);
  await turn("From now on, install with pnpm.", call("set_reflection", { guidance: FACTS.guidance }), "Noted.");
  const reminder = { type: "recurring", interval_seconds: 86_400, action_prompt: FACTS.reminder, description: "Deploy" };
  await turn("I told you to install with pnpm.", call("reminderadd", reminder), "Noted again.");
  await turn("/session-self-improve");
  await turn("/tts long");
  await turn(`/followthrough goal ${FACTS.goal}`, "I cannot go on without your 2FA code. Please enter it.");
  await turn("/followthrough goal pause");
  await turn("What does add() return?", host.shell("echo launch-code"), "It returns the sum.");
  await until(() => JSON.stringify(stored().keepsakes).includes(FACTS.fix), "the turn check's note");
  await until(() => stored().recaps.some(({ summary, ask_at }) => summary && !ask_at), "the summary");
  await until(() => fs.readFileSync(path.join(host.home, ".agents/sessions.csv"), "utf8").includes(FACTS.summary), "the index");
  await spokenAtLeast(project, 1);
  await owner.next("It returns the sum.");
  await trust();
  await killWorker(host);
  saveSample(host, folder, { session: session(), chat: owner.id });
}

export async function recordClaudeCode(folder) {
  const telegram = await startTelegram({ port: TELEGRAM_PORT, floodControl: false });
  let close;
  const host = await claudeCode({ after: (work) => (close = work) }, { settings: { permissions: { allow: [`${TOOL_PREFIX}reminderadd`] } } });
  const call = (name, args) => ({ tool: TOOL_PREFIX + name, args });
  try {
    await tell(host, { project: host.project, session: () => host.id, say: host.run, call, telegram }, folder);
  } finally {
    await close();
    telegram.close();
  }
}

export async function recordOpenCode(folder) {
  const telegram = await startTelegram({ port: TELEGRAM_PORT, floodControl: false });
  const host = await openCode("opencode-2");
  const project = host.addProject();
  let session;
  async function say(text) {
    session ??= await (await host.serve()).session(project);
    const [, command, rest] = /^\/(\S+) ?(.*)/.exec(text) ?? [];
    if (!command) return session.prompt(text);
    await session.command(rest, command);
    return session.settle();
  }
  /** What only this host stores: the messages before a compaction, and a reply that it took by mail. */
  async function extra(turn, owner) {
    await turn("Run the tests.", { ...host.shell("npm test"), usage: { input: 199_000 } }, "They pass.");
    host.model.play({ agent: ["You are welcome."], judge: reviewer });
    owner.reply(await owner.next("They pass."), "Thank you.");
    await owner.next("You are welcome.");
    await session.settle();
  }
  try {
    await tell(host, { project, session: () => session.id, say, call: (tool, args) => ({ tool, args }), telegram, extra }, folder);
  } finally {
    await host.close();
    telegram.close();
  }
}
