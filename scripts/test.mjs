// Everything that CI checks, quickest first.
import fs from "node:fs";
import path from "node:path";
import { isolated } from "../__test__/harness/isolation.mjs";
import { installModels } from "../__test__/harness/models.mjs";
import { install, programNames } from "../__test__/harness/programs.mjs";
import { installNodePackages, installRustLinters, installSystemPrograms, installZellij, systemParts } from "./setup.mjs";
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
for (const crates of [[], nativeCrates()]) {
  run("cargo", ["clippy", "--locked", ...crates, "--all-targets", "--", "--deny", "warnings"]);
  run("cargo", ["test", "--locked", ...crates]);
}
// The relay's debug binary. With the selection of `cargo test`, no dependency is compiled again.
run("cargo", ["build", "--locked", "--bins", "--tests"]);
run(process.execPath, ["scripts/build.mjs", "--check"]);

const suites = fs.readdirSync(path.join(root, "__test__")).filter((name) => name.endsWith(".test.mjs"));
// The timeout ends a suite that a failure has left with a server open.
const test = [process.execPath, "--test", "--test-reporter=spec", "--test-concurrency=2", "--test-timeout=900000"];
const [program, ...args] = isolated([...test, ...suites.map((name) => path.join("__test__", name))]);
run(program, args);
