// Inputs and waits that are too big for CI: a long transcript, a history of gigabytes, and a minute without Telegram.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { transcriptWriter } from "../harness/claude-transcript.mjs";
import { BIN } from "../harness/claude.mjs";
import { startModel } from "../harness/model.mjs";
import { whisperTiny } from "../harness/models.mjs";
import { openCode } from "../harness/opencode.mjs";
import { closeWithWorker, echo, promptsIn, startPhone } from "../harness/phone.mjs";
import { FILES, sum } from "../harness/project.mjs";
import { fixture } from "../harness/recordings.mjs";
import { createSandbox, writeFiles } from "../harness/sandbox.mjs";
import { TWO_PARTS, reject } from "../harness/scenes.mjs";
import { scaled } from "./scale.mjs";

const UNSURE_REPLY = "Το άλλαξα. Τα υπόλοιπα μένουν για αργότερα.";
/** The peak in resourceUsage() can be the parent's, from before exec. */
const PROBE = `process.on("exit", () => {
  const fs = require("node:fs");
  const { userCPUTime, systemCPUTime } = process.resourceUsage();
  const kilobytes = /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1];
  fs.writeFileSync(__filename + ".json", JSON.stringify({ megabytes: Math.round(kilobytes / 1000), cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 }));
});`;

/** Runs our command, and adds its peak memory and CPU time to its output. */
async function measured(sandbox, args, options) {
  writeFiles(sandbox.root, { "probe.cjs": PROBE });
  const probe = path.join(sandbox.root, "probe.cjs");
  const run = sandbox.start([process.execPath, "-r", probe, BIN, ...args], options);
  assert.equal((await run.exited).code, 0, run.stderr);
  return { stdout: run.stdout, stderr: run.stderr, ...JSON.parse(fs.readFileSync(`${probe}.json`, "utf8")) };
}

/** Appends `piece(n)` until the file has `bytes`. */
function fill(file, bytes, piece) {
  for (let n = 0; fs.statSync(file).size < bytes; n++) fs.appendFileSync(file, piece(n));
}

/** As in real transcripts, most of it is the host's bookkeeping. */
const step = (writer, n) => writer.tool("Bash", { command: `grep -rn add${n} src` }, `src/sum.js:${n}: exports.add\n`.repeat(200)) + writer.bookkeeping(45_000);

