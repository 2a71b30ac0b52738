//! The tool calls that have finished, for the features that listen to them.

use std::collections::HashMap;
use std::rc::Rc;

use followthrough_runtime::{Event, FinishedCall, Runtime};
use followthrough_transcript::claude_code::has_queued_input;
use followthrough_transcript::{ToolCall, ToolStatus};
use serde_json::Value;

use crate::host::ClaudeCode;
use crate::payload::failed;
use crate::tail::{POLL_INTERVAL, Tail};

/// The host writes its transcript in batches, so a hook can start before its call is there.
const MAX_POLLS: usize = 20;

impl ClaudeCode {
    /// No hook of the plugin runs after a success, so the calls before this one come from the transcript.
    pub(crate) async fn on_tool_result(&self, runtime: &Rc<Runtime>, session: &str) -> Vec<String> {
        let payload = self.payload();
        let is_wanted = !payload.is_from_subagent() && payload.0["is_interrupt"] != true;
        let Some(call) = payload.tool_call().filter(|_| is_wanted) else { return Vec::new() };
        let id = payload.text("tool_use_id").unwrap_or_default();
        let mut calls = Calls::default();
        if let Some(mut tail) = payload.transcript().filter(|_| !id.is_empty()).and_then(|path| Tail::open(path).ok()) {
            for _ in 0..MAX_POLLS {
                tail.news().for_each(|record| calls.read(&record));
                if calls.started.contains_key(id) {
                    break;
                }
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        }
        let step = calls.started.remove(id).map_or_else(|| id.to_owned(), |started| started.step);
        calls.finished.push(FinishedCall { id: id.to_owned(), step, call });
        let additions = runtime.dispatch(session, Event::ToolFinished(calls.finished)).await;
        // What the user has typed meanwhile comes first.
        let is_overtaken = || payload.transcript().is_some_and(|path| matches!(has_queued_input(path), Ok(true)));
        if additions.is_empty() || is_overtaken() { Vec::new() } else { additions }
    }
}

/// The calls since the agent was last spoken to.
#[derive(Default)]
struct Calls {
    started: HashMap<String, FinishedCall>,
    finished: Vec<FinishedCall>,
}

impl Calls {
    fn read(&mut self, record: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let blocks = record["message"]["content"].as_array().map_or(&[][..], Vec::as_slice);
        let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
        match record["type"].as_str() {
            Some("assistant") => self.started.extend(of_type("tool_use").map(|block| {
                let call =
                    ToolCall { name: text(&block["name"]), input: block["input"].clone(), ..ToolCall::default() };
                (
                    text(&block["id"]),
                    FinishedCall { id: text(&block["id"]), step: text(&record["message"]["id"]), call },
                )
            })),
            Some("user") if of_type("tool_result").next().is_none() => self.finished.clear(),
            Some("user") => {
                for result in of_type("tool_result") {
                    let Some(started) = self.started.remove(&text(&result["tool_use_id"])) else { continue };
                    self.finished.push(FinishedCall { call: ended(started.call, result, record), ..started });
                }
            }
            Some("attachment") if record["attachment"]["origin"]["kind"] == "human" => self.finished.clear(),
            _ => {}
        }
    }
}

fn ended(call: ToolCall, result: &Value, record: &Value) -> ToolCall {
    let content = &result["content"];
    match result["is_error"] == true {
        false => call,
        true if !record["toolDenialKind"].is_null() => ToolCall { status: ToolStatus::Refused, ..call },
        true => failed(call, content.as_str().or(content[0]["text"].as_str()).unwrap_or_default()),
    }
}
