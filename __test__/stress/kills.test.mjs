// kill -9 at the moment that a file is seen to change.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { closeWithWorker } from "../harness/phone.mjs";
import { createSandbox, until } from "../harness/sandbox.mjs";
import { COMMAND } from "../harness/speech.mjs";
import { startTelegram } from "../harness/telegram.mjs";
import { belongings, configToEdit } from "./belongings.mjs";
import { SEED, dice } from "./chance.mjs";
import { query } from "./everything.mjs";
import { confine, filesIn, isWorker, processes } from "./machine.mjs";
import { scaled } from "./scale.mjs";
import { startScripted } from "./scripted.mjs";

confine();

const unfinishedIn = (folder) => filesIn(folder).filter((file) => /\/\.followthrough-draft-|\.mutation\.lock$|sessions\.csv\.(lock|new-)/.test(file));

/** Calls `act` at the `count`th change in a folder. */
function atChange(folder, count, act) {
  const watcher = fs.watch(folder, () => {
    if (--count !== 0) return;
    act();
    watcher.close();
  });
  return watcher.unref();
}

function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

test("a host and its worker that are killed while they write lose nothing that they confirmed", async (t) => {
  const [sandbox, roll] = [createSandbox(), dice("kills")];
  const state = await belongings(sandbox);
  let host = startScripted(sandbox, state.project);
  t.after(() => host.end().then(() => closeWithWorker(sandbox)).finally(state.telegram.close));
  await state.begin(host);
  await state.writes["a reminder"](host);
  const reminders = filesIn(path.join(state.project, ".opencode/reminders")).find((file) => file.endsWith(".json"));
  const folders = [sandbox.state, path.join(state.project, ".reflection"), path.dirname(reminders), path.join(sandbox.env.XDG_CONFIG_HOME, "opencode"), path.join(sandbox.home, ".agents")];
  const writes = Object.values(state.writes);
  let caught = 0;
  for (let round = 0; round < scaled(100, folders.length); round++) {
    const [folder, before] = [folders[round % folders.length], unfinishedIn(sandbox.root)];
    const workers = await until(() => processes().some(isWorker) && processes().filter(isWorker), "a worker");
    state.replyByPhone();
    atChange(folder, 1 + roll(folder === sandbox.state ? 100 : 3), () => [host, ...workers].forEach(({ pid }) => kill(pid)));
    const writeOn = async () => {
      for (const deadline = Date.now() + 120_000; Date.now() < deadline; ) await writes[roll(writes.length)](host);
    };
    await assert.rejects(writeOn, { isGone: true }, `${folder} to change`);
    state.assertFilesAreWhole();
    caught += unfinishedIn(sandbox.root).some((file) => !before.includes(file));
    // Spares the next host its patience with a worker that may be on its way.
    query(sandbox, "UPDATE settings SET value = 0 WHERE name = 'worker.launchedAt'");
    host = startScripted(sandbox, state.project);
  }
  await state.assertNothingIsLost(host);
  t.diagnostic(`${scaled(100, folders.length)} kills (seed ${SEED}), ${caught} of which left a draft or a lock; kept: ${state.summary()}`);
});

test("a command that is killed while it edits the config leaves the old file or the new", async (t) => {
  const [telegram, outcomes] = [await startTelegram(), []];
  t.after(telegram.close);
  for (let round = 0; round < scaled(20, 2); round++) {
    const sandbox = createSandbox();
    const config = configToEdit(sandbox, telegram);
    const command = sandbox.start([...COMMAND, ...config.args], { input: telegram.token });
    let hasChanged = false;
    atChange(config.folder, 1 + (round % 2), () => ((hasChanged = true), kill(command.pid)));
    await command.exited;
    await until(() => hasChanged, `the config's folder to change: ${command.stderr}`);
    outcomes.push(config.isEdited());
    await closeWithWorker(sandbox);
  }
  t.diagnostic(`${outcomes.length} kills left ${outcomes.filter(Boolean).length} new files, and the old one otherwise`);
});
