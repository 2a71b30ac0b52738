//! The agent's tool calls, as the runtime's events.

use std::rc::Rc;

use followthrough_runtime::{Event, EventKind, FinishedCall, Result, Runtime};
use followthrough_transcript::opencode::{DISPLAY_MARK, MARK_KEY};
use followthrough_transcript::{ToolCall, ToolStatus};
use serde_json::{Value, json};

use super::OpenCode2;
use crate::{items, text};

pub(super) fn hooks(runtime: &Runtime) -> Vec<&'static str> {
    runtime.listens_to(EventKind::ToolFinished).then_some("tool:execute.after").into_iter().collect()
}

impl OpenCode2 {
    pub(super) async fn on_tool_hook(&self, runtime: &Rc<Runtime>, name: &str, data: &Value) -> Result<Value> {
        if name == "tool:execute.after" {
            self.on_tool_result(runtime, text(&data["sessionID"]), data).await?;
        }
        Ok(Value::Null)
    }

    async fn on_tool_result(&self, runtime: &Rc<Runtime>, session: &str, data: &Value) -> Result<()> {
        let content = &data["result"]["content"];
        let texts = items(content).iter().map(|part| &part["text"]).chain([content, &data["error"]["message"]]);
        let call = ToolCall {
            name: text(&data["tool"]).to_owned(),
            input: data["input"].clone(),
            output: texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n"),
            exit: serde_json::from_value(data["result"]["metadata"]["exit"].clone()).ok(),
            status: if data["status"] == "error" { ToolStatus::Failed } else { ToolStatus::Completed },
            ..ToolCall::default()
        };
        for addition in
            runtime.dispatch(session, Event::ToolFinished(vec![FinishedCall { call, ..FinishedCall::default() }])).await
        {
            let message = json!({ "sessionID": session, "text": addition, "metadata": { MARK_KEY: DISPLAY_MARK } });
            self.link.call("session.synthetic", message).await?;
        }
        Ok(())
    }
}
