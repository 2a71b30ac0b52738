// Stored files as fixtures. A database is kept as SQL, and paths and times are made to fit where a sample is restored.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { writeFiles } from "../harness/sandbox.mjs";

const ROOT = "{{root}}";
const ABOUT = "sample.json";
const OURS = [
  /^home\/\.(config|local\/state)\/followthrough\//,
  /^home\/\.config\/opencode\/tts\.json$/,
  /^home\/\.(cache|claude)\/(supervisor|session-self-improve)\//,
  /^home\/\.agents\//,
  /^project-1\/\.(followthrough\.jsonc$|reflection\/|tts\/|opencode\/reminders\/)/,
];
/** These mean nothing once their process has ended, or would hide the sample from git. */
const PASSING = /\.(lock|log|db-wal|db-shm|gitignore)$|\/(mailboxes|at-work)\//;

const DUMP = `
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
print(*database.iterdump(), "PRAGMA user_version = %d;" % database.execute("PRAGMA user_version").fetchone(), sep="\\n")`;
const LOAD = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())";
const ROWS = `
import json, sqlite3, sys
database = sqlite3.connect(sys.argv[1], timeout=10)
database.row_factory = sqlite3.Row
tables = [row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'")]
print(json.dumps({table: [dict(row) for row in database.execute("SELECT * FROM " + table)] for table in tables}))`;

const python = (script, database, input) => execFileSync("python3", ["-X", "utf8", "-c", script, database], { input, encoding: "utf8" });
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).filter((name) => fs.lstatSync(path.join(folder, name)).isFile());

/** Each table's rows. */
export const rowsOf = (database) => JSON.parse(python(ROWS, database));

/** `about` is whatever the test must know to find its way in the sample. `others` are files of the hosts to keep too. */
export function saveSample(sandbox, folder, about, others = []) {
  const isKept = (name) => others.includes(name) || (OURS.some((pattern) => pattern.test(name)) && !PASSING.test(name));
  for (const name of filesIn(sandbox.root).filter(isKept)) {
    const file = path.join(sandbox.root, name);
    const [saved, text] = name.endsWith(".db") ? [`${name}.sql`, python(DUMP, file)] : [name, fs.readFileSync(file, "utf8")];
    writeFiles(folder, { [saved]: text.replaceAll(sandbox.root, ROOT) });
  }
  writeFiles(folder, { [ABOUT]: `${JSON.stringify({ ...about, savedAt: Date.now() }, null, 2)}\n` });
}

/** Much of what we store expires, so a sample is made to look as if it had been saved this moment. */
function movedInTime(text, milliseconds) {
  const later = (iso) => new Date(Date.parse(iso) + milliseconds).toISOString().replace(iso.includes(".") ? "" : /\.\d+/, "");
  return text.replace(/(?<![\da-f.-])1[7-9]\d{11}(?![\da-f])/g, (time) => Number(time) + milliseconds).replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, later);
}

/** Returns the sample's `about`, and the text of each restored file but the databases. */
export function restoreSample(folder, sandbox) {
  const about = JSON.parse(fs.readFileSync(path.join(folder, ABOUT), "utf8"));
  const age = Math.floor((Date.now() - about.savedAt) / 1000) * 1000;
  const files = {};
  for (const saved of filesIn(folder).filter((name) => name !== ABOUT)) {
    const name = movedInTime(saved, age);
    const text = movedInTime(fs.readFileSync(path.join(folder, saved), "utf8"), age).replaceAll(ROOT, sandbox.root);
    const file = path.join(sandbox.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    if (name.endsWith(".db.sql")) python(LOAD, file.slice(0, -".sql".length), text);
    else fs.writeFileSync(file, (files[name] = text), { mode: 0o600 });
  }
  return { about, files };
}
