// The long runs, which CI leaves out: `npm run stress [name...]`. STRESS_SCALE=0.1 makes each a tenth as long.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { isolated } from "../__test__/harness/isolation.mjs";
import { installModels } from "../__test__/harness/models.mjs";
import { install, programNames } from "../__test__/harness/programs.mjs";
import { installNodePackages, installSystemPrograms, systemParts } from "./setup.mjs";
import { root, run } from "./shared.mjs";

const FOLDER = "__test__/stress";
const SUFFIX = ".test.mjs";
/** These install from the package registries. The others get loopback alone. */
const ONLINE = ["git-install", "fuzz"];
const LONGEST_SUITE_MS = 6 * 3_600_000;

const known = fs.readdirSync(path.join(root, FOLDER)).filter((file) => file.endsWith(SUFFIX)).map((file) => path.basename(file, SUFFIX));
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`There is no suite called ${unknown.join(" or ")}. The suites are: ${known.join(", ")}.`);
  process.exit(2);
}

installSystemPrograms(...systemParts);
installNodePackages();
programNames.forEach((program) => install(program));
await installModels();
run(process.execPath, ["scripts/build.mjs"]);

const failed = names.filter((name) => {
  const test = [process.execPath, "--test", "--test-reporter=spec", `--test-timeout=${LONGEST_SUITE_MS}`, path.join(FOLDER, name + SUFFIX)];
  const [program, ...args] = ONLINE.includes(name) ? test : isolated(test);
  return spawnSync(program, args, { cwd: root, stdio: "inherit" }).status !== 0;
});
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(", ")}`);
  process.exit(1);
}
