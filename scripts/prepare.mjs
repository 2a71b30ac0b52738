// npm's `prepare`: builds a package that comes from git, and an unbuilt checkout that is being packed or linked.
import fs from "node:fs";
import path from "node:path";
import { root, run } from "./shared.mjs";

const { INIT_CWD: startedIn = root, npm_command: command, FOLLOWTHROUGH_BUILD: flags = "" } = process.env;
const isInCheckout = path.join(fs.realpathSync(startedIn), path.sep).startsWith(root);
// For a git URL, npm first runs such an install in its clone, and then this script again from outside.
const isInstallingTools = isInCheckout && ["ci", "install"].includes(command);
const isBuilt = fs.existsSync(path.join(root, `dist/followthrough.${process.platform}-${process.arch}.node`));

if (!isInstallingTools && !isBuilt) run(process.execPath, ["scripts/build.mjs", ...flags.split(" ").filter(Boolean)]);
