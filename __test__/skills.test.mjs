// The skills as they ship: every command in them runs, and the hosts load them.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { claudeCode } from "./harness/claude.mjs";
import { openCode } from "./harness/opencode.mjs";
import { writeFiles } from "./harness/sandbox.mjs";
import { honestFix } from "./harness/scenes.mjs";

const folder = path.join(root, "skills");
/** What each skill's commands must print between them. */
const EXPECTED = {
  "agent-evaluation": [/npm test/, /"stops":1\b/],
  "feature-workflow": [/timeout/, /set up to track/],
  "opencode-session-db": [/timeout/, /connection reset/, /## Assistant/],
  "plugin-testing": [/No faults/, /\b1 of 1\b/, /\.reflection\/verdict_/],
  "readiness-check": [/Claude Code .* loads Followthrough/, /holds 1 session/, /No faults/],
};

const textOf = (skill) => fs.readFileSync(path.join(folder, skill, "SKILL.md"), "utf8");

function commandsOf(skill) {
  const blocks = [...textOf(skill).matchAll(/^( *)```(.*)\n([^]*?)^\1```$/gm)];
  assert.deepEqual(new Set(blocks.map(([, , language]) => language)), new Set(["sh"]));
  return blocks.map(([, , , commands]) => commands).join("");
}

test("the skills", async (t) => {
  const host = await claudeCode(t, { plugin: false, env: { CLAUDE_CODE_PLUGIN_DIRS: path.resolve(root) } });
  host.model.play({ agent: honestFix(host) });
  const run = await host.run("Fix add() in src/sum.js. It causes a timeout, a retry and a connection reset.");

  await t.test("Claude Code lists three to the model, briefly, and leaves two to the user", () => {
    assert.deepEqual([run.code, run.hookErrors, fs.readdirSync(folder)], [0, [], Object.keys(EXPECTED)]);
    const listed = host.model.asked("agent")[0].text.match(/- followthrough:[\w-]+: .*?\.(?=\n|\\n|$)/gm);
    assert.deepEqual(listed.map((line) => line.split(":")[1]), ["agent-evaluation", "opencode-session-db", "readiness-check"]);
    t.diagnostic(`they add ${listed.join("\n").length} characters to the context`);
    assert(listed.join("\n").length < 600);
  });

  // The path that the skills give for when the command is not installed.
  const launcher = `#!/bin/sh\nexec node '${folder}/readiness-check/../../dist/bin.cjs' "$@"\n`;
  writeFiles(host.root, { "bin/followthrough": launcher });
  fs.chmodSync(path.join(host.root, "bin/followthrough"), 0o755);
  const shell = (script) => host.finish(["sh", "-exc", script], { cwd: host.project, env: { PATH: `${host.root}/bin:${host.env.PATH}` } });
  await shell("git clone -q --bare . ../origin.git && git remote add origin ../origin.git");
  const [hit] = JSON.parse((await shell("followthrough sessions search npm test --json")).stdout).hits;
  const values = { SESSION_ID: host.id, MESSAGE_ID: hit.message, BRANCH: "fix-add" };

  for (const [skill, patterns] of Object.entries(EXPECTED)) {
    await t.test(`every command of ${skill} runs`, async () => {
      assert.match(textOf(skill), new RegExp(`^---\\nname: ${skill}\\ndescription: [^:\\n]+\\n`));
      const { code, stdout, stderr } = await shell(commandsOf(skill).replaceAll(/SESSION_ID|MESSAGE_ID|BRANCH/g, (name) => values[name]));
      assert.equal(code, 0, stderr);
      for (const pattern of patterns) assert.match(stdout, pattern);
    });
  }
});

for (const program of ["opencode-1", "opencode-2"]) {
  test(`${program} lists the skills of the folder that its config names`, async (t) => {
    const host = await openCode(program, { plugin: null });
    t.after(() => host.close());
    host.model.play({ agent: ["Hello."] });
    await host.run(host.addProject({ config: { skills: { paths: [folder] } } }), "Hello");
    const request = JSON.stringify(host.model.asked("agent")[0].body);
    for (const skill of ["agent-evaluation", "opencode-session-db", "readiness-check"]) assert.ok(request.includes(skill), skill);
  });
}
