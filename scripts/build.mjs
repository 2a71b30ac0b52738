// Builds the addon and the entries into dist/, and generates index.d.ts, schema.json, docs/options.md and the manifests.
// Then it builds the voice and audio libraries, each where the system has what it needs.
//   --debug       builds the main addon faster
//   --judge-only  leaves the two libraries as they are
//   --cuda        transcribes on an NVIDIA card, and needs the CUDA toolkit
//   --check       for the tests: optimises less, and fails on a stale generated file or a library that cannot be built
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { optionsPage } from "./options-page.mjs";
import { versionedFiles } from "./platforms.mjs";
import { installCommand, missingParts } from "./setup.mjs";
import { capture, nativeCrates, root, run } from "./shared.mjs";

const has = (flag) => process.argv.includes(flag);
const at = (name) => path.join(root, name);

function generate(name, content) {
  if (fs.existsSync(at(name)) && fs.readFileSync(at(name), "utf8") === content) return;
  if (has("--check")) throw new Error(`${name} is out of date: run npm run build`);
  fs.writeFileSync(at(name), content);
}

const isWindows = process.platform === "win32";

/** Runs `cargo build`, and returns a function that gives the library of a package, if that was built. */
function build(options, where = { cwd: root }) {
  const command = ["build", ...options, `--manifest-path=${at("Cargo.toml")}`, "--message-format=json-render-diagnostics"];
  const { error, status, stdout } = spawnSync("cargo", command, { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", maxBuffer: 1 << 28, ...where });
  if (error) console.error(`Building from source needs Rust (https://rustup.rs), and cargo did not run: ${error.message}`);
  if (error || (status !== 0 && !options.includes("--keep-going"))) process.exit(status ?? 1);
  const artifacts = stdout
    .split("\n")
    .filter((line) => line.includes('"cdylib"'))
    .map((line) => JSON.parse(line));
  return (name) =>
    artifacts
      .filter((artifact) => artifact.target?.name === name.replaceAll("-", "_"))
      .flatMap((artifact) => artifact.filenames)
      .find((file) => /\.(so|dylib|dll)$/.test(file));
}

/** Writing into a library that a running host has loaded would crash that host, so a new file takes its name. */
function place(library, name) {
  const addon = at(`dist/${name}.${process.platform}-${process.arch}.node`);
  fs.copyFileSync(library, `${addon}.new`);
  fs.renameSync(`${addon}.new`, addon);
}

const LIBRARIES = {
  voice: { gives: "the built-in voice and transcription", needs: ["c++", "cmake", "make"] },
  audio: { gives: "playback", needs: ["pkg-config", "ALSA headers"] },
};

function canBuild(name) {
  const missing = missingParts(LIBRARIES[name].needs);
  if (missing.length === 0) return true;
  const fix = installCommand(missing)?.join(" ") ?? `install ${missing.join(", ")}`;
  console.error(`Building without ${LIBRARIES[name].gives}. To add that, build again after: ${fix}`);
  if (has("--check")) process.exit(1);
  return false;
}

/** The bindings that come with whisper-rs do not fit Windows, and only a build from elsewhere escapes our setting for them. */
function outsideCheckout() {
  const settings = [...fs.readFileSync(at(".cargo/config.toml"), "utf8").matchAll(/^(GGML_\w+) = "(\w+)"/gm)];
  return { cwd: os.tmpdir(), env: { ...Object.fromEntries(settings.map((match) => match.slice(1))), ...process.env } };
}

function buildLibraries(names) {
  if (names.length === 0) return;
  // A check follows the tests, and their selection is compiled already.
  const crates = has("--check")
    ? [...nativeCrates(), "--lib", "--tests"]
    : ["--profile=native", "--keep-going", ...names.map((name) => `--package=followthrough-addon-${name}`)];
  const cuda = has("--cuda") && names.includes("voice") ? ["--features=followthrough-addon-voice/cuda"] : [];
  const library = build([...crates, ...cuda], isWindows ? outsideCheckout() : undefined);
  for (const name of names) {
    const file = library(`followthrough-addon-${name}`);
    if (file) place(file, `followthrough-${name}`);
    else console.error(`Building without ${LIBRARIES[name].gives}, because of the error above.`);
  }
}

const optimised = has("--check") ? "checked" : "release";
const library = build(["--package=followthrough-napi", `--profile=${has("--debug") ? "dev" : optimised}`]);
run("npm", ["exec", "--", "tsc"]);
fs.chmodSync(at("dist/bin.cjs"), 0o755);
place(library("followthrough-napi"), "followthrough");

generate("index.d.ts", `// Generated from npm/src/api.cts.\n${fs.readFileSync(at("dist/api.d.cts"), "utf8")}`);
generate("schema.json", capture(process.execPath, [at("dist/bin.cjs"), "schema"]));
generate("docs/options.md", optionsPage(fs.readFileSync(at("schema.json"), "utf8")));
generate(".claude-plugin/plugin.json", capture(process.execPath, [at("dist/bin.cjs"), "claude-plugin"]));
for (const [name, content] of Object.entries(versionedFiles())) generate(name, content);

if (!has("--judge-only")) buildLibraries(Object.keys(LIBRARIES).filter(canBuild));
