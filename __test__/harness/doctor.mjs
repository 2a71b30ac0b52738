// A user who runs `followthrough doctor`, and does what it says.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";
import { closeWithWorker } from "./phone.mjs";
import { binary } from "./programs.mjs";
import { createSandbox, writeFiles } from "./sandbox.mjs";

/** Every file and folder, with its mode and content. */
export function snapshot(folder) {
  const describe = (name) => {
    const stat = fs.lstatSync(path.join(folder, name));
    return [name, stat.mode, stat.isFile() && createHash("sha1").update(fs.readFileSync(path.join(folder, name))).digest("hex")];
  };
  return fs.readdirSync(folder, { recursive: true }).toSorted().map(describe);
}

/** Gives a sandbox the command, and a project to run it in. Its timeout is long, as no test rests on speed. */
export function withDoctor(sandbox, project = sandbox.addProject()) {
  writeFiles(sandbox.root, { "bin/followthrough": `#!/bin/sh\nexec '${process.execPath}' '${root}/dist/bin.cjs' "$@"\n` });
  fs.chmodSync(path.join(sandbox.root, "bin/followthrough"), 0o755);
  sandbox.env.PATH = `${sandbox.root}/bin:${sandbox.env.PATH}`;
  const user = {
    ...sandbox,
    project,
    configure: (options) => writeFiles(sandbox.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": typeof options === "string" ? options : JSON.stringify(options) }),
    shell: (line, options) => sandbox.finish(["sh", "-ec", line], { cwd: project, ...options }),
    text: (flags = "", options = {}) => user.shell(`${options.prefix ?? ""} followthrough doctor ${flags.includes("--timeout") ? "" : "--timeout 60"} ${flags}`, options),
    /** The report, with `faults`, and `says(check)` for that check's lines. */
    async doctor(flags = "", options = {}) {
      const { code, stdout, stderr } = await user.text(`--json ${flags}`, options);
      assert.equal(stderr, "");
      const report = JSON.parse(stdout);
      const faults = report.checks.filter(({ status }) => status === "fault");
      assert.deepEqual([code, report.ok], faults.length > 0 ? [1, false] : [0, true]);
      assert.ok(faults.every(({ fix }) => fix) && !stdout.includes(sandbox.home), stdout);
      const says = (name) => report.checks.filter(({ check }) => check === name).map(({ status, message }) => `${status}: ${message}`).join("\n");
      return { ...report, stdout, faults, says };
    },
    async healthy(flags, options) {
      const report = await user.doctor(flags, options);
      assert.deepEqual(report.faults, []);
      return report;
    },
    /** The one fault, whose "check: message fix" must match. */
    async fault(pattern, flags, options) {
      const { faults } = await user.doctor(flags, options);
      assert.equal(faults.length, 1, JSON.stringify(faults));
      assert.match(`${faults[0].check}: ${faults[0].message} ${faults[0].fix}`, pattern);
      return faults[0];
    },
    /** Runs the command that a fix names. */
    async apply({ fix }, options) {
      const { code, stderr } = await user.shell(commandOf(fix), options);
      assert.equal(code, 0, stderr);
    },
  };
  return user;
}

export const commandOf = (fix) => /\brun `([^`]+)`/i.exec(fix)[1];

/** Someone whose Claude Code loads this checkout. */
export function newUser(t, options) {
  const sandbox = createSandbox();
  sandbox.env.PATH = `${path.dirname(binary("claude-code"))}:${sandbox.env.PATH}`;
  writeFiles(sandbox.home, { ".claude/settings.json": JSON.stringify({ env: { CLAUDE_CODE_PLUGIN_DIRS: path.resolve(root) } }) });
  t.after(() => closeWithWorker(sandbox));
  const user = withDoctor(sandbox);
  if (options) user.configure(options);
  return user;
}
