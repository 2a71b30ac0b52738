// Has a scripted host write every kind of state, and checks later that all it confirmed is still there.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { databaseOf, sql } from "../harness/history.mjs";
import { FILES } from "../harness/project.mjs";
import { inAnHour } from "../harness/reminders.mjs";
import { until, writeFiles } from "../harness/sandbox.mjs";
import { ttsFile } from "../harness/speech.mjs";
import { RULES, logOf, query, turnEverythingOn } from "./everything.mjs";
import { filesIn } from "./machine.mjs";

const [PATIENCE_MS, DAY_MS] = [180_000, 24 * 3_600_000];
const INDEXED = Array.from({ length: 10 }, (_, number) => `ses_indexed00000${number}`);
const OLD_ROW = "ses_fromlastyear,/home/ada/shop,2025-03-14T09:30:00Z,Fix checkout rounding";

/** The index takes its titles from OpenCode's database. */
function plantHistory(sandbox, project) {
  const run = (statement) => sql(databaseOf(sandbox), statement);
  fs.mkdirSync(path.dirname(databaseOf(sandbox)), { recursive: true });
  run("CREATE TABLE session_v2 (id PRIMARY KEY, title, directory, time_updated, parent_id)");
  run("CREATE TABLE session_message (id, session_id, type, seq, time_created, data)");
  run(`INSERT INTO session_v2 VALUES ${INDEXED.map((id) => `('${id}', 'Fix add()', '${project}', ${Date.now()}, NULL)`)}`);
}

