// Writes docs/options.md from the schema. To change a row, change the option's doc comment in Rust.

/** Each top-level key, in the order of the page, with the page of its feature. */
const PAGES = {
  judge: "judge.md",
  speech: "speech.md",
  telegram: "telegram.md",
  whisper: "transcription.md",
  sessions: "sessions.md#the-agents-tool",
  index: "session-index.md",
  selfImprove: "retrospective.md",
  turnCheck: "turn-check.md",
  overhelm: "overhelm.md",
  advisor: "advisor.md",
  planReview: "plan-review.md",
  reminders: "reminders.md",
  worktree: "worktrees.md",
};

const OPENING = `<!-- Generated from schema.json by scripts/options-page.mjs. -->
# Options

These are all the keys of a [config file](configuration.md). A dot stands for nesting: \`goal.maxMinutes\` under \`judge\` is
\`{ "judge": { "goal": { "maxMinutes": 60 } } }\`. A key with no default is unset.
`;

const variants = (schema) => schema.anyOf ?? [schema];
const keysOf = (schema) => variants(schema).find((variant) => variant.properties)?.properties;

/** Values and paths become code, and a switch needs no list of its values. */
const markdown = (description) =>
  description
    .replaceAll(/\s+/g, " ")
    .replace(": true or false.", ".")
    .replaceAll(/`[^`]*`|(\{[^}]*\}|"[^"]*"|~\/[\w./-]*\w)/g, (whole, literal) => (literal ? `\`${literal}\`` : whole))
    .replaceAll("|", "\\|");

/** `enabled` first, then the plain keys, then the objects. */
function rows(schema, prefix = "") {
  const rank = ([name, option]) => (name === "enabled" ? 0 : keysOf(option) ? 2 : 1);
  const options = Object.entries(keysOf(schema)).toSorted((a, b) => rank(a) - rank(b));
  return options.flatMap(([name, option]) => {
    const value = option.default === null || typeof option.default === "object" ? "" : `\`${JSON.stringify(option.default)}\``;
    const row = `| \`${prefix}${name}\` | ${value} | ${markdown(option.description)} |`;
    if (!keysOf(option)) return [row];
    // An object gets a row of its own only where a word can stand for it.
    return [...(option.anyOf ? [row] : []), ...rows(option, `${prefix}${name}.`)];
  });
}

/** @param {string} schemaText */
export function optionsPage(schemaText) {
  const { $schema: _, ...features } = JSON.parse(schemaText).properties;
  const unlisted = Object.keys(features).filter((key) => !(key in PAGES));
  if (unlisted.length > 0) throw new Error(`Add ${unlisted.join(" and ")} to PAGES in scripts/options-page.mjs.`);
  const sections = Object.entries(PAGES).map(([key, page]) =>
    [
      `## \`${key}\`\n`,
      `${markdown(features[key].description)} See [its page](${page}).\n`,
      "| Key | Default | Meaning |",
      "| --- | --- | --- |",
      `${rows(features[key]).join("\n")}\n`,
    ].join("\n"),
  );
  return [OPENING, ...sections].join("\n");
}
