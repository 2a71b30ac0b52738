//! The hook's decisions, on written payloads and transcripts.

#![expect(clippy::unwrap_used, reason = "helpers of tests")]

use std::fs;
use std::rc::Rc;

use async_trait::async_trait;
use followthrough_claude_code::{hook, plugin};
use followthrough_runtime::config::Options;
use followthrough_runtime::{
    CommandSpec, Environment, Event, EventKind, Feature, Features, Level, Result, Runtime, Workspace, judging,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const CLAIM: &str = "Done, all tests pass.";

fn judge(options: &Options) -> Vec<Rc<dyn Feature>> {
    judging::feature(options).into_iter().collect()
}

/// A session whose folder is both home and project. No model can be asked in it.
struct Session {
    folder: TempDir,
    lines: Vec<String>,
    variables: Vec<(&'static str, &'static str)>,
    features: Features,
}

impl Session {
    fn new() -> Self {
        let session =
            Self { folder: TempDir::new().unwrap(), lines: Vec::new(), variables: Vec::new(), features: judge };
        session.configure(json!({ "ask": "never" }));
        session
    }

    fn configure(&self, judge: Value) {
        let folder = self.folder.path().join(".config/followthrough");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("config.jsonc"), json!({ "judge": judge }).to_string()).unwrap();
    }

    fn record(&mut self, kind: &str, content: Value, mut fields: Value) -> &mut Self {
        fields["type"] = kind.into();
        fields["uuid"] = format!("u{}", self.lines.len()).into();
        fields["message"] = json!({ "content": content });
        self.lines.push(fields.to_string());
        self
    }

    fn tool(&mut self, name: &str, input: Value, details: Value) -> &mut Self {
        self.record("assistant", json!([{ "type": "tool_use", "id": "t", "name": name, "input": input }]), json!({}));
        let result = json!([{ "type": "tool_result", "tool_use_id": "t", "content": "" }]);
        self.record("user", result, json!({ "toolUseResult": details }))
    }

    fn ask_and_edit(&mut self) -> &mut Self {
        self.record("user", "Fix add() so that the tests pass.".into(), json!({}));
        self.tool("Write", json!({ "file_path": "src/sum.js", "content": "a * b" }), json!({}))
    }

    fn start_job(&mut self) -> &mut Self {
        self.tool("Bash", json!({ "command": "sleep 600" }), json!({ "backgroundTaskId": "job1" }))
    }

    fn claim(&mut self) -> &mut Self {
        self.record("assistant", CLAIM.into(), json!({}))
    }

    fn environment(&self) -> Environment {
        let home = ("HOME", self.folder.path().to_str().unwrap());
        Environment::new(self.variables.iter().chain([&home]).map(|&(name, value)| (name.into(), value.into())))
    }

    fn hook(&self, mut payload: Value) -> Value {
        let transcript = self.folder.path().join("session.jsonl");
        fs::write(&transcript, self.lines.join("\n")).unwrap();
        payload["session_id"] = "the-session".into();
        payload["transcript_path"] = json!(transcript);
        payload["cwd"] = json!(self.folder.path());
        let mut output = Vec::new();
        hook::run(payload.to_string().as_bytes(), &mut output, &self.environment(), self.features);
        if output.is_empty() { Value::Null } else { serde_json::from_slice(&output).unwrap() }
    }

    fn is_sent_back(&self, mut fields: Value) -> bool {
        fields["last_assistant_message"] = CLAIM.into();
        self.hook(fields)["decision"] == "block"
    }

    fn prompt(&self, text: &str) -> Value {
        self.hook(json!({ "hook_event_name": "UserPromptSubmit", "prompt": text }))
    }

    fn why(&self) -> String {
        self.prompt("/followthrough why")["reason"].as_str().unwrap().to_owned()
    }
}

#[test]
fn a_stop_is_judged_once_whatever_the_hosts_flag_says() {
    let mut session = Session::new();
    assert!(session.ask_and_edit().claim().is_sent_back(json!({ "stop_hook_active": true })));
    assert!(!session.is_sent_back(json!({ "stop_hook_active": false })));
}

