// A scripted chat-completions API. Its kinds of request are "agent", "advisor", "judge", "summary" and "title".
// A reply's `calls` is a list of { tool, args } to make in parallel.
import { sendJson, startScriptedServer } from "./scripted-server.mjs";

const SUMMARY = "## Objective\n- Carry on with the task.";

const textOf = (message) =>
  Array.isArray(message?.content) ? message.content.map((part) => part.text ?? "").join("\n") : (message?.content ?? "");

function describe(body) {
  const system = body.messages.filter((message) => message.role === "system").map(textOf).join("\n");
  const user = textOf(body.messages.findLast((message) => message.role === "user"));
  const tools = (body.tools ?? []).map((tool) => tool.function.name);
  return { at: performance.now(), bytes: Buffer.byteLength(JSON.stringify(body)), model: body.model, system, user, tools, body };
}

function kindOf({ system, user, tools }) {
  if (/title generator|^You name conversations/i.test(system.slice(0, 200))) return "title";
  if (user.includes("</session>\n\nThe agent ")) return "advisor";
  // The summary itself comes back as a user message, and has the same headings as the request for it.
  if (/## (Objective|Goal)/.test(user) && !user.includes(SUMMARY)) return "summary";
  return tools.length > 0 ? "agent" : "judge";
}

async function stream(response, reply, serial) {
  const send = (choice, extra) => {
    const chunk = { id: `chat-${serial}`, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }], ...extra };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ delta: { role: "assistant", content: reply.text } });
  await reply.midway;
  const calls = reply.calls ?? (reply.tool ? [reply] : []);
  for (const [index, { tool, args }] of calls.entries()) {
    const call = { name: tool, arguments: JSON.stringify(args) };
    send({ delta: { tool_calls: [{ index, id: `call_${serial}${"_".repeat(index)}`, type: "function", function: call }] } });
  }
  const { input = 100, output = 10 } = reply.usage ?? {};
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  send({ delta: {}, finish_reason: reply.finish ?? (calls.length > 0 ? "tool_calls" : "stop") }, { usage });
  response.end("data: [DONE]\n\n");
}

function respond(response, request, reply, serial) {
  const message = { role: "assistant", content: reply.text };
  if (reply.status) sendJson(response, reply.status, { error: { message: reply.error } });
  else if (request.body.stream) stream(response, reply, serial);
  else sendJson(response, 200, { choices: [{ message, finish_reason: "stop" }] });
}

export function startModel() {
  const standing = { title: () => "Scripted session", summary: () => SUMMARY };
  const read = (body) => {
    const request = describe(body);
    return { ...request, kind: kindOf(request) };
  };
  return startScriptedServer({ basePath: "/v1", standing, read, respond });
}

/** A promise for a reply's `until`, with the function that lets the reply go. */
export function gate() {
  let open;
  return { until: new Promise((resolve) => (open = resolve)), open };
}
