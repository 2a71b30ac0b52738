//! A feature that the adapters know nothing about, on both versions.

use std::process::Command;
use std::rc::Rc;

use async_trait::async_trait;
use followthrough_opencode::Plugin;
use followthrough_runtime::{CommandSpec, Event, EventKind, Feature, Features, Level, Result, Runtime, ToolSpec};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Echo;

#[async_trait(?Send)]
impl Feature for Echo {
    fn tools(&self) -> Vec<ToolSpec> {
        vec![ToolSpec { name: "echo", description: "Repeats", input: json!({ "type": "object" }) }]
    }

    fn commands(&self) -> Vec<CommandSpec> {
        vec![CommandSpec { name: "echo", description: "Repeats" }]
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::ToolFinished]
    }

    async fn on_event(&self, _: &Rc<Runtime>, _: &str, event: &Event) -> Result<Option<String>> {
        let Event::ToolFinished(calls) = event else { return Ok(None) };
        let call = &calls.last().unwrap().call;
        Ok(Some(format!("{} exited with {:?}", call.name, call.exit)))
    }

    async fn call_tool(&self, _: &Rc<Runtime>, _: &str, _: &str, input: &Value) -> Result<String> {
        Ok(input["text"].as_str().unwrap().to_owned())
    }
}

const ECHO: Features = |_| vec![Rc::new(Echo)];

pub fn load(major: u8, features: Features) -> (Plugin, TempDir) {
    let home = TempDir::new().unwrap();
    let setup = json!({ "major": major, "directory": home.path(), "environment": { "HOME": home.path() }, "argv": [], "isMainThread": true });
    (Plugin::new(&setup.to_string(), features).unwrap(), home)
}

fn hook(plugin: &Plugin, name: &str, data: Value) -> Value {
    let outputs = plugin.send(&json!({ "type": "hook", "id": 1, "name": name, "data": data }).to_string()).unwrap();
    serde_json::from_str::<Value>(&outputs).unwrap()[0].take()
}

#[test]
fn only_what_a_feature_declares_is_registered() {
    for major in [1, 2] {
        let (with, without) = (load(major, ECHO).0.manifest(), load(major, |_| Vec::new()).0.manifest());
        assert!(with.contains("\"reportsCalls\":true") && with.contains("\"echo\""), "{with}");
        assert!(
            without.contains("\"reportsCalls\":false")
                && without.contains("\"tools\":[]")
                && without.contains("\"events\":[]"),
            "{without}"
        );
    }
}

#[test]
fn a_feature_s_word_on_a_tool_result_reaches_the_agent() {
    let state = json!({ "status": "completed", "metadata": { "exit": 3 } });
    let part = json!({ "type": "tool", "tool": "bash", "name": "shell", "state": state });
    let data = json!({ "sessionID": "s", "messageID": "m", "parts": [part], "part": part });
    let answer = hook(&load(1, ECHO).0, "calls", data.clone());
    assert!(answer["value"]["text"].as_str().unwrap().contains("\nbash exited with Some(3)\n"), "{answer}");

    let call = hook(&load(2, ECHO).0, "calls", data);
    assert_eq!([&call["method"], &call["input"]["text"]], ["session.synthetic", "shell exited with Some(3)"]);
    assert_eq!(call["input"]["resume"], false);
}

#[test]
fn a_panic_fails_its_own_call_and_no_other() {
    let (plugin, _home) = load(2, ECHO);
    let call = |input: Value| {
        hook(&plugin, "tool", json!({ "sessionID": "s", "name": "echo", "input": input }))["value"].take()
    };
    assert!(call(json!({}))["throw"].as_str().unwrap().contains("internal error"));
    assert_eq!(call(json!({ "text": "hello" }))["text"], "hello");
}

#[test]
fn a_panic_writes_nothing_to_the_host_s_terminal() {
    let arguments = ["--exact", "seam::a_panic_fails_its_own_call_and_no_other", "--nocapture"];
    let run = Command::new(std::env::current_exe().unwrap()).args(arguments).output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    assert!(stdout.contains("1 passed") && !stdout.contains("panicked"), "{stdout}");
    assert_eq!(stderr, "");
}

/// Adds to each prompt what it was told of it.
struct Parrot;

#[async_trait(?Send)]
impl Feature for Parrot {
    fn events(&self) -> &[EventKind] {
        &[EventKind::Prompted]
    }

