// A scripted Messages API. Its kinds of request are "agent", "advisor", "judge", and "other" for titles and the like.
// A reply's `calls` is a list of { tool, args } to make in parallel.
import { sendJson, startScriptedServer } from "./scripted-server.mjs";

function kindOf(body) {
  if (JSON.stringify(body.messages).includes("[Followthrough: internal review]")) return "judge";
  if (JSON.stringify(body.system ?? "").includes("You advise a coding agent")) return "advisor";
  return body.tools?.some((tool) => tool.name === "Read") ? "agent" : "other";
}

function messageOf(reply, model, serial) {
  const calls = reply.calls ?? (reply.tool ? [reply] : []);
  const uses = calls.map(({ tool, args }, index) => ({ type: "tool_use", id: `toolu_${serial}${"_".repeat(index)}`, name: tool, input: args }));
  const content = reply.text || uses.length === 0 ? [{ type: "text", text: reply.text }, ...uses] : uses;
  const usage = { input_tokens: reply.usage?.input ?? 100, output_tokens: reply.usage?.output ?? 10 };
  return { id: `msg_${serial}`, type: "message", role: "assistant", model, content, stop_reason: uses.length > 0 ? "tool_use" : "end_turn", usage };
}

async function stream(response, message, midway) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", { message: { ...message, content: [], stop_reason: null } });
  for (const [index, block] of message.content.entries()) {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    send("content_block_start", { index, content_block: { ...block, ...empty } });
    send("content_block_delta", { index, delta });
    await midway;
    send("content_block_stop", { index });
  }
  send("message_delta", { delta: { stop_reason: message.stop_reason }, usage: message.usage });
  send("message_stop", {});
  response.end();
}

function respond(response, { body }, reply, serial) {
  if (reply.status) sendJson(response, reply.status, { type: "error", error: { type: "invalid_request_error", message: reply.error } });
  else if (body.stream) stream(response, messageOf(reply, body.model, serial), reply.midway);
  else sendJson(response, 200, messageOf(reply, body.model, serial));
}

function read(body, { url, headers }) {
  const isMessages = url.split("?")[0] === "/v1/messages";
  return isMessages && { kind: kindOf(body), model: body.model, text: JSON.stringify(body.messages), headers, body };
}

export const startMessagesApi = () => startScriptedServer({ standing: { other: () => "ok" }, read, respond });
