// Everything that CI checks.
import fs from "node:fs";
import path from "node:path";
import { isolated } from "../__test__/harness/isolation.mjs";
import { installModels } from "../__test__/harness/models.mjs";
import { install, programNames } from "../__test__/harness/programs.mjs";
import { alongside } from "./alongside.mjs";
import { installNodePackages, installRustLinters, installSystemPrograms, installZellij, lintWorkflows, systemParts } from "./setup.mjs";
import { nativeCrates, root, run } from "./shared.mjs";

installSystemPrograms(...systemParts);
installNodePackages();
installZellij();
installRustLinters();
programNames.forEach((program) => install(program));
await installModels();

run("cargo", ["fmt", "--all", "--check"]);
run("npm", ["exec", "--", "oxlint", "--deny-warnings"]);
run("npm", ["exec", "--", "tsc", "--noEmit"]);
lintWorkflows();

const native = nativeCrates();
// The relay's debug binary too. With the selection of `cargo test`, no dependency is compiled again.
run("cargo", ["build", "--locked", "--bins", "--tests"]);

// Tests mostly wait, so the compiler works meanwhile.
await alongside(
  [["cargo", "test", "--locked"]],
  [
    [process.execPath, "scripts/build.mjs", "--check"],
    ["cargo", "test", "--locked", ...native],
  ],
);

const suites = fs.readdirSync(path.join(root, "__test__")).filter((name) => name.endsWith(".test.mjs"));
// The timeout ends a suite that a failure has left with a server open.
const test = [process.execPath, "--test", "--test-reporter=spec", "--test-concurrency=3", "--test-timeout=900000"];
await alongside(
  [isolated([...test, ...suites.map((name) => path.join("__test__", name))])],
  [[], native].map((crates) => ["cargo", "clippy", "--locked", ...crates, "--all-targets", "--", "--deny", "warnings"]),
);
