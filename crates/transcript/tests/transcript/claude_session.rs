//! Writes transcripts in the shape that Claude Code does.

use std::fs;
use std::path::PathBuf;

use followthrough_transcript::claude_code::{Stop, read_last_stop};
use followthrough_transcript::{Step, ToolCall};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Session {
    pub text: String,
    /// The parent of the next record.
    pub leaf: Value,
    pub folder: TempDir,
}

impl Session {
    pub fn asking(prompt: &str) -> Self {
        let mut session = Self { text: String::new(), leaf: Value::Null, folder: TempDir::new().unwrap() };
        session.human(prompt);
        session
    }

    pub fn record(&mut self, mut record: Value) -> &mut Self {
        let uuid = json!(format!("u{}", self.text.len()));
        record["uuid"] = uuid.clone();
        let parent = std::mem::replace(&mut self.leaf, uuid);
        self.line(&format!("{{\"parentUuid\":{parent},{}", &record.to_string()[1..]))
    }

    pub fn line(&mut self, line: &str) -> &mut Self {
        self.text.extend([line, "\n"]);
        self
    }

    pub fn user(&mut self, content: impl Into<Value>, mut fields: Value) -> &mut Self {
        fields["type"] = "user".into();
        fields["message"] = json!({ "role": "user", "content": content.into() });
        self.record(fields)
    }

    pub fn human(&mut self, text: &str) -> &mut Self {
        self.user(text, json!({ "origin": { "kind": "human" } }))
    }

    pub fn meta(&mut self, text: &str) -> &mut Self {
        self.user(text, json!({ "isMeta": true }))
    }

    pub fn command(&mut self, name: &str, arguments: &str) -> &mut Self {
        self.user(format!("<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"), json!({}))
    }

    pub fn command_output(&mut self, output: &str) -> &mut Self {
        let content = format!("<local-command-stdout>{output}</local-command-stdout>");
        self.record(json!({ "type": "system", "subtype": "local_command", "content": content }))
    }

    pub fn attach(&mut self, attachment: Value) -> &mut Self {
        self.record(json!({ "type": "attachment", "attachment": attachment }))
    }

    pub fn assistant(&mut self, block: Value, stop_reason: Option<&str>) -> &mut Self {
        let message = json!({ "model": "large", "content": [block], "stop_reason": stop_reason });
        self.record(json!({ "type": "assistant", "message": message }))
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.assistant(json!({ "type": "text", "text": text }), Some("end_turn"))
    }

    pub fn call(&mut self, id: &str, name: &str, input: Value) -> &mut Self {
        self.assistant(json!({ "type": "tool_use", "id": id, "name": name, "input": input }), Some("tool_use"))
    }

    pub fn bash(&mut self, id: &str) -> &mut Self {
        self.call(id, "Bash", json!({ "command": id }))
    }

    pub fn result(&mut self, id: &str, output: &str, details: Value) -> &mut Self {
        let block = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        self.user(json!([block]), json!({ "toolUseResult": details }))
    }

    pub fn error(&mut self, id: &str, output: &str, fields: Value) -> &mut Self {
        self.user(json!([{ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": true }]), fields)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self) -> Stop {
        read_last_stop(&self.write("session.jsonl", &self.text)).unwrap()
    }

    pub fn outline(&self) -> Vec<String> {
        outline(&self.read().turn.steps)
    }

    pub fn calls(&self) -> Vec<ToolCall> {
        let call = |step| if let Step::Tool(call) = step { Some(call) } else { None };
        self.read().turn.steps.into_iter().filter_map(call).collect()
    }
}

pub fn outline(steps: &[Step]) -> Vec<String> {
    let describe = |step: &Step| match step {
        Step::Human(text) => format!("human: {text}"),
        Step::Assistant(text) => format!("agent: {text}"),
        Step::Feedback(text) => format!("feedback: {}", text.rsplit("] ").next().unwrap()),
        Step::Notice(_) => "notice".to_owned(),
        Step::Tool(call) => format!("{} {:?} {:?}: {}", call.name, call.status, call.exit, call.output),
        other => format!("{other:?}"),
    };
    steps.iter().map(describe).collect()
}
