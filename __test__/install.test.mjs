// What `install` and `uninstall` do to files. install-hosts.test.mjs has the real hosts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { BIN } from "./harness/claude.mjs";
import { contents, followthrough } from "./harness/installing.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";
import { openTerminal } from "./harness/terminal.mjs";

const FOLDER = fs.realpathSync(root);
const [CONFIG, CONFIG_C, TUI] = ["opencode.json", "opencode.jsonc", "tui.json"].map((name) => `.config/opencode/${name}`);
const [SETTINGS, OPTIONS] = [".claude/settings.json", ".config/followthrough/config.jsonc"];

/** Hosts are known by their config folders alone, as no program is on the PATH. */
function home(t, files) {
  const sandbox = createSandbox({ PATH: "/nonexistent" });
  t.after(sandbox.close);
  writeFiles(sandbox.home, files);
  const file = (name) => path.join(sandbox.home, name);
  const attempt = (...args) => followthrough(sandbox, args);
  return {
    ...sandbox,
    file,
    attempt,
    text: (name) => fs.readFileSync(file(name), "utf8"),
    json: (name) => JSON.parse(fs.readFileSync(file(name), "utf8")),
    edit: (name, from, to) => fs.writeFileSync(file(name), fs.readFileSync(file(name), "utf8").replace(from, to)),
    all: () => contents(sandbox.home),
    async run(...args) {
      const result = await attempt(...args, "--yes");
      assert.equal(result.code, 0, result.stderr);
      return result;
    },
  };
}

test("an install is repeatable, and uninstall leaves the home as it was", async (t) => {
  const user = home(t, { [CONFIG]: '{"model":"a/b"}', [SETTINGS]: '{\n  "model": "opus"\n}\n' });
  const before = user.all();
  assert.equal((await user.run("install", "--with", "advisor,reminders")).stderr, "");
  assert.deepEqual([CONFIG, TUI, SETTINGS, OPTIONS].map(user.json), [
    { model: "a/b", plugin: [FOLDER] },
    { plugin: [FOLDER] },
    { model: "opus", env: { CLAUDE_CODE_PLUGIN_DIRS: FOLDER } },
    { advisor: true, reminders: true },
  ]);
  const installed = user.all();
  assert.deepEqual([installed[`${CONFIG}.bak`], installed[`${SETTINGS}.bak`]], [before[CONFIG], before[SETTINGS]]);
  assert.match((await user.run("install", "--with", "advisor")).stdout, /installed already/);
  assert.deepEqual(user.all(), installed);
  await user.run("install", "--without", "advisor");
  assert.deepEqual([user.json(OPTIONS).advisor, Object.keys(user.all())], [false, Object.keys(installed)]);
  assert.match((await user.run("uninstall")).stdout, new RegExp(`stays[^]*${user.state}`));
  assert.deepEqual(user.all(), before);
  assert.match((await user.run("uninstall")).stdout, /nothing to undo/);
});

