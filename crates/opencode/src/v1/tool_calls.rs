//! The agent's tool calls, as the runtime's events.
//!
//! The entry reports a step's calls as the next step is about to start. `tool.execute.after` misses those that fail, and
//! the host does not wait for whoever handles their events.

use std::rc::Rc;

use followthrough_runtime::{Event, FinishedCall, Result, Runtime};
use followthrough_transcript::{Step, opencode};
use serde_json::{Value, json};

use super::OpenCode1;
use crate::{items, text};

impl OpenCode1 {
    pub(super) async fn on_tool_hook(&self, runtime: &Rc<Runtime>, name: &str, data: &Value) -> Result<Value> {
        let session = text(&data["sessionID"]);
        match name {
            "calls" if self.hidden.owns(session) => Ok(Value::Null),
            "calls" => {
                let additions = runtime.dispatch(session, Event::ToolFinished(finished_calls(data))).await.join("\n\n");
                Ok(
                    json!({ "text": (!additions.is_empty()).then(|| format!("\n\n<system-reminder>\n{additions}\n</system-reminder>")) }),
                )
            }
            // A message of ours would cost the agent one more step, so what we add is stored with the last result.
            "amended" => {
                let url = format!("/session/{session}/message/{}/part/{}", text(&data["messageID"]), text(&data["id"]));
                self.client.call("client._client.patch", json!({ "url": url, "body": data })).await.map(|_| Value::Null)
            }
            _ => Ok(self.on_consultant_hook(runtime, name, data).await),
        }
    }
}

fn finished_calls(data: &Value) -> Vec<FinishedCall> {
    let step = text(&data["messageID"]);
    let message = json!({ "info": { "id": step, "role": "assistant" }, "parts": data["parts"] });
    let steps = opencode::read_messages(&[message]).into_iter().flat_map(|entry| entry.steps);
    let calls = items(&data["parts"]).iter().zip(steps).filter_map(|(part, read)| match read {
        // Some providers number their calls anew in each reply.
        Step::Tool(call) => {
            Some(FinishedCall { id: format!("{step}/{}", text(&part["callID"])), step: step.to_owned(), call })
        }
        _ => None,
    });
    calls.collect()
}
