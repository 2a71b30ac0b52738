//! The agent's tool calls, as the runtime's events.

use std::rc::Rc;

use followthrough_runtime::{Event, EventKind, FinishedCall, Result, Runtime};
use followthrough_transcript::ToolCall;
use serde_json::{Value, json};

use super::OpenCode1;
use crate::text;

pub(super) fn hooks(runtime: &Runtime) -> Vec<&'static str> {
    runtime.listens_to(EventKind::ToolFinished).then_some("tool.execute.after").into_iter().collect()
}

impl OpenCode1 {
    pub(super) async fn on_tool_hook(&self, runtime: &Rc<Runtime>, name: &str, data: &Value) -> Result<Value> {
        let (input, output) = (&data["input"], &data["output"]);
        Ok(match name {
            "tool.execute.after" => on_tool_result(runtime, text(&input["sessionID"]), input, output).await,
            _ => Value::Null,
        })
    }
}

async fn on_tool_result(runtime: &Rc<Runtime>, session: &str, input: &Value, output: &Value) -> Value {
    let result = text(&output["output"]);
    let call = ToolCall {
        name: text(&input["tool"]).to_owned(),
        input: input["args"].clone(),
        output: result.to_owned(),
        exit: serde_json::from_value(output["metadata"]["exit"].clone()).ok(),
        ..ToolCall::default()
    };
    match runtime
        .dispatch(session, Event::ToolFinished(vec![FinishedCall { call, ..FinishedCall::default() }]))
        .await
        .join("\n\n")
    {
        addition if addition.is_empty() => Value::Null,
        addition => json!({ "patch": { "output": format!("{result}\n\n{addition}") } }),
    }
}
