//! OpenCode 1's hooks and events, as the runtime's events.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_runtime::mail::Scope;
use followthrough_runtime::{CommandReply, Event, EventKind, Host, Level, Result, Runtime};
use followthrough_transcript::Ending;
use followthrough_transcript::opencode::{DISPLAY_MARK, MARK_KEY};
use serde_json::{Map, Value, json};

use super::client::describe;
use super::{OpenCode1, agents, asking, hidden, message_body};
use crate::{Adapter, consulting, text};

/// A client call made while plugins load would block the load.
const ORPHAN_SWEEP_DELAY: Duration = Duration::from_secs(1);
/// Followed by a session id. No such command exists, so the TUI ignores its own message.
const ESCAPE_COMMAND: &str = "followthrough.escape.";

#[async_trait(?Send)]
impl Adapter for OpenCode1 {
    fn manifest(&self, runtime: &Runtime) -> Value {
        let mut hooks = vec!["chat.message"];
        let mut events = vec![];
        let mut config = json!({});
        if runtime.has_features() {
            hooks.push("command.execute.before");
            events.extend([
                "session.status",
                "session.error",
                "session.deleted",
                "permission.asked",
                "tui.command.execute",
            ]);
            let commands = runtime.commands().into_iter().map(|command| {
                (
                    command.name.to_owned(),
                    json!({ "description": command.description, "template": command.description }),
                )
            });
            config = json!({ "agent": hidden::agents(runtime), "command": commands.collect::<Map<_, _>>() });
        }
        if runtime.listens_to(EventKind::Asked) && self.headless.is_none() {
            events.extend(asking::EVENTS);
        }
        if runtime.wants_mail() {
            events.push("message.updated");
        }
        let permissions = runtime.briefing().map(|briefing| agents::permissions(&briefing));
        json!({
            "hooks": hooks,
            "events": events,
            "config": config,
            "briefs": permissions.is_some(),
            "permissions": permissions,
            "hiddenPrompt": hidden::SYSTEM_PROMPT,
            "consulting": consulting::manifest(runtime),
        })
    }

    async fn on_hook(self: Rc<Self>, runtime: Rc<Runtime>, name: &str, data: Value) -> Result<Value> {
        let (input, output) = (&data["input"], &data["output"]);
        let session = text(&input["sessionID"]);
        match name {
            "start" => {
                runtime.open_mailbox(if self.headless.is_some() { Scope::Replies } else { Scope::Project });
                self.sleep(ORPHAN_SWEEP_DELAY).await;
                self.hidden.remove_orphans(self.now()).await?;
            }
            "event" => self.on_event(&runtime, text(&data["type"]), &data["properties"]).await?,
            "chat.message" => return self.on_message(&runtime, session, output).await,
            "brief" if self.briefed.borrow().contains(session) => {
                return Ok(json!({ "text": runtime.briefing().map(|briefing| briefing.instruction) }));
            }
            "terminal" => self.terminals.hear(&runtime, data).await?,
            "command.execute.before" => return self.on_command(&runtime, session, input).await,
            "dispose" => {
                let continued = match &self.headless {
                    Some(headless) => headless.finish_run(&self, &runtime).await,
                    None => Ok(()),
                };
                runtime.supersede_all();
                self.hidden.settle().await;
                continued?;
            }
            _ => return self.on_tool_hook(&runtime, name, &data).await,
        }
        Ok(Value::Null)
    }
}

