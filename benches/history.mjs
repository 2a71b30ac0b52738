// Indexing, search, refresh and audit through the shipped command, on generated histories. Needs Linux and `sqlite3`.
//
//   npm run bench history [sessions...]
//
// The histories are kept for the next run; 1,000 and 10,000 sessions take about 3 GB with their indexes.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../scripts/shared.mjs";
import { generate } from "./history/generate.mjs";
import { sessionTable, turnRows } from "./history/rows.mjs";
import { createWriter, wordOfRank } from "./history/text.mjs";
import { makeTurn } from "./history/turns.mjs";

const FOLDER = path.join(root, "node_modules/.cache/bench/history");
const ROUNDS = 11;
const SCAN_ROUNDS = 3;
/** Longer than the index takes to trust a database's modification time. */
const REST_MS = 2500;
const SEARCHES = [
  { name: "rare word", words: [wordOfRank(50_000)] },
  { name: "common word", words: ["timeout"] },
  { name: "commonest word", words: ["the"] },
  { name: "two rare words", words: [wordOfRank(3000), wordOfRank(5000)] },
  { name: "three common words", words: ["database", "timeout", "error"] },
  { name: "phrase", words: ["tests pass"] },
  { name: "common word, one project", words: ["timeout"], flags: ["--project", "/projects/project-20"] },
];

/**
 * @typedef {import("./history/generate.mjs").Corpus} Corpus
 * @typedef {{ wall: number, afterStart: number, cpu: number, megabytes: number, stdout: string }} Run
 */

/** @type {(command: string[], options: import("node:child_process").SpawnSyncOptions) => { wall: number, output: string[] }} */
function timed([program, ...args], options) {
  const started = performance.now();
  const { status, output } = spawnSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28, ...options });
  const wall = performance.now() - started;
  assert.equal(status, 0, output?.[2]);
  return { wall, output };
}

/** @type {(home: string, ...args: string[]) => Run} */
function followthrough(home, ...args) {
  const command = [process.execPath, "-r", path.join(root, "benches/history/probe.cjs"), path.join(root, "dist/bin.cjs"), ...args];
  const { wall, output } = timed(command, { cwd: home, env: { HOME: home, XDG_DATA_HOME: home }, stdio: ["ignore", "pipe", "pipe", "pipe"] });
  return { wall, stdout: output[1], ...JSON.parse(output[3]) };
}

const sqlite = (/** @type {Corpus} */ { database }, /** @type {string} */ input) => timed(["sqlite3", "-bail", database], { input });
const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const medians = (/** @type {Run[]} */ runs) => ["wall", "afterStart", "cpu"].map((key) => median(runs.map((run) => run[key])));
/** @type {<T>(count: number, run: (round: number) => T) => T[]} */
const repeat = (count, run) => Array.from({ length: count }, (_, round) => run(round));
const row = (/** @type {(string | number)[]} */ ...cells) =>
  console.log(`| ${cells.map((cell) => (typeof cell === "number" ? cell.toFixed(0) : cell)).join(" | ")} |`);
/** @type {(...names: string[]) => void} */
function heading(...names) {
  console.log();
  row(...names);
  row(...names.map(() => "---"));
}

