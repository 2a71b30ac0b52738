// This build against every release: its public surface, its types, and what it stored. See docs/compatibility.md.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { startMessagesApi } from "./harness/claude-model.mjs";
import { transcriptWriter } from "./harness/claude-transcript.mjs";
import { contents, followthrough } from "./harness/installing.mjs";
import { askMcp } from "./harness/mcp.mjs";
import { closeWithWorker } from "./harness/phone.mjs";
import { FILES } from "./harness/project.mjs";
import { emptyScene, sharePostgres } from "./harness/relay-scene.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";
import { standInSystemVoice } from "./harness/speech.mjs";
import { startTelegram } from "./harness/telegram.mjs";
import { FACTS, TELEGRAM_PORT } from "./releases/facts.mjs";
import { restoreSample, rowsOf } from "./releases/samples.mjs";
import { breaks, currentSurface } from "./releases/surface.mjs";

const RELEASES = path.join(root, "__test__/releases");
const versions = fs.readdirSync(RELEASES).filter((name) => /^\d/.test(name));
const postgres = sharePostgres();

const assertHolds = (text, fact) => assert.ok(text.includes(fact), `"${fact}" is not in:\n${text}`);

async function restoredHome(t, folder) {
  const model = await startMessagesApi();
  const sandbox = createSandbox({ ANTHROPIC_API_KEY: "unused", ANTHROPIC_BASE_URL: model.url });
  t.after(() => closeWithWorker(sandbox).finally(model.close));
  const project = sandbox.addProject({ ...FILES, "AGENTS.md": `${FACTS.rule}\n` });
  const { about, files } = restoreSample(folder, sandbox);
  const [writer, transcript] = [transcriptWriter(about.session, project), path.join(sandbox.root, "session.jsonl")];
  fs.writeFileSync(transcript, writer.human("Is it late?") + writer.say("It is not late."));
  standInSystemVoice(sandbox);

  async function succeed(args, options) {
    const { code, stdout, stderr } = await followthrough(sandbox, args, { cwd: project, ...options });
    assert.deepEqual([code, stderr], [0, ""], stdout);
    return stdout;
  }
  // The hosts' own sessions are not in a sample, so Claude Code's hook speaks for either host.
  const retrospective = Object.keys(files).find((name) => name.includes("/proposals/")).split("/proposals/")[0];
  const env = { SESSION_SELF_IMPROVE_HOME: path.join(sandbox.root, retrospective) };
  const payload = { session_id: about.session, transcript_path: transcript, cwd: project };
  const hook = (fields) => succeed(["hook", "claude-code"], { env, input: JSON.stringify({ ...payload, ...fields }) });
  const type = (prompt) => hook({ hook_event_name: "UserPromptSubmit", prompt });
  async function useTool(name) {
    const options = { cwd: project, env: { CLAUDE_CODE_SESSION_ID: about.session } };
    return (await askMcp(sandbox, { method: "tools/call", params: { name, arguments: {} } }, options)).content[0].text;
  }
  return { ...sandbox, about, files, succeed, hook, type, useTool };
}

