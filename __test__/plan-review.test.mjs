// Plan review in both served OpenCodes, where nobody is at a terminal.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { FILES } from "./harness/project.mjs";
import { until } from "./harness/sandbox.mjs";
import { servedHost } from "./harness/scenes.mjs";

const options = { planReview: true };
const PLAN = "# Plan\n\n1. Fix add().\n";
const INSTRUCTION = /pass all of it to the plan_review tool/;
const submit = (args = { plan: PLAN }) => ({ tool: "plan_review", args });
const results = (request) => request.body.messages.filter((message) => message.role === "tool").map((message) => message.content);

for (const program of ["opencode-1", "opencode-2"]) {
  describe(program, () => {
    // An editor that would leave no doubt, had it been run.
    const suite = servedHost(program, { env: { EDITOR: "sed -i 1iAPPROVED", OPENCODE_EXPERIMENTAL_PLAN_MODE: "1" } });
    const isFirst = program === "opencode-1";
    const route = (session) => `${isFirst ? "" : "/api"}/session/${session.id}`;
    const metadata = async (session) => {
      const info = await session.api("GET", route(session));
      return (info.data ?? info).metadata ?? {};
    };
    const shown = async (session, name, text) => {
      const from = suite.server.events.length;
      await session.command(text, name);
      const output = ({ data }) => (data.part?.ignored && data.part.text) || data.item?.payload?.description;
      return until(() => suite.server.events.slice(from).map(output).find(Boolean), `the output of /${name} ${text}`);
    };

    test("only the plan agent of a root session is steered, and nothing is approved unseen", async () => {
      const { host } = suite;
      const files = { ...FILES, "docs/plans/cache.md": PLAN };
      const config = { agent: { plan: { permission: { task: "allow", subagent: "allow" } } } };
      const session = await suite.session({ options, files, config, choice: { agent: "plan", model: "main" } });
      host.model.play({ agent: [host.subagent("Look around"), "Looked.", submit({ plan: " " }), submit(), "Here is the plan."] });
      await session.send("Plan the fix. Mention plan_exit in it.");
      await session.toast(/Nobody is at a terminal/);
      await session.settle();

      const [first, child, ...later] = host.model.asked("agent");
      assert.match(first.system, INSTRUCTION);
      assert.deepEqual(first.tools.filter((name) => /plan_|build_model/.test(name)).toSorted(), ["plan_diag", "plan_review", "set_build_model"]);
      assert.match(JSON.stringify(first.body.messages), /Mention plan_exit in it/);
      assert.doesNotMatch(JSON.stringify([child.body, host.model.asked("title")]), /plan_review/);
      const [, blank, unseen] = results(later.at(-1));
      assert.match(blank, /`plan` is required/);
      assert.match(unseen, /Nobody is at a terminal.*not approved/);
      assert.match(later.at(-1).system, INSTRUCTION);

      assert.match(await shown(session, "plan-review", "missing.md"), /There is no file missing\.md/);
      assert.match(await shown(session, "plan-review", "@docs/plans/cache.md"), /Nobody is at a terminal/);

      const builder = await suite.server.session(session.project, { agent: "build" });
      host.model.play({ agent: ["Hello."] });
      await builder.prompt("Say hello.");
      const [built] = host.model.asked("agent");
      assert.doesNotMatch(JSON.stringify(built.body), /plan_review|plan_diag/);
      assert.deepEqual(built.body.tools.find((tool) => tool.function.name === "set_reflection").function.parameters.required ?? [], []);
    });

    test("a command as the first input leaves the session with the plan agent", { skip: !isFirst }, async () => {
      const { api, project } = await suite.session({ options });
      const { id } = await api("POST", "/session", { agent: "plan", model: { providerID: "mock", id: "other" } });
      await shown(await suite.server.session(project, { id }), "plan-diag", "");
      const [{ info }] = await api("GET", `/session/${id}/message`);
      assert.deepEqual([info.agent, info.model.modelID], ["plan", "other"]);
    });

    test("another agent can plan, and a name that is not defined makes no agent", async () => {
      const { host } = suite;
      const config = { agent: { architect: { mode: "primary" } } };
      const session = await suite.session({ options: { planReview: { planAgent: "architect" } }, config, choice: { agent: "architect" } });
      host.model.play({ agent: ["Hello."] });
      await session.prompt("Say hello.");
      const [request] = host.model.asked("agent");
      assert.match(request.system, INSTRUCTION);
      assert.ok(request.tools.includes("plan_review"));

      const misspelt = await suite.session({ options: { planReview: { planAgent: "architekt" } }, config });
      if (isFirst) assert.doesNotMatch(JSON.stringify(await misspelt.api("GET", "/agent")), /architekt/);
    });

    test("the session's record follows messages and commands, and keeps other metadata", async () => {
      const { host } = suite;
      const session = await suite.session({ options, choice: { agent: "build", model: "other", variant: "high" } });
      const legacy = { plan: { providerID: "mock", modelID: "main", pickedAt: 5, explicit: false } };
      await session.api("PATCH", route(session), { metadata: { theirs: 1, planReviewDeferredPicks: legacy } });
      host.model.play({ agent: () => "Hello." });
      await session.prompt("Say hello.");
      const { planReviewModels: record, ...rest } = await metadata(session);
      assert.deepEqual(rest, { theirs: 1 });
      assert.deepEqual(record, {
        plan: { providerID: "mock", modelID: "main", source: "home-flush", at: 5 },
        build: { providerID: "mock", modelID: "other", variant: "high", source: "chat", at: record.build.at },
      });

      assert.match(await shown(session, "set-build-model", ""), /^1\. mock\/main.*\n2\. mock\/other/);
      assert.match(await shown(session, "set-build-model", "3"), /from 1 to 2/);
      assert.match(await shown(session, "set-build-model", "elsewhere/main"), /Did you mean mock\/main\?/);
      assert.match(await shown(session, "set-build-model", "1"), /built on mock\/main/);
      await session.prompt("Say it again.");
      assert.match(await shown(session, "plan-diag", ""), /Build record: mock\/main \(variant none, source command, pinned\)/);

      assert.match(await shown(session, "plan-diag", "reset"), /deleted/);
      assert.deepEqual(await metadata(session), { theirs: 1 });
      assert.match(await shown(session, "plan-diag", ""), /builds on: mock\/other \(high\), from your last message/);
      assert.equal(host.model.asked("agent").length, 2);
    });
  });
}
