// A user who has every feature on.
import fs from "node:fs";
import path from "node:path";
import { sql } from "../harness/history.mjs";
import { startPhone } from "../harness/phone.mjs";
import { writeFiles } from "../harness/sandbox.mjs";
import { ACCEPT } from "../harness/scenes.mjs";
import { standInSystemVoice } from "../harness/speech.mjs";

const SWITCHES = ["sessions", "index", "selfImprove", "turnCheck", "overhelm", "advisor", "planReview", "reminders", "worktree"];

export const RULES = { "AGENTS.md": "# Rules\n\nKeep each function short.\n" };
export const isAudit = (prompt) => prompt.includes("Audit one turn") && !prompt.includes("=====NEXT TASK=====");

/** What a model with no objection says to one of our calls. */
export function assent(prompt) {
  const pass = JSON.stringify({ verdict: "PASS", violations: [] });
  return isAudit(prompt) ? pass : `${ACCEPT}\n=====NEXT TASK=====\n${pass}`;
}

/** Writes the sandbox's config. Telegram and the system's voice are stand-ins. */
export async function turnEverythingOn(sandbox, judge = {}) {
  const phone = await startPhone({ floodControl: false });
  const options = {
    ...Object.fromEntries(SWITCHES.map((key) => [key, true])),
    judge: { maxCallsPerDay: 10_000, timeoutSeconds: 300, ...judge },
    speech: { engine: "os", mode: "long" },
    telegram: phone.options,
  };
  writeFiles(sandbox.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": JSON.stringify(options) });
  return { ...phone, voice: standInSystemVoice(sandbox) };
}

export const query = (sandbox, statement) => sql(path.join(sandbox.state, "state.db"), statement);

export function logOf(sandbox) {
  const file = path.join(sandbox.state, "followthrough.log");
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
}
