// What differs between OpenCode 1 and 2: config, tool names, routes and message shapes.

const limit = { context: 200_000, output: 8000 };
const call = (tool, args) => ({ tool, args });
const todoList = (open) => open.map((content) => ({ content, status: "pending", priority: "high" }));

const version1 = {
  major: 1,
  config: (baseURL) => ({
    enabled_providers: ["mock"],
    provider: {
      mock: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL, apiKey: "unused" },
        models: {
          main: { tool_call: true, limit },
          other: { tool_call: true, limit, reasoning: true, variants: { high: { reasoningEffort: "high" } } },
        },
      },
    },
    autoupdate: false,
    lsp: false,
    formatter: false,
  }),
  standalone: [],
  exportCommand: ["export"],
  tools: {
    shell: (command) => call("bash", { command, description: "Run it" }),
    write: (filePath, content) => call("write", { filePath, content }),
    todos: (...open) => call("todowrite", { todos: todoList(open) }),
    subagent: (prompt) => call("task", { description: "Help", prompt, subagent_type: "general" }),
  },
  eventRoute: "/global/event",
  readEvent: ({ payload }) => ({ type: payload.type, data: payload.properties ?? {} }),
  isEnd: (event) => event.type === "session.idle",
  isToast: (event) => event.type === "tui.toast.show",
  async open(api, _directory, { agent, model, variant }) {
    const { id } = await api("POST", "/session", {});
    return { id, choice: { agent, variant, model: model && { providerID: "mock", modelID: model } } };
  },
  choose: (_api, handle, { agent, model, variant }) => (handle.choice = { agent, variant, model: { providerID: "mock", modelID: model } }),
  send: (api, { id, choice }, text) => api("POST", `/session/${id}/prompt_async`, { ...choice, parts: [{ type: "text", text }] }),
  interrupt: (api, { id }) => api("POST", `/session/${id}/abort`, {}),
  compact: (api, { id }) => api("POST", `/session/${id}/summarize`, { providerID: "mock", modelID: "main" }),
  isBusy: async (api) => Object.keys(await api("GET", "/session/status")).length > 0,
  children: (api, { id }) => api("GET", `/session/${id}/children`),
  // A command that starts no turn is answered with an error status.
  command: (api, { id }, command, text) => api("POST", `/session/${id}/command`, { command, arguments: text }).catch(() => {}),
  shown: (event) => event.data.part?.metadata?.followthrough === "display" && event.data.part.text,
  async feedback(api, { id }) {
    const parts = (await api("GET", `/session/${id}/message`)).flatMap((message) => message.parts);
    return parts.filter((part) => part.metadata?.followthrough === "prompt").map((part) => part.text);
  },
};

const version2 = {
  major: 2,
  config: (baseURL) => ({
    providers: {
      mock: {
        package: "@opencode/ai/providers/openai-compatible",
        settings: { baseURL, apiKey: "unused" },
        models: { main: { limit }, other: { limit, variants: [{ id: "high", settings: { reasoningEffort: "high" } }] } },
      },
    },
    update: "disable",
    experimental: { todo: true },
    // These built-ins would talk to other servers.
    plugins: ["-opencode.provider.*", "-opencode.websearch.*"],
  }),
  standalone: ["--standalone"],
  exportCommand: ["session", "export", "--standalone"],
  tools: {
    shell: (command, more) => call("shell", { command, ...more }),
    write: (path, content) => call("write", { path, content }),
    todos: (...open) => call("todowrite", { todos: open.map((content) => ({ content, status: "pending" })) }),
    subagent: (prompt) => call("subagent", { description: "Help", prompt, agent: "general" }),
  },
  eventRoute: "/api/event",
  readEvent: (event) => ({ type: event.type, data: event.data ?? {} }),
  isEnd: (event) => /^session\.execution\.(succeeded|failed|interrupted)$/.test(event.type),
  isToast: (event) => event.type === "rpc.followthrough.toast",
  async open(api, directory, { agent, model, variant }) {
    const choice = { agent, model: model && { providerID: "mock", id: model, variant } };
    return (await api("POST", "/api/session", { location: { directory }, ...choice })).data;
  },
  async choose(api, { id }, { agent, model, variant }) {
    await api("POST", `/api/session/${id}/agent`, { agent });
    await api("POST", `/api/session/${id}/model`, { model: { providerID: "mock", id: model, variant } });
  },
  send: (api, { id }, text) => api("POST", `/api/session/${id}/prompt`, { text }),
  interrupt: (api, { id }) => api("POST", `/api/session/${id}/interrupt`, {}),
  compact: (api, { id }) => api("POST", `/api/session/${id}/compact`, {}),
  isBusy: async (api) => Object.keys((await api("GET", "/api/session/active")).data).length > 0,
  children: async (api, { id }) => (await api("GET", `/api/session?parentID=${id}`)).data,
  command: (api, { id }, name, text) => api("POST", `/api/session/${id}/command`, { name, text }),
  shown: (event) => event.data.item?.payload?.metadata?.followthrough === "display" && event.data.item.payload.description,
  async feedback(api, { id }) {
    const { data } = await api("GET", `/api/session/${id}/message?limit=200&order=asc`);
    return data.filter((message) => message.metadata?.followthrough === "prompt").map((message) => message.text);
  },
};

export const dialectOf = (program) => (program.startsWith("opencode-1") ? version1 : version2);