/** @type {(home: string, words: string[], flags?: string[]) => Run} */
function search(home, words, flags = []) {
  const text = words.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ");
  const run = followthrough(home, "sessions", "search", text, "--json", ...flags);
  assert.match(run.stdout, /"ses_/, `nothing was found for ${text}`);
  return run;
}

/** @type {(corpus: Corpus, words: string[]) => number} */
function scan(corpus, words) {
  const where = words.map((word) => `data LIKE '%${word}%'`).join(" AND ");
  const select = `SELECT count(*) FROM (SELECT session_id FROM part WHERE ${where} UNION SELECT session_id FROM session_message WHERE ${where});`;
  return median(repeat(SCAN_ROUNDS, () => sqlite(corpus, select).wall));
}

/** @type {(home: string, corpus: Corpus) => void} */
function measureWholeHistory(home, corpus) {
  fs.rmSync(path.join(home, ".cache"), { recursive: true, force: true });
  heading("Once", "Wall s", "CPU s", "Peak MB", "Result");
  /** @type {(name: string, run: Run, result: string) => void} */
  const report = (name, { wall, cpu, megabytes }, result) => row(name, (wall / 1000).toFixed(1), (cpu / 1000).toFixed(1), megabytes, result);
  const first = search(home, ["the"]);
  report("First indexing", first, `${(fs.statSync(path.join(home, ".cache/followthrough/search.db")).size / 1e6).toFixed(0)} MB index`);
  const audit = followthrough(home, "audit", "--json");
  const { stops } = JSON.parse(audit.stdout);
  assert.equal(stops, corpus.turns);
  report("Audit", audit, `${((stops / audit.wall) * 1000).toFixed(0)} stops a second`);
}

/** @type {(home: string, corpus: Corpus) => Promise<void>} */
async function measureSearches(home, corpus) {
  heading("Search, ms", "Wall", "After Node's start", "CPU", "`LIKE` scan", "Scan / wall");
  row("`--version`", ...medians(repeat(ROUNDS, () => followthrough(home, "--version"))), "", "");
  const scans = SEARCHES.map(({ words }) => scan(corpus, words));
  await sleep(REST_MS);
  search(home, ["the"]);
  for (const [index, { name, words, flags }] of SEARCHES.entries()) {
    const times = medians(repeat(ROUNDS, () => search(home, words, flags)));
    row(name, ...times, scans[index], (scans[index] / times[0]).toFixed(1));
  }
  const inUse = repeat(ROUNDS, () => {
    fs.utimesSync(corpus.database, new Date(), new Date());
    return search(home, SEARCHES[0].words);
  });
  const times = medians(inUse);
  row("rare word, database just written", ...times, scans[0], (scans[0] / times[0]).toFixed(1));
}

/** @type {(home: string, corpus: Corpus) => void} */
function measureRefreshes(home, corpus) {
  heading("A new turn, then a search that finds it, ms", "Wall", "After Node's start", "CPU");
  const writer = createWriter(2);
  for (const original of corpus.long) {
    const session = { ...original };
    const runs = repeat(ROUNDS, (round) => {
      const [turn, word] = [makeTurn(writer), `fresh${session.id.slice(-14)}${round}`];
      sqlite(corpus, `BEGIN; ${turnRows(session, { ...turn, request: `${word} ${turn.request}` }, writer).sql} COMMIT;`);
      return search(home, [word]);
    });
    row(`OpenCode ${session.version}, a session of 3,000 parts`, ...medians(runs));
  }
}

/** Also undoes a run that was interrupted. */
function removeNewTurns(/** @type {Corpus} */ corpus) {
  for (const session of corpus.long) {
    const deletions = ["part", "message", "session_message"].map((table) => `DELETE FROM ${table} WHERE session_id = '${session.id}' AND time_created > ${session.time};`);
    sqlite(corpus, `${deletions.join("")} UPDATE ${sessionTable(session)} SET time_updated = ${session.time} WHERE id = '${session.id}';`);
  }
}

const sizes = process.argv.slice(2);
console.log(`${os.cpus().length} x ${os.cpus()[0].model}, Node ${process.version}, load ${os.loadavg()[0]}, medians of ${ROUNDS}`);
for (const sessions of sizes.length > 0 ? sizes : ["1000", "10000"]) {
  const home = path.join(FOLDER, sessions);
  const corpus = await generate(home, Number(sessions));
  removeNewTurns(corpus);
  console.log(`\n${sessions} sessions, ${corpus.parts} parts, ${corpus.turns} stops, ${(fs.statSync(corpus.database).size / 1e6).toFixed(0)} MB`);
  measureWholeHistory(home, corpus);
  await measureSearches(home, corpus);
  measureRefreshes(home, corpus);
  removeNewTurns(corpus);
}
