// What programs may rely on, asked of the built product: for each name, a list of facts about it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";
import { BIN } from "../harness/claude.mjs";
import { askMcp } from "../harness/mcp.mjs";
import { relayBinary } from "../harness/relay.mjs";
import { createSandbox, writeFiles } from "../harness/sandbox.mjs";
import { jsonOutputs } from "./json-outputs.mjs";

const LIMITS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
const RELAY_ROUTES = [
  "POST /functions/v1/send-notify",
  "POST /functions/v1/update-reaction",
  "POST /functions/v1/edit-message",
  "POST /functions/v1/telegram-webhook",
  "GET /functions/v1/subscriber",
  "GET /rest/v1/telegram_replies",
  "GET /rest/v1/telegram_inbox",
  "POST /rest/v1/rpc/mark_reply_processed",
  "POST /rest/v1/rpc/set_reply_error",
  "GET /realtime/v1/websocket",
  "GET /health",
];

const readJson = (name) => JSON.parse(fs.readFileSync(path.join(root, name), "utf8"));
const matches = (text, pattern) => Array.from(text.matchAll(pattern), ([, found]) => found);

function* schemaFacts(name, schema) {
  const shapes = schema.anyOf ?? schema.oneOf ?? [schema];
  const factsOf = (shape) => [
    ...[shape.type ?? []].flat(),
    ...(shape.enum ?? []).map((value) => `value ${value}`),
    ...LIMITS.filter((limit) => limit in shape).map((limit) => `${limit} ${shape[limit]}`),
    ...(shape.required ?? []).map((key) => `required ${key}`),
  ];
  yield [name, [...new Set(shapes.flatMap(factsOf))]];
  for (const shape of shapes) {
    for (const [key, inner] of Object.entries(shape.properties ?? {})) yield* schemaFacts(`${name}.${key}`, inner);
    if (shape.items) yield* schemaFacts(`${name}[]`, shape.items);
  }
}

async function commandFacts(output, name, line) {
  const help = await output([...line, "-h"]);
  const section = (title) => new RegExp(`^${title}:\\n((?: +.*\\n|\\n(?= ))+)`, "m").exec(help)?.[1] ?? "";
  const flags = matches(section("Options"), /^ {2,6}((?:-\w, )?--[\w-]+(?: <)?)/gm).flatMap((flag) => flag.replace(" <", " VALUE").split(", "));
  const values = matches(help, /\[possible values: (.*?)\]/g).flatMap((list) => list.split(", ").map((value) => `value ${value}`));
  const variables = matches(help, /\[env: (\w+)/g).map((variable) => `variable ${variable}`);
  const required = matches(section("Arguments"), /^ {2}(<\w+>)/gm).map((_, index) => `required argument ${index + 1}`);
  const subcommands = matches(section("Commands"), /^ {2}([\w-]+)/gm).filter((command) => command !== "help");
  const below = await Promise.all(subcommands.map((command) => commandFacts(output, `${name} ${command}`, [...line, command])));
  return [[`command ${name}`, [...flags, ...values, ...variables, ...required]], ...below.flat()];
}

async function claudeCodeFacts(sandbox, cwd) {
  const { tools } = await askMcp(sandbox, { method: "tools/list" }, { cwd });
  return [
    ["slash commands of Claude Code", Object.keys(readJson(".claude-plugin/plugin.json").commands)],
    ...tools.flatMap((tool) => [...schemaFacts(`tool of Claude Code ${tool.name}`, tool.inputSchema)]),
  ];
}

async function openCodeFacts(output, directory, major) {
  const script = `
    const { connect } = await import(${JSON.stringify(path.join(root, "dist/bridge.js"))});
    const { manifest } = connect(${JSON.stringify({ major, directory, options: {} })}, {});
    process.stdout.write(JSON.stringify(manifest), () => process.exit());`;
  const { tools, commands } = JSON.parse(await output([process.execPath, "--input-type=module", "--eval", script]));
  return [
    [`slash commands of OpenCode ${major}`, commands.map(({ name }) => name)],
    ...tools.flatMap((tool) => [...schemaFacts(`tool of OpenCode ${major} ${tool.name}`, tool.input)]),
  ];
}

async function servedRoutes(relay) {
  const isServed = async (route) => {
    const [method, address] = route.split(" ");
    return ![404, 405].includes((await relay.call(address, method === "POST" ? {} : undefined)).status);
  };
  const served = await Promise.all(RELAY_ROUTES.map(isServed));
  return RELAY_ROUTES.filter((_, index) => served[index]);
}

/** `relay` is a running one, from startRelay(). */
export async function currentSurface(relay) {
  const sandbox = createSandbox();
  async function output(command, options) {
    const { code, stdout, stderr } = await sandbox.finish(command, options);
    assert.equal(code, 0, stderr);
    return stdout;
  }
  try {
    const [schema, manifest, project] = [readJson("schema.json"), readJson("package.json"), sandbox.addProject()];
    const switches = Object.keys(schema.properties).filter((key) => schema.properties[key].anyOf?.some(({ type }) => type === "boolean"));
    writeFiles(sandbox.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": JSON.stringify(Object.fromEntries(switches.map((key) => [key, true]))) });
    const types = fs.readFileSync(path.join(root, "index.d.ts"), "utf8");
    return Object.fromEntries([
      [`package ${manifest.name}`, [...Object.keys(manifest.exports), ...Object.keys(manifest.bin)]],
      ["Node API", matches(types, /^export (?:declare )?\w+ (\w+)/gm)],
      ...(await commandFacts(output, "followthrough", [process.execPath, BIN])),
      ...(await jsonOutputs()),
      ...Array.from(schemaFacts("option ", schema), ([name, facts]) => [name.replace(" .", " ").trim(), facts]),
      ...(await openCodeFacts(output, project, 1)),
      ...(await openCodeFacts(output, project, 2)),
      ...(await claudeCodeFacts(sandbox, project)),
      ...(await commandFacts(output, "followthrough-relay", [relayBinary()])),
      ["routes of the relay", await servedRoutes(relay)],
    ]);
  } finally {
    await sandbox.close();
  }
}

const isDemand = (fact) => [...LIMITS, "required"].includes(fact.split(" ")[0]);

function isImplied(demand, facts) {
  const [kind, bound] = demand.split(" ");
  if (kind === "required") return facts.includes(demand);
  const earlier = Number(facts.find((fact) => fact.startsWith(`${kind} `))?.split(" ")[1]);
  return kind.startsWith("min") ? earlier >= Number(bound) : earlier <= Number(bound);
}

/** How `current` would fail a program that was written for `released`: it may offer more, and demand less. */
export function breaks(released, current) {
  return Object.entries(released).flatMap(([name, facts]) => {
    if (!current[name]) return [`${name} is gone`];
    const lost = facts.filter((fact) => !isDemand(fact) && !current[name].includes(fact));
    const demanded = current[name].filter((fact) => isDemand(fact) && !isImplied(fact, facts));
    return [...lost.map((fact) => `${name} has lost "${fact}"`), ...demanded.map((fact) => `${name} now has "${fact}"`)];
  });
}
