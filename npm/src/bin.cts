#!/usr/bin/env node
import addon = require("./addon.cjs");

try {
  process.exitCode = addon.load().runCommandLine(process.argv.slice(2), addon.variables(), process.cwd());
} catch (error) {
  const { message } = error as Error;
  if (process.argv[2] === "hook") {
    // Nobody reads what the hook in the background prints.
    if (process.argv[3] !== "claude-code-mail") (require("./hook-failure.cjs") as typeof import("./hook-failure.cjs")).announce(message);
  } else if (process.argv[2] === "doctor") {
    (require("./doctor-failure.cjs") as typeof import("./doctor-failure.cjs")).report(message, process.argv.includes("--json"));
    process.exitCode = 1;
  } else {
    process.stderr.write(`${message}\n`);
    process.exitCode = 1;
  }
}
