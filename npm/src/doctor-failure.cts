// All that `followthrough doctor` can say when the addon, which holds its checks, does not load.
import os = require("node:os");
import path = require("node:path");

/** In the shape of the full report. `error` ends in its fix. */
function report(error: string, asJson: boolean): void {
  const { version } = require("../package.json") as { version: string };
  const text = error.replaceAll(os.homedir() + path.sep, `~${path.sep}`);
  const [, message = text, fix = "Reinstall Followthrough."] = /^(.*?\.) ((?:Run|Reinstall|Install|Build|In a) .*)$/s.exec(text) ?? [];
  const lines = asJson
    ? [JSON.stringify({ version, ok: false, checks: [{ check: "addons", status: "fault", message, fix }], options: {} })]
    : [`Followthrough ${version} on ${process.platform} ${process.arch}`, "", `FAULT addons    ${message}`, `${" ".repeat(16)}Fix: ${fix}`, "", "1 fault."];
  process.stdout.on("error", () => {}).write(`${lines.join("\n")}\n`);
}

export = { report };