test("comments, layout, encoding and line ends stay", async (t) => {
  const source = '// café\n{\n\t"plugin": [\n\t\t"other", // mine\n\t],\n\t/* last */ "model": "a/b",\n}\n';
  const edited = source.replace("// mine\n", `// mine\n\t\t"${FOLDER}",\n`);
  const forms = {
    plain: (text) => Buffer.from(text),
    windows: (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
    wide: (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    wideBigEndian: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    latin: (text) => Buffer.from(text, "latin1"),
  };
  for (const [name, save] of Object.entries(forms)) {
    const user = home(t, { [CONFIG_C]: save(source) });
    const { stderr } = await user.run("install");
    assert.equal(/does not read UTF-16/.test(stderr), name.startsWith("wide"), name);
    assert.deepEqual(fs.readFileSync(user.file(CONFIG_C)), save(edited), name);
    fs.writeFileSync(user.file(CONFIG_C), save(edited.replace("a/b", "c/d")));
    await user.run("uninstall");
    assert.deepEqual(fs.readFileSync(user.file(CONFIG_C)), save(source.replace("a/b", "c/d")), name);
  }
});

test("a comment that Claude Code cannot read is kept, with a warning", async (t) => {
  const user = home(t, { [SETTINGS]: '{\n  // Mine.\n  "model": "opus",\n}' });
  assert.match((await user.run("install")).stderr, /cannot read .*settings\.json: .* line 2/);
  assert.match(user.text(SETTINGS), /Mine[^]*CLAUDE_CODE_PLUGIN_DIRS/);
});

test("a link stays a link, and a file and its backup keep its mode", async (t) => {
  const user = home(t, { "dotfiles/settings.json": "{}", ".claude/.keep": "" });
  fs.chmodSync(user.file("dotfiles/settings.json"), 0o640);
  fs.symlinkSync("../dotfiles/settings.json", user.file(SETTINGS));
  const mode = (name) => fs.statSync(user.file(name)).mode & 0o777;
  await user.run("install");
  assert.deepEqual([mode(SETTINGS), mode(`${SETTINGS}.bak`), user.json("dotfiles/settings.json").env.CLAUDE_CODE_PLUGIN_DIRS], [0o640, 0o640, FOLDER]);
  await user.run("uninstall");
  assert.deepEqual([fs.readlinkSync(user.file(SETTINGS)), mode(SETTINGS), contents(user.file("dotfiles"))], ["../dotfiles/settings.json", 0o640, { "settings.json": "{}" }]);
});

test("uninstall keeps what the user has changed since", async (t) => {
  const options = '{"advisor": {"enabled": false, "maxChars": 9000}, "worktree": false}';
  const user = home(t, { [CONFIG]: "{}", [SETTINGS]: '{"env": {"CLAUDE_CODE_PLUGIN_DIRS": "/mine"}}', [OPTIONS]: options });
  await user.run("install", "--with", "advisor,worktree,sessions,overhelm");
  assert.deepEqual(user.json(OPTIONS), { advisor: { enabled: true, maxChars: 9000 }, worktree: true, sessions: true, overhelm: true });
  assert.equal(user.json(SETTINGS).env.CLAUDE_CODE_PLUGIN_DIRS, `/mine:${FOLDER}`);
  user.edit(CONFIG, "{", '{"model": "a/b",');
  user.edit(TUI, "[", '["other",');
  user.edit(SETTINGS, "{", '{"model": "opus",');
  user.edit(OPTIONS, '"overhelm": true', '"overhelm": {"enabled": true}');
  await user.run("uninstall");
  assert.deepEqual([CONFIG, TUI, SETTINGS, OPTIONS].map(user.json), [
    { model: "a/b" },
    { plugin: ["other"] },
    { model: "opus", env: { CLAUDE_CODE_PLUGIN_DIRS: "/mine" } },
    { ...JSON.parse(options), overhelm: { enabled: true } },
  ]);
});

test("a set-up by hand keeps its options, and is uninstalled too", async (t) => {
  const entry = (spec) => JSON.stringify({ plugin: [[spec, { judge: { maxAttempts: 2 } }], "other"] });
  const settings = { enabledPlugins: { "followthrough@followthrough": true, "a@b": true } };
  const user = home(t, { [CONFIG]: entry("opencode-followthrough@0.0.1"), [SETTINGS]: JSON.stringify(settings) });
  await user.run("install");
  assert.deepEqual([user.text(CONFIG), user.json(SETTINGS).enabledPlugins], [entry(FOLDER), { "a@b": true }]);
  writeFiles(user.home, { ".config/opencode/cli.json": JSON.stringify({ plugins: [{ package: FOLDER }] }) });
  await user.run("uninstall");
  assert.deepEqual([CONFIG, SETTINGS, ".config/opencode/cli.json"].map(user.json), [{ plugin: ["other"] }, { enabledPlugins: { "a@b": true } }, { plugins: [] }]);
});

test("no list of ours hides the user's plugins or theme from OpenCode 1", async (t) => {
  const both = home(t, { [CONFIG]: '{"plugin": ["other"], "theme": "nord"}', [CONFIG_C]: "{}" });
  await both.run("install");
  assert.deepEqual([both.json(CONFIG).plugin, both.text(CONFIG_C), both.json(`${TUI}c`).plugin, TUI in both.all()], [["other", FOLDER], "{}", [FOLDER], false]);
  const old = home(t, { ".config/opencode/config.json": '{"plugin": ["other"]}' });
  await old.run("install");
  assert.deepEqual([old.json(".config/opencode/config.json").plugin, old.json(CONFIG).plugin, old.json(CONFIG).plugins], [["other", FOLDER], undefined, [FOLDER]]);
});

test("a file that cannot be edited is named, and nothing changes", async (t) => {
  const cases = [
    [CONFIG, '{\n  "a": 1\n  "b": 2\n}', /opencode\.json: .* line [23]/],
    [CONFIG, '{"plugin": "other"}', /opencode\.json: `plugin` must be a list/],
    [CONFIG, `{}${" ".repeat(1 << 20)}`, /opencode\.json: .*1 MiB/],
    [TUI, "[]", /tui\.json: it must hold an object/],
    [OPTIONS, '{\n\n"speech": tru', /config\.jsonc: .* line 3/],
    [SETTINGS, "{}", /settings\.json: it is read-only/, 0o444],
  ];
  for (const [name, text, message, mode = 0o644] of cases) {
    const user = home(t, { [CONFIG]: "{}", [SETTINGS]: "{}", [name]: text });
    fs.chmodSync(user.file(name), mode);
    const before = user.all();
    const { code, stderr } = await user.attempt("install", "--yes", "--with", "speech");
    assert.match(stderr, message);
    assert.deepEqual([code, user.all()], [1, before]);
  }
});

test("uninstall goes on past a broken file, and finishes once that is mended", async (t) => {
  const user = home(t, { [CONFIG]: "{}", [SETTINGS]: "{}" });
  const before = user.all();
  await user.run("install");
  user.edit(CONFIG, "{", "{{");
  const { code, stderr } = await user.attempt("uninstall", "--yes");
  assert.match(stderr, /opencode\.json: .* line 1/);
  assert.deepEqual([code, user.text(SETTINGS)], [1, "{}"]);
  user.edit(CONFIG, "{{", "{");
  await user.run("uninstall");
  assert.deepEqual(user.all(), before);
});

test("a dry run shows the changes but no secret, and without a terminal nothing is asked", async (t) => {
  const user = home(t, { [SETTINGS]: '{\n  "env": {\n    "ANTHROPIC_API_KEY": "sk-ant-api03-abcdefghijklmnopqrstuvwxyz012345"\n  }\n}\n' });
  const before = user.all();
  const { code, stdout } = await user.attempt("install", "--dry-run", "--with", "speech");
  assert.ok(code === 0 && stdout.includes(`+    "CLAUDE_CODE_PLUGIN_DIRS": "${FOLDER}"`) && stdout.includes('+  "speech": true'), stdout);
  assert.doesNotMatch(stdout, /abcdefgh/);
  for (const command of ["install", "uninstall"]) {
    const refused = await user.attempt(command);
    assert.deepEqual([refused.code, /--yes/.test(refused.stderr)], [2, true]);
  }
  assert.equal((await user.attempt("install", "--yes", "--with", "spech")).code, 2);
  assert.deepEqual(user.all(), before);
});

test("with no host it fails, --host names one, and the hosts' variables count", async (t) => {
  const user = home(t, {});
  const { code, stderr } = await user.attempt("install", "--yes");
  assert.deepEqual([code, /found neither/.test(stderr)], [1, true]);
  Object.assign(user.env, { OPENCODE_CONFIG_DIR: user.file("o"), CLAUDE_CONFIG_DIR: user.file("c") });
  for (const host of ["opencode", "claude-code"]) await user.run("install", "--host", host);
  Object.assign(user.env, { OPENCODE_CONFIG_DIR: "", CLAUDE_CONFIG_DIR: "" });
  await user.run("uninstall", "--host", "claude-code");
  assert.deepEqual([Object.keys(contents(user.file("o"))), contents(user.file("c"))], [["opencode.json", "tui.json"], {}]);
});

test("it warns of originals, and leaves them loaded", async (t) => {
  const user = home(t, {
    [CONFIG]: '{"plugin": ["opencode-reflection"]}',
    ".config/opencode/plugin/tts.ts": "",
    [SETTINGS]: '{"enabledPlugins": {"reflection-cc@opencode-plugins": true}}',
  });
  const { stderr } = await user.run("install");
  assert.equal(stderr.trim().split("\n").length, 3, stderr);
  assert.match(stderr, /both will act\. Remove "opencode-reflection" from .*opencode\.json/);
  assert.match(stderr, /both will act\. Remove "reflection-cc@opencode-plugins" from .*settings\.json/);
  assert.match(stderr, /install --with speech.* Move .*tts\.ts/);
  assert.deepEqual(user.json(CONFIG).plugin, ["opencode-reflection", FOLDER]);
});

test("on a terminal it offers the features, shows the changes and asks", async (t) => {
  const user = home(t, { [SETTINGS]: "{}" });
  user.env.PATH = "/usr/local/bin:/usr/bin:/bin";
  const before = user.all();
  const script = 'for round in 1 2; do "$@" install --host claude-code; echo "round $round: $?"; done; read _';
  const terminal = await openTerminal(user, ["sh", "-c", script, "sh", process.execPath, BIN], user.root);
  try {
    await terminal.see(/1 +judge +on +The stop judge[^]*Which more/);
    await terminal.press("Enter");
    await terminal.see(/Go ahead/);
    await terminal.enter("no");
    await terminal.see(/round 1: 1[^]*Which more/);
    assert.deepEqual(user.all(), before);
    await terminal.enter("99");
    await terminal.see(/no feature "99"/);
    await terminal.enter("4, planreview");
    await terminal.see(/"planReview": true[^]*Go ahead/);
    await terminal.press("Enter");
    await terminal.see(/are on: judge, advisor, planReview[^]*round 2: 0/);
  } finally {
    await terminal.close();
  }
});

test("a config that cannot be read, and plugin options that overrule a wish, are warned of", async (t) => {
  const user = home(t, { [CONFIG]: JSON.stringify({ plugin: [[FOLDER, { speech: false, advisor: { enabled: true } }]] }), [OPTIONS]: "{ judge" });
  assert.match((await user.run("install")).stderr, /warning: .*config.jsonc is ignored/);
  fs.rmSync(user.file(OPTIONS));
  const { stderr } = await user.run("install", "--with", "speech,reminders", "--without", "advisor");
  assert.deepEqual(stderr.match(/\w+ stays \w+/g), ["advisor stays on", "speech stays off"]);
});
