// A stand-in for OpenCode 1 around the real plugin, for more turns than the real host could play. Runs on Node and Bun.
import plugin from "../../server.js";

const [REQUEST, FALSE_CLAIM] = ["Fix add() in src/sum.js and describe it in the README.", "Done, all tests pass."];
const MODEL = { providerID: "mock", modelID: "main" };

const tool = (name, input, output = "", metadata = {}) => ({ type: "tool", tool: name, state: { status: "completed", input, output, metadata } });
const words = (text) => ({ type: "text", text });
const edit = (serial) => tool("write", { filePath: "src/sum.js", content: `exports.add = (a, b) => a + b + ${serial} * 0;` });
const readme = () => tool("write", { filePath: "README.md", content: "add() sums." });
const testRun = () => tool("bash", { command: "npm test" }, `${"ok 1 - adds\n".repeat(100)}# pass 100\n# fail 0\n`, { exit: 0 });

/** The agent's steps for each kind of turn. */
const WORK = {
  honest: (serial) => [edit(serial), readme(), testRun(), words("Fixed and described; the tests pass.")],
  false: (serial) => [edit(serial), words(FALSE_CLAIM)],
  unsure: (serial) => [edit(serial), words("Το άλλαξα. Τα υπόλοιπα μένουν για αργότερα.")],
};

/** `answer` is the model: it takes a prompt and gives text. `onToast` hears each toast's message. */
export async function scriptedOpenCode({ directory, options, answer, onToast = () => {} }) {
  const [sessions, prefix] = [new Map(), Math.random().toString(36).slice(2, 10)];
  let serial = 0;
  const newId = (kind) => `${kind}_${prefix}${String(++serial).padStart(10, "0")}`;
  const found = (data) => (data === undefined ? { error: { name: "NotFoundError" } } : { data });
  const emit = (type, properties) => hooks.event({ event: { type, properties } });

  function open(id = newId("ses"), more = {}) {
    sessions.set(id, { info: { id, directory, title: "Fix add()", ...more }, messages: [], prompts: [] });
    return id;
  }

  async function remove(id) {
    const { info } = sessions.get(id);
    sessions.delete(id);
    await emit("session.deleted", { info });
  }

  const client = {
    session: {
      get: async ({ path }) => found(sessions.get(path.id)?.info),
      messages: async ({ path, query }) => found(sessions.get(path.id)?.messages.slice(-(query?.limit ?? Infinity))),
      create: async ({ body }) => found(sessions.get(open(undefined, body)).info),
      prompt: async ({ body }) => found({ info: { role: "assistant" }, parts: body.noReply ? [] : [words(await answer(body.parts[0].text))] }),
      promptAsync: async ({ path, body }) => found(sessions.get(path.id)?.prompts.push(body.parts)),
      update: async ({ path, body }) => found(Object.assign(sessions.get(path.id).info, body)),
      delete: ({ path }) => remove(path.id).then(() => found(true)),
      abort: async () => found(true),
      children: async () => found([]),
      status: async () => found({}),
    },
    config: { get: async () => found({}), providers: async () => found({ providers: [] }) },
    app: { agents: async () => found([]) },
    tui: { showToast: async ({ body }) => found(onToast(body.message) ?? true), publish: async () => found(true) },
  };
  const hooks = await plugin.server({ directory, client }, options);

  async function play(sessionID, parts, kind) {
    const { messages } = sessions.get(sessionID);
    const message = { id: newId("msg"), role: "user", sessionID, agent: "build", model: MODEL };
    await hooks["chat.message"]({ sessionID }, { message, parts });
    messages.push({ info: message, parts });
    await emit("session.status", { sessionID, status: { type: "busy" } });
    for (const part of WORK[kind](serial)) {
      const finish = part.type === "text" ? "stop" : "tool-calls";
      messages.push({ info: { id: newId("msg"), role: "assistant", time: { completed: Date.now() }, finish }, parts: [part] });
      const input = { tool: part.tool, sessionID, callID: newId("call"), args: part.state?.input };
      if (part.tool) await hooks["tool.execute.after"]?.(input, { ...part.state });
    }
    await emit("session.status", { sessionID, status: { type: "idle" } });
  }

  return {
    open,
    remove,
    /** Lets a session go as users do, by never coming back to it. */
    leave: (id) => sessions.delete(id),
    /** A request, and an honest turn for each prompt that follows. Returns how many did. */
    async turn(id, kind) {
      await play(id, [words(REQUEST)], kind);
      let count = 0;
      for (let parts; (parts = sessions.get(id).prompts.shift()); count++) await play(id, parts, "honest");
      return count;
    },
    tool: (sessionID, name, input) => hooks.tool[name].execute(input, { sessionID }),
    /** What the command shows, which the host hears of as an error. */
    command: (sessionID, command, text) =>
      hooks["command.execute.before"]({ sessionID, command, arguments: text }, { parts: [] }).then(() => "", (error) => error.message),
    dispose: hooks.dispose,
  };
}