    async fn on_event(&self, _: &Rc<Runtime>, _: &str, event: &Event) -> Result<Option<String>> {
        let Event::Prompted(prompt) = event else { return Ok(None) };
        Ok(Some(format!("{} {:?}", prompt.id, prompt.typed)))
    }
}

#[test]
fn a_feature_hears_and_adds_to_what_a_person_sends_to_a_root_session() {
    let added = |stage: &mut Stage, session: &str, extra: Value| {
        let mut part = json!({ "type": "text", "text": "Hi" });
        part.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        let output = json!({ "message": { "id": "m" }, "parts": [part] });
        let (name, data, pointer) = match stage.major {
            1 => ("chat.message", json!({ "input": { "sessionID": session }, "output": output }), "/part/text"),
            _ => {
                let data = json!({ "sessionID": session, "messageID": "m", "prompt": "Hi", "metadata": extra });
                ("session:prompt", data, "/patch/metadata/followthroughAddition")
            }
        };
        let answer = stage.send(json!({ "type": "hook", "id": 1, "name": name, "data": data }));
        answer.pointer(pointer).and_then(|text| Some(text.as_str()?.lines().nth(2)?.to_owned())).unwrap_or_default()
    };
    let [mut one, mut two] = [1, 2].map(|major| Stage::with(major, |_| vec![Rc::new(Parrot)]));
    for stage in [&mut one, &mut two] {
        assert_eq!([added(stage, "root", json!({})), added(stage, "child", json!({}))], ["m Some(\"Hi\")", ""]);
    }
    for not_typed in [json!({ "synthetic": true }), json!({ "metadata": { "followthrough": "prompt" } })] {
        assert_eq!(added(&mut one, "root", not_typed), "");
    }
    hook(&one.plugin, "command.execute.before", json!({ "input": { "sessionID": "root", "command": "init" } }));
    assert_eq!([added(&mut one, "root", json!({})), added(&mut one, "root", json!({}))], ["m None", "m Some(\"Hi\")"]);
    assert_eq!(added(&mut two, "root", json!({ "followthroughCommand": "goal" })), "m None");
}

#[test]
fn a_prompt_costs_no_lookup_and_no_hook_unless_a_feature_listens() {
    assert!(load(2, ECHO).0.manifest().contains("\"additionKey\":null"));
    let output = json!({ "parts": [{ "type": "text", "text": "Hi" }] });
    let data = json!({ "sessionID": "s", "input": { "sessionID": "s" }, "output": output });
    assert_eq!(hook(&load(1, ECHO).0, "chat.message", data)["type"], "done");
}

/// Shows what it hears as toasts, and answers through its tool.
struct Remote;

#[async_trait(?Send)]
impl Feature for Remote {
    fn tools(&self) -> Vec<ToolSpec> {
        vec![ToolSpec { name: "answer", description: "Answers", input: json!({ "type": "object" }) }]
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::Asked, EventKind::Answered]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        runtime.toast(Level::Info, format!("{:?} in {session}", event.kind()));
        Ok(None)
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, _: &str, input: &Value) -> Result<String> {
        Ok(format!("{:?}", runtime.host.answer(session, "id", serde_json::from_value(input.clone())?).await?))
    }
}

/// A host in which the session `child` is a subagent of `root`.
struct Stage {
    major: u8,
    plugin: Plugin,
    home: TempDir,
    timers: Vec<Value>,
    toasts: Vec<String>,
    replies: Vec<Value>,
    /// What the host says to a reply, if it fails.
    refusal: Option<&'static str>,
}

impl Stage {
    fn new(major: u8) -> Self {
        Self::with(major, |_| vec![Rc::new(Remote)])
    }

    fn with(major: u8, features: Features) -> Self {
        let (plugin, home) = load(major, features);
        Self { major, plugin, home, timers: Vec::new(), toasts: Vec::new(), replies: Vec::new(), refusal: None }
    }

