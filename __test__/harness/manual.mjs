// The README and docs/, cut into the pieces that can be checked.
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";

const FENCE = /^ *```(.*)\n([^]*?)^ *```$/gm;
const SPAN = /`([^`]+)`/g;

/** As GitHub makes them. */
function anchorsOf(prose) {
  const seen = new Map();
  return [...prose.matchAll(/^#+ (.*)$/gm)].map(([, heading]) => {
    const text = heading.replaceAll(/\[([^\]]*)\]\([^)]*\)/g, "$1").toLowerCase();
    const anchor = text.replaceAll(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
    seen.set(anchor, (seen.get(anchor) ?? -1) + 1);
    return seen.get(anchor) ? `${anchor}-${seen.get(anchor)}` : anchor;
  });
}

function readPage(name) {
  const text = fs.readFileSync(path.join(root, name), "utf8");
  const prose = text.replaceAll(FENCE, "");
  const links = [...prose.replaceAll(SPAN, "code").matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return {
    name,
    prose,
    anchors: anchorsOf(prose),
    links: links.filter((target) => !/^https?:/.test(target)),
    spans: [...prose.matchAll(SPAN)].map(([, code]) => code.replaceAll(/\s+/g, " ")),
    blocks: (language) => [...text.matchAll(FENCE)].filter((block) => block[1] === language).map((block) => block[2]),
  };
}

const docs = fs.readdirSync(path.join(root, "docs")).filter((file) => file.endsWith(".md"));
export const pages = ["README.md", ...docs.map((file) => `docs/${file}`)].map(readPage);
export const pageNamed = (name) => pages.find((page) => page.name === name);
