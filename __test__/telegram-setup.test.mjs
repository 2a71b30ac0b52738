// `followthrough telegram`, against the stand-in for the Bot API.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { startOriginalRelay } from "./harness/original-relay.mjs";
import { createSandbox, until, writeFiles } from "./harness/sandbox.mjs";
import { startTelegram } from "./harness/telegram.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const line = (...args) => [process.execPath, path.join(root, "dist/bin.cjs"), "telegram", ...args];
const CODE = /t\.me\/followthrough_test_bot\?start=(\w+)\s/;

async function newUser(t, config) {
  const [sandbox, telegram] = [createSandbox(), await startTelegram()];
  t.after(() => sandbox.close().then(telegram.close));
  const file = path.join(sandbox.env.XDG_CONFIG_HOME, "followthrough/config.jsonc");
  if (config !== undefined) writeFiles(path.dirname(file), { "config.jsonc": config });
  const setupLine = (...args) => line("setup", "--api-root", telegram.url, ...args);
  return {
    ...sandbox,
    telegram,
    file,
    setupLine,
    config: () => fs.readFileSync(file, "utf8"),
    run: (...args) => sandbox.finish(line(...args)),
    setUp: (args, options) => sandbox.finish(setupLine(...args), { input: telegram.token, ...options }),
    /** Resolves once the code is shown. */
    async begin(options) {
      const setup = sandbox.start(setupLine(), options);
      return Object.assign(setup, { code: await until(() => CODE.exec(setup.stdout)?.[1] ?? (setup.exit && assert.fail(setup.stderr)), "a code") });
    },
  };
}