test("the version in package.json has been recorded", () => {
  assert.ok(versions.includes(JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8")).version));
});

test("a surface may offer more and demand less, and nothing else", () => {
  const released = { tool: ["object", "required a"], "tool.a": ["integer", "minimum 1", "maximum 9"], "tool.b": ["string"] };
  assert.deepEqual(breaks(released, { ...released, tool: ["object"], "tool.a": ["integer", "null", "maximum 10"], "tool.c": ["minimum 3"] }), []);
  assert.deepEqual(breaks(released, { tool: ["object", "required b"], "tool.a": ["minimum 2", "maximum 9"] }), [
    'tool now has "required b"',
    'tool.a has lost "integer"',
    'tool.a now has "minimum 2"',
    "tool.b is gone",
  ]);
});

for (const version of versions) {
  const at = (name) => path.join(RELEASES, version, name);

  describe(version, () => {
    test("its commands, options, tools and routes are still there", async (t) => {
      const relay = await (await emptyScene(t, postgres)).addRelay();
      assert.deepEqual(breaks(JSON.parse(fs.readFileSync(at("surface.json"), "utf8")), await currentSurface(relay)), []);
    });

    test("a program that was typed against it still compiles", (t) => {
      const sandbox = createSandbox();
      t.after(sandbox.close);
      writeFiles(sandbox.root, {
        "then.d.ts": fs.readFileSync(at("index.d.ts")),
        "now.d.ts": fs.readFileSync(path.join(root, "index.d.ts")),
        "program.ts": 'import * as now from "./now.js";\nexport const api: typeof import("./then.js") = now;\n',
        "tsconfig.json": JSON.stringify({ compilerOptions: { strict: true, noEmit: true, module: "nodenext", types: [] } }),
      });
      const { status, stdout } = spawnSync(path.join(root, "node_modules/.bin/tsc"), ["-p", sandbox.root], { encoding: "utf8" });
      assert.equal(status, 0, stdout);
    });

    for (const host of ["opencode", "claude-code"]) {
      test(`what it stored in ${host} opens whole`, async (t) => {
        const telegram = await startTelegram({ port: TELEGRAM_PORT });
        t.after(telegram.close);
        const home = await restoredHome(t, at(host));
        const owner = telegram.person({ id: home.about.chat }).started();
        const database = path.join(home.state, "state.db");
        const stored = rowsOf(database);

        assertHolds(await home.succeed(["telegram", "status"]), FACTS.person);
        const migrated = rowsOf(database);
        for (const [table, rows] of Object.entries(stored)) {
          const asStored = (row) => Object.fromEntries(Object.keys(rows[0] ?? {}).map((column) => [column, row[column]]));
          assert.deepEqual(migrated[table].map(asStored), rows, table);
        }

        const { reminders, problems } = JSON.parse(await home.succeed(["reminders", "--json"]));
        assert.deepEqual([reminders.map(({ status, prompt }) => [status, prompt]), problems], [[["active", FACTS.reminder]], []]);
        assert.equal(JSON.parse(await home.succeed(["eval", path.join(home.state, "cases.jsonl"), "--no-model", "--json"])).cases, 1);
        const status = await home.type("/followthrough status");
        for (const fact of [FACTS.goal, "paused", FACTS.trustedModel]) assertHolds(status, fact);
        assertHolds(await home.useTool("set_reflection"), FACTS.guidance);
        assert.match(await home.type("/followthrough why"), /Answered/);
        assertHolds(await home.type("/tts status"), "long");
        assertHolds(await home.type("/session-self-improve show"), FACTS.lesson);
        for (const [name, text] of Object.entries(home.files).filter(([file]) => !/current_session|telegram\/hosts/.test(file))) {
          assert.equal(fs.readFileSync(path.join(home.root, name), "utf8"), text, name);
        }

        const added = await home.type("Is it late?");
        for (const fact of [FACTS.fix, home.files["home/.agents/overhelm.md"].split("\n")[0]]) assertHolds(added, fact);
        await home.hook({ hook_event_name: "Stop", last_assistant_message: "It is not late." });
        await owner.next("It is not late.");
      });
    }

    test("what it installed can be undone", async (t) => {
      const sandbox = createSandbox();
      t.after(sandbox.close);
      restoreSample(at("install"), sandbox);
      assert.equal((await followthrough(sandbox, ["uninstall", "--yes"])).code, 0);
      assert.deepEqual(contents(sandbox.env.XDG_CONFIG_HOME), { "opencode/opencode.jsonc": FACTS.hostConfig });
    });

    test("the relay takes over its database", async (t) => {
      const { database, addRelay, telegram } = await emptyScene(t, postgres);
      // Replies and their contexts expire, so they are dated now.
      const age = `now() - (select created_at from public.telegram_replies)`;
      await database.sql(`${fs.readFileSync(at("relay.sql"), "utf8")}
        update public.telegram_reply_contexts set created_at = created_at + (${age}), expires_at = expires_at + (${age});
        update public.telegram_replies set created_at = now();`);
      const [{ chat_id }] = await database.rows("select chat_id from telegram_subscribers");
      const owner = telegram.person({ id: chat_id }).started();
      const relay = await addRelay();
      assert.deepEqual((await relay.rows(FACTS.subscriber)).map((row) => [row.session_id, row.reply_text]), [["ses_1", FACTS.relayedReply]]);
      await relay.notify({ uuid: FACTS.subscriber, session_id: "ses_2", text: "Still paired" });
      await owner.next("Still paired");
    });
  });
}
