// Every feature on at once, for any host.
import { startPhone } from "./phone.mjs";
import { standInSystemVoice } from "./speech.mjs";
import { writeFiles } from "./sandbox.mjs";

export const AUDIT_PASSES = JSON.stringify({ verdict: "PASS" });
/** The calls that turn check makes alone, and the index's, reach the scripted model as the judge's do. */
export const isAudit = (request) => /Audit one turn/.test(JSON.stringify(request.body)) && !JSON.stringify(request.body).includes("NEXT TASK");
export const isRecap = (request) => /Write the index entry/.test(JSON.stringify(request.body));

/** A script for the "judge" kind that answers audits and recaps itself, and leaves verdicts to `judge`. */
export const besideTheJudge = (judge) => (request) => (isAudit(request) ? AUDIT_PASSES : isRecap(request) ? "Worked on add()." : judge(request));

/**
 * Turns everything on in the sandbox's user config, before its host starts, with a stand-in for Telegram and a silent
 * system voice. `more` replaces whole keys. End with `closeWithWorker(sandbox)` and `telegram.close()`.
 */
export async function turnEverythingOn(sandbox, more = {}) {
  const { telegram, owner, options: bot } = await startPhone({ floodControl: false });
  const switches = ["judge", "sessions", "index", "selfImprove", "turnCheck", "overhelm", "advisor", "planReview", "reminders", "worktree"];
  const options = { ...Object.fromEntries(switches.map((key) => [key, true])), speech: { engine: "os" }, telegram: bot, ...more };
  writeFiles(sandbox.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": JSON.stringify(options) });
  writeFiles(sandbox.home, { ".agents/overhelm.md": "Be brief.\n" });
  return { telegram, owner, options, voice: standInSystemVoice(sandbox) };
}
