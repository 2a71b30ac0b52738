// `followthrough doctor`: hosts, addons, config, the model and databases. Each fault goes when its fix is applied.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { describe, test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { claudeCode } from "./harness/claude.mjs";
import { newUser, snapshot, withDoctor } from "./harness/doctor.mjs";
import { databaseOf, sql } from "./harness/history.mjs";
import { startModel } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { binary } from "./harness/programs.mjs";
import { writeFiles } from "./harness/sandbox.mjs";
import { unsureStop } from "./harness/scenes.mjs";
import { sendJson } from "./harness/scripted-server.mjs";

const USER_FILE = "~/.config/followthrough/config.jsonc";
const sourcesOf = (settings) => Object.fromEntries(settings.filter(({ source }) => source).map(({ key, value, source }) => [key, [value, source]]));

async function listen(t, answer) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Makes the state database, as the first use would. */
async function makeState(user) {
  writeFiles(user.project, { ".followthrough.jsonc": '{"judge": {"verify": ["true"]}}' });
  assert.equal((await user.shell("followthrough trust")).code, 0);
  return path.join(user.state, "state.db");
}

describe("followthrough doctor", { concurrency: 2 }, () => {
  test("a fresh install gets a short report, and nothing is made or contacted", async (t) => {
    let requests = 0;
    const url = await listen(t, (_, response) => response.end(String(++requests)));
    const telegram = { enabled: false, botToken: "1:off", apiRoot: url };
    const user = newUser(t);
    const before = snapshot(user.root);
    const { code, stdout, stderr } = await user.text();
    assert.deepEqual([code, stderr], [0, ""]);
    assert.match(stdout, /^ok +hosts +Claude Code [\d.]+ loads Followthrough, from ~\/.claude\/settings.json\.$/m);
    assert.match(stdout, /^off +audio, speech, whisper, telegram, relay, search\n\nNo faults\.\n$/m);
    assert.ok(stdout.split("\n").length <= 14 && !/note|Fix|FAULT/.test(stdout) && !stdout.includes("\u001B"), stdout);
    assert.deepEqual(snapshot(user.root), before);
    assert.match((await user.text("--defaults")).stdout, /^Options, by default:\n[^]*^ {2}judge.maxAttempts = 3$/m);
    assert.match((await user.shell("followthrough doctor --help")).stdout, /Examples:\n {2}followthrough doctor /);

    user.configure({ judge: { ask: "never", endpoint: { url, model: "m" } }, telegram, whisper: { serverUrl: url }, speech: { enabled: false, engine: "openai", openai: { url } } });
    const report = await user.healthy("--ask-model");
    assert.deepEqual([requests, ["model", "speech", "whisper", "telegram"].filter((name) => !report.says(name).startsWith("off"))], [0, []]);
  });

  test("a terminal gets colour, unless NO_COLOR is set", async (t) => {
    const user = newUser(t);
    const prefix = `python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'`;
    const [plain, coloured] = await Promise.all([user.text("", { prefix, env: { NO_COLOR: "1" } }), user.text("", { prefix })]);
    assert.deepEqual([plain, coloured].map(({ stdout }) => [stdout.includes("No faults"), stdout.includes("\u001B[32m")]), [[true, false], [true, true]]);
  });

  test("each value has its source, and no secret is shown", async (t) => {
    const secrets = ["a-password-of-no-shape", "query-key-of-no-shape", "0b6f1c1e-7a52-4d0e-9c3b-5e8f2a4d6c71", "pasted-key-of-no-shape", "from-the-environment", "987654321"];
    const user = newUser(t, {
      judge: { maxAttempts: 3, observe: false, ask: "never", endpoint: { url: `http://me:${secrets[0]}@127.0.0.1:1/v1?k=${secrets[1]}`, model: "m", apiKeyEnv: secrets[3] } },
      overhelm: true,
      telegram: { enabled: false, allowedUsers: [secrets[5]] },
      worktree: { serverPassword: secrets[0] },
      advisor: { enabled: false, options: { headers: { pass: secrets[1] } } },
    });
    writeFiles(user.env.XDG_CONFIG_HOME, { "opencode/reflection.yaml": "models: [a/b]\n", "opencode/tts.json": '{"enabled": false, "mode": "long"}' });
    writeFiles(user.project, { ".followthrough.jsonc": JSON.stringify({ judge: { observe: true, verify: [`deploy ${secrets[4]}`] } }) });
    Object.assign(user.env, { OVERHELM_FILE: "brief.md", TTS_ENGINE: "os", TELEGRAM_NOTIFICATION_UUID: secrets[2], DEPLOY_TOKEN: secrets[4] });
    const projectFile = path.join(user.project, ".followthrough.jsonc");

    const before = snapshot(user.root);
    const held = (await user.healthy()).checks.find(({ status }) => status === "note");
    assert.deepEqual(snapshot(user.root), before);
    assert.match(held.message, /`judge.verify` will not count/);
    await user.apply(held);
    const report = await user.healthy();
    const sources = sourcesOf(report.options["claude-code"]);
    const expected = {
      "judge.maxAttempts": [3, USER_FILE],
      "judge.models": [["a/b"], "~/.config/opencode/reflection.yaml"],
      "judge.observe": [true, projectFile],
      "judge.verify": [["deploy [redacted]"], projectFile],
      "judge.endpoint.url": ["http://127.0.0.1:1/v1", USER_FILE],
      "judge.timeoutSeconds": undefined,
      "overhelm.enabled": [true, USER_FILE],
      "overhelm.file": ["brief.md", "OVERHELM_FILE"],
      "speech.enabled": [true, "~/.config/opencode/tts.json"],
      "speech.engine": ["os", "TTS_ENGINE"],
      "telegram.uuid": ["[redacted]", "TELEGRAM_NOTIFICATION_UUID"],
    };
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, sources[key]])), expected);
    assert.match(report.says("speech"), /^off: Muted/);
    const { stdout } = await user.text();
    assert.match(stdout, /^Options, from OVERHELM_FILE:\n {2}overhelm.file = "brief.md"$/m);
    assert.deepEqual(secrets.filter((secret) => (stdout + report.stdout).includes(secret)), []);
  });

  test("a broken config is a fault with its place, and the rest is still checked", async (t) => {
    const user = newUser(t, '{\n  "judge": {,\n');
    await user.fault(/^config: ~\/.config\/followthrough\/config.jsonc is ignored .* line 2 .* Edit the file/);
    user.configure({ judge: { maxAtempts: 2 } });
    assert.equal((await user.fault(/`judge.maxAtempts` is not an option/)).fix, "Did you mean `maxAttempts`?");
    user.configure({ judge: { maxAttempts: 2 } });
    await user.healthy();
  });

  test("a host that is missing, does not load us, cannot read its config or points at nothing", async (t) => {
    const user = newUser(t);
    const settings = (content) => writeFiles(user.home, { ".claude/settings.json": typeof content === "string" ? content : JSON.stringify(content) });
    const noProgram = { env: { PATH: `${user.root}/bin:/usr/bin:/bin` } };
    assert.match((await user.doctor("", noProgram)).says("hosts"), /^ok: Claude Code \(version unknown\) loads Followthrough/);
    settings("{\n// Not allowed here\n}");
    await user.fault(/^hosts: Claude Code cannot read ~\/.claude\/settings.json: .*line 2/);
    settings({ env: { CLAUDE_CODE_PLUGIN_DIRS: path.join(user.home, "followthrough") } });
    await user.fault(/at ~\/followthrough, which is gone. Remove /);
    writeFiles(user.home, { "followthrough/Cargo.toml": "" });
    await user.fault(/is not built. Run `cd ~\/followthrough && npm ci/);
    settings({});
    await user.fault(/^hosts: Claude Code [\d.]+ does not load Followthrough here. Run `followthrough install`/);
    await user.fault(/^hosts: Neither `opencode` nor `claude`/, "", noProgram);
  });

  test("a Claude Code that is too old for its setting, and a second copy", async (t) => {
    const user = newUser(t);
    writeFiles(user.home, { ".config/opencode/opencode.json": JSON.stringify({ plugin: [root] }) });
    writeFiles(user.project, { "opencode.json": JSON.stringify({ plugin: ["./copy"] }), "copy/package.json": '{"name": "opencode-followthrough"}' });
    assert.match((await user.healthy()).says("hosts"), /note: OpenCode .* also loads another copy/);
    fs.writeFileSync(path.join(user.root, "bin/claude"), "#!/bin/sh\necho '2.1.200 (Claude Code)'\n", { mode: 0o755 });
    await user.fault(/^hosts: Claude Code loads Followthrough only from 2.1.280 on. Run `claude update`/);
  });

  for (const program of ["opencode-1", "opencode-2"]) {
    test(`${program}: plugin options, an original that is still loaded, and the databases of a running host`, async (t) => {
      const host = await openCode(program);
      t.after(() => host.close());
      host.env.PATH = `${path.dirname(binary(program))}:${host.env.PATH}`;
      const user = withDoctor(host, host.addProject({ options: { judge: { maxCallsPerDay: 1 } } }));
      host.model.play({ agent: unsureStop(host), judge: () => ({ status: 400, error: "no such model" }) });
      const session = await (await host.serve()).session(user.project);
      await session.send("Fix add() in src/sum.js and describe it in the README.");
      await session.toast(/stands unchecked/);

      const original = path.join(host.env.XDG_CONFIG_HOME, "opencode/plugin/reflection-3.ts");
      writeFiles(path.dirname(original), { "reflection-3.ts": "export {};", "tts.ts": "export {};" });
      await user.fault(/^hosts: OpenCode \d also loads the original reflection plugin.* Move ~\/.config\/opencode\/plugin\/reflection-3.ts out/);
      fs.rmSync(original);
      const calls = host.model.requests.length;
      const report = await user.healthy();
      assert.match(report.says("hosts"), /^ok: OpenCode [\d.]+ loads Followthrough/);
      assert.equal(/tui\.json/.test(report.says("hosts")), host.major === 1);
      assert.deepEqual(sourcesOf(report.options[program]), { "judge.maxCallsPerDay": [1, `the plugin's options in ${user.project}/opencode.json`] });
      assert.match(report.says("model"), /session's model[^]*note: The daily cap of 1 [^]*note: The last call, .* failed: .*no such model/);
      assert.match(report.says("state"), /state.db is sound: \d+ kB, format \d+\./);
      assert.match(report.says("history"), /^ok: ~\/.local\/share\/opencode\/opencode.db holds \d sessions?\.$/);
      assert.equal(host.model.requests.length, calls);
    });
  }

  test("the model's address and key are tried without a token spent", async (t) => {
    const requests = [];
    const url = await listen(t, (request, response) => {
      requests.push(`${request.method} ${request.url}`);
      const key = request.headers["x-api-key"] ?? request.headers.authorization?.slice(7);
      if (key === "the-right-key") sendJson(response, 200, { data: [{ id: "small:latest" }, { id: "claude-haiku-4-5-20251001" }] });
      else if (key !== "a-hanging-key") sendJson(response, 401, { error: { message: `${key} is wrong` } });
    });
    const user = newUser(t);
    const anthropic = (key) => ({ env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key } });
    await user.fault(/^model: .*HTTP 401\): \[key\] is wrong. Put a valid key in ANTHROPIC_API_KEY/, "", anthropic("the-wrong-key"));
    assert.match((await user.healthy("", anthropic("the-right-key"))).says("model"), /^ok: .*offers claude-haiku-4-5/);
    assert.match((await user.doctor("--timeout 1", anthropic("a-hanging-key"))).says("model"), /^fault: .* did not (answer within 1|end within 6) s/);

    const endpoint = (keys) => user.configure({ judge: { endpoint: { url, model: "small", apiKeyEnv: "MODEL_KEY", ...keys } } });
    endpoint();
    await user.fault(/^model: .*`judge.endpoint.apiKeyEnv` names is not set. Export/);
    user.env.MODEL_KEY = "the-right-key";
    assert.match((await user.healthy()).says("model"), /^ok: .*offers small/);
    endpoint({ model: "smal1" });
    assert.match((await user.healthy()).says("model"), /^note: .*does not list smal1/);
    endpoint({ url: "http://127.0.0.1:1" });
    await user.fault(/^model: Cannot reach .* Start the server, or correct `judge.endpoint` in ~\/.config/);
    assert.deepEqual([...new Set(requests)], ["GET /v1/models"]);
  });

  test("--ask-model makes one call, to an endpoint or through the real claude", async (t) => {
    const model = await startModel();
    t.after(model.close);
    const user = newUser(t, { judge: { endpoint: { url: model.url, model: "small" } } });
    model.play({ judge: [{ status: 404, error: "no such model" }, "ready"] });
    await user.fault(/^model: .*no such model/, "--ask-model");
    assert.match((await user.healthy("--ask-model")).says("model"), /^ok: Asked small/);
    assert.deepEqual([model.requests.length, fs.existsSync(user.state)], [2, false]);

    const env = { ANTHROPIC_API_KEY: "", ANTHROPIC_AUTH_TOKEN: "a-login-for-the-scripted-model", CLAUDE_CODE_PLUGIN_DIRS: path.resolve(root) };
    const host = await claudeCode(t, { env, options: { judge: { timeoutSeconds: 120 } } });
    assert.match((await withDoctor(host).healthy("--ask-model")).says("model"), /^ok: Asked haiku through a nested `claude`/);
    assert.equal(host.model.requests.filter(({ text }) => text.includes("one word")).length, 1);
  });

  test("the state database is read without a trace, in any format, and set aside when damaged", async (t) => {
    const user = newUser(t);
    const database = await makeState(user);
    for (const [version, remark] of [[2, "to be upgraded"], [999, "from a newer release"]]) {
      sql(database, `PRAGMA user_version = ${version}`);
      const before = snapshot(user.root);
      assert.ok((await user.healthy()).says("state").includes(`format ${version}, ${remark}`));
      assert.deepEqual(snapshot(user.root), before);
    }
    const bytes = fs.readFileSync(database);
    for (const damaged of [Buffer.from(bytes).fill(0xff, 8192, 12_288), Buffer.from("not a database ".repeat(100))]) {
      fs.writeFileSync(database, damaged);
      await user.apply(await user.fault(/^state: ~\/.local\/state\/followthrough\/state.db is damaged/));
    }
    assert.equal(fs.readdirSync(user.state, { recursive: true }).filter((name) => /^damaged.*state.db$/.test(name)).length, 2);
    await makeState(user);
    assert.match((await user.healthy()).says("state"), /is sound/);
  });

  test("a state folder that is a file, or cannot be written", async (t) => {
    const user = newUser(t);
    user.env.XDG_STATE_HOME = path.join(user.home, "it's mine");
    writeFiles(user.env.XDG_STATE_HOME, { followthrough: "" });
    await user.apply(await user.fault(/^state: .* is in the way/));
    await makeState(user);
    // Root may write anywhere, except under another name in a namespace of its own.
    const prefix = process.getuid() === 0 ? "unshare --map-user=65534 --map-group=65534" : "";
    if (spawnSync("sh", ["-c", `${prefix} true`]).status !== 0) return t.skip("no user namespaces");
    fs.chmodSync(path.join(user.env.XDG_STATE_HOME, "followthrough/state.db"), 0o400);
    await user.apply(await user.fault(/^state: .*state.db cannot be written/, "", { prefix }));
    return user.healthy("", { prefix });
  });

  test("a history that cannot be read", async (t) => {
    const user = newUser(t);
    writeFiles(path.dirname(databaseOf(user)), { "opencode.db": "not a database ".repeat(100) });
    writeFiles(user.home, { ".claude/projects/app/one.jsonl": "{}\n" });
    await user.fault(/^history: ~\/.local\/share\/opencode\/opencode.db: it is not an SQLite database.* set OPENCODE_DB/);
    fs.rmSync(databaseOf(user));
    assert.equal((await user.healthy()).says("history"), "ok: ~/.claude/projects holds 1 session.");
  });

  test("an addon that is missing or damaged is a fault only if it is needed, and the main one's is still told", async (t) => {
    const user = newUser(t);
    const copy = path.join(user.home, "package");
    fs.cpSync(path.join(root, "dist"), path.join(copy, "dist"), { recursive: true, filter: (file) => !file.endsWith(".node") });
    fs.copyFileSync(path.join(root, "package.json"), path.join(copy, "package.json"));
    writeFiles(user.root, { "bin/followthrough": `#!/bin/sh\nexec node '${copy}/dist/bin.cjs' "$@"\n` });
    const main = fs.readdirSync(path.join(root, "dist")).find((name) => /^followthrough\..*\.node$/.test(name));

    assert.match((await user.fault(/^addons: .*missing/)).fix, /npm/);
    fs.writeFileSync(path.join(copy, "dist", main), "damaged");
    const { code, stdout } = await user.text();
    assert.match(`${code} ${stdout}`, /^1 [^]*^FAULT addons .*~\/package\/dist.*does not load.*\n +Fix: .*npm/m);
    fs.rmSync(path.join(copy, "dist", main));
    fs.symlinkSync(path.join(root, "dist", main), path.join(copy, "dist", main));
    assert.match((await user.healthy()).says("addons"), /^ok: Loaded: main\. Unavailable.*: voice, audio\.$/);
    user.configure({ speech: true });
    const report = await user.doctor();
    assert.deepEqual(report.faults.map(({ check }) => check), ["addons", "addons"]);
    assert.match(report.says("audio"), /^note: Not checked, because of the fault under addons/);
  });
});