#[test]
fn the_cap_holds_though_the_flag_stays_false_and_the_transcript_shows_no_feedback() {
    let mut session = Session::new();
    session.ask_and_edit();
    let rounds = (0..6).map(|round| {
        session.tool("Write", json!({ "file_path": "src/sum.js", "content": format!("a * {round}") }), json!({}));
        session.claim().is_sent_back(json!({ "stop_hook_active": false }))
    });
    assert_eq!(rounds.collect::<Vec<_>>(), [true, true, true, false, false, false]);
}

#[test]
fn the_payload_outranks_the_transcript() {
    let is_sent_back = |fields| Session::new().ask_and_edit().claim().is_sent_back(fields);
    assert!(!is_sent_back(json!({ "permission_mode": "plan" })));
    assert!(!is_sent_back(json!({ "agent_id": "a1" })));
    assert!(is_sent_back(json!({ "permission_mode": 7, "background_tasks": "none" })));
}

#[test]
fn only_this_requests_jobs_and_subagents_are_waited_for() {
    let running =
        |id: &str, kind: &str| json!({ "background_tasks": [{ "id": id, "type": kind, "status": "running" }] });
    assert!(!Session::new().ask_and_edit().start_job().claim().is_sent_back(running("job1", "shell")));
    assert!(!Session::new().ask_and_edit().claim().is_sent_back(running("a1", "subagent")));
    assert!(Session::new().ask_and_edit().claim().is_sent_back(running("m1", "monitor")));
    assert!(Session::new().ask_and_edit().start_job().ask_and_edit().claim().is_sent_back(running("job1", "shell")));

    let mut job_has_died = Session::new();
    job_has_died.ask_and_edit().start_job().claim().is_sent_back(json!({ "background_tasks": [] }));
    assert!(job_has_died.why().contains("Verdict"));
}

#[test]
fn a_quicker_hooks_feedback_is_passed_over_unless_it_is_ours() {
    for (feedback, expected) in [("Update the changelog.", true), ("[Followthrough: automatic message] Go on.", false)]
    {
        let mut session = Session::new();
        let text = format!("Stop hook feedback:\n{feedback}");
        session.ask_and_edit().claim().record("user", text.into(), json!({ "isMeta": true }));
        assert_eq!(session.is_sent_back(json!({})), expected, "{feedback}");
    }
}

#[test]
fn a_transcript_that_lags_proves_no_test_run_absent() {
    let mut session = Session::new();
    assert!(!session.ask_and_edit().is_sent_back(json!({})));
    assert!(session.why().starts_with("Unsure"), "{}", session.why());
}

