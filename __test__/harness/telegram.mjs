// A strict stand-in for Telegram's Bot API, on loopback.
//
//   const telegram = await startTelegram();          // give the product telegram.url and telegram.token
//   const owner = telegram.person();                 // see telegram-chats.mjs for all that a person can do
//   owner.say("/start");
//   const asked = await owner.next(/Allow/);         // the oldest such message that next() has not yet returned
//   const press = owner.press(asked, "Yes");
//   await telegram.until(() => press.answered);
//
// A message is a live { id, chatId, fromBot, text, html, buttons, reaction, voice, audio, replyTo, topic, edited }.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { sendJson } from "./scripted-server.mjs";
import { createChats } from "./telegram-chats.mjs";
import { Refusal, floodRefusal, refuse } from "./telegram-rules.mjs";
import { createUpdates } from "./telegram-updates.mjs";

const TOKEN = "123456789:AAStandInTokenThatOpensNothing_0123";
const JSON_FIELDS = new Set(["chat_id", "message_thread_id", "reply_parameters", "reply_markup"]);

async function readParameters(request) {
  const [body, type = ""] = [await buffer(request), request.headers["content-type"]];
  if (body.length === 0) return {};
  if (type.startsWith("application/json")) return JSON.parse(body);
  const parameters = {};
  for (const [name, value] of await new Response(body, { headers: { "content-type": type } }).formData()) {
    if (typeof value === "string") parameters[name] = JSON_FIELDS.has(name) ? JSON.parse(value) : value;
    else parameters[name] = Buffer.from(await value.arrayBuffer());
  }
  return parameters;
}

/** `floodControl: false` is for benchmarks; `callbackMs` is how long a press can be answered. */
export async function startTelegram({ token = TOKEN, username = "followthrough_test_bot", floodControl = true, callbackMs = 15_000, port: wantedPort = 0 } = {}) {
  const bot = { id: Number.parseInt(token), is_bot: true, first_name: "Followthrough", username };
  const settings = { token, floodControl, callbackMs };
  const waiters = new Set();
  const changed = () => waiters.forEach((check) => check());
  const updates = createUpdates(changed);
  const chats = createChats({ bot, push: updates.push, settings });
  const faults = [];
  const taken = new WeakSet();
  const methods = {
    ...chats.methods,
    ...updates.methods,
    setMyCommands({ commands }) {
      if (!commands.every(({ command, description }) => /^[a-z\d_]{1,32}$/.test(command) && /^.{1,256}$/su.test(description))) refuse("BOT_COMMAND_INVALID");
      telegram.commands = commands;
      return true;
    },
  };

  async function answer(request, response, call) {
    const [, isFile, given, method] = /^\/(file\/)?bot([^/]+)\/(.+)$/.exec(request.url) ?? [];
    call.method = isFile ? "download" : method;
    call.parameters = await readParameters(request);
    if (given && given !== settings.token) throw new Refusal(401, "Unauthorized");
    const file = isFile && chats.files.get(method.replace("files/", ""));
    if (!file && !Object.hasOwn(methods, call.method)) throw new Refusal(404, "Not Found");
    const fault = faults.find((next) => next.method === call.method && next.times > 0);
    if (fault) fault.times -= 1;
    if (fault?.refusal) throw fault.refusal;
    const result = file || (await methods[method](call.parameters, response));
    if (fault) return response.destroy();
    return file ? response.end(file) : sendJson(response, 200, { ok: true, result });
  }

  const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
    const call = {};
    telegram.calls.push(call);
    try {
      await answer(request, response, call);
    } catch (error) {
      const { status = 400, message: description, parameters } = error;
      telegram.refused.push(Object.assign(call, { status, description }));
      sendJson(response, status, { ok: false, error_code: status, description, parameters });
    }
    changed();
  });
  const listen = (port) => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(wantedPort);
  const { port } = server.address();

  /** Resolves with the first truthy value of `look`, which is asked again after every change here. */
  const until = (look, timeout = 30_000, wanted = look) =>
    new Promise((resolve, reject) => {
      const end = (settle, value) => {
        clearTimeout(timer);
        waiters.delete(check);
        settle(value);
      };
      const recent = () => JSON.stringify(telegram.calls.slice(-8), (key, value) => (value?.type === "Buffer" ? "bytes" : value));
      const timer = setTimeout(() => end(reject, new Error(`Telegram never saw ${wanted}. Its last calls: ${recent()}`)), timeout);
      const check = () => {
        const found = look();
        if (found) end(resolve, found);
      };
      waiters.add(check);
      check();
    });

  /** Gives a person next(), which takes a substring, a RegExp or a function of the message. */
  function watching(person) {
    const next = (wanted = "", timeout = undefined) => {
      const matches = typeof wanted === "function" ? wanted : ({ text = "" }) => (wanted.test ? wanted.test(text) : text.includes(wanted));
      const take = () => {
        const found = person.messages().find((message) => message.fromBot && !taken.has(message) && matches(message));
        if (found) taken.add(found);
        return found;
      };
      return until(take, timeout, `a message with ${wanted}`);
    };
    return { ...person, next, in: (groupId) => watching(person.in(groupId)) };
  }

  const telegram = {
    url: `http://127.0.0.1:${port}`,
    token,
    bot,
    /** Change `token` here to revoke the one that the product holds. */
    settings,
    /** Every { method, parameters }; a refused one is in both lists, with its `status` and `description`. */
    calls: [],
    refused: [],
    commands: [],
    person: (options) => watching(chats.person(options)),
    messages: (chatId) => chats.chat(chatId).messages,
    migrate: (groupId, movedTo) => [Object.assign(chats.chat(groupId), { movedTo }), Object.assign(chats.chat(movedTo), { known: true })],
    until,
    /** Queues an update of any shape. */
    push: updates.push,
    /** Updates that the bot has not confirmed. */
    pending: updates.pending,
    isPolled: updates.isPolled,
    /** As another program would. */
    setWebhook: (url, secret_token) => methods.setWebhook({ url, secret_token }),
    /** Refuses the next calls of `method`, which may also be "download". */
    fail(method, { status = 500, description = "Internal Server Error", retryAfter, times = 1 } = {}) {
      faults.push({ method, times, refusal: retryAfter ? floodRefusal(retryAfter) : new Refusal(status, description) });
    },
    /** Carries out the next calls of `method`, then hangs up without an answer. */
    dropResponse: (method, times = 1) => faults.push({ method, times }),
    /** Cuts every connection and refuses new ones until recover(). People can still write. */
    outage() {
      server.close();
      server.closeAllConnections();
    },
    recover: () => listen(port),
    close() {
      methods.deleteWebhook({});
      telegram.outage();
    },
  };
  return telegram;
}
