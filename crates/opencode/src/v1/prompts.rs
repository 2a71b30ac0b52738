//! A message on its way into a session. What features add is stored with it, as a part that the TUI hides.

use std::rc::Rc;

use followthrough_runtime::{Event, EventKind, Result, Runtime, UserPrompt};
use followthrough_transcript::opencode::MARK_KEY;
use serde_json::{Value, json};

use super::OpenCode1;
use crate::agents::{HAND_OVER_KEY, model_name, variant_name};
use crate::{additions, items, text};

impl OpenCode1 {
    pub(super) async fn on_message(&self, runtime: &Rc<Runtime>, session: &str, output: &Value) -> Result<Value> {
        let (message, parts) = (&output["message"], items(&output["parts"]));
        if let Some(briefing) = runtime.briefing()
            && let Err(error) = self.note_agent(&briefing, session, text(&message["agent"])).await
        {
            tracing::warn!("the agent of {session} goes without its briefing: {error}");
        }
        if parts.iter().any(|part| part["metadata"][MARK_KEY].is_string()) || self.hidden.owns(session) {
            return Ok(Value::Null);
        }
        let is_command = self.commanded.borrow_mut().remove(session);
        runtime.dispatch(session, Event::Input).await;

        let written = || parts.iter().filter(|part| part["synthetic"] != true && part["ignored"] != true);
        let is_hand_over = parts.iter().any(|part| part["metadata"][HAND_OVER_KEY] == true);
        if !runtime.listens_to(EventKind::Prompted) || is_hand_over || written().next().is_none() {
            return Ok(Value::Null);
        }
        let id = text(&message["id"]);
        let typed = written().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
        let mode = message["agent"].as_str().map(str::to_owned);
        let (model, variant) = (model_name(&message["model"], "modelID"), variant_name(&message["model"]["variant"]));
        let prompt = UserPrompt { id: id.to_owned(), typed: (!is_command).then_some(typed), mode, model, variant };
        let addition = additions::gather(&self.link, runtime, session, self.info(session), prompt).await?;
        Ok(addition.map_or(Value::Null, |addition| {
            json!({ "part": {
                // Parts are ordered by id, and this one sorts after the host's hexadecimal ones.
                "id": format!("prt_followthrough_{id}"),
                "sessionID": session,
                "messageID": id,
                "type": "text",
                "text": addition,
                "synthetic": true,
                "metadata": { additions::KEY: true },
            } })
        }))
    }
}