impl OpenCode1 {
    async fn on_event(&self, runtime: &Rc<Runtime>, kind: &str, details: &Value) -> Result<()> {
        let session = details["sessionID"].as_str().unwrap_or_else(|| text(&details["info"]["id"]));
        let status = &details["status"];
        match (kind, text(&status["type"])) {
            ("session.status", "retry") if self.hidden.owns(session) => {
                self.hidden.give_up(session, text(&status["message"]))
            }
            ("session.error", _) if self.hidden.owns(session) => {
                self.hidden.give_up(session, &describe(&details["error"]))
            }
            _ if self.hidden.owns(session) => {}
            ("session.status", "idle") => {
                self.on_idle(runtime, session).await;
                runtime.collect_mail()?;
            }
            ("session.status", _) => {
                if self.sessions.started(session) {
                    self.broken_off.borrow_mut().remove(session);
                    runtime.dispatch(session, Event::Busy).await;
                }
                if self.headless.is_none() {
                    self.history.read_ahead(session).await?;
                }
            }
            // From our TUI half. While the agent works, Esc is the host's to interpret.
            ("tui.command.execute", _) => {
                let escaped = text(&details["command"]).strip_prefix(ESCAPE_COMMAND);
                if let Some(session) = escaped.filter(|session| !self.sessions.is_running(session)) {
                    // At other times it only closes a dialog.
                    if runtime.is_at_stop(session) {
                        runtime.yield_to_user(session);
                    }
                    runtime.supersede(session);
                }
            }
            ("session.error", _) if details["error"]["name"] == "MessageAbortedError" => {
                self.interrupt(runtime, session).await
            }
            // Esc during a tool call gives no error event, and letters must know of it.
            ("message.updated", _)
                if details["info"]["error"]["name"] == "MessageAbortedError"
                    && self.sessions.is_running(session)
                    && !self.broken_off.borrow().contains_key(session) =>
            {
                self.interrupt(runtime, session).await
            }
            // The host recovers from a full context by itself.
            ("session.error", _)
                if self.sessions.is_running(session) && details["error"]["name"] != "ContextOverflowError" =>
            {
                self.broken_off.borrow_mut().insert(session.to_owned(), Ending::Failed(describe(&details["error"])));
            }
            ("session.error", _) if runtime.wants_mail() => {
                self.refusals.borrow_mut().entry(session.to_owned()).or_insert_with(|| describe(&details["error"]));
            }
            ("session.deleted", _) => {
                self.sessions.ended(runtime, session);
                self.inquiries.abandoned(runtime, session);
                self.broken_off.borrow_mut().remove(session);
                self.briefed.borrow_mut().remove(session);
                runtime.dispatch(session, Event::Deleted).await;
            }
            ("permission.asked" | "question.asked", _) => match &self.headless {
                Some(headless) => headless.answer_permission(self, text(&details["id"])).await,
                None if runtime.listens_to(EventKind::Asked) => self.on_asked(runtime, details).await?,
                None => {}
            },
            ("permission.replied" | "question.replied" | "question.rejected", _) => {
                self.inquiries.settled(runtime, text(&details["requestID"])).await
            }
            _ => {}
        }
        Ok(())
    }

    async fn on_idle(&self, runtime: &Rc<Runtime>, session: &str) {
        let was_working = self.sessions.ended(runtime, session);
        self.inquiries.abandoned(runtime, session);
        if let Some(headless) = &self.headless {
            return headless.defer(session);
        }
        // A failure is followed by two idles. Otherwise a second idle is all that shows an abort of an idle session.
        let has_failed = matches!(self.broken_off.borrow().get(session), Some(Ending::Failed(_)));
        if !was_working && !has_failed {
            self.interrupt(runtime, session).await;
        }
        runtime.dispatch(session, Event::Stopped).await;
    }

    async fn interrupt(&self, runtime: &Rc<Runtime>, session: &str) {
        self.broken_off.borrow_mut().insert(session.to_owned(), Ending::Interrupted);
        runtime.dispatch(session, Event::Interrupted).await;
    }

    async fn on_command(&self, runtime: &Rc<Runtime>, session: &str, input: &Value) -> Result<Value> {
        let reply = runtime.run_command(session, text(&input["command"]), text(&input["arguments"])).await;
        if !matches!(reply, Some(CommandReply::Show(_))) {
            self.commanded.borrow_mut().insert(session.to_owned());
        }
        match reply {
            None => Ok(Value::Null),
            Some(CommandReply::Start { notice, request }) => {
                runtime.toast(Level::Info, notice);
                Ok(json!({ "patch": { "parts": [{ "type": "text", "text": request }] } }))
            }
            Some(CommandReply::Show(output)) => {
                // A message would join a running turn, and cost a model step.
                if self.sessions.is_running(session) || self.display(session, &output).await.is_err() {
                    runtime.toast(Level::Info, &output);
                }
                // Only a throw keeps the host from calling the model.
                Ok(json!({ "throw": output }))
            }
        }
    }

    async fn display(&self, session: &str, output: &str) -> Result<Value> {
        let part = json!({ "type": "text", "text": output, "ignored": true, "metadata": { MARK_KEY: DISPLAY_MARK } });
        // The TUI takes on this message's agent, and with none that would be `build`.
        let mut body = message_body(&self.present_speaker(session).await?, part);
        body["noReply"] = true.into();
        self.client.session("client.session.prompt", session, body).await
    }
}