#[test]
fn queued_input_drops_the_verdict() {
    let mut session = Session::new();
    session.ask_and_edit().claim().lines.push(r#"{"type":"queue-operation","operation":"enqueue"}"#.to_owned());
    assert!(!session.is_sent_back(json!({})));
}

#[test]
fn a_providers_failure_is_recorded_and_not_judged() {
    let mut session = Session::new();
    assert!(!session.ask_and_edit().is_sent_back(json!({ "hook_event_name": "StopFailure" })));
    assert!(session.why().contains("The provider failed"));
}

#[test]
fn the_originals_variables_are_the_lowest_layer_and_count_on_this_host_only() {
    let mut session = Session::new();
    session.variables = vec![("REFLECTION_CC_MAX_ATTEMPTS", "0"), ("REFLECTION_CC_MODEL", "small")];
    let status = |session: &Session| session.prompt("/followthrough status")["reason"].to_string();
    assert!(!session.ask_and_edit().claim().is_sent_back(json!({})));
    assert!(status(&session).contains("Model: anthropic/small;"));
    let elsewhere = Workspace::open(session.environment(), session.folder.path().into(), &Value::Null);
    assert_eq!(elsewhere.config.options.judge.max_attempts, 3);

    session.configure(json!({ "ask": "never", "maxAttempts": 1, "models": ["openai/a", "anthropic/b"] }));
    assert!(session.ask_and_edit().claim().is_sent_back(json!({})));
    assert!(status(&session).contains("Model: anthropic/b;"));
}

#[test]
fn a_wrong_option_is_told_once() {
    let mut session = Session::new();
    session.variables = vec![("REFLECTION_CC_MAX_ATTEMPTS", "many")];
    assert!(session.prompt("Hello")["systemMessage"].to_string().contains("In REFLECTION_CC_MAX_ATTEMPTS"));
    assert_eq!(session.prompt("Hello"), Value::Null);
}

#[test]
fn only_our_own_commands_are_taken() {
    let session = Session::new();
    for prompt in ["/followthroughs off", "/other:followthrough off", "Run /followthrough off", "/", ""] {
        assert_eq!(session.prompt(prompt), Value::Null, "{prompt}");
    }
    session.configure(false.into());
    assert!(session.why().contains("set \"judge\": true"));
}

#[test]
fn the_originals_files_are_pruned() {
    let mut session = Session::new();
    let folder = session.folder.path().join(".reflection");
    fs::create_dir(&folder).unwrap();
    (0..250).for_each(|id| fs::write(folder.join(format!("old-session-{id}_attempts.json")), "{}").unwrap());
    assert!(session.ask_and_edit().claim().is_sent_back(json!({})));
    assert!(fs::read_dir(&folder).unwrap().count() < 200);
}

struct ToolWatcher;

#[async_trait(?Send)]
impl Feature for ToolWatcher {
    fn events(&self) -> &[EventKind] {
        &[EventKind::ToolFinished]
    }

    async fn on_event(&self, _: &Rc<Runtime>, _: &str, event: &Event) -> Result<Option<String>> {
        let Event::ToolFinished(calls) = event else { return Ok(None) };
        let call = &calls.last().unwrap().call;
        Ok(Some(format!("{:?}: {}", call.exit, call.output)))
    }
}

#[test]
fn a_feature_gets_the_hooks_that_it_declares() {
    let session = Session { features: |_| vec![Rc::new(ToolWatcher)], ..Session::new() };
    let hooks = plugin::manifest(session.features)["hooks"].take();
    assert!(hooks["PostToolUse"].is_array() && hooks["PostToolUseFailure"].is_array());

    let context = |payload| session.hook(payload)["hookSpecificOutput"]["additionalContext"].take();
    let passed = json!({ "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": { "stdout": "ok" } });
    let failed = json!({ "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": "Exit code 2\nno" });
    assert_eq!([context(passed), context(failed)], ["Some(0): ok", "Some(2): no"]);
}

#[test]
fn a_panic_lets_the_stop_stand() {
    let mut session = Session { features: |_| panic!("on purpose"), ..Session::new() };
    assert_eq!(session.ask_and_edit().claim().hook(json!({})), Value::Null);
}

/// Off by default. It shows what it hears, and answers any inquiry with the reply in the variable `REPLY`.
struct Remote;

#[async_trait(?Send)]
impl Feature for Remote {
    fn commands(&self) -> Vec<CommandSpec> {
        vec![CommandSpec { name: "remote", description: "Answers from afar" }]
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::Asked, EventKind::Answered, EventKind::ToolFinished]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        runtime.toast(Level::Info, format!("{:?}", event.kind()));
        if let (Event::Asked(inquiry), Some(reply)) = (event, runtime.workspace.environment.get("REPLY")) {
            let reply = serde_json::from_str(reply)?;
            let (inner, session, id) = (runtime.clone(), session.to_owned(), inquiry.id.clone());
            runtime.host.spawn(Box::pin(async move {
                inner.toast(Level::Info, format!("{:?}", inner.host.answer(&session, &id, reply).await.unwrap()));
            }));
        }
        Ok(None)
    }
}

fn in_terminal(reply: &'static str) -> Session {
    let variables = vec![("CLAUDE_CODE_ENTRYPOINT", "cli"), ("REPLY", reply)];
    Session { features: |_| vec![Rc::new(Remote)], variables, ..Session::new() }
}

fn request(tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": input })
}

