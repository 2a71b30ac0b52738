// The advisor in the real OpenCode, both versions.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { gate } from "./harness/model.mjs";
import { openCode } from "./harness/opencode.mjs";
import { FILES, REQUEST, sum } from "./harness/project.mjs";
import { until } from "./harness/sandbox.mjs";
import { servedHost } from "./harness/scenes.mjs";

const ADVICE = "1. Change the operator in add().";
const DONE = "That is all.";
const SECRET = `ghp_${"a1B2".repeat(9)}`;
const consult = { tool: "advisor", args: {} };
const results = (request) => request.body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
const mentions = (request, text) => JSON.stringify(request.body.messages).split(text).length - 1;
const hasNoChildren = (session) => until(async () => (await session.children()).length === 0, "the hidden session to go");

for (const program of ["opencode-1", "opencode-2"]) {
  describe(program, () => {
    const suite = servedHost(program);
    const open = (advisor, more) => suite.session({ options: { judge: false, advisor }, ...more });
    const pathKey = program === "opencode-1" ? "filePath" : "path";
    const read = (file) => ({ tool: "read", args: { [pathKey]: file } });
    const failures = (count, from = 1) => Array.from({ length: count }, (_, index) => suite.host.shell(`echo broken ${from + index}; exit 2`));

    test("the tool shows the advisor the work, with the profile, in a session that nothing else notices", async () => {
      const { model, shell } = suite.host;
      const advisor = { model: "mock/other", variant: "high", temperature: 0.3, top_p: 0.8, prompt: "Be blunt." };
      const session = await suite.session({ options: { advisor, judge: { ask: "never" } }, files: { ...FILES, "notes.txt": `deploy with ${SECRET}` } });
      model.play({
        agent: [shell("cat notes.txt"), { text: "I suspect the sign.", ...consult }, DONE],
        advisor: [{ ...read("notes.txt"), usage: { input: 700, output: 5 } }, { text: ADVICE, usage: { input: 900, output: 20 } }],
      });
      await session.prompt(REQUEST);

      const [first, second] = model.asked("advisor");
      const { temperature, top_p, reasoning_effort } = first.body;
      assert.deepEqual([first.model, temperature, top_p, reasoning_effort], ["other", 0.3, 0.8, "high"]);
      assert.match(first.system, /^Be blunt\./);
      assert.deepEqual(first.tools.toSorted(), ["glob", "grep", "read", shell("").tool].toSorted());
      assert.match(first.user, /Fix add\(\).*cat notes\.txt.*deploy with \[redacted\].*I suspect the sign\./s);
      assert.match(results(second)[0], /deploy with \[redacted\]/);

      const last = model.asked("agent").at(-1);
      assert.equal(results(last)[1], `${ADVICE}\n\n[Advice from mock/other: 1600 tokens in, 25 out.]`);
      assert.deepEqual([last.model, last.body.temperature], ["main", undefined]);
      assert.doesNotMatch(JSON.stringify(last.body), /opencode-advisor/);
      assert.ok(JSON.stringify(last.body.tools.find((tool) => tool.function.name === "advisor")).length <= 550);
      await session.toast(/^Advice from mock\/other: 1600 tokens in/);
      await hasNoChildren(session);
      assert.deepEqual(fs.readdirSync(path.join(session.project, ".reflection")).filter((name) => name.includes("ses_") && !name.includes(session.id.slice(0, 8))), []);
      assert.equal(model.asked("title").length, 1);
    });

    for (const effect of ["allow", "ask"]) {
      test(`it only reads, and never asks, when the user's rules ${effect} everything`, async () => {
        const { model, shell, write } = suite.host;
        const permission = { "*": effect, advisor: "allow", external_directory: effect, read: { "*": effect, "*private*": "deny" } };
        const session = await open(true, { config: { permission }, files: { ...FILES, ".env": "HUSH=1", "private.txt": "HUSH" } });
        fs.writeFileSync(path.join(session.project, "src/sum.js"), sum("*"));
        fs.writeFileSync(path.join(suite.host.home, "outside.txt"), "HUSH");
        const working = [shell("git log --oneline | wc -l"), shell("git diff"), shell("git show HEAD:README.md"), read("src/sum.js"), { tool: "glob", args: { pattern: "src/*" } }];
        const refused = [
          ...["git log > out", "git diff '--outp'ut=out", "git log $(touch out)", "git log; touch out"].map((line) => shell(line)),
          write("out", "x"),
          { tool: "webfetch", args: { url: `${model.url}/page`, format: "text" } },
          ...[".env", "private.txt", path.join(suite.host.home, "outside.txt")].map(read),
        ];
        model.play({ agent: [consult, DONE], advisor: [{ calls: working }, { calls: refused }, ADVICE] });
        await session.prompt(REQUEST);

        const seen = results(model.asked("advisor").at(-1));
        // Without a network, the hosts cannot fetch ripgrep.
        [/^\s*1\b/, /\+.*a \* b/, /# Test project/, /a \* b/, /sum\.js|ripgrep/].forEach((pattern, index) => assert.match(seen[index], pattern));
        seen.slice(5, 9).forEach((result) => assert.match(result, /Refused: /));
        assert.equal(seen.length, working.length + refused.length);
        seen.slice(9, 11).forEach((result) => assert.match(result, /Refused: |not (currently )?available|unavailable|No tool named/i));
        assert.doesNotMatch(seen.join(), /HUSH/);
        assert.ok(!fs.existsSync(path.join(session.project, "out")));
        assert.ok(!suite.server.events.some((event) => event.type === "permission.asked"));
        assert.match(results(model.asked("agent").at(-1))[0], /^1\. Change/);
      });
    }

    test("a model that is not set up is skipped, and one that fails is passed over", async () => {
      const { model } = suite.host;
      const session = await open({ model: "deepseek/deepseek-v4-pro" }, { config: { agent: { plan: { model: "mock/other" } } } });
      model.play({ agent: [consult, DONE], advisor: [{ status: 400, error: "temperature is not supported" }, { status: 401, error: "no credit" }, ADVICE] });
      await session.prompt(REQUEST);
      assert.deepEqual(model.asked("advisor").map(({ body }) => [body.model, body.temperature]), [["other", 0], ["other", undefined], ["main", 0]]);
      assert.match(results(model.asked("agent").at(-1))[0], /Advice from mock\/main \(after mock\/other: .*no credit/);
      await session.toast(/deepseek-v4-pro is not set up/);
      await hasNoChildren(session);
    });

    test("with no model in the config, the session goes to no other provider", async (t) => {
      const host = await openCode(program);
      t.after(host.close);
      const file = path.join(host.env.XDG_CONFIG_HOME, "opencode/opencode.json");
      const config = { ...JSON.parse(fs.readFileSync(file, "utf8")), model: undefined, enabled_providers: host.major === 1 ? ["free", "mock"] : undefined };
      const key = host.major === 1 ? "provider" : "providers";
      config[key] = { free: config[key].mock, ...config[key] };
      fs.writeFileSync(file, JSON.stringify(config));
      const session = await (await host.serve()).session(host.addProject({ options: { judge: false, advisor: true } }), { model: "other" });
      host.model.play({ agent: [consult, DONE], advisor: [ADVICE] });
      await session.prompt(REQUEST);
      assert.match(results(host.model.asked("agent").at(-1))[0], /Advice from mock\/other:/);
    });

    test("a streak gets advice before the next step, once, and the turn keeps its agent, model and variant", async () => {
      const { model, shell } = suite.host;
      const choice = { agent: "careful", model: "other", variant: "high" };
      const session = await open({ options: { reasoningEffort: "low" } }, { choice, config: { agent: { careful: { mode: "primary", prompt: "You are careful." } } } });
      const noStreak = [{ calls: ["a", "b", "c"].map(read) }, shell("grep nothing README.md"), shell("grep none README.md"), shell("true")];
      model.play({ agent: [...noStreak, ...failures(2), read("missing.js"), ...failures(3, 3), DONE], advisor: [ADVICE] });
      await session.prompt(REQUEST);

      const steps = model.asked("agent");
      assert.deepEqual(steps.map((step) => mentions(step, ADVICE)), [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
      assert.equal(mentions(steps[7], "grants no permission"), 1);
      for (const step of steps) assert.deepEqual([step.model, step.body.reasoning_effort, step.system.slice(0, 16)], ["other", "high", "You are careful."]);
      assert.deepEqual(model.asked("advisor").map(({ body }) => body.reasoning_effort), ["low"]);
      assert.match(model.asked("advisor")[0].user, /3 tool calls fail in a row.*broken 1.*broken 2.*missing\.js/s);
    });

    test("a subagent gets its advice and returns, and an agent that has opted out gets none", async () => {
      const { model, subagent } = suite.host;
      const session = await open({ failureThreshold: 1 }, { config: { agent: { build: { tools: { advisor: false } } } } });
      model.play({ agent: [...failures(1), subagent("Look into it."), ...failures(1, 2), "Found it.", DONE], advisor: [ADVICE] });
      await session.prompt(REQUEST);
      const steps = model.asked("agent");
      assert.deepEqual(steps.map((step) => mentions(step, ADVICE)), [0, 0, 0, 1, 0]);
      assert.ok(!steps[0].tools.includes("advisor"));
      assert.match(results(steps[4]).at(-1), /Found it\./);
    });

    test("Esc, a newer message and off each discard advice in flight", async () => {
      const { model } = suite.host;
      const session = await suite.session({ options: { advisor: { failureThreshold: 1 }, judge: { ask: "never" } } });
      const acts = [[consult, () => session.interrupt(), 1], [failures(1)[0], () => session.interrupt(), 1], [failures(1)[0], () => session.send("Leave it."), 2], [failures(1)[0], () => session.command("off"), 2]];
      for (const [call, act, steps] of acts) {
        const { until: held, open: release } = gate();
        const script = [call];
        model.play({ agent: () => script.shift() ?? DONE, advisor: [{ text: ADVICE, until: held }] });
        await session.send("What does add() do?");
        await until(() => model.asked("advisor").length > 0, "the advisor to be asked");
        await act();
        await hasNoChildren(session);
        release();
        await session.settle();
        const requests = model.asked("agent");
        assert.equal(Math.min(requests.length, 2), steps, String(act));
        assert.ok(requests.every((request) => mentions(request, ADVICE) === 0));
      }
    });

    test("a headless run is advised, and goes on when the advisor runs out of time", async () => {
      const { model, shell } = suite.host;
      const project = suite.host.addProject({ options: { judge: false, advisor: { failureThreshold: 1, timeoutSeconds: 2 } } });
      const { until: held, open: release } = gate();
      model.play({ agent: [shell("exit 2"), DONE], advisor: () => ({ text: ADVICE, until: held }) });
      const { code, stdout } = await suite.host.run(project, REQUEST);
      release();
      assert.deepEqual([code, stdout.trim()], [0, DONE]);
      assert.equal(mentions(model.asked("agent")[1], "consider another approach"), 1);
    });

    test("a session that a killed host left behind is removed at the next start", async () => {
      const { model } = suite.host;
      const session = await open(true);
      const { until: held, open: release } = gate();
      model.play({ agent: [consult], advisor: [{ text: ADVICE, until: held }] });
      await session.send(REQUEST);
      await until(() => model.asked("advisor").length > 0, "the advisor to be asked");
      assert.equal((await session.children()).length, 1);
      await suite.server.process.stop("SIGKILL");
      release();
      model.play({ agent: () => DONE });
      suite.server = await suite.host.serve();
      await (await suite.server.session(session.project)).send("Hello.");
      await hasNoChildren(await suite.server.session(session.project, { id: session.id }));
    });
  });
}
