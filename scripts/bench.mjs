// Repeats the figures of docs/benchmarks.md: `npm run bench` for all, or `npm run bench NAME [ARGUMENT...]` for one.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { installNodePackages, installSystemPrograms } from "./setup.mjs";
import { root, run } from "./shared.mjs";

const SOUND_PARTS = ["c++", "cmake", "make", "pkg-config", "ALSA headers"];
const NEED_SOUND = ["speak", "transcribe"];
/** These build what they measure. */
const STANDALONE = ["judge", "relay"];

const files = fs.readdirSync(path.join(root, "benches")).map((file) => path.parse(file));
const known = new Map(files.filter(({ ext }) => ext).map(({ name, base }) => [name, base]));
const [wanted, ...rest] = process.argv.slice(2);
if (wanted && !known.has(wanted)) {
  console.error(`There is no benchmark called ${wanted}. The benchmarks are: ${[...known.keys()].join(", ")}.`);
  process.exit(2);
}
const names = wanted ? [wanted] : [...known.keys()];
const needsSound = names.some((name) => NEED_SOUND.includes(name));

installSystemPrograms("cc", "git", ...(names.includes("relay") ? ["postgresql"] : []), ...(needsSound ? SOUND_PARTS : []));
installNodePackages();
if (names.some((name) => !STANDALONE.includes(name))) {
  run(process.execPath, ["scripts/build.mjs", ...(needsSound ? [] : ["--judge-only"])]);
}

const failed = names.filter((name) => {
  console.log(`\n# ${name}`);
  const file = known.get(name);
  const [program, ...args] = file.endsWith(".rs")
    ? ["cargo", "bench", `--package=followthrough-${name}`, `--bench=${name}`, "--"]
    : [process.execPath, path.join("benches", file)];
  return spawnSync(program, [...args, ...rest], { cwd: root, stdio: "inherit" }).status !== 0;
});
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(", ")}`);
  process.exit(1);
}
