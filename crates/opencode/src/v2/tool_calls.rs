//! The agent's tool calls, as the runtime's events. The host waits for the hook before it takes the next step.

use std::rc::Rc;

use followthrough_runtime::{Event, FinishedCall, Result, Runtime};
use followthrough_transcript::Step;
use followthrough_transcript::opencode::{self, DISPLAY_MARK, MARK_KEY};
use serde_json::{Value, json};

use super::OpenCode2;
use crate::{consulting, text};

impl OpenCode2 {
    pub(super) async fn on_tool_hook(&self, runtime: &Rc<Runtime>, name: &str, data: &Value) -> Result<Value> {
        let session = text(&data["sessionID"]);
        if name != "calls" {
            return Ok(consulting::on_hook(runtime, name, data, self.consultations.tuning(session)).await);
        }
        for addition in runtime.dispatch(session, Event::ToolFinished(finished_call(data).into_iter().collect())).await
        {
            // Without `resume`, this would restart a turn that the user has just stopped.
            let message = json!({ "sessionID": session, "text": addition, "resume": false, "metadata": { MARK_KEY: DISPLAY_MARK } });
            self.link.call("session.synthetic", message).await?;
        }
        Ok(Value::Null)
    }
}

fn finished_call(data: &Value) -> Option<FinishedCall> {
    let step = text(&data["messageID"]);
    let message = json!({ "id": step, "type": "assistant", "content": [data["part"]] });
    let Step::Tool(call) = opencode::read_messages(&[message]).pop()?.steps.pop()? else { return None };
    // Some providers number their calls anew in each reply.
    Some(FinishedCall { id: format!("{step}/{}", text(&data["part"]["id"])), step: step.to_owned(), call })
}
