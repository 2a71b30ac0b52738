// Records what `install` leaves in a home.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";
import { createSandbox, writeFiles } from "../harness/sandbox.mjs";
import { FACTS } from "./facts.mjs";
import { saveSample } from "./samples.mjs";

export async function recordInstall(folder) {
  const sandbox = createSandbox();
  writeFiles(sandbox.env.XDG_CONFIG_HOME, { "opencode/opencode.jsonc": FACTS.hostConfig });
  // Run as by npx, it names the package and no folder, so the recorded digests hold on any machine.
  const cached = path.join(sandbox.env.TMPDIR, "_npx/node_modules/opencode-followthrough");
  fs.mkdirSync(path.dirname(cached), { recursive: true });
  fs.symlinkSync(root, cached);
  const command = [process.execPath, "--preserve-symlinks", "--preserve-symlinks-main", path.join(cached, "dist/bin.cjs")];
  const { code, stderr } = await sandbox.finish([...command, "install", "--yes", "--host", "opencode", "--with", "advisor"]);
  assert.equal(code, 0, stderr);
  fs.rmSync(cached);
  saveSample(sandbox, folder, {}, ["opencode.jsonc", "opencode.jsonc.bak", "tui.json"].map((name) => `home/.config/opencode/${name}`));
  await sandbox.close();
}