export async function belongings(sandbox) {
  const { owner, telegram } = await turnEverythingOn(sandbox);
  const project = sandbox.addProject({ ...FILES, ...RULES });
  const index = path.join(sandbox.home, ".agents/sessions.csv");
  plantHistory(sandbox, project);
  writeFiles(sandbox.home, { ".agents/sessions.csv": `id,folder,date,recap\n${OLD_ROW}\n`, ".config/opencode/tts.json": '// Mine.\n{ "mode": "long" }\n' });
  const confirmed = { switches: [], goals: [], reminders: [], verdicts: 0, replies: 0 };
  let serial = 0;
  const session = (host) => host.call("open", `ses_belonging${String(++serial).padStart(6, "0")}`);
  const expect = (pattern, text) => {
    if (!pattern.test(text)) throw new Error(text);
  };

  /** Each throws what the user was told, unless it succeeds. */
  const writes = {
    async "an off switch"(host) {
      const id = await session(host);
      expect(/is off for this session/, await host.call("command", id, "followthrough", "off"));
      confirmed.switches.push(id);
    },
    async "a goal"(host) {
      const id = await session(host);
      expect(/^$/, await host.call("command", id, "followthrough", `goal ${id} is reached`));
      confirmed.goals.push(id);
    },
    async "a reminder"(host) {
      const id = await session(host);
      await host.call("tool", id, "reminderadd", inAnHour(`Remember ${id}`, { at: new Date(Date.now() + DAY_MS).toISOString() }));
      confirmed.reminders.push(id);
    },
    async "a speech setting"(host) {
      expect(/^Speech is on/, await host.call("command", await session(host), "tts", serial % 2 ? "short" : "long"));
    },
    /** With its verdicts, records, row of the index and notification. */
    async "a turn"(host) {
      await host.call("toasts");
      await host.call("turn", await host.call("open", INDEXED[++serial % INDEXED.length]), "false");
      const toasts = (await host.call("toasts")).join("\n");
      confirmed.verdicts += toasts.match(/^(Sent back|Complete)/gm)?.length ?? 0;
      expect(/^(?![^]*(full|space))[^]*Complete/, toasts);
    },
  };

  function assertFilesAreWhole() {
    const records = [".reflection", ".tts", ".opencode/reminders"].flatMap((name) => filesIn(path.join(project, name)));
    for (const file of [...records, ...filesIn(path.join(sandbox.state, "telegram"))].filter((name) => name.endsWith(".json"))) {
      assert.doesNotThrow(() => fs.existsSync(file) && JSON.parse(fs.readFileSync(file, "utf8")), file);
    }
    assert.match(JSON.parse(fs.readFileSync(ttsFile(sandbox), "utf8").split("// Mine.\n")[1]).mode, /^(short|long)$/);
    assert.match(fs.readFileSync(index, "utf8"), new RegExp(`^id,folder,date,recap\n(#.*\n)?(ses_indexed\\d+,[^,]+,[^,]+Z,Fix add.*\n)*${OLD_ROW}\n$`));
  }

  /** Asks a running host, as the user would. */
  async function assertNothingIsLost(host) {
    assertFilesAreWhole();
    const taken = (id) => host.call("open", id);
    for (const id of confirmed.switches) assert.equal(await host.call("turn", await taken(id), "false"), 0, `${id} is off`);
    for (const id of confirmed.goals) assert.match(await host.call("command", await taken(id), "followthrough", "goal"), new RegExp(`${id} is reached`));
    for (const id of confirmed.reminders) assert.match(await host.call("tool", await taken(id), "reminderlist", {}), new RegExp(`Remember ${id}.*next run`, "s"));
    assert.deepEqual(query(sandbox, "PRAGMA integrity_check"), [["ok"]]);
    assert.ok(query(sandbox, "SELECT count(record) FROM verdicts")[0][0] >= confirmed.verdicts);
    // Telegram takes one message a second, so most are still queued.
    const queued = "SELECT json_extract(errand, '$.text.link.topic') AS id FROM telegram_outbox";
    const lost = `SELECT id FROM telegram_topics EXCEPT SELECT topic_id FROM telegram_messages EXCEPT ${queued}`;
    assert.deepEqual(query(sandbox, lost), []);
    const heard = owner.received().length;
    await until(() => owner.received().length > heard || query(sandbox, queued).length === 0, "the queue to move", PATIENCE_MS);
    await until(() => query(sandbox, "SELECT count(*) FROM letters")[0][0] === confirmed.replies, "each reply to be one letter", PATIENCE_MS);
    assert.doesNotMatch(logOf(sandbox), /panicked|malformed/);
  }

  return {
    project,
    telegram,
    writes,
    assertFilesAreWhole,
    assertNothingIsLost,
    /** One turn, whose notification the replies go to. */
    async begin(host) {
      await writes["a turn"](host);
      await until(() => query(sandbox, "SELECT count(*) FROM telegram_messages")[0][0] > 0, "a notification", PATIENCE_MS);
      await until(() => fs.readFileSync(index, "utf8").includes("ses_indexed"), "the index", PATIENCE_MS);
    },
    replyByPhone: () => owner.reply(owner.received()[0], `Reply ${++confirmed.replies}`),
    summary: () => Object.entries(confirmed).map(([kind, kept]) => `${kept.length ?? kept} ${kind}`).join(", "),
  };
}

/** A config with comments, and the command that adds a bot to it. */
export function configToEdit(sandbox, telegram) {
  const [file, before] = [path.join(sandbox.env.XDG_CONFIG_HOME, "followthrough/config.jsonc"), `${"// A note of mine.\n".repeat(600)}{ "judge": { "maxAttempts": 2 } }\n`];
  writeFiles(path.dirname(file), { "config.jsonc": before });
  return {
    folder: path.dirname(file),
    args: ["telegram", "setup", "--api-root", telegram.url, "--timeout", "0"],
    /** Fails unless it is whole. */
    isEdited() {
      const text = fs.readFileSync(file, "utf8");
      if (text === before) return false;
      assert.equal(JSON.parse(text.slice(before.indexOf("{"))).telegram.botToken, telegram.token);
      assert.ok(text.startsWith(before.slice(0, before.indexOf("{"))) && text.includes('"maxAttempts": 2'));
      return true;
    },
  };
}
