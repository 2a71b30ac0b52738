// Installing from source. It compiles everything, and takes packages from the registries.
// CARGO_TARGET_DIR and FOLLOWTHROUGH_BUILD=--debug shorten it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { readJson } from "../../scripts/platforms.mjs";
import { root } from "../../scripts/shared.mjs";
import { HOSTS, assertMainJob } from "../harness/installed.mjs";
import { createSandbox, writeFiles } from "../harness/sandbox.mjs";

const { name: NAME } = readJson("package.json");
// Not the checkout's own: Cargo would take the clone's results for the checkout's.
const CARGO_TARGET_DIR = process.env.CARGO_TARGET_DIR ?? path.join(root, "target/git-install");

let sandbox, repository;
const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });

/** With the user's own environment, which knows the registries and the toolchain. */
async function npm(cwd, args, variables) {
  const started = sandbox.start(["npm", ...args], { cwd, env: { ...process.env, CARGO_TARGET_DIR, INIT_CWD: undefined, PWD: cwd, ...variables } });
  assert.equal((await started.exited).code, 0, started.stdout + started.stderr);
}

async function installFromGit(variables) {
  const consumer = sandbox.addProject({ "package.json": "{}" });
  await npm(consumer, ["install", "--no-audit", `git+${pathToFileURL(repository)}`], variables);
  const folder = path.join(consumer, "node_modules", NAME);
  const libraries = fs.readdirSync(path.join(folder, "dist")).filter((name) => name.endsWith(".node")).map((name) => name.split(".")[0]);
  const transcribe = () => sandbox.finish([path.join(consumer, "node_modules/.bin/followthrough"), "transcribe", path.join(folder, "LICENSE")]);
  return { folder, libraries, transcribe };
}

before(() => {
  sandbox = createSandbox({ HF_HUB_OFFLINE: "1" });
  const names = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  const files = names.filter((name) => fs.statSync(path.join(root, name), { throwIfNoEntry: false })?.isFile());
  repository = sandbox.addProject(Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(root, name))])));
});
after(() => sandbox.close());

for (const major of [10, 11]) {
  test(`npm ${major} installs the tools in a fresh checkout, and neither builds nor changes anything`, async () => {
    const checkout = path.join(sandbox.root, `checkout-${major}`);
    git(sandbox.root, "clone", "--quiet", repository, checkout);
    for (const verb of ["ci", "install"]) {
      await npm(checkout, ["exec", "--yes", "--prefix", sandbox.home, "--", `npm@${major}`, verb, "--no-audit", "--prefix", checkout]);
      assert.deepEqual(["node_modules/.bin/tsc", "dist"].map((name) => fs.existsSync(path.join(checkout, name))), [true, false]);
    }
    // npm 10 drops every `libc` field from a lock file.
    assert.equal(git(checkout, "status", "--porcelain", "--", ".", ...(major === 10 ? [":!package-lock.json"] : [])), "");
  });
}

test("from a git URL, a machine without cmake or the ALSA headers gets the judge", async (t) => {
  const tools = path.join(sandbox.root, "tools");
  writeFiles(tools, { cmake: "#!/bin/sh\nexit 127\n" });
  fs.chmodSync(path.join(tools, "cmake"), 0o755);
  const { folder, libraries, transcribe } = await installFromGit({ PATH: `${tools}:${process.env.PATH}`, PKG_CONFIG_LIBDIR: tools, PKG_CONFIG_PATH: "" });
  assert.deepEqual(libraries, process.platform === "linux" ? ["followthrough"] : ["followthrough-audio", "followthrough"]);
  assert.match((await transcribe()).stderr, /followthrough-voice.* is missing/);
  for (const program of HOSTS) await t.test(`${program} does the main job`, (each) => assertMainJob(each, program, folder));
});

test("from a git URL, a machine with every tool gets all three libraries", async () => {
  const { libraries, transcribe } = await installFromGit();
  assert.deepEqual(libraries, ["followthrough-audio", "followthrough-voice", "followthrough"]);
  assert.match((await transcribe()).stderr, /Ogg Opus/);
});
