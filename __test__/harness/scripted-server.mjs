// A language model on loopback that says what a test tells it to, in the protocol that `read` and `respond` speak.
//
// A reply is a string or { text, tool, args, status, error, finish, usage, until, midway }, where `until` is a promise
// that holds the reply back, and `midway` one that holds a stream open after its text. play() takes, for each kind of
// request, a list of replies or a function of the request. A request `isClosed` once it has its reply, or its sender has
// hung up.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const sendJson = (response, status, body) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

function asFunction(script) {
  const queue = Array.from(script);
  return Array.isArray(script) ? () => queue.shift() : script;
}

/** `standing` scripts answer what a host asks on the side, whatever is played. */
export async function startScriptedServer({ basePath = "", standing, read, respond }) {
  let scripts = standing;
  let serial = 0;
  const server = createServer({ keepAliveTimeout: 120_000 }, async (incoming, response) => {
    const body = await json(incoming).catch(() => undefined);
    const request = body && read(body, incoming);
    if (!request) return sendJson(response, 404, { error: { message: incoming.url } });
    model.requests.push(request);
    response.once("close", () => (request.isClosed = true));
    // 400, because hosts retry a 5xx, and a script that has run out would look like a hang.
    const reply = scripts[request.kind]?.(request) ?? { status: 400, error: `no ${request.kind} reply is scripted` };
    await reply.until;
    return respond(response, request, typeof reply === "string" ? { text: reply } : reply, ++serial);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const model = {
    url: `http://127.0.0.1:${server.address().port}${basePath}`,
    /** Since the last play(). */
    requests: [],
    asked: (kind) => model.requests.filter((request) => request.kind === kind),
    play(next) {
      model.requests = [];
      scripts = { ...standing, ...Object.fromEntries(Object.entries(next).map(([kind, script]) => [kind, asFunction(script)])) };
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return model;
}
