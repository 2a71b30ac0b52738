// The real relay, on a database from postgres.mjs and the stand-in from telegram.mjs.
//
//   const postgres = await startPostgres();
//   const relay = await startRelay({ database: await postgres.createDatabase(), telegram });
//   const uuid = await relay.pair(telegram.person());    // give the product relay.url and uuid
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { root } from "../../scripts/shared.mjs";
import { until } from "./sandbox.mjs";

const children = new Set();
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));

export function relayBinary(profile = "debug") {
  const binary = path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target", profile, "followthrough-relay");
  if (!fs.existsSync(binary)) throw new Error(`${binary} is missing: run cargo build`);
  return binary;
}

/** Runs the binary with these variables alone: { log, exit, stop(signal) }. */
export function spawnRelay(env, profile) {
  const child = spawn(relayBinary(profile), { env, stdio: ["ignore", "pipe", "pipe"] });
  children.add(child);
  const relay = { pid: child.pid, log: "", exit: undefined };
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (relay.log += text));
  relay.exited = once(child, "close").then(([code, signal]) => {
    children.delete(child);
    return (relay.exit = { code, signal });
  });
  relay.stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return relay.exited;
  };
  return relay;
}

/** Takes the bot's webhook unless `webhook` is false. Give an earlier relay's `port` to restart it. */
export async function startRelay({ database, telegram, port = 0, webhook = true, env, profile }) {
  const secret = "the-secret-token-of-the-webhook";
  const variables = {
    DATABASE_URL: database.url,
    TELEGRAM_BOT_TOKEN: telegram.token,
    TELEGRAM_API_ROOT: telegram.url,
    TELEGRAM_WEBHOOK_SECRET: secret,
    RELAY_LISTEN: `127.0.0.1:${port}`,
  };
  const relay = spawnRelay({ ...variables, ...env }, profile);
  const url = await until(() => {
    if (relay.exit) throw new Error(`The relay did not start:\n${relay.log}`);
    return /serving .* at (http:\S+)\n/.exec(relay.log)?.[1];
  }, "the relay");
  const webhookUrl = `${url}/functions/v1/telegram-webhook`;
  if (webhook) telegram.setWebhook(webhookUrl, secret);

  /** A POST when there is a body: { status, body }. */
  async function call(route, body, headers) {
    const method = body === undefined ? "GET" : "POST";
    const response = await fetch(url + route, { method, headers, body: typeof body === "object" ? JSON.stringify(body) : body });
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  }

  async function pair(person, uuid = randomUUID()) {
    person.say(`/start ${uuid}`);
    await person.next("Subscribed.");
    return uuid;
  }

  return Object.assign(relay, {
    url,
    port: Number(new URL(url).port),
    webhookUrl,
    secret,
    call,
    pair,
    notify: (body) => call("/functions/v1/send-notify", body),
    /** Posts an update as Telegram would. */
    update: (update) => call("/functions/v1/telegram-webhook", update, { "x-telegram-bot-api-secret-token": secret }),
    rows: async (uuid, table = "telegram_inbox") => (await call(`/rest/v1/${table}?uuid=eq.${uuid}`)).body,
  });
}
