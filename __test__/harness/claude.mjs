// Drives the real Claude Code, with this checkout as its plugin and a scripted model.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";
import { startMessagesApi } from "./claude-model.mjs";
import { binary } from "./programs.mjs";
import { FILES } from "./project.mjs";
import { createSandbox, until, writeFiles } from "./sandbox.mjs";

export const BIN = path.join(root, "dist/bin.cjs");
export const TOOL_PREFIX = "mcp__plugin_followthrough_followthrough__";
const KEY = "dummy-key-for-the-scripted-model";

const parseLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));

/**
 * A scratch home and project, removed when the test `t` ends. `options` are Followthrough's, `settings` are the host's,
 * and `plugin` is a folder to load in place of the checkout, or false for none.
 */
export async function claudeCode(t, { env, options, settings = {}, plugin = true } = {}) {
  const program = binary("claude-code");
  const model = await startMessagesApi();
  const sandbox = createSandbox({
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    SHELL: "/bin/bash",
    ...env,
  });
  const config = path.join(sandbox.home, ".claude");
  const { TMPDIR, PATH } = sandbox.env;
  Object.assign(sandbox.env, { CLAUDE_CONFIG_DIR: config, CLAUDE_CODE_TMPDIR: TMPDIR, XDG_RUNTIME_DIR: TMPDIR, PATH: `${path.dirname(program)}:${PATH}` });
  const project = sandbox.addProject(FILES);
  const answeredDialogs = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
    projects: { [project]: { hasTrustDialogAccepted: true } },
  };
  writeFiles(config, { ".claude.json": JSON.stringify(answeredDialogs), "settings.json": JSON.stringify(settings) });
  if (options) writeFiles(sandbox.env.XDG_CONFIG_HOME, { "followthrough/config.jsonc": JSON.stringify(options) });

  const allowed = ["Bash", "Read", "Write", "Agent", `${TOOL_PREFIX}reflection`, `${TOOL_PREFIX}set_reflection`];
  const flags = ["--permission-mode", "manual", `--allowedTools=${allowed.join()}`, ...(plugin ? ["--plugin-dir", plugin === true ? root : plugin] : [])];
  const id = randomUUID();
  const transcript = (session = id) => {
    const folder = path.join(config, "projects");
    const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [];
    const name = names.find((entry) => entry.endsWith(`${session}.jsonl`));
    return name && path.join(folder, name);
  };
  const closers = [];
  t.after(async () => {
    for (const close of closers) await close();
    await sandbox.close();
    model.close();
  });

  return {
    ...sandbox,
    model,
    project,
    id,
    transcript,
    shell: (command, more) => ({ tool: "Bash", args: { command, ...more } }),
    write: (name, content) => ({ tool: "Write", args: { file_path: path.join(project, name), content } }),
    claude: (...args) => sandbox.finish([program, ...args], { cwd: project }),
    reflection: (name) => fs.readFileSync(path.join(project, ".reflection", name), "utf8"),
    /** One `claude -p` in the session: its result, and what our hook told the user and the agent. */
    async run(prompt, ...args) {
      const records = () => (transcript() ? parseLines(fs.readFileSync(transcript(), "utf8")) : []);
      const known = records().length;
      const command = [program, "-p", "--output-format", "json", known ? "--resume" : "--session-id", id, ...flags, ...args];
      const { code, stdout, stderr } = await sandbox.finish(command, { cwd: project, input: prompt });
      const attached = (type) => records().slice(known).map((record) => record.attachment).filter((item) => item?.type === type);
      return {
        code,
        stderr,
        result: parseLines(stdout).at(-1)?.result,
        notices: attached("hook_system_message").map((item) => item.content),
        feedback: attached("hook_blocking_error").map((item) => item.blockingError.blockingError),
        hookErrors: attached("hook_non_blocking_error"),
      };
    },
    /** The terminal UI, under tmux. */
    async terminal({ resume = false } = {}) {
      const socket = path.join(sandbox.root, "tmux");
      const variables = { ...sandbox.env, TERM: "xterm", LANG: "C.UTF-8" };
      const tmux = (...args) => execFileSync("tmux", ["-S", socket, ...args], { cwd: project, env: variables, encoding: "utf8" });
      const pid = Number(tmux("new", "-dPF", "#{pane_pid}", "-x", "200", "-y", "100", program, resume ? "--resume" : "--session-id", id, ...flags));
      tmux("set", "-s", "exit-empty", "off");
      closers.push(() => (tmux("kill-server"), until(() => !isRunning(pid), "the terminal to close")));
      const screen = () => tmux("capture-pane", "-p");
      const shows = (pattern) =>
        until(() => pattern.test(screen()), pattern, 60_000).catch((error) => {
          throw new Error(`${error.message} on:\n${screen().trim()}`);
        });
      await shows(/mode on/);
      return {
        pid,
        screen,
        shows,
        press: (key) => tmux("send-keys", key),
        async type(text) {
          tmux("send-keys", "-l", text);
          await until(() => screen().split("❯").at(-1).includes(text), `${text} to be typed`);
          tmux("send-keys", "Enter");
        },
      };
    },
  };
}

/** A zombie has ended too: in a container, nothing may collect it. */
export function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).trim().startsWith("Z");
  } catch {
    return false;
  }
}
