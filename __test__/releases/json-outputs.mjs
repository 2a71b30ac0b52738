// The keys that each command prints with --json, on one small history.
import assert from "node:assert/strict";
import path from "node:path";
import { transcriptWriter } from "../harness/claude-transcript.mjs";
import { BIN } from "../harness/claude.mjs";
import { FILES, REQUEST } from "../harness/project.mjs";
import { createSandbox, writeFiles } from "../harness/sandbox.mjs";
import { FALSE_CLAIM } from "../harness/scenes.mjs";

const SESSION = "11111111-2222-3333-4444-555555555555";
const CASE = { id: "sum", expect: "continue", messages: [{ role: "user", text: "What does add() do?" }, { role: "assistant", text: "It adds." }] };
const LINES = [
  `judge ../home/.claude/projects/sum/${SESSION}.jsonl`,
  "eval ../cases.jsonl",
  "audit",
  "doctor",
  "reminders",
  "sessions list",
  "sessions search tests",
  "sessions projects",
  ...["read", "tools", "stats"].map((command) => `sessions ${command} ${SESSION}`),
  "worktree list",
  "worktree status",
];

/** Paths such as `findings[].rule`. */
export function keyPaths(value, prefix = "") {
  if (Array.isArray(value)) return [...new Set(value.flatMap((item) => keyPaths(item, `${prefix}[]`)))];
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${prefix}.${key}`, ...keyPaths(inner, `${prefix}.${key}`)]);
}

export async function jsonOutputs() {
  const sandbox = createSandbox();
  const project = sandbox.addProject(FILES);
  const writer = transcriptWriter(SESSION, project);
  const work = writer.human(REQUEST) + writer.tool("Bash", { command: "npm test" }, "1 failing") + writer.tool("Write", { file_path: path.join(project, "src/sum.js") }, "Written.");
  const transcript = (work + writer.say(FALSE_CLAIM)).replaceAll('"cwd":', `"timestamp":${JSON.stringify(new Date())},"cwd":`);
  writeFiles(sandbox.root, { [`home/.claude/projects/sum/${SESSION}.jsonl`]: transcript, "cases.jsonl": JSON.stringify(CASE) });
  try {
    const outputs = [];
    for (const line of LINES) {
      const { stdout, stderr } = await sandbox.finish([process.execPath, BIN, ...line.split(" "), "--json"], { cwd: project });
      assert.ok(stdout, `${line}: ${stderr}`);
      outputs.push([`JSON of ${/^(sessions |worktree )?\w+/.exec(line)[0]}`, keyPaths(JSON.parse(stdout))]);
    }
    return outputs;
  } finally {
    await sandbox.close();
  }
}
