// The platforms that have a prebuilt package, and those packages' manifests.
import fs from "node:fs";
import path from "node:path";
import { root } from "./shared.mjs";

export const PLATFORMS = [
  "darwin-arm64",
  "darwin-x64",
  "linux-arm64-gnu",
  "linux-arm64-musl",
  "linux-x64-gnu",
  "linux-x64-musl",
  "win32-x64-msvc",
];

const LIBC = { gnu: ["glibc"], musl: ["musl"] };

export const readJson = (name) => JSON.parse(fs.readFileSync(path.join(root, name), "utf8"));
export const asJson = (value) => `${JSON.stringify(value, null, 2)}\n`;

export function currentPlatform() {
  const libc = () => (process.report.getReport().header.glibcVersionRuntime ? "-gnu" : "-musl");
  return `${process.platform}-${process.arch}${process.platform === "linux" ? libc() : process.platform === "win32" ? "-msvc" : ""}`;
}

export function platformManifest(platform) {
  const { name, version, license, engines } = readJson("package.json");
  const [os, cpu, abi] = platform.split("-");
  const files = ["followthrough", "followthrough-audio", "followthrough-voice"].map((library) => `${library}.${os}-${cpu}.node`);
  const description = `The native libraries of ${name} for ${platform}`;
  return { name: `${name}-${platform}`, version, description, license, os: [os], cpu: [cpu], libc: LIBC[abi], main: files[0], files, engines };
}

/** What a lock file says of a platform package. */
export function lockEntry({ version, cpu, libc, license, os, engines }) {
  return { version, cpu, libc, license, optional: true, os, engines };
}

/**
 * Every file that repeats the version in package.json, by name. The lock file links each platform package to its folder,
 * so that installing in a checkout never asks a registry for a release that may not be there yet.
 */
export function versionedFiles() {
  const [main, lock] = [readJson("package.json"), readJson("package-lock.json")];
  const files = {};
  main.optionalDependencies = {};
  for (const platform of PLATFORMS) {
    const [folder, manifest] = [`npm/${platform}`, platformManifest(platform)];
    files[`${folder}/package.json`] = asJson(manifest);
    main.optionalDependencies[manifest.name] = main.version;
    lock.packages[`node_modules/${manifest.name}`] = { resolved: folder, link: true };
    lock.packages[folder] = { name: manifest.name, ...lockEntry(manifest) };
  }
  lock.version = main.version;
  Object.assign(lock.packages[""], { version: main.version, optionalDependencies: main.optionalDependencies });
  lock.packages = Object.fromEntries(Object.entries(lock.packages).toSorted(([a], [b]) => a.localeCompare(b, "en")));
  return { ...files, "package.json": asJson(main), "package-lock.json": asJson(lock) };
}