fn heard(answer: &Value) -> String {
    answer["systemMessage"].as_str().unwrap_or_default().replace("Followthrough: ", "").replace('\n', " ")
}

#[test]
fn a_feature_that_is_off_has_its_command_and_hooks_but_none_at_each_tool_call() {
    let features: Features = |options| options.speech.enabled.then(|| Rc::new(Remote) as _).into_iter().collect();
    let (session, manifest) = (Session { features, ..Session::new() }, plugin::manifest(features));
    let hooks = manifest["hooks"].as_object().unwrap();
    assert!(hooks.contains_key("PermissionRequest") && !hooks.contains_key("PostToolUse"));
    assert!(manifest["commands"]["remote"].is_object());
    assert!(session.prompt("/remote on")["reason"].as_str().unwrap().contains("set \"speech\": true in"));
    assert_eq!(session.hook(request("Bash", json!({}))), Value::Null);
}

#[test]
fn a_feature_s_reply_is_the_hook_s_decision() {
    let questions = json!([{ "question": "Which?", "multiSelect": true }]);
    let answer =
        in_terminal(r#"{"answers": [["a", "b"]]}"#).hook(request("AskUserQuestion", json!({ "questions": questions })));
    let input = json!({ "questions": questions, "answers": { "Which?": "a, b" } });
    assert_eq!(answer["hookSpecificOutput"]["decision"], json!({ "behavior": "allow", "updatedInput": input }));
    assert_eq!(heard(&answer), "Asked Accepted Answered");

    let answer = in_terminal("\"refuse\"").hook(request("Bash", json!({ "command": "ls" })));
    assert_eq!(answer["hookSpecificOutput"]["decision"]["behavior"], "deny");
}

#[test]
fn a_request_that_waits_for_nobody_is_not_announced() {
    let (mut session, input) = (in_terminal("\"allow\""), json!({ "command": "ls" }));
    session.record("assistant", json!([{ "type": "tool_use", "id": "t", "name": "Bash", "input": input }]), json!({}));
    session.lines.push(format!("{}\n", json!({ "type": "call-started", "toolUseId": "t" })));
    assert_eq!(session.hook(request("Bash", input)), Value::Null);

    session.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "0"));
    assert_eq!(session.hook(request("Bash", json!({ "command": "pwd" }))), Value::Null);
}

#[test]
fn a_subagent_s_request_does_not_hold_up_its_dialog_and_ends_at_the_next_prompt() {
    let (session, mut payload) = (in_terminal("\"allow\""), request("Bash", json!({ "command": "ls" })));
    payload["agent_id"] = "a1".into();
    assert_eq!(session.hook(payload), json!({ "systemMessage": "Followthrough: Asked" }));
    assert_eq!([heard(&session.prompt("Go on.")), heard(&session.prompt("More."))], ["Answered", ""]);
}

/// Adds to each prompt the words that it takes for the user's.
struct Typed;

#[async_trait(?Send)]
impl Feature for Typed {
    fn events(&self) -> &[EventKind] {
        &[EventKind::Prompted]
    }

    async fn on_event(&self, _: &Rc<Runtime>, _: &str, event: &Event) -> Result<Option<String>> {
        let Event::Prompted(prompt) = event else { return Ok(None) };
        Ok(Some(prompt.typed.clone().unwrap_or("a command".into())))
    }
}

#[test]
fn a_feature_hears_and_adds_to_a_person_s_prompts_alone() {
    let session = Session { features: |_| vec![Rc::new(Typed)], ..Session::new() };
    for (prompt, heard) in [
        ("<ide_opened_file>a.js</ide_opened_file>\nFix it.", Some("Fix it.")),
        ("/etc/hosts is wrong", Some("/etc/hosts is wrong")),
        ("/review now", Some("a command")),
        ("<task-notification>done</task-notification>", None),
    ] {
        let answer = session.prompt(prompt);
        assert_eq!(
            answer["hookSpecificOutput"]["additionalContext"].as_str().and_then(|text| text.lines().last()),
            heard
        );
    }
}
