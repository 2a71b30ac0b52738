// The release as users get it: outside the checkout, from its tarballs or a registry, with install scripts off.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { PLATFORMS, currentPlatform, platformManifest, readJson } from "../scripts/platforms.mjs";
import { root } from "../scripts/shared.mjs";
import { TOOL_PREFIX, claudeCode } from "./harness/claude.mjs";
import { HOSTS, assertMainJob } from "./harness/installed.mjs";
import { binary } from "./harness/programs.mjs";
import { REQUEST } from "./harness/project.mjs";
import { packRelease, startRegistry } from "./harness/registry.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";
import { TRUE_CLAIM, falseClaim, honestFix } from "./harness/scenes.mjs";

const { name: NAME, version: VERSION } = readJson("package.json");
const OURS = platformManifest(currentPlatform());
const LIE = JSON.stringify(readJson("__test__/harness/false-claim.json"));

let sandbox, tarballs, registry, consumer;

async function npm(cwd, ...args) {
  const { code, stderr } = await sandbox.finish(["npm", ...args, "--ignore-scripts", "--no-audit"], { cwd });
  assert.equal(code, 0, stderr);
}

const newConsumer = () => sandbox.addProject({ "package.json": "{}" });
const command = (folder, args, options) => sandbox.finish([path.join(folder, "node_modules/.bin/followthrough"), ...args], options);
const fetchedPlatforms = () => [...new Set(registry.downloads.splice(0))].filter((name) => name !== NAME);

before(async () => {
  sandbox = createSandbox({ HF_HUB_OFFLINE: "1" });
  tarballs = await packRelease(sandbox);
  registry = await startRegistry(sandbox, tarballs);
  consumer = newConsumer();
  await npm(consumer, "install", "--offline", tarballs.at(-1), tarballs[PLATFORMS.indexOf(currentPlatform())]);
});
after(() => (registry?.close(), sandbox.close()));

test("the main package holds no binary, and no package has a script", async () => {
  const untar = async (...args) => (await sandbox.finish(["tar", ...args])).stdout;
  const manifests = await Promise.all(tarballs.map(async (file) => JSON.parse(await untar("-xzOf", file, "package/package.json"))));
  assert.deepEqual(manifests.filter((manifest) => manifest.scripts || manifest.dependencies || manifest.devDependencies), []);
  assert.deepEqual(manifests.pop().optionalDependencies, Object.fromEntries(manifests.map(({ name, version }) => [name, version])));
  assert.deepEqual(manifests.map(({ os, cpu, libc }) => [os, cpu, libc].flat().join(" ").trim()), [
    "darwin arm64", "darwin x64", "linux arm64 glibc", "linux arm64 musl", "linux x64 glibc", "linux x64 musl", "win32 x64",
  ]);
  assert.doesNotMatch(await untar("-tzf", tarballs.at(-1)), /\.node$/m);
  assert.match((await command(consumer, ["--version"])).stdout, new RegExp(` ${VERSION}\n`));
});

test("a release that lacks a library is not packed", async () => {
  const { code, stderr } = await sandbox.finish([process.execPath, path.join(root, "scripts/pack.mjs"), "partial", sandbox.home]);
  assert.deepEqual([code, fs.existsSync(path.join(sandbox.root, "partial"))], [1, false]);
  assert.match(stderr, /darwin-arm64.* is missing/);
});

