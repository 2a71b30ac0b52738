// A terminal UI under a private tmux server.
import path from "node:path";
import { until } from "./sandbox.mjs";

export async function openTerminal(sandbox, command, cwd) {
  const socket = path.join(sandbox.root, "tmux");
  const tmux = (...args) => sandbox.finish(["tmux", "-u", "-S", socket, ...args], { cwd, env: { LANG: "C.UTF-8" } });
  await tmux("new-session", "-d", "-x", "130", "-y", "44", "-c", cwd, ...command);
  const screen = async () => (await tmux("capture-pane", "-p")).stdout;
  const see = (pattern, timeoutMs) =>
    until(async () => pattern.exec(await screen())?.input, `${pattern} on the screen`, timeoutMs).catch(async (error) => {
      throw new Error(`${error.message}:\n${await screen()}`);
    });
  return {
    screen,
    see,
    press: (key) => tmux("send-keys", key),
    /** Copies every byte that reaches the terminal from now on to a file. */
    record: (file) => tmux("pipe-pane", `exec tee '${file}' > /dev/null`),
    async enter(text) {
      await tmux("send-keys", "-l", text);
      await until(async () => (await screen()).includes(text.slice(-12)), "the typed text");
      await tmux("send-keys", "Enter");
    },
    close: () => tmux("kill-server"),
  };
}
