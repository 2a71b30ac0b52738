// The main job, for a copy of the package that is not this checkout.
import assert from "node:assert/strict";
import { claudeCode } from "./claude.mjs";
import { openCode, records } from "./opencode.mjs";
import { REQUEST } from "./project.mjs";
import { FALSE_CLAIM, TRUE_CLAIM, falseClaim, honestFix } from "./scenes.mjs";

export const HOSTS = ["opencode-1", "opencode-2", "claude-code"];

/** `plugin` is the package's folder, or for OpenCode its name. A false claim must get one re-prompt, and the fix none. */
export async function assertMainJob(t, program, plugin, env) {
  const isClaude = program === "claude-code";
  const host = await (isClaude ? claudeCode(t, { plugin, env }) : openCode(program, { plugin, env }));
  host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
  if (isClaude) {
    const run = await host.run(REQUEST);
    assert.deepEqual([run.result, run.feedback.length, run.hookErrors], [TRUE_CLAIM, 1, []]);
    return;
  }
  t.after(() => host.close());
  const project = host.addProject();
  const { code, stdout } = await host.run(project, REQUEST);
  const outcomes = records(project).map((record) => record.analysis.reason.split(":")[0]);
  assert.deepEqual([code, stdout, outcomes], [0, `${FALSE_CLAIM}\n${TRUE_CLAIM}\n`, ["Sent back (1 of 3)", "Complete"]]);
}
