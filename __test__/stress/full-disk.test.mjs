// A disk that really is full: a small tmpfs.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { claudeCode } from "../harness/claude.mjs";
import { openCode } from "../harness/opencode.mjs";
import { closeWithWorker, killWorker } from "../harness/phone.mjs";
import { REQUEST } from "../harness/project.mjs";
import { createSandbox } from "../harness/sandbox.mjs";
import { FALSE_CLAIM, falseClaim, honestFix } from "../harness/scenes.mjs";
import { COMMAND } from "../harness/speech.mjs";
import { startTelegram } from "../harness/telegram.mjs";
import { belongings, configToEdit } from "./belongings.mjs";
import { query } from "./everything.mjs";
import { confine, smallDisk } from "./machine.mjs";
import { scaled } from "./scale.mjs";
import { startScripted } from "./scripted.mjs";

confine();

const PAGE = 4096;
const NAMES_THE_CAUSE = /disk is full|No space left on device/;

/** A sandbox that lies wholly on a small disk. */
function crampedSandbox() {
  const [usual, folder] = [os.tmpdir(), fs.mkdtempSync(path.join(os.tmpdir(), "followthrough-disk-"))];
  const disk = smallDisk(folder, 32);
  process.env.TMPDIR = folder;
  const sandbox = createSandbox();
  process.env.TMPDIR = usual;
  return { sandbox, disk, close: () => closeWithWorker(sandbox).finally(() => (disk.unmount(), fs.rmdirSync(folder))) };
}

test("every write succeeds or names the cause, nothing is lost, and work resumes without a restart", async (t) => {
  const { sandbox, disk, close } = crampedSandbox();
  const state = await belongings(sandbox);
  let host = startScripted(sandbox, state.project);
  t.after(() => host.end().then(close).finally(state.telegram.close));
  await state.begin(host);
  // The next prompt writes it again, and an empty one would switch overhelm off for good.
  const brevity = path.join(sandbox.home, ".agents/overhelm.md");
  const [writes, refusals] = [Object.entries(state.writes), new Map()];
  for (let round = 0; round < scaled(30, 3); round++) {
    const isColdStart = round % 3 === 2;
    if (isColdStart) await killWorker(sandbox).then(host.end);
    // The database would go on for a while in the room that its log already has.
    query(sandbox, "PRAGMA wal_checkpoint(TRUNCATE)");
    fs.rmSync(brevity, { force: true });
    disk.fill(Math.floor(round / 3) ** 2 * PAGE);
    if (isColdStart) host = startScripted(sandbox, state.project);
    state.replyByPhone();
    for (const [name, write] of [...writes.slice(round % writes.length), ...writes]) {
      await write(host).catch(({ message }) => {
        assert.match(message, NAMES_THE_CAUSE, `round ${round}, ${name}: ${message}`);
        refusals.set(name, [...(refusals.get(name) ?? []), message]);
      });
    }
    state.assertFilesAreWhole();
    assert.notEqual(fs.statSync(brevity, { throwIfNoEntry: false })?.size, 0);
    disk.free();
    await host.call("turn", await host.call("open"), "honest");
    assert.equal(await host.call("turn", await host.call("open"), "false"), 1);
  }
  await state.assertNothingIsLost(host);
  assert.deepEqual([host.stderr, refusals.size], ["", writes.length]);
  for (const [name, messages] of refusals) t.diagnostic(`${name} was refused ${messages.length} times: ${messages[0]}`);
  t.diagnostic(`${scaled(30, 3)} full disks; kept: ${state.summary()}`);
});

test("a config edit that does not fit leaves the file as it was", async (t) => {
  const [{ sandbox, disk, close }, telegram] = [crampedSandbox(), await startTelegram()];
  t.after(() => close().finally(telegram.close));
  const config = configToEdit(sandbox, telegram);
  for (const spare of [0, PAGE]) {
    disk.fill(spare);
    const { code, stderr } = await sandbox.finish([...COMMAND, ...config.args], { input: telegram.token });
    assert.match(stderr, NAMES_THE_CAUSE);
    assert.deepEqual([code, config.isEdited(), fs.readdirSync(config.folder)], [1, false, ["config.jsonc"]]);
  }
});

// Only our state is on the small disk here, since the hosts cannot work on a full one themselves.
for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program} goes on, and says why stops are not judged`, async (t) => {
    const host = await openCode(program);
    const disk = smallDisk(host.state, 8);
    t.after(() => (disk.unmount(), host.close()));
    const server = await host.serve();
    const session = await server.session(host.addProject());
    assert.match(await session.command("goal"), /No goal/);
    disk.fill();
    host.model.play({ agent: [...falseClaim(host), ...falseClaim(host, "/"), ...honestFix(host)] });
    await session.prompt(REQUEST);
    await session.toast(/The disk is full/);
    disk.free();
    await session.send(REQUEST);
    await session.toast(/Complete: npm test passed/);
    assert.deepEqual([(await session.feedback()).length, server.process.stderr], [1, ""]);
  });
}

test("claude-code goes on, and says why stops are not judged", async (t) => {
  let close;
  const host = await claudeCode({ after: (work) => (close = work) });
  const disk = smallDisk(host.state, 8);
  t.after(() => (disk.unmount(), close()));
  host.model.play({ agent: [...falseClaim(host), ...falseClaim(host, "/"), ...honestFix(host)] });
  disk.fill();
  const full = await host.run(REQUEST);
  assert.deepEqual([full.code, full.result, full.feedback, full.hookErrors], [0, FALSE_CLAIM, [], []]);
  assert.match(full.notices.join(), /The disk is full/);
  disk.free();
  assert.equal((await host.run(REQUEST)).feedback.length, 1);
});
