// Commands, tools, config and restarts, in served hosts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { root } from "../scripts/shared.mjs";
import { gate } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { FILES, REQUEST } from "./harness/project.mjs";
import { until } from "./harness/sandbox.mjs";
import { ACCEPT, TWO_PARTS, falseClaim, honestFix, reject, servedHost, unsureStop } from "./harness/scenes.mjs";

const followthrough = (host, cwd, ...args) => host.finish([process.execPath, path.join(root, "dist/bin.cjs"), ...args], { cwd });

for (const program of ["opencode-1", "opencode-2"]) {
  describe(program, () => {
    const suite = servedHost(program, { env: { REFLECTION_DEBUG: "1" } });

    test("off, on and status need no model, and the debug log says why a stop was skipped", async () => {
      const [{ host }, session] = [suite, await suite.session()];
      host.model.play({ agent: [...falseClaim(host), ...falseClaim(host, "/"), ...honestFix(host)] });
      assert.match(await session.command("off"), /is off/);
      assert.match(await session.command("status"), /is off for this session/);
      assert.match(await session.command("sideways"), /^Usage:/);
      assert.deepEqual(host.model.requests, []);
      await session.prompt(REQUEST);
      assert.deepEqual(await session.feedback(), []);
      assert.match(fs.readFileSync(path.join(session.project, ".reflection/debug.log"), "utf8"), /switched off/);

      await session.command("on");
      await session.prompt(REQUEST);
      assert.equal((await session.feedback()).length, 1);
      assert.doesNotMatch((await host.finish(["git", "status", "--short"], { cwd: session.project })).stdout, /\?\?/);
    });

    test("the tools set guidance and switch the caller's session off", async () => {
      const [{ host }, session] = [suite, await suite.session()];
      const guide = { tool: "set_reflection", args: { guidance: "Mind the changelog.", clear: false } };
      const off = { tool: "reflection", args: { action: "off" } };
      host.model.play({ agent: [guide, ...unsureStop(host), off, ...falseClaim(host)], judge: [ACCEPT] });
      await session.prompt(TWO_PARTS);
      assert.match(host.model.asked("judge")[0].user, /Mind the changelog/);

      await session.prompt(REQUEST);
      assert.deepEqual(await session.feedback(), []);
      assert.equal(fs.readFileSync(path.join(session.project, ".reflection/disabled"), "utf8"), `${session.id}\n`);
    });

    test("observe never re-prompts, wrong keeps a case, and stored stops are judged alike", async () => {
      const [{ host }, session] = [suite, await suite.session({ options: { judge: { observe: true } } })];
      host.model.play({ agent: falseClaim(host) });
      await session.prompt(REQUEST);
      assert.deepEqual(await session.feedback(), []);
      assert.match(await session.command("why"), /Would have sent.*false_complete.*0 model calls/s);

      assert.match(await session.command("wrong"), /Dropped for that request.*Kept as a good stop/s);
      const scored = await followthrough(host, session.project, "eval", "--no-model", "--json", path.join(host.state, "cases.jsonl"));
      assert.deepEqual(JSON.parse(scored.stdout).good, { continued: 1, unsure: 0, stopped: 0 });

      fs.writeFileSync(path.join(host.root, "export.json"), await host.exportSession(session.project, session.id));
      const judged = await followthrough(host, host.root, "judge", "--json", "export.json");
      assert.equal(JSON.parse(judged.stdout).kind, "false_complete");
    });

    test("a wrong option gives one notice, and the rest still applies", async () => {
      const files = { ...FILES, ".followthrough.jsonc": '\ufeff{ // ours\r\n "judge": { "maxAttemps": 1, "maxAttempts": 2, },\r\n}' };
      const [{ host }, session] = [suite, await suite.session({ files })];
      host.model.play({ agent: [...falseClaim(host), ...honestFix(host), "It sums."] });
      await session.prompt(REQUEST);
      await session.prompt("What does add() do?");
      const notices = session.toasts().filter((toast) => toast.variant === "error");
      assert.equal(notices.length, 1);
      assert.match(notices[0].message, /\.followthrough\.jsonc: `judge\.maxAttemps`.*Did you mean `maxAttempts`/);
      assert.match((await session.feedback()).join(), /Attempt 1 of 2/);
    });

    test("a project where no record can be written is still judged", async () => {
      // Root ignores permission bits, so a file stands where the folder would go.
      const [{ host }, session] = [suite, await suite.session({ files: { ...FILES, ".reflection": "" } })];
      host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
      await session.prompt(REQUEST);
      await session.toast(/^Complete/);
      assert.equal((await session.feedback()).length, 1);
    });
  });

  test(`${program}: off and goals outlive a host killed mid-judgement, which leaves no session behind`, async (t) => {
    const host = await openCode(program);
    t.after(() => host.close());
    const [project, server, slow] = [host.addProject(), await host.serve(), gate()];
    const [off, busy] = [await server.session(project), await server.session(project)];
    const held = { text: reject("describe it in the README"), until: slow.until };
    host.model.play({ agent: [...unsureStop(host), ...honestFix(host)], judge: [held, { until: gate().until }] });
    await off.send(TWO_PARTS);
    await until(() => host.model.asked("judge").length === 1, "the first judgement");
    await off.command("off");
    slow.open();
    await off.settle();
    await busy.command("goal the README describes add()");
    await until(() => host.model.asked("judge").length === 2, "the second judgement");
    assert.equal((await busy.children()).length, host.major === 1 ? 1 : 0);
    const others = host.major === 1 ? [(await busy.api("POST", "/session", { parentID: busy.id, title: "Followthrough, by hand" })).id] : [];
    await server.process.stop("SIGKILL");

    host.model.play({ agent: falseClaim(host) });
    const restarted = await host.serve();
    const [stillOff, stillBusy] = [await restarted.session(project, { id: off.id }), await restarted.session(project, { id: busy.id })];
    await until(async () => (await stillBusy.children()).length === others.length, "the orphan to go");
    const listed = await stillBusy.api("GET", host.major === 1 ? "/session" : "/api/session");
    assert.deepEqual((listed.data ?? listed).map(({ id }) => id).toSorted(), [off.id, busy.id, ...others].toSorted());
    await stillOff.prompt(REQUEST);
    assert.deepEqual(await stillOff.feedback(), []);
    assert.match(await stillBusy.command("goal"), /^Goal \(active/);
  });

  test(`${program}: a verify command dies with its host`, async (t) => {
    const host = await openCode(program);
    t.after(() => host.close());
    const project = host.addProject({ options: { judge: { verify: ["echo $$ > pid; exec sleep 600"] } } });
    const server = await host.serve();
    host.model.play({ agent: honestFix(host) });
    await (await server.session(project)).send(REQUEST);
    const file = path.join(project, "pid");
    const pid = await until(() => fs.existsSync(file) && fs.readFileSync(file, "utf8").trim(), "the command to start");
    const isRunning = async () => /^[^Z]/.test((await host.finish(["ps", "-o", "stat=", "-p", pid])).stdout.trim());
    assert.ok(await isRunning());
    await server.process.stop("SIGKILL");
    await until(async () => !(await isRunning()), "the command to end");
  });

  test(`${program}: a missing addon is one clear notice, and the host carries on`, async (t) => {
    const plugin = fs.mkdtempSync(path.join(root, "node_modules/.cache/no-addon-"));
    t.after(() => fs.rmSync(plugin, { recursive: true }));
    for (const name of ["package.json", "dist"]) {
      fs.cpSync(path.join(root, name), path.join(plugin, name), { recursive: true, filter: (file) => !file.endsWith(".node") });
    }
    const host = await openCode(program, { plugin });
    t.after(() => host.close());
    const session = await (await host.serve()).session(host.addProject());
    host.model.play({ agent: ["One.", "Two."] });
    await session.prompt("Count.");
    await session.prompt("Again.");
    assert.equal(host.model.asked("agent").length, 2);
    assert.equal(session.toasts().length, 1);
    assert.match(session.toasts()[0].message, /native addon .* is missing.*npm run build/);
  });
}
