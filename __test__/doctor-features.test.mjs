// `followthrough doctor`: sound, speech models, Telegram and the relay. Each fault goes when its fix is applied.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { alsaFile, noSoundCard } from "./harness/audio.mjs";
import { commandOf, newUser, snapshot } from "./harness/doctor.mjs";
import { startModel } from "./harness/model.mjs";
import { models, startHub, whisperTiny } from "./harness/models.mjs";
import { startOriginalRelay } from "./harness/original-relay.mjs";
import { startPhone } from "./harness/phone.mjs";
import { startPostgres } from "./harness/postgres.mjs";
import { emptyScene } from "./harness/relay-scene.mjs";
import { until, writeFiles } from "./harness/sandbox.mjs";

const NO_WHISPER = { enabled: false };

async function phone(t) {
  const started = await startPhone();
  t.after(started.telegram.close);
  return started;
}

describe("followthrough doctor", { concurrency: 2 }, () => {
  test("the sound device, and a voice that is to be downloaded, offline, damaged or misnamed", async (t) => {
    const [user, hub] = [newUser(t, { speech: true }), await startHub()];
    t.after(hub.close);
    user.env.HF_ENDPOINT = hub.url;
    await user.fault(/^audio: No sound card answers.* set `speech.enabled` to false in ~\/.config/, "", noSoundCard(user));
    Object.assign(user.env, alsaFile(user).env);
    await user.fault(/^speech: The voice .* HF_HUB_OFFLINE is set. Unset it/, "", { env: { HF_HUB_OFFLINE: "1" } });
    const download = (await user.healthy()).checks.find(({ check }) => check === "speech");
    assert.deepEqual([download.status, hub.requests.length, fs.existsSync(user.env.XDG_CACHE_HOME)], ["note", 0, false]);

    await user.apply(download);
    const before = snapshot(user.home);
    const report = await user.healthy();
    assert.deepEqual(["audio", "speech"].map(report.says), ["ok: The sound device opens.", "ok: The voice en_US-ljspeech-medium works."]);
    assert.deepEqual(snapshot(user.home), before);

    const voice = ".cache/followthrough/models/piper/en_US-ljspeech-medium.onnx";
    fs.truncateSync(path.join(user.home, voice), 1000);
    assert.ok((await user.fault(/^speech: /)).fix.includes(`Delete ~/${voice}`));
    fs.rmSync(path.join(user.home, voice));
    await user.healthy();
    user.configure({ speech: { voice: "Samantha" } });
    await user.fault(/^speech: "Samantha" is no Piper voice. Use a name/);
  });

  test("the other engines are looked for, and a paid one makes no sound", async (t) => {
    const [user, server] = [newUser(t, { speech: { engine: "coqui" } }), await startModel()];
    t.after(server.close);
    Object.assign(user.env, alsaFile(user).env);
    await user.fault(/^speech: Coqui is not installed. Run `followthrough say --install coqui`/);
    user.configure({ speech: { engine: "openai", openai: { url: server.url, apiKeyEnv: "VOICE_KEY" } } });
    await user.fault(/^speech: .*`speech.openai.apiKeyEnv`/);
    assert.match((await user.healthy("", { env: { VOICE_KEY: "key" } })).says("speech"), /^ok: Reached http/);
    user.configure({ speech: { engine: "os" } });
    assert.match((await user.healthy()).says("speech"), /^ok: The system's voice works/);
    user.configure({ speech: { engine: "os", os: { voice: "nobody-at-all" } } });
    await user.fault(/^speech: .*Check `speech.os.voice`/);
  });

  test("Whisper: to be converted, loaded, damaged, or on a server", async (t) => {
    const [user, { options: telegram, telegram: server }] = [newUser(t), await phone(t)];
    const configure = (whisper) => user.configure({ telegram, whisper, speech: { enabled: false, modelsFolder: models } });
    configure({ model: whisperTiny });
    assert.match((await user.healthy()).says("whisper"), /^note: .* will be converted/);
    assert.equal((await user.shell("espeak-ng -w note.wav Ready && followthrough transcribe note.wav --language en")).code, 0);
    assert.match((await user.healthy()).says("whisper"), /^ok: Whisper .* loads/);
    writeFiles(user.home, { "model.bin": "damaged" });
    configure({ model: "~/model.bin" });
    await user.fault(/^whisper: .*~\/model.bin.* set `whisper.enabled` to false/);
    configure({ serverUrl: "http://127.0.0.1:1" });
    await user.fault(/^whisper: The Whisper server at .* remove `whisper.serverUrl`/);
    configure({ serverUrl: server.url });
    assert.match((await user.healthy()).says("whisper"), /^ok: Reached the server/);
  });

  test("a bot: none, unreachable, a wrong token, a webhook, nobody paired, and a rival poller", async (t) => {
    const [user, { telegram }] = [newUser(t, { telegram: true, whisper: NO_WHISPER }), await phone(t)];
    const configure = (keys) => user.configure({ telegram: { botToken: telegram.token, apiRoot: telegram.url, ...keys }, whisper: NO_WHISPER });
    await user.fault(/^telegram: Telegram is on, but has no bot. Run `followthrough telegram setup`/);
    configure({ apiRoot: "http://127.0.0.1:1", allowedUsers: [7] });
    await user.fault(/^telegram: Cannot reach Telegram.*`telegram.apiRoot`/);
    configure({ botToken: "123456789:revoked-and-of-no-shape", allowedUsers: [7] });
    await user.fault(/^telegram: .*does not accept the bot token. Get .* Save it as `telegram.botToken` in ~\/.config/);
    configure();
    telegram.setWebhook(`${telegram.url}/a-secret-path`);
    const { faults: [webhook, nobody], stdout } = await user.doctor();
    assert.match(`${webhook.message} ${nobody.message}`, /webhook at 127.0.0.1:\d+, .* Nobody is paired/);
    assert.ok(!stdout.includes("a-secret-path") && !stdout.includes(telegram.token.split(":")[1]));
    assert.deepEqual([new Set(telegram.calls.map(({ method }) => method)), fs.existsSync(user.state)], [new Set(["getMe", "getWebhookInfo"]), false]);

    const setup = await user.shell(commandOf(webhook.fix));
    const ada = telegram.person({ name: "Ada Lovelace" });
    ada.say(`/start ${/start=(\w+)/.exec(setup.stdout)[1]}`);
    await ada.next();
    // A second code keeps the worker polling.
    await user.shell("followthrough telegram setup --timeout 0");
    await telegram.until(telegram.isPolled);
    const refusals = telegram.refused.length;
    const report = await user.healthy();
    assert.match(`${report.says("telegram")}\n${report.says("worker")}`, /accepted\.\nok: Results go to 1 person\.\nok: The last good poll was .*\nok: Running/);
    assert.ok(!report.stdout.includes("Ada") && telegram.refused.length === refusals);

    const rival = { method: "getUpdates", status: 409, description: "Conflict: terminated by other getUpdates request", times: 2 };
    telegram.fail("getUpdates", rival);
    await fetch(`${telegram.url}/bot${telegram.token}/getUpdates`).then((response) => response.text());
    ada.say("/status");
    const sees = (pattern) => until(async () => pattern.test((await user.doctor()).says("telegram")), pattern);
    await sees(/fault: Another program is polling this bot/);
    await sees(/note: The last fault was .*Another program/);
  });

  test("our relay: unpaired, paired, at a wrong address, without its database, and down", async (t) => {
    const [user, postgres] = [newUser(t), await startPostgres()];
    t.after(postgres.close);
    const { telegram, addRelay } = await emptyScene(t, postgres);
    const relay = await addRelay();
    const uuid = "0b6f1c1e-7a52-4d0e-9c3b-5e8f2a4d6c71";
    const configure = (keys) => user.configure({ telegram: { uuid, supabaseUrl: relay.url, supabaseAnonKey: "none", ...keys }, whisper: NO_WHISPER });
    configure();
    const setup = user.shell(commandOf((await user.fault(/^relay: .* has no chat paired/)).fix));
    const owner = telegram.person();
    await relay.pair(owner, uuid);
    assert.equal((await setup).code, 0);
    const messages = owner.messages().length;
    const report = await user.healthy();
    assert.match(report.says("relay"), /^ok: .* works, and your chat is paired/);
    assert.ok(!report.stdout.includes(uuid) && owner.messages().length === messages);

    configure({ serviceUrl: `${relay.url}/notify` });
    await user.fault(/^relay: No relay answers .* Check `telegram.supabaseUrl` and `telegram.serviceUrl`/);
    configure();
    await postgres.stop();
    await user.fault(/^relay: .*503.*database/);
    await postgres.start();
    await until(async () => (await user.doctor()).ok, "the relay to recover");
    await relay.stop();
    await user.fault(/^relay: .* cannot be reached.* Start the relay/);
  });

  test("the original's relay: a wrong key, and the right one", async (t) => {
    const [user, relay] = [newUser(t), await startOriginalRelay()];
    t.after(relay.close);
    const telegram = relay.subscribe(7);
    user.configure({ telegram: { ...telegram, supabaseAnonKey: "wrong" }, whisper: NO_WHISPER });
    await user.fault(/^relay: .* refuses us .* Check `telegram.supabaseAnonKey`/);
    user.configure({ telegram, whisper: NO_WHISPER });
    const reply = relay.reply({ uuid: telegram.uuid, chat: 7 }, "Waiting");
    assert.match((await user.healthy()).says("relay"), /^note: .* works. It is of the original kind/);
    assert.deepEqual([relay.violations, relay.sent, relay.attempts, reply.processed], [[], [], [], false]);
  });
});
