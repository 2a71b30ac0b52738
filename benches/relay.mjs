// Two relay replicas carry 1,000 connected subscribers and 200 replies a second, and one is killed halfway.
//
//   npm run bench relay [seconds] [-- --debug]
//
// It builds the relay, and needs PostgreSQL. The database (with fsync), Telegram's stand-in, a balancer
// and the subscribers all run on this machine. It fails if a reply is lost, doubled or misrouted.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import os from "node:os";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { startPostgres } from "../__test__/harness/postgres.mjs";
import { startRelay } from "../__test__/harness/relay.mjs";
import { until } from "../__test__/harness/sandbox.mjs";
import { startTelegram } from "../__test__/harness/telegram.mjs";
import { run } from "../scripts/shared.mjs";

const SUBSCRIBERS = 1000;
const PER_SECOND = 200;
const TOTAL = PER_SECOND * Number(process.argv.slice(2).find(Number) ?? 30);
const KILL_AT = TOTAL / 2;
const RECOVERY = 3 * PER_SECOND;
const profile = process.argv.includes("--debug") ? "debug" : "release";

run("cargo", ["build", "--quiet", "--bin=followthrough-relay", ...(profile === "release" ? ["--release"] : [])]);
const postgres = await startPostgres({ durable: true });
const database = await postgres.createDatabase();
const telegram = await startTelegram({ floodControl: false });
const replicas = await Promise.all([0, 1].map(() => startRelay({ database, telegram, profile, webhook: false })));

