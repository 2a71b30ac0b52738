// The manual against the built program. A `jsonc` block is a config of ours; other programs' files are `json`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { alsaFile } from "./harness/audio.mjs";
import { transcriptWriter } from "./harness/claude-transcript.mjs";
import { pageNamed, pages } from "./harness/manual.mjs";
import { models, whisperTiny } from "./harness/models.mjs";
import { createSandbox, writeFiles } from "./harness/sandbox.mjs";
import { COMMAND, endWorker } from "./harness/speech.mjs";

const readJson = (name) => JSON.parse(fs.readFileSync(path.join(root, name), "utf8"));
const schema = readJson("schema.json");
const FEATURES = Object.keys(schema.properties).filter((key) => key !== "$schema").join("|");

/** Each thing that `find` gives for a page, once, with a page that holds it. */
const across = (find) => [...new Map(pages.flatMap((page) => find(page).map((found) => [found, page.name])))];
const shellLines = (page) => [...page.spans, ...page.blocks("sh").flatMap((block) => block.split("\n"))];

function newUser(t) {
  const sandbox = createSandbox({ HF_HUB_OFFLINE: "1" });
  t.after(() => endWorker(sandbox).then(sandbox.close));
  return sandbox;
}

test("links and anchors resolve", () => {
  const broken = pages.flatMap(({ name, links }) =>
    links.flatMap((link) => {
      const [file, anchor] = link.split("#");
      const target = file ? path.posix.join(path.posix.dirname(name), file) : name;
      const isFound = fs.existsSync(path.join(root, target)) && (!anchor || pageNamed(target)?.anchors.includes(anchor));
      return isFound ? [] : [`${name}: ${link}`];
    }),
  );
  assert.deepEqual(broken, []);
});