describe("followthrough telegram", { concurrency: 3 }, () => {
  test("setup saves a piped token beside the user's comments, pairs whoever sends the code, and can be repeated", async (t) => {
    const user = await newUser(t, '\uFEFF{\r\n  // Mine\r\n  "judge": false,\r\n  "telegram": false,\r\n}\r\n');
    const { telegram } = user;
    const [ada, stranger, grace] = ["Ada", "Eve", "Grace\u001B[2J"].map((name) => telegram.person({ name }));
    const first = await user.begin({ input: `\uFEFF${telegram.token}\r\n` });
    assert.match(first.stdout, /BotFather/);
    stranger.say("/start 0123456789abcdef0123456789abcdef");
    ada.say(`/start ${first.code}`);
    stranger.say(`/start ${first.code}`);
    assert.equal((await first.exited).code, 0);
    assert.ok(first.stdout.includes(`Paired with Ada (${ada.id})`), first.stdout);
    const saved = user.config();
    assert.match(saved, /^\uFEFF\{\r\n {2}\/\/ Mine\r\n {2}"judge": false,\r\n/);
    assert.ok(saved.includes(`"botToken": "${telegram.token}"`));
    assert.equal(fs.statSync(user.file).mode & 0o777, 0o600);

    const second = await user.begin();
    grace.say(`/start ${second.code}`);
    assert.equal((await second.exited).code, 0);
    assert.match(second.stdout, /token in your config[^]*Already paired: Ada[^]*Paired with Grace/);
    assert.equal(user.config(), saved);

    const status = await user.run("status");
    assert.match(status.stdout, /Mode: +your own bot[^]*People: +Ada \(\d+\), Grace.*\n[^]*Last good poll: (just now|\d+ seconds ago)\nLast fault: +none\nWaiting: +\d/);
    assert.equal((await user.run("unpair", String(grace.id))).code, 0);
    assert.match((await user.run("status")).stdout, /People: +Ada \(\d+\)\n/);
    assert.match((await user.run("unpair", String(stranger.id))).stderr, /is not paired/);

    assert.deepEqual(telegram.refused, []);
    const state = fs.readdirSync(user.state, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const shown = [first, second, status].map(({ stdout, stderr }) => stdout + stderr).join();
    const stored = state.map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), "latin1")).join();
    assert.ok(!(shown + stored).includes(telegram.token) && !shown.includes("\u001B"));
  });

  test("on a terminal the token stays hidden, and a webhook goes only after a yes", async (t) => {
    const user = await newUser(t);
    const { telegram } = user;
    telegram.setWebhook("http://localhost:9/hook/its-own-secret");
    const refused = await user.setUp([]);
    assert.match(refused.stdout + refused.stderr, /webhook at localhost:9, [^]*--delete-webhook/);
    assert.ok(refused.code === 1 && !fs.existsSync(user.file) && !telegram.calls.some(({ method }) => method === "deleteWebhook"));

    const terminal = await openTerminal(user, ["sh", "-c", '"$@"; read _', "sh", ...user.setupLine()], user.root);
    try {
      await terminal.see(/Paste the token/);
      await terminal.press(telegram.token);
      await terminal.press("Enter");
      await terminal.see(/\[y\/N\]/);
      await terminal.enter("yes");
      telegram.person().say(`/start ${CODE.exec(await terminal.see(CODE))[1]}`);
      assert.ok(!(await terminal.see(/Paired with Ada/)).includes(telegram.token.slice(-12)));
    } finally {
      await terminal.close();
    }
  });

  test("a wrong token, a broken config and a missing token change nothing", async (t) => {
    const user = await newUser(t);
    const revoked = user.telegram.token.replace("Nothing", "Nowhere");
    for (const [input, cause] of [[revoked, /does not accept the bot token/], [`bot${revoked}`, /botToken.*digits, a colon/], ["", /no token was given/]]) {
      const { code, stdout, stderr } = await user.setUp([], { input });
      assert.match(stderr, cause);
      assert.ok(code === 1 && !(stdout + stderr).includes("Nowhere") && !fs.existsSync(user.file));
    }
    for (const broken of ['{"judge": {', "[1]"]) {
      writeFiles(path.dirname(user.file), { "config.jsonc": broken });
      assert.match((await user.setUp([])).stderr, /Mend .*config\.jsonc first/);
      assert.equal(user.config(), broken);
    }
  });

  test("with the token in the environment and nobody at the phone, setup times out and the code still works", async (t) => {
    const user = await newUser(t);
    assert.match((await user.run("status")).stdout, /Telegram is off/);
    const { code, stdout, stderr } = await user.setUp(["--timeout", "1"], { input: undefined, env: { TELEGRAM_BOT_TOKEN: user.telegram.token } });
    assert.equal(code, 1);
    assert.match(stderr, /nobody sent the code in 1 s/);
    const ada = user.telegram.person();
    ada.say(`/start ${CODE.exec(stdout)[1]}`);
    await ada.next();
    assert.match((await user.run("status")).stdout, /People: +Ada/);

    user.telegram.settings.token = "1:revoked";
    ada.say("/help");
    await until(async () => /Last fault: .*token/.test((await user.run("status")).stdout), "the fault in the status");
  });

  test("a config for the original's hosted relay is told what to set up, and can move to a deployment of its own", async (t) => {
    const [user, relay] = [await newUser(t), await startOriginalRelay()];
    t.after(relay.close);
    const { uuid } = relay.subscribe(7);
    writeFiles(user.env.XDG_CONFIG_HOME, { "opencode/telegram.json": JSON.stringify({ enabled: true, uuid }) });
    const status = await user.run("status");
    assert.equal(status.code, 1);
    assert.match(status.stderr, /no hosted one.*telegram setup/);

    assert.match((await user.run("setup", "--relay", relay.url)).stderr, /needs --anon-key/);
    const [, made] = /\/start (\S+)/.exec((await user.run("setup", "--relay", `${relay.url}/`, "--anon-key", relay.key)).stdout);
    const serviceUrl = `${relay.url}/functions/v1/send-notify`;
    assert.deepEqual(JSON.parse(user.config()).telegram, { enabled: true, supabaseUrl: relay.url, serviceUrl, supabaseAnonKey: relay.key, uuid: made });
    assert.notEqual(made, uuid);
    assert.ok((await user.run("setup", "--relay", relay.url)).stdout.includes(made));
    assert.deepEqual(relay.violations, []);
  });
});
