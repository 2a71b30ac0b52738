// Packs a release: `npm run pack-release -- OUT [BINARIES]`. The main tarball holds no binary, and each platform has its own.
// BINARIES has a folder for every platform. Without it, only this machine's platform is packed, from dist/.
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { PLATFORMS, asJson, currentPlatform, lockEntry, platformManifest, readJson } from "./platforms.mjs";
import { capture, root, run } from "./shared.mjs";

function fail(message, code = 1) {
  console.error(message);
  process.exit(code);
}

const [out, binaries] = process.argv.slice(2).map((folder) => path.resolve(folder));
if (!out) fail("Usage: npm run pack-release -- OUT [BINARIES]", 2);

const stage = fs.mkdtempSync(path.join(os.tmpdir(), "followthrough-pack-"));
process.on("exit", () => fs.rmSync(stage, { recursive: true, force: true }));

// npm's provenance check wants each manifest to name the repository that publishes it.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = process.env;
const origin = server && repository ? { repository: { type: "git", url: `git+${server}/${repository}.git` } } : {};
const tarballOf = ({ name, version }) => path.join(out, `${name}-${version}.tgz`);

function createPackage(name, manifest) {
  const folder = path.join(stage, name);
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, "package.json"), asJson({ ...manifest, ...origin }));
  fs.copyFileSync(path.join(root, "LICENSE"), path.join(folder, "LICENSE"));
  return folder;
}

function stagePlatform(platform) {
  const manifest = platformManifest(platform);
  const folder = createPackage(platform, manifest);
  fs.writeFileSync(path.join(folder, "README.md"), `${manifest.description}. Install that package, and it brings this one.\n`);
  for (const file of manifest.files) {
    const source = binaries ? path.join(binaries, platform, file) : path.join(root, "dist", file);
    if (!fs.existsSync(source)) fail(`${source} is missing, and a platform package holds all three libraries.`);
    fs.copyFileSync(source, path.join(folder, file));
  }
  return folder;
}

/** Claude Code installs a plugin's dependencies only from a lock file. */
function lockFile({ name, version, license, bin, engines, optionalDependencies }) {
  const packages = { "": { name, version, license, bin, engines, optionalDependencies } };
  for (const manifest of PLATFORMS.map(platformManifest)) {
    const bytes = platforms.some((platform) => manifest.name.endsWith(platform)) && fs.readFileSync(tarballOf(manifest));
    const integrity = bytes ? `sha512-${createHash("sha512").update(bytes).digest("base64")}` : undefined;
    packages[`node_modules/${manifest.name}`] = { ...lockEntry(manifest), integrity };
  }
  return { name, version, lockfileVersion: 3, requires: true, packages };
}

/** `npm pack` drops package-lock.json, so tar writes this one. With a shrinkwrap, npm would fetch every platform. */
function packMain() {
  const manifest = { ...readJson("package.json"), scripts: undefined, devDependencies: undefined };
  const folder = createPackage("package", manifest);
  for (const name of new Set(["README.md", ...manifest.files.map((pattern) => pattern.split("/")[0])])) {
    fs.cpSync(path.join(root, name), path.join(folder, name), { recursive: true, filter: (file) => !file.endsWith(".node") });
  }
  fs.chmodSync(path.join(folder, manifest.bin.followthrough), 0o755);
  const [{ files }] = Object.values(JSON.parse(capture("npm", ["pack", "--dry-run", "--json"], { cwd: folder })));
  fs.writeFileSync(path.join(folder, "package-lock.json"), asJson(lockFile(manifest)));
  const names = [...files.map((file) => file.path), "package-lock.json"].map((name) => `package/${name}`);
  // Relative names, since GNU tar reads a drive letter as a host.
  run("tar", ["-czf", "main.tgz", ...names], { cwd: stage, env: { ...process.env, COPYFILE_DISABLE: "1" } });
  fs.copyFileSync(path.join(stage, "main.tgz"), tarballOf(manifest));
  return manifest;
}

const platforms = binaries ? PLATFORMS : [currentPlatform()];
if (!fs.existsSync(path.join(root, "dist/bin.cjs"))) fail("dist/ is missing: run npm run build.");
const folders = platforms.map(stagePlatform);
capture("npm", ["pack", "--loglevel=warn", ...folders.map((folder) => `./${path.basename(folder)}`)], { cwd: stage });
fs.mkdirSync(out, { recursive: true });
const manifests = platforms.map(platformManifest);
for (const tarball of manifests.map(tarballOf)) fs.copyFileSync(path.join(stage, path.basename(tarball)), tarball);
// In the order to publish them: the main package must never be there before its binaries.
console.log([...manifests, packMain()].map(tarballOf).join("\n"));
