//! One question or permission dialog: what it asks, whether it is still open, and the hook's words for a reply.

use std::collections::HashMap;

use followthrough_runtime::{Choice, Inquiry, Query, Reply, Subject, now};
use serde_json::{Map, Value, json};

use crate::payload::Payload;
use crate::tail::Tail;

const QUESTION_TOOL: &str = "AskUserQuestion";
/// Its dialog also chooses the mode to go on in, which a reply cannot.
pub const PLAN_TOOL: &str = "ExitPlanMode";
const TARGET_FIELDS: [&str; 8] = ["command", "file_path", "notebook_path", "url", "query", "pattern", "path", "skill"];

pub struct Dialog {
    pub inquiry: Inquiry,
    pub reply: Option<Reply>,
    tail: Option<Tail>,
    /// The payload names no call, so these are all of the turn that ask the same, and whether each is decided.
    calls: HashMap<String, bool>,
    has_turn_ended: bool,
}

impl Dialog {
    pub fn new(payload: &Payload) -> Self {
        let mut inquiry = inquiry(payload);
        let tail = payload.transcript().and_then(|path| Tail::open(path).ok());
        inquiry.is_answerable = tail.is_some() && payload.text("tool_name") != Some(PLAN_TOOL);
        Self { inquiry, reply: None, tail, calls: HashMap::new(), has_turn_ended: false }
    }

    /// A refusal in the terminal ends the hook by a signal, but an approval shows only in the transcript.
    pub fn is_settled(&mut self) -> bool {
        while let Some(record) = self.tail.as_mut().and_then(|tail| tail.news().next()) {
            self.read(&record);
        }
        let is_decided = !self.calls.is_empty() && self.calls.values().all(|is_decided| *is_decided);
        self.reply.is_some() || self.has_turn_ended || is_decided
    }

    /// Whether anything would tell us of its end.
    pub fn is_observable(&self) -> bool {
        self.tail.is_some()
    }

    fn read(&mut self, record: &Value) {
        let blocks = record["message"]["content"].as_array().into_iter().flatten();
        match record["type"].as_str() {
            Some("assistant") => {
                self.has_turn_ended = false;
                let calls = blocks.filter(|block| subject(&block["name"], &block["input"]) == self.inquiry.subject);
                self.calls.extend(calls.map(|call| (text(&call["id"]), false)));
            }
            Some("call-started") => self.decide(&record["toolUseId"]),
            Some("user") => blocks.for_each(|block| self.decide(&block["tool_use_id"])),
            Some("system") if record["subtype"] == "turn_duration" => {
                self.has_turn_ended = true;
                self.calls.clear();
            }
            _ => {}
        }
    }

    fn decide(&mut self, call: &Value) {
        self.calls.entry(text(call)).and_modify(|is_decided| *is_decided = true);
    }
}

/// As one that we cannot answer.
pub fn inquiry(payload: &Payload) -> Inquiry {
    let subject = subject(&payload.0["tool_name"], &payload.0["tool_input"]);
    Inquiry { id: format!("ask_{:x}_{:x}", now(), std::process::id()), subject, is_answerable: false }
}

fn subject(tool: &Value, input: &Value) -> Subject {
    if tool == QUESTION_TOOL {
        let query = |question: &Value| Query {
            text: text(&question["question"]),
            options: Choice::list(&question["options"]),
            allows_multiple: question["multiSelect"] == true,
            allows_free_text: true,
        };
        return Subject::Question {
            questions: input["questions"].as_array().into_iter().flatten().map(query).collect(),
        };
    }
    let targets = TARGET_FIELDS.iter().filter_map(|field| input[field].as_str()).map(str::to_owned).collect();
    Subject::Permission { tool: text(tool), targets }
}

/// The `decision` of the hook's answer.
pub fn decision(payload: &Payload, reply: &Reply) -> Value {
    let suggestions = &payload.0["permission_suggestions"];
    match reply {
        Reply::AllowAlways if suggestions.is_array() => {
            json!({ "behavior": "allow", "updatedPermissions": suggestions })
        }
        Reply::Allow | Reply::AllowAlways => json!({ "behavior": "allow" }),
        Reply::Refuse => json!({ "behavior": "deny", "message": "The user declined.", "interrupt": true }),
        Reply::Answers(answers) => {
            let mut input = payload.0["tool_input"].clone();
            let questions = input["questions"].as_array().into_iter().flatten();
            let pairs =
                questions.zip(answers).map(|(asked, chosen)| (text(&asked["question"]), chosen.join(", ").into()));
            input["answers"] = pairs.collect::<Map<_, _>>().into();
            json!({ "behavior": "allow", "updatedInput": input })
        }
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
