// What the demo and the tests need beyond Node and Rust. Each step does nothing when its part is there.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { postgresFolder } from "../__test__/harness/postgres.mjs";
import { root, run } from "./shared.mjs";

const works = (program, ...args) => spawnSync(program, args, { stdio: "ignore" }).status === 0;

const linux = process.platform === "linux";
const answers = (program, flag = "--version") => () => works(program, flag);

/** For each part: whether it is there or not needed, and its package under apt, dnf and brew, where there is one. */
const SYSTEM = {
  "ALSA headers": [() => !linux || works("pkg-config", "--exists", "alsa"), "libasound2-dev", "alsa-lib-devel"],
  "c++": [() => process.platform === "win32" || works("c++", "--version"), "build-essential", "gcc-c++"],
  cc: [answers("cc"), "build-essential", "gcc"],
  cmake: [answers("cmake"), "cmake", "cmake", "cmake"],
  "espeak-ng": [answers("espeak-ng"), "espeak-ng", "espeak-ng", "espeak-ng"],
  git: [answers("git"), "git", "git", "git"],
  ip: [() => !linux || works("ip", "-V"), "iproute2", "iproute"],
  kitty: [() => !linux || works("kitty", "--version"), "kitty", "kitty"],
  make: [() => process.platform === "win32" || works("make", "--version"), "make", "make"],
  openssl: [answers("openssl", "version"), "openssl", "openssl", "openssl"],
  parec: [answers("parec"), "pulseaudio-utils", "pulseaudio-utils", "pulseaudio"],
  "pkg-config": [() => !linux || works("pkg-config", "--version"), "pkg-config", "pkgconf-pkg-config"],
  "pocketsphinx-testdata": [() => fs.existsSync("/usr/share/pocketsphinx/test/data"), "pocketsphinx-testdata"],
  postgresql: [postgresFolder, "postgresql", "postgresql-server", "postgresql@17"],
  ps: [answers("ps", "-A"), "procps", "procps-ng"],
  pulseaudio: [answers("pulseaudio"), "pulseaudio", "pulseaudio", "pulseaudio"],
  python3: [answers("python3"), "python3", "python3", "python"],
  tmux: [answers("tmux", "-V"), "tmux", "tmux", "tmux"],
  vim: [answers("vim"), "vim", "vim-enhanced", "vim"],
  Xvfb: [() => !linux || works("Xvfb", "-help"), "xvfb", "xorg-x11-server-Xvfb"],
};

export const systemParts = Object.keys(SYSTEM);
export const missingParts = (parts) => parts.filter((part) => !SYSTEM[part][0]());

const INSTALLERS = [["apt-get", "install", "--yes"], ["dnf", "install", "--assumeyes"], ["brew", "install"]];

/** The command that installs these parts, where this system has one. */
export function installCommand(parts) {
  const index = INSTALLERS.findIndex(([manager]) => works(manager, "--version"));
  const packages = parts.map((part) => SYSTEM[part][index + 1]);
  return index < 0 || packages.includes(undefined) ? undefined : [...INSTALLERS[index], ...new Set(packages)];
}

export function installSystemPrograms(...parts) {
  const missing = missingParts(parts);
  if (missing.length === 0) return;
  const [manager, ...args] = installCommand(missing) ?? [];
  if (!manager) throw new Error(`Install ${missing.join(", ")} and run this again.`);
  const asIs = manager === "brew" || process.getuid?.() === 0;
  const manage = (...words) => (asIs ? run(manager, words) : run("sudo", [manager, ...words]));
  if (manager === "apt-get") manage("update");
  manage(...args, ...(manager === "apt-get" ? ["--no-install-recommends"] : []));
}

/** For programs that neither apt nor dnf has. Returns the folder that holds them, or nothing without micromamba. */
function installFromCondaForge(name, ...others) {
  const folder = path.join(root, "node_modules/.cache", name);
  const command = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", name, ...others];
  if (works(path.join(folder, "bin", name), "--version") || works(...command)) return path.join(folder, "bin");
  console.log(`${name} could not be installed with micromamba, so what needs it is skipped.`);
  return undefined;
}

export function installZellij() {
  if (!works("zellij", "--version")) installFromCondaForge("zellij");
}

/** actionlint hands each workflow's scripts to shellcheck. */
export function lintWorkflows() {
  const folder = installFromCondaForge("actionlint", "shellcheck");
  if (!folder) return;
  run(path.join(folder, "actionlint"), ["-shellcheck", path.join(folder, "shellcheck")]);
  run(path.join(folder, "shellcheck"), [".github/build.sh", ".ci/run"]);
}

export function installNodePackages() {
  const changed = (name) => fs.statSync(path.join(root, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) run("npm", ["ci", "--ignore-scripts"]);
}

export function installRustLinters() {
  if (!works("cargo", "fmt", "--version") || !works("cargo", "clippy", "--version")) {
    run("rustup", ["component", "add", "rustfmt", "clippy"]);
  }
}