    /// The answer to the hook, if it comes.
    fn send(&mut self, message: Value) -> Value {
        let (mut messages, mut answer) = (vec![message], Value::Null);
        while let Some(message) = messages.pop() {
            for output in serde_json::from_str::<Vec<Value>>(&self.plugin.send(&message.to_string()).unwrap()).unwrap()
            {
                let (input, mut result) = (&output["input"], json!({ "type": "result", "id": output["id"] }));
                match output["method"].as_str() {
                    None if output["type"] == "cancel" => {}
                    None => answer = output["value"].clone(),
                    Some("sleep") => self.timers.push(result),
                    Some("toast" | "client.tui.showToast") => {
                        self.toasts.push(input.get("body").unwrap_or(input)["message"].as_str().unwrap().to_owned())
                    }
                    Some("session.get" | "client.session.get") => {
                        let id = input.get("sessionID").unwrap_or(&input["path"]["id"]);
                        let (parent, location) =
                            ((id == "child").then_some("root"), json!({ "directory": self.home.path() }));
                        let info = json!({ "id": id, "parentID": parent, "location": location });
                        result["value"] = if self.major == 1 { json!({ "data": info }) } else { info };
                        messages.push(result);
                    }
                    Some(_) => {
                        self.replies.push(input.clone());
                        (result["value"], result["error"]) = (true.into(), json!(self.refusal));
                        messages.push(result);
                    }
                }
            }
        }
        answer
    }

    fn event(&mut self, kind: &str, mut details: Value) {
        details["sessionID"] = "child".into();
        let data = json!({ "type": kind, if self.major == 1 { "properties" } else { "data" }: details });
        self.send(json!({ "type": "hook", "id": 1, "name": "event", "data": data }));
    }

    fn wait(&mut self) {
        std::mem::take(&mut self.timers).into_iter().for_each(|timer| drop(self.send(timer)));
    }

    fn answer(&mut self, session: &str, reply: Value) -> Value {
        let data = json!({ "sessionID": session, "name": "answer", "input": reply });
        self.send(json!({ "type": "hook", "id": 2, "name": "tool", "data": data }))["text"].take()
    }
}

#[test]
fn a_subagent_s_request_is_announced_in_its_root_and_answered_from_there() {
    for (major, sent) in [
        (1, json!({ "url": "/permission/id/reply", "body": { "reply": "once" } })),
        (2, json!({ "sessionID": "child", "requestID": "id", "decision": "once" })),
    ] {
        let mut stage = Stage::new(major);
        stage.event("permission.asked", json!({ "id": "id" }));
        stage.wait();
        assert_eq!(stage.answer("stranger", json!("allow")), "AlreadySettled");
        assert_eq!(stage.answer("root", json!("allow")), "Accepted");
        assert_eq!(stage.replies, [sent]);
        stage.refusal = Some("Permission request not found: id");
        assert_eq!(stage.answer("root", json!("refuse")), "AlreadySettled");
        stage.event("permission.replied", json!({ "requestID": "id" }));
        assert_eq!(stage.toasts, ["Asked in root", "Answered in root"]);
    }
}

#[test]
fn a_request_that_a_program_answers_at_once_is_not_announced() {
    for major in [1, 2] {
        let mut stage = Stage::new(major);
        stage.event("permission.asked", json!({ "id": "id" }));
        stage.event("permission.replied", json!({ "requestID": "id" }));
        stage.wait();
        assert_eq!(stage.toasts, [""; 0]);
    }
}

#[test]
fn a_question_is_answered_in_each_version_s_form_and_ends_with_its_turn() {
    let mut stage = Stage::new(1);
    stage.event("question.asked", json!({ "id": "id", "questions": [{ "question": "Which?" }] }));
    stage.wait();
    assert_eq!(stage.answer("root", json!({ "answers": [["Teal"]] })), "Accepted");
    assert_eq!(stage.replies, [json!({ "url": "/question/id/reply", "body": { "answers": [["Teal"]] } })]);
    stage.event("session.status", json!({ "status": { "type": "idle" } }));
    assert_eq!(stage.toasts, ["Asked in root", "Answered in root"]);

    let mut stage = Stage::new(2);
    let fields = json!([{ "type": "string" }, { "type": "multiselect" }]);
    let form = json!({ "id": "id", "sessionID": "child", "metadata": { "kind": "question" }, "fields": fields });
    stage.event("form.created", json!({ "form": form }));
    stage.wait();
    assert_eq!(stage.answer("root", json!({ "answers": [["Teal"], ["a", "b"]] })), "Accepted");
    assert_eq!(stage.replies[1]["input"]["answer"], json!({ "q0": "Teal", "q1": ["a", "b"] }));
    stage.event("session.execution.interrupted", json!({}));
    assert_eq!(stage.toasts, ["Asked in root", "Answered in root"]);
}
