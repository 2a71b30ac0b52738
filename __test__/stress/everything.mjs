// A user who has every feature on.
import fs from "node:fs";
import path from "node:path";
import { turnEverythingOn as turnOn } from "../harness/everything.mjs";
import { sql } from "../harness/history.mjs";
import { ACCEPT } from "../harness/scenes.mjs";

export const RULES = { "AGENTS.md": "# Rules\n\nKeep each function short.\n" };
export const isAudit = (prompt) => prompt.includes("Audit one turn") && !prompt.includes("=====NEXT TASK=====");

/** What a model with no objection says to one of our calls. */
export function assent(prompt) {
  const pass = JSON.stringify({ verdict: "PASS", violations: [] });
  return isAudit(prompt) ? pass : `${ACCEPT}\n=====NEXT TASK=====\n${pass}`;
}

/** With budgets that a long run does not use up. */
export const turnEverythingOn = (sandbox, judge = {}) =>
  turnOn(sandbox, { judge: { maxCallsPerDay: 10_000, timeoutSeconds: 300, ...judge }, speech: { engine: "os", mode: "long" } });

export const query = (sandbox, statement) => sql(path.join(sandbox.state, "state.db"), statement);

export function logOf(sandbox) {
  const file = path.join(sandbox.state, "followthrough.log");
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
}