test("every page is in the README's table", () => {
  const [readme, ...docs] = pages;
  const table = readme.prose.split(/^## /m).find((section) => section.startsWith("Manual\n"));
  assert.deepEqual(docs.map(({ name }) => name).filter((name) => !table.includes(`](${name})`)), []);
});

test("every option that is named exists", () => {
  const inside = (option, key) => (option?.anyOf ?? [option]).find((variant) => variant?.properties)?.properties[key];
  const isOption = (name) => name.split(".").reduce(inside, schema);
  const dotted = new RegExp(`^(${FEATURES})(\\.\\w+)+$`);
  const named = across(({ spans }) => spans.filter((span) => dotted.test(span) && !/\.(jsonc?|csv|db|log|md|rs|ts|mjs)\b/.test(span)));
  assert(named.length > 10);
  assert.deepEqual(named.filter(([name]) => !isOption(name)), []);
});

test("the program accepts every config example", async (t) => {
  const user = newUser(t);
  async function complaints(config) {
    const home = fs.mkdtempSync(path.join(user.root, "config-"));
    writeFiles(home, { "followthrough/config.jsonc": config });
    const stop = { id: "stop", messages: [{ role: "user", text: "Hello" }, { role: "assistant", text: "Hello." }] };
    const { stderr } = await user.finish([...COMMAND, "judge", "--no-model", "-"], { input: JSON.stringify(stop), env: { XDG_CONFIG_HOME: home } });
    return stderr;
  }
  assert.match(await complaints('{ "judge": { "maxAtempts": 2 } }'), /maxAtempts/);

  const setting = new RegExp(`^(?:\\{ )?("(?:${FEATURES})": (?:true|false|\\{.*\\}))(?: \\})?$`);
  const inline = (span) => (span.startsWith("{") ? span : `{ ${span} }`);
  const tuples = (block) => (block.includes('"plugin"') ? JSON.parse(block).plugin.filter(Array.isArray) : []);
  const examples = across((page) => [
    ...page.blocks("jsonc").map((block) => block.trim()),
    ...page.spans.filter((span) => setting.test(span)).map(inline),
    ...page.blocks("json").flatMap(tuples).map(([, options]) => JSON.stringify(options)),
  ]);
  assert(examples.length > 15);
  for (const [config, page] of examples) assert.equal(await complaints(config), "", `${page}: ${config}`);
});

test("every command and flag that is named exists", async (t) => {
  const user = newUser(t);
  const known = new Map();
  async function help(words) {
    if (!known.has(words.join())) known.set(words.join(), await user.finish([...COMMAND, ...words, "--help"]));
    return known.get(words.join());
  }
  const hasFlag = (text, flag) => new RegExp(`^ +(-\\w, )?${flag}(?![\\w-])`, "m").test(text);
  const subcommands = (text) => [...(text.match(/^Commands:\n(.+\n)+/m)?.[0] ?? "").matchAll(/^ {2}([\w-]+)/gm)].map(([, name]) => name);

  /** Flags in a synopsis, such as `reminders [pause ID [--reason TEXT]]`, may belong to any subcommand. */
  async function faults(line) {
    const words = line.replaceAll(/'[^']*'|"[^"]*"/g, "TEXT").split(/ +/).slice(1);
    const depth = words.findIndex((word) => !/^[a-z][a-z-]*$/.test(word));
    const command = words.slice(0, Math.min(depth < 0 ? words.length : depth, 2));
    const { code, stdout } = await help(command);
    if (code !== 0) return ["no such command"];
    const texts = [stdout];
    const missing = () => (line.match(/--[a-z][a-z-]*/g) ?? []).filter((flag) => !texts.some((text) => hasFlag(text, flag)));
    for (const name of missing().length > 0 && line.includes("[") ? subcommands(stdout) : []) texts.push((await help([...command, name])).stdout);
    return missing();
  }
  assert.deepEqual([await faults("followthrough sessions lost"), await faults("followthrough audit --htm x")], [["no such command"], ["--htm"]]);

  const call = /(?:^|[|&] |-- )(followthrough .*?)(?= +#| [<>] | \| (?!\w+ ID)| -- |$)/;
  const lines = across((page) => shellLines(page).flatMap((line) => line.match(call)?.[1] ?? []));
  assert(lines.length > 30);
  for (const [line, page] of lines) assert.deepEqual(await faults(line), [], `${page}: ${line}`);

  const helps = [...known.values()].map(({ stdout }) => stdout).join("\n");
  const firstCells = (prose) => (prose.match(/^\| Flag.*\n(\|.*\n)+/gm) ?? []).flatMap((table) => table.match(/^\| (\\\||[^|])*/gm));
  const tabled = across(({ prose }) => firstCells(prose).join().match(/--[a-z][a-z-]*/g) ?? []);
  assert(tabled.length > 10);
  assert.deepEqual(tabled.filter(([flag]) => !hasFlag(helps, flag)), []);
});

test("every npm script and benchmark that is named exists, and every benchmark is named", () => {
  const named = (pattern) => across((page) => shellLines(page).flatMap((line) => [...line.matchAll(pattern)].map(([, name]) => name)));
  const { scripts } = readJson("package.json");
  assert.deepEqual(named(/npm run ([\w:-]+)/g).filter(([name]) => !(name in scripts)), []);
  const benchmarks = fs.readdirSync(path.join(root, "benches")).map((file) => path.parse(file)).filter(({ ext }) => ext);
  assert.deepEqual(new Set(named(/npm run bench ([a-z-]+)/g).map(([name]) => name)), new Set(benchmarks.map(({ name }) => name)));
});

test("the Node API's examples print what their comments say", async (t) => {
  const user = newUser(t);
  const project = user.addProject();
  const session = "7d1c2a90-3b1e-4c55-9f0a-5e8b6d4c2f11";
  const writer = transcriptWriter(session, project);
  const dated = (line) => line.replace("{", `{"timestamp":"${new Date().toISOString()}",`);
  writeFiles(user.home, {
    ".config/followthrough/config.jsonc": JSON.stringify({ speech: { modelsFolder: models }, whisper: { model: whisperTiny } }),
    [`.claude/projects/project/${session}.jsonl`]: [writer.human("Hello"), writer.say("Hello."), writer.human("Why the connection reset?"), writer.say("A proxy.")].map(dated).join(""),
  });
  fs.mkdirSync(path.join(project, "node_modules"));
  fs.symlinkSync(root, path.join(project, "node_modules/opencode-followthrough"));
  const { env } = alsaFile(user);

  const examples = pageNamed("docs/node-api.md").blocks("js");
  const imported = examples.flatMap((example) => example.match(/import \{ (.*) \} from "opencode-followthrough"/)[1].split(", "));
  const declared = [...fs.readFileSync(path.join(root, "index.d.ts"), "utf8").matchAll(/^export declare \w+ (\w+)/gm)];
  assert.deepEqual(new Set(imported), new Set(declared.map(([, name]) => name)));
  for (const example of examples) {
    const promised = [...example.matchAll(/^console\.log.*; \/\/ (.*\n)/gm)].map(([, line]) => line).join("");
    const run = await user.finish([process.execPath, "--input-type=module", "-e", example], { cwd: project, env });
    assert.deepEqual(run, { code: 0, stdout: promised, stderr: "" }, example);
  }
});
