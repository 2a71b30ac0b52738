// Fuzzes each parser in fuzz/ with cargo-fuzz. What it learns stays in fuzz/corpus, and a failing input in fuzz/artifacts.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { before, test } from "node:test";
import { root } from "../../scripts/shared.mjs";
import { writeFiles } from "../harness/sandbox.mjs";
import { scaled } from "./scale.mjs";

const SECONDS_FOR_EACH = scaled(120, 5);
const at = (...names) => path.join(root, ...names);
const cargo = (...args) => execFileSync("cargo", args, { cwd: root, env: { ...process.env, PATH }, stdio: ["ignore", "ignore", "inherit"] });
const PATH = [at("fuzz/target/tools/bin"), process.env.PATH].join(path.delimiter);

const texts = (file) => fs.readFileSync(file, "utf8").trimEnd().split("\n====\n");
const contents = (folder, pattern) => fs.readdirSync(at(folder), { recursive: true }).filter((name) => pattern.test(name)).map((name) => fs.readFileSync(at(folder, name)));
const seeds = Object.fromEntries(fs.readdirSync(at("fuzz/seeds")).map((file) => [path.basename(file, ".txt"), texts(at("fuzz/seeds", file))]));
seeds.sound = contents("crates/codec/tests/fixtures", /^tone.*\.(wav|ogg)$/);
seeds.transcript.push(...contents("crates/transcript/tests/fixtures", /\.jsonl$/));
seeds.shell.push(...contents("crates/shell/tests/fixtures", /\.txt$/).map((run) => String(run).slice(2).replace(/\nexit \d+\n/, "\n--\n")));

let program;
before(() => {
  if (spawnSync("cargo", ["fuzz", "--version"], { env: { ...process.env, PATH } }).status !== 0) {
    cargo("install", "cargo-fuzz", "--locked", "--debug", "--root", "fuzz/target/tools");
  }
  // The versions that we ship are the ones to fuzz.
  fs.copyFileSync(at("Cargo.lock"), at("fuzz/Cargo.lock"));
  // A sanitizer would need a nightly compiler.
  cargo("fuzz", "build", "--sanitizer=none", "--dev", "--codegen-units=16", "parsers");
  const host = execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim();
  program = at("fuzz/target", host, "debug/parsers");
});

for (const [parser, samples] of Object.entries(seeds)) {
  test(parser, (t) => {
    const [corpus, artifacts] = [at("fuzz/corpus", parser), at("fuzz/artifacts")];
    writeFiles(corpus, Object.fromEntries(samples.map((sample, index) => [`seed-${index}`, sample])));
    fs.mkdirSync(artifacts, { recursive: true });
    const options = [`-max_total_time=${SECONDS_FOR_EACH}`, "-max_len=4096", "-timeout=60", "-rss_limit_mb=1024", "-verbosity=0", "-print_final_stats=1"];
    const run = spawnSync(program, [...options, `-artifact_prefix=${artifacts}/${parser}-`, corpus], { env: { FUZZ_PARSER: parser }, encoding: "utf8" });
    assert.equal(run.status, 0, run.stderr.slice(-4000));
    const runs = Number(/number_of_executed_units: (\d+)/.exec(run.stderr)[1]);
    assert.ok(runs > samples.length);
    t.diagnostic(`${runs} inputs`);
  });
}