for (const shape of ["one request", "many requests"]) {
  test(`a transcript of 60 MB in ${shape} costs a small prompt, little memory and little time`, async (t) => {
    const [sandbox, model] = [createSandbox(), await startModel()];
    t.after(() => sandbox.close().finally(model.close));
    const [project, file, session] = [sandbox.addProject(FILES), path.join(sandbox.root, "session.jsonl"), randomUUID()];
    writeFiles(sandbox.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": JSON.stringify({ judge: { endpoint: { url: model.url, model: "local" } } }) });
    const writer = transcriptWriter(session, project);
    fs.writeFileSync(file, writer.human(TWO_PARTS));
    fill(file, 60e6, (n) => step(writer, n) + (shape === "one request" ? "" : writer.say("Done.") + writer.human(TWO_PARTS)));
    fs.appendFileSync(file, writer.tool("Write", { file_path: path.join(project, "src/sum.js"), content: sum("+") }, "Written.") + writer.say(UNSURE_REPLY));

    model.play({ judge: [reject("describe it in the README")] });
    const input = JSON.stringify({ hook_event_name: "Stop", session_id: session, transcript_path: file, cwd: project, last_assistant_message: UNSURE_REPLY });
    const { stdout, megabytes, cpuSeconds } = await measured(sandbox, ["hook", "claude-code"], { input });
    const [{ bytes, user }] = model.asked("judge");
    t.diagnostic(`a prompt of ${bytes} bytes, ${megabytes} MB, ${cpuSeconds.toFixed(2)} s of CPU`);
    assert.equal(JSON.parse(stdout).decision, "block");
    assert.ok(user.includes(TWO_PARTS) && user.includes(UNSURE_REPLY));
    assert.deepEqual([bytes <= 8000, megabytes < 120, cpuSeconds < 5], [true, true, true]);
  });
}

test("a history of 3 GB with a corrupt line and colliding subagents is indexed in bounded memory, untouched, and again", async (t) => {
  const sandbox = createSandbox();
  t.after(sandbox.close);
  const folder = path.join(sandbox.home, ".claude/projects/shop");
  const files = [];
  function record(name, word, bytes, damage = "") {
    const [file, writer] = [path.join(folder, `${name}.jsonl`), transcriptWriter(name.split("/")[0], "/shop")];
    writeFiles(folder, { [`${name}.jsonl`]: writer.human("Look around.") + damage });
    fill(file, bytes, (n) => step(writer, n) + writer.say("Seen.") + writer.human(`Look at part ${n}.`));
    fs.appendFileSync(file, writer.say(`The last word is ${word}.`));
    files.push(file);
  }
  const [giant, sessions] = [randomUUID(), Array.from({ length: scaled(400, 2) }, () => randomUUID())];
  record(giant, "giant", scaled(1000) * 1e6, '{"type":"user","message":{"content":"torn\n');
  for (const id of sessions) {
    record(id, "ordinary", 5e6);
    record(`${id}/subagents/agent-a1`, "helper", 0);
  }
  async function fingerprint() {
    const hash = createHash("sha1").update(fs.readdirSync(folder, { recursive: true }).join());
    for (const file of files) {
      hash.update(String(fs.statSync(file).mtimeMs));
      for await (const chunk of fs.createReadStream(file)) hash.update(chunk);
    }
    return hash.digest("hex");
  }
  const before = await fingerprint();

  for (const [occasion, flags] of [["first", []], ["damaged", []], ["rebuilt", ["--rebuild"]]]) {
    if (occasion === "damaged") fs.writeFileSync(path.join(sandbox.env.XDG_CACHE_HOME, "followthrough/search.db"), "no database ".repeat(1000));
    const { stdout, stderr, megabytes, cpuSeconds } = await measured(sandbox, ["sessions", "search", "giant", "--json", ...flags]);
    t.diagnostic(`${occasion}: ${megabytes} MB, ${cpuSeconds.toFixed(0)} s of CPU`);
    assert.deepEqual(JSON.parse(stdout).hits.map((hit) => hit.session.id), [giant]);
    assert.match(stdout + stderr, new RegExp(`${giant}.*line 2`));
    assert.ok(megabytes < 200, `${megabytes} MB`);
  }
  for (const word of ["ordinary", "helper"]) {
    const { stdout } = await measured(sandbox, ["sessions", "search", word, "--json", "--limit", "1000"]);
    assert.equal(new Set(JSON.parse(stdout).hits.map((hit) => hit.session.id)).size, sessions.length, word);
  }
  assert.equal(await fingerprint(), before);
});

test("after a minute without Telegram, texts and a recording arrive once and in order", async (t) => {
  const [{ telegram, owner, options }, host] = [await startPhone(), await openCode("opencode-1", { env: { HF_HUB_OFFLINE: "1" } })];
  t.after(() => closeWithWorker(host).finally(telegram.close));
  const session = await (await host.serve()).session(host.addProject({ options: { telegram: options, whisper: { model: whisperTiny, language: "en" } } }));
  host.model.play({ agent: echo });
  await session.send("Who is there?");
  const result = await owner.next("Heard: Who is there?", 90_000);
  await telegram.until(telegram.isPolled);

  telegram.outage();
  owner.reply(result, "First?");
  owner.voice(fs.readFileSync(fixture("sentence.ogg")), { replyTo: result });
  await sleep(60_000);
  owner.reply(result, "Last?");
  await telegram.recover();
  await owner.next("Heard: [User via Telegram] Last?", 300_000);
  const prompts = (await promptsIn(session, 1)).map((text) => text.replace(/(Voice\]).*/s, "$1"));
  assert.deepEqual(prompts, ["Who is there?", "[User via Telegram] First?", "[User via Telegram Voice]", "[User via Telegram] Last?"]);
});
