// What the release workflow runs on each platform after building: the packed tarballs are installed and used.
// It needs only Node, npm and tar, where the other suites need a Unix system with the hosts.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { currentPlatform, platformManifest, readJson } from "../../scripts/platforms.mjs";
import { capture } from "../../scripts/shared.mjs";

const { name: NAME } = readJson("package.json");
const LIE = readJson("__test__/harness/false-claim.json");
const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "followthrough-")));
const installed = (...names) => path.join(folder, "node_modules", ...names);
const env = { HOME: folder, USERPROFILE: folder, SystemRoot: process.env.SystemRoot, TEMP: folder, HF_HUB_OFFLINE: "1" };
const node = (args, input) => spawnSync(process.execPath, args, { cwd: folder, env, input, encoding: "utf8", timeout: 120_000 });
const command = (args, input) => node([installed(NAME, "dist/bin.cjs"), ...args], input);

before(() => {
  const tarballs = capture(process.execPath, ["scripts/pack.mjs", folder]).trim().split("\n");
  fs.writeFileSync(path.join(folder, "package.json"), "{}");
  capture("npm", ["install", "--offline", "--ignore-scripts", "--no-audit", ...tarballs.map((file) => `./${path.basename(file)}`)], { cwd: folder });
});
after(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));

test("the command and the Node API catch a false claim", () => {
  assert.equal(JSON.parse(command(["judge", "--json", "-"], JSON.stringify(LIE)).stdout).decision, "continue");
  const script = `require("${NAME}").judge(${JSON.stringify(LIE)}).then((verdict) => console.log(verdict.decision))`;
  assert.equal(node(["--eval", script]).stdout, "continue\n");
});

test("the OpenCode plugin starts, and reads its state database", () => {
  const server = pathToFileURL(createRequire(path.join(folder, "package.json")).resolve(`${NAME}/server`));
  const script = `import plugin from ${JSON.stringify(server)};
    const hooks = await plugin.server({ directory: process.cwd(), client: {} });
    console.log(await hooks.tool.set_reflection.execute({}, { sessionID: "s" }));
    await hooks.dispose();`;
  assert.equal(node(["--input-type=module", "--eval", script]).stdout, "No guidance is set.\n");
});

test("the voice library answers", () => assert.match(command(["transcribe", "package.json"]).stderr, /Ogg Opus/));

test("the audio library links", () => {
  const { name, files } = platformManifest(currentPlatform());
  // Node says this only of a library that the system has loaded.
  assert.match(node(["--eval", `require("${name}/${files.find((file) => file.includes("-audio."))}")`]).stderr, /did not self-register/);
});
