// Records this version's public surface and stored formats under __test__/releases/. See docs/compatibility.md.
import fs from "node:fs";
import path from "node:path";
import { isolate } from "../__test__/harness/isolation.mjs";
import { startPostgres } from "../__test__/harness/postgres.mjs";
import { startRelay } from "../__test__/harness/relay.mjs";
import { writeFiles } from "../__test__/harness/sandbox.mjs";
import { startTelegram } from "../__test__/harness/telegram.mjs";
import { FACTS } from "../__test__/releases/facts.mjs";
import { recordInstall } from "../__test__/releases/installation.mjs";
import { recordClaudeCode, recordOpenCode } from "../__test__/releases/story.mjs";
import { currentSurface } from "../__test__/releases/surface.mjs";
import { root } from "./shared.mjs";

isolate();
const read = (name) => fs.readFileSync(path.join(root, name), "utf8");
const folder = path.join(root, "__test__/releases", JSON.parse(read("package.json")).version);
if (fs.existsSync(folder)) {
  console.error(`${folder} exists, and a release's samples never change. Raise the version first.`);
  process.exit(1);
}

await recordOpenCode(path.join(folder, "opencode"));
await recordClaudeCode(path.join(folder, "claude-code"));
await recordInstall(path.join(folder, "install"));

const [postgres, telegram] = await Promise.all([startPostgres(), startTelegram()]);
const database = await postgres.createDatabase();
const relay = await startRelay({ database, telegram });
const owner = telegram.person({ name: FACTS.person });
await relay.pair(owner, FACTS.subscriber);
await relay.notify({ uuid: FACTS.subscriber, session_id: "ses_1", directory: "/home/ada/app", text: "Finished" });
owner.reply(await owner.next("Finished"), FACTS.relayedReply);
await telegram.until(() => telegram.pending().length === 0);

const entries = Object.entries(await currentSurface(relay)).map(([name, facts]) => `  ${JSON.stringify(name)}: ${JSON.stringify(facts)}`);
await relay.stop();
writeFiles(folder, { "surface.json": `{\n${entries.join(",\n")}\n}\n`, "index.d.ts": read("index.d.ts"), "relay.sql": await database.dump() });
telegram.close();
await postgres.close();
