// The model call for unsure stops, and goals, in served hosts.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { gate } from "./harness/model.mjs";
import { FILES, REQUEST } from "./harness/project.mjs";
import { until } from "./harness/sandbox.mjs";
import { ACCEPT, TWO_PARTS, falseClaim, honestFix, reject, servedHost, unsureStop } from "./harness/scenes.mjs";

for (const program of ["opencode-1", "opencode-2"]) {
  describe(program, () => {
    const suite = servedHost(program);

    test("an unsure stop takes one small call without tools, which the session never sees", async () => {
      const files = { ...FILES, "AGENTS.md": "Always update the changelog before you commit.\n".repeat(2000), ".reflection.md": "Judge like a librarian." };
      const [{ host }, session] = [suite, await suite.session({ files, choice: { model: "other" } })];
      const judge = [`\`\`\`json\n${reject("describe it in the README")}\n\`\`\``, ACCEPT];
      const readme = [host.write("README.md", "add() sums.\n"), "Έτοιμο."];
      host.model.play({ agent: [...unsureStop(host), ...readme], judge });
      await session.prompt(TWO_PARTS);

      const [call] = host.model.asked("judge");
      assert.ok(call.bytes <= 8000, `the call took ${call.bytes} bytes`);
      assert.equal(call.model, "other");
      assert.match(call.user, /Judge like a librarian.*update the changelog.*describe it in the README.*src\/sum\.js/s);
      assert.equal((await session.feedback()).length, 1);
      assert.doesNotMatch(JSON.stringify(host.model.asked("agent").at(-1).body), /librarian/);
      assert.match(await session.command("why"), /basis: model.*Cost: 1 model call, (about )?[1-9]\d* tokens in/s);
      assert.deepEqual(await session.children(), []);
    });

    test("models are tried in order until one answers", async () => {
      const options = { judge: { models: ["mock/absent", "mock/other", "mock/main"] } };
      const [{ host }, session] = [suite, await suite.session({ options })];
      host.model.play({ agent: unsureStop(host), judge: ({ model }) => (model === "other" ? { status: 429, error: "slow down" } : ACCEPT) });
      await session.prompt(TWO_PARTS);
      await session.toast(/^Complete/);
      assert.deepEqual([...new Set(host.model.asked("judge").map((request) => request.model))], ["other", "main"]);
    });

    for (const [failure, reply, cause] of [
      ["fails", { status: 401, error: "the key is revoked" }, /revoked/],
      ["is rate-limited", { status: 429, error: "too many requests" }, /too many requests/i],
      ["overflows", { status: 400, error: "This model's maximum context length is 4096 tokens" }, /context/i],
      ["answers nonsense", "Looks fine to me!", /JSON/],
      ["hangs", { until: gate().until }, /no answer within 3 s/],
    ]) {
      test(`a judge model that ${failure} lets the stop stand, and status names the cause`, async () => {
        const options = failure === "hangs" ? { judge: { timeoutSeconds: 3 } } : {};
        const [{ host }, session] = [suite, await suite.session({ options })];
        host.model.play({ agent: unsureStop(host), judge: () => reply });
        await session.send(TWO_PARTS);
        await session.toast(/stands unchecked/);
        await session.settle();
        assert.match((await session.command("status")).match(/Last fault: .*/)[0], cause);
        assert.deepEqual([await session.feedback(), await session.children()], [[], []]);
      });
    }

    test("after a switch from the plan agent and its model, feedback goes to the new agent, model and variant", async () => {
      const config = { agent: { careful: { mode: "primary", prompt: "You are careful." } } };
      const [{ host }, session] = [suite, await suite.session({ config, choice: { agent: "plan", model: "main" } })];
      host.model.play({ agent: () => "Let me read the source first." });
      await session.prompt(REQUEST);
      assert.deepEqual(await session.feedback(), []);
      host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
      await session.choose({ agent: "careful", model: "other", variant: "high" });
      await session.send(REQUEST);
      await session.toast(/^Complete/);
      const { model, body, system } = host.model.asked("agent").at(-1);
      assert.deepEqual([(await session.feedback()).length, model, body.reasoning_effort, system.slice(0, 16)], [1, "other", "high", "You are careful."]);
    });

    test("a routed retry uses its model, and the next request the user's again", async () => {
      const options = { judge: { routing: { enabled: true, models: { backend: "mock/other" } } } };
      const [{ host }, session] = [suite, await suite.session({ options, choice: { model: "main" } })];
      host.model.play({ agent: [...falseClaim(host), ...honestFix(host), "It sums."], judge: ["backend"] });
      await session.prompt(REQUEST);
      await session.prompt("What does add() do?");
      const models = host.model.asked("agent").map((request) => request.model);
      assert.deepEqual(models, ["main", "main", "other", "other", "other", "main"]);
    });

    test("a routed model that does not exist is reported or passed over", async () => {
      const options = { judge: { routing: { enabled: true, models: { default: "mock/absent" } } } };
      const [{ host }, session] = [suite, await suite.session({ options })];
      host.model.play({ agent: [...falseClaim(host), ...honestFix(host)] });
      await session.prompt(REQUEST);
      await session.toast(/mock\/absent|^Complete/);
      assert.equal((await session.feedback()).length, 1);
    });

    test("a goal starts the work and keeps it going until it is met", async () => {
      const [{ host }, session] = [suite, await suite.session()];
      const agent = [...honestFix(host), host.write("README.md", "add() sums.\n"), "The README describes it now."];
      host.model.play({ agent, judge: [reject("the README describes add()"), ACCEPT] });
      assert.match(await session.command("goal the tests pass and the README describes add()"), /goal is active/);
      await session.toast(/^Goal met/);
      await session.settle();
      assert.match((await session.feedback()).join(), /Attempt 1 of 16/);
      assert.match(await session.command("goal"), /^Goal \(met; 1 of 16 attempts.* [1-9]\d* of \d+ tokens/);
    });

    test("a verify command that fails sends accepted work back", async () => {
      const options = { judge: { verify: ["grep -q sums README.md || { echo the README is silent; echo NOISE >&2; exit 1; }"] } };
      const [{ host }, session] = [suite, await suite.session({ options })];
      host.model.play({ agent: [...honestFix(host), host.write("README.md", "add() sums.\n"), "The README is updated, and the tests pass."] });
      await session.prompt(REQUEST);
      await session.toast(/^Complete/);
      assert.match((await session.feedback()).join(), /exited with code 1.*the README is silent/);
      assert.doesNotMatch(suite.server.process.stdout + suite.server.process.stderr, /is silent|NOISE/);
    });

    if (program === "opencode-1") {
      test("a notifier that takes a session which it cannot look up for a root announces none of ours", async () => {
        const notifier = `import fs from "node:fs";
          export default async ({ client, directory }) => ({
            async event({ event: { type, properties } }) {
              if (type !== "session.idle") return;
              const found = await client.session.get({ path: { id: properties.sessionID } }).catch(() => {});
              fs.appendFileSync(directory + "/.git/seen", found?.data?.parentID ? "child " : "root ");
            },
          });`;
        const [{ host }, session] = [suite, await suite.session({ files: { ...FILES, "notifier.mjs": notifier }, otherPlugins: ["./notifier.mjs"] })];
        host.model.play({ agent: unsureStop(host), judge: [ACCEPT] });
        await session.send(TWO_PARTS);
        await session.toast(/^Complete/);
        await session.settle();
        assert.match(fs.readFileSync(path.join(session.project, ".git/seen"), "utf8"), /^root (child )+$/);
      });

      test("work that is undone during its judgement gets no feedback", async () => {
        const [{ host }, session, slow] = [suite, await suite.session(), gate()];
        host.model.play({ agent: unsureStop(host), judge: [{ text: reject("describe it in the README"), until: slow.until }] });
        await session.send(TWO_PARTS);
        await until(() => host.model.asked("judge").length, "the judge's call");
        const [request] = await session.api("GET", `/session/${session.id}/message`);
        await session.api("POST", `/session/${session.id}/revert`, { messageID: request.info.id });
        slow.open();
        await session.settle();
        assert.deepEqual([await session.feedback(), session.records()], [[], []]);
      });
    }

    if (program === "opencode-2") {
      test("the host's own goal is left to the host", async () => {
        const [{ host }, session] = [suite, await suite.session()];
        host.model.play({ agent: falseClaim(host), judge: () => JSON.stringify({ verdict: "wait", reason: "later" }) });
        await session.command(REQUEST, "goal");
        await until(() => host.model.asked("agent").length >= 2, "the goal's first round");
        await session.settle();
        assert.deepEqual([await session.feedback(), session.records()], [[], []]);
      });
    }
  });
}