// Round robin. It learns of the death only by failing to connect.
let turn = 0;
const balancer = net.createServer({ noDelay: true }, function forward(client, choice = turn++) {
  const upstream = net.connect({ host: "127.0.0.1", port: replicas[choice % 2].port, noDelay: true });
  client.on("error", () => {}).on("close", () => upstream.destroy());
  upstream.on("error", (error) => (error.syscall === "connect" ? forward(client, choice + 1) : client.destroy()));
  upstream.on("connect", () => client.pipe(upstream).pipe(client));
});
await once(balancer.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
const address = `127.0.0.1:${balancer.address().port}`;
telegram.setWebhook(`http://${address}/functions/v1/telegram-webhook`, replicas[0].secret);

const agent = new http.Agent({ keepAlive: true, maxSockets: 64 });
async function call(uuid, route, body) {
  for (; ; await sleep(100)) {
    try {
      const options = { agent, method: body ? "POST" : "GET", headers: { "x-subscriber": uuid } };
      const request = http.request(`http://${address}${route}`, options).on("error", () => {});
      const [response] = await once(request.end(JSON.stringify(body)), "response");
      const answer = await json(response);
      if (response.statusCode === 200) return answer;
    } catch {
      // The replica has died; the next try reaches the other.
    }
  }
}

const replies = [];
const counts = { joins: 0, delivered: 0, doubled: 0, misrouted: 0 };

/** As a client does: join, query, claim each row, and connect again when cut off. */
function subscribe(uuid, index) {
  const claiming = new Set();
  async function take(row) {
    if (claiming.has(row.id)) return;
    claiming.add(row.id);
    const reply = replies[row.reply_text];
    const seen = performance.now() - reply.sent;
    if (!(await call(uuid, "/rest/v1/rpc/mark_reply_processed", { p_reply_id: row.id, p_claimant: "bench" }))) return;
    if (row.reply_text % SUBSCRIBERS !== index || row.session_id !== `ses_${index}`) counts.misrouted += 1;
    counts[reply.claimed ? "doubled" : "delivered"] += 1;
    Object.assign(reply, { seen, claimed: performance.now() - reply.sent });
  }
  function open() {
    const socket = new WebSocket(`ws://${address}/realtime/v1/websocket?vsn=2.0.0`);
    const send = (topic, event, payload) => socket.send(JSON.stringify(["1", "1", topic, event, payload]));
    const binding = { event: "INSERT", schema: "public", table: "telegram_replies", filter: `uuid=eq.${uuid}` };
    socket.on("open", () => {
      send("realtime:replies", "phx_join", { config: { postgres_changes: [binding] } });
      const heart = setInterval(send, 25_000, "phoenix", "heartbeat", {});
      socket.on("close", () => clearInterval(heart));
    });
    socket.on("message", async (data) => {
      const [, , , event, payload] = JSON.parse(data);
      if (event === "postgres_changes") await take(payload.data.record);
      if (event !== "system") return;
      counts.joins += 1;
      await Promise.all((await call(uuid, `/rest/v1/telegram_replies?uuid=eq.${uuid}&processed=eq.false`)).map(take));
    });
    socket.on("error", () => {}).on("close", () => setTimeout(open, index));
  }
  open();
}

console.log(`Pairing and notifying ${SUBSCRIBERS} subscribers, at Telegram's pace...`);
const people = [];
async function enrol() {
  while (people.length < SUBSCRIBERS) {
    const person = telegram.person();
    const index = people.push(person) - 1;
    const replica = replicas[index % 2];
    person.uuid = await replica.pair(person);
    await replica.notify({ uuid: person.uuid, text: "Finished", session_id: `ses_${index}` });
    person.note = await person.next("Finished");
  }
}
await Promise.all(Array.from({ length: 8 }, enrol));
people.forEach(({ uuid }, index) => subscribe(uuid, index));
await until(() => counts.joins === SUBSCRIBERS, "every subscriber to join");
await sleep(1000);

const loadBefore = os.loadavg()[0];
const started = performance.now();
for (let n = 0; n < TOTAL; n++) {
  // Latency counts from when a reply was due, so a stall of this process cannot hide any.
  const sent = started + (n * 1000) / PER_SECOND;
  if (sent > performance.now()) await sleep(sent - performance.now());
  if (n === KILL_AT) void replicas[0].stop("SIGKILL");
  replies.push({ sent });
  const person = people[n % SUBSCRIBERS];
  person.reply(person.note, String(n));
}
await until(() => counts.delivered === TOTAL && telegram.pending().length === 0, "the last reply", 60_000).catch(() => {});
const seconds = (performance.now() - started) / 1000;

function percentiles(part, moment) {
  const times = part.map((reply) => reply[moment] ?? Infinity).toSorted((a, b) => a - b);
  const at = (share) => Number(times[Math.ceil(share * times.length) - 1]?.toFixed(1));
  return { p50: at(0.5), p95: at(0.95), p99: at(0.99), max: at(1) };
}
const phases = {
  "two replicas": replies.slice(0, KILL_AT),
  "3 s after the kill": replies.slice(KILL_AT, KILL_AT + RECOVERY),
  "one replica": replies.slice(KILL_AT + RECOVERY),
  all: replies,
};
for (const [moment, title] of [["seen", "the subscriber has the row"], ["claimed", "its claim is confirmed"]]) {
  console.log(`Milliseconds from a reply in Telegram until ${title}`);
  console.table(Object.fromEntries(Object.entries(phases).map(([name, part]) => [name, percentiles(part, moment)])));
}
const stored = Number(await database.sql("select count(*) from telegram_replies"));
const outcome = { stored, lost: TOTAL - counts.delivered, doubled: counts.doubled, misrouted: counts.misrouted };
const status = `/proc/${replicas[1].pid}/status`;
const peak = fs.existsSync(status) ? /VmHWM:\s*(.*)/.exec(fs.readFileSync(status, "utf8"))[1] : "unknown";
console.log(`${TOTAL} replies in ${seconds.toFixed(1)} s, ${counts.joins - SUBSCRIBERS} sockets moved:`, outcome);
console.log(`The survivor's peak memory: ${peak}`);
console.log(`${profile} build, ${os.cpus().length} x ${os.cpus()[0].model}, load ${loadBefore} before and ${os.loadavg()[0]} after`);

balancer.close();
await replicas[1].stop();
await postgres.close();
assert.deepEqual(outcome, { stored: TOTAL, lost: 0, doubled: 0, misrouted: 0 });
process.exit(0);