for (const program of HOSTS) {
  test(`${program}: the main job, from the tarballs`, (t) => assertMainJob(t, program, path.join(consumer, "node_modules", NAME)));
}

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program}: the main job, by name, and only this platform is fetched`, async (t) => {
    await assertMainJob(t, program, NAME, { npm_config_offline: "false", npm_config_registry: registry.url, npm_config_ignore_scripts: "true" });
    assert.deepEqual(fetchedPlatforms(), [OURS.name]);
  });
}

test("claude-code: by name, the plugin judges, and serves its tools and its command", async (t) => {
  const host = await claudeCode(t, { plugin: false });
  fs.writeFileSync(path.join(host.home, ".npmrc"), `registry=${registry.url}\nignore-scripts=true\n`);
  for (const args of [["marketplace", "add", root], ["install", "followthrough@followthrough"]]) {
    const { code, stdout, stderr } = await host.claude("plugin", ...args);
    assert.equal(code, 0, stdout + stderr);
  }
  // npm 10 fetches both C libraries.
  assert.deepEqual(fetchedPlatforms().map((name) => name.replace(/-(gnu|musl)$/, "")).filter((name) => !OURS.name.startsWith(name)), []);

  const guide = { tool: `${TOOL_PREFIX}set_reflection`, args: { guidance: "Be strict." } };
  host.model.play({ agent: [guide, ...falseClaim(host), ...honestFix(host)] });
  const run = await host.run(REQUEST);
  assert.deepEqual([run.result, run.feedback.length, run.hookErrors], [TRUE_CLAIM, 1, []]);
  assert.match(host.model.asked("agent")[1].text, /The guidance is set for this session/);
  assert.match((await host.run("/followthrough status")).result, /Last verdict: Complete/);
});

test("the Node API loads under Node and Bun, by import and require, and its worker finds the voice library", async () => {
  const body = `(async () => {
    const fault = await transcribe(new Uint8Array(64)).catch((error) => error.message);
    console.log(JSON.stringify([typeof Bun, (await judge(${LIE})).decision, fault]));
  })();`;
  writeFiles(consumer, { "use.mjs": `import { judge, transcribe } from "${NAME}";${body}`, "use.cjs": `const { judge, transcribe } = require("${NAME}");${body}` });
  for (const [runtime, bun] of [[process.execPath, "undefined"], [binary("opencode-1"), "object"], [binary("opencode-2"), "object"]]) {
    for (const script of ["use.mjs", "use.cjs"]) {
      const { stdout, stderr } = await sandbox.finish([runtime, script], { cwd: consumer, env: { BUN_BE_BUN: "1" } });
      assert.equal(stderr, "");
      const [kind, decision, fault] = JSON.parse(stdout);
      assert.deepEqual([kind, decision], [bun, "continue"]);
      // Only the voice library can tell that.
      assert.match(fault, /Ogg Opus/);
    }
  }
});

test("the types fit a consumer of either module kind, which needs no other package", async () => {
  const source = `import { judge, sessions, type Verdict } from "${NAME}";
    export const verdict: Promise<Verdict> = judge("", { model: false });
    export const ids: Promise<string[]> = sessions.list().then((page) => page.sessions.map((session) => session.id));
    // @ts-expect-error
    judge(7);`;
  writeFiles(consumer, { "typed.mts": source, "typed.cts": source });
  for (const options of [["--module", "node16"], ["--module", "preserve", "--moduleResolution", "bundler"]]) {
    const tsc = [path.join(root, "node_modules/.bin/tsc"), "--noEmit", "--strict", ...options, "typed.mts", "typed.cts"];
    assert.deepEqual(await sandbox.finish(tsc, { cwd: consumer }), { code: 0, stdout: "", stderr: "" });
  }
});

test("a missing, foreign or damaged platform package is named in one line, and a local build wins over it", async () => {
  const folder = newConsumer();
  await npm(folder, "install", "--omit=optional", `--registry=${registry.url}`, NAME);
  const judge = () => command(folder, ["judge", "--json", "-"], { input: LIE });
  async function assertOff(fault) {
    const { code, stderr } = await judge();
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`^Followthrough is off: its native addon .*${fault}.* Install Followthrough again.*\n$`));
    const hook = await command(folder, ["hook", "claude-code"], { input: "{}" });
    assert.deepEqual([hook.code, `${JSON.parse(hook.stdout).systemMessage}\n`], [0, stderr]);
  }
  const addPlatform = (version) =>
    writeFiles(path.join(folder, "node_modules", OURS.name), { "package.json": JSON.stringify({ ...OURS, version }), [OURS.main]: "No library." });

  await assertOff(`${OURS.name}@${VERSION} is missing`);
  addPlatform("0.0.1");
  await assertOff(`belongs to release 0.0.1, and this is ${VERSION}`);
  addPlatform(VERSION);
  await assertOff("does not load");
  fs.symlinkSync(path.join(root, "dist", OURS.main), path.join(folder, "node_modules", NAME, "dist", OURS.main));
  assert.equal(JSON.parse((await judge()).stdout).decision, "continue");
});
