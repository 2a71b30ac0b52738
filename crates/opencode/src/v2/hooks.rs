//! OpenCode 2's hooks and events, as the runtime's events.
//!
//! Stops are judged in the idle hook, which keeps the turn open. A release without that hook accepts it in silence and
//! never calls it, so an execution that ends without having passed through it is judged from its event.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_runtime::{CommandReply, Event, EventKind, Level, Result, Runtime, UserPrompt};
use followthrough_transcript::opencode::{DISPLAY_MARK, MARK_KEY};
use futures_util::future::{join, join_all};
use serde_json::{Value, json};

use super::{OpenCode2, asking};
use crate::agents::HAND_OVER_KEY;
use crate::{Adapter, additions, consulting, items, text};

const EVENTS: [&str; 8] = [
    "session.execution.started",
    "session.execution.succeeded",
    "session.execution.failed",
    "session.execution.interrupted",
    "session.inbox.enqueued",
    "session.deleted",
    "shell.created",
    "shell.exited",
];
/// The longest that a prompt or an exit waits for a routed session to get its own model back.
const RESTORE_LIMIT: Duration = Duration::from_secs(1);
/// In a prompt's metadata, says that one of our commands sent it. Other commands leave no trace there.
const COMMAND_KEY: &str = "followthroughCommand";
/// What the model reads in place of a command's output, which is for the user.
const DISPLAY_TEXT: &str = "(The user ran a plugin command. It needs no action or reply.)";

#[async_trait(?Send)]
impl Adapter for OpenCode2 {
    fn manifest(&self, runtime: &Runtime) -> Value {
        let mut hooks = vec!["session:prompt"];
        let mut events = vec![];
        if runtime.has_features() {
            events.extend(EVENTS);
            hooks.extend(["session:experimental.idle", "session:compaction"]);
        }
        if runtime.listens_to(EventKind::Asked) {
            events.extend(asking::EVENTS);
        }
        let addition_key = runtime.listens_to(EventKind::Prompted).then_some(additions::KEY);
        json!({ "hooks": hooks, "events": events, "additionKey": addition_key, "briefs": runtime.briefing().is_some(), "consulting": consulting::manifest(runtime) })
    }

    async fn on_hook(self: Rc<Self>, runtime: Rc<Runtime>, name: &str, data: Value) -> Result<Value> {
        let session = text(&data["sessionID"]);
        match name {
            "session:prompt" | "session:experimental.idle" | "session:compaction"
                if self.consultations.owns(session) => {}
            "start" => drop(join(self.open_mailbox(&runtime), self.remove_orphans()).await),
            "event" => self.on_event(&runtime, &data).await?,
            "session:prompt" => {
                runtime.dispatch(session, Event::Input).await;
                self.link.within(RESTORE_LIMIT, self.restore_model(session)).await.transpose()?;
                if runtime.listens_to(EventKind::Prompted) && data["metadata"][HAND_OVER_KEY].is_null() {
                    return self.on_prompt(&runtime, session, &data).await;
                }
            }
            "dispose" => {
                let routed: Vec<String> = self.routed.borrow().keys().cloned().collect();
                self.link.within(RESTORE_LIMIT, join_all(routed.iter().map(|id| self.restore_model(id)))).await;
                runtime.supersede_all();
                self.settle_consultations().await;
                if self.linger(&runtime) {
                    return Ok(json!({ "lingers": true }));
                }
            }
            "brief" => {
                let Some(briefing) = runtime.briefing() else { return Ok(Value::Null) };
                return Ok(self.brief(&briefing, session, text(&data["agent"])).await);
            }
            "terminal" => self.terminals.hear(&runtime, data).await?,
            "session:compaction" => self.keep_journal(session).await?,
            "session:experimental.idle" => {
                return Ok(self.on_idle(&runtime, session, items(&data["background"])).await);
            }
            "command" => self.on_command(&runtime, session, text(&data["name"]), text(&data["text"])).await?,
            _ => return self.on_tool_hook(&runtime, name, &data).await,
        }
        Ok(Value::Null)
    }
}

impl OpenCode2 {
    /// A change to the text would be stored as the user's, so the addition goes in the metadata. The entry copies it
    /// from there into each model request.
    async fn on_prompt(&self, runtime: &Rc<Runtime>, session: &str, data: &Value) -> Result<Value> {
        let typed = data["metadata"][COMMAND_KEY].is_null().then(|| text(&data["prompt"]).to_owned());
        let prompt = UserPrompt { id: text(&data["messageID"]).to_owned(), typed, ..UserPrompt::default() };
        let addition = additions::gather(&self.link, runtime, session, self.info(session), prompt).await?;
        Ok(addition.map_or(Value::Null, |addition| {
            let mut metadata = data["metadata"].as_object().cloned().unwrap_or_default();
            metadata.insert(additions::KEY.to_owned(), addition.into());
            json!({ "patch": { "metadata": metadata } })
        }))
    }

    async fn on_idle(&self, runtime: &Rc<Runtime>, session: &str, background: &[Value]) -> Value {
        // After a reload of the plugin, this list is all that tells us of jobs that started earlier.
        for id in background.iter().filter_map(|job| job["shellID"].as_str().or(job["childSessionID"].as_str())) {
            self.sessions.started(id);
        }
        self.hooked.borrow_mut().insert(session.to_owned(), false);
        self.held.borrow_mut().insert(session.to_owned(), None);
        runtime.dispatch(session, Event::Stopped).await;
        let failure = self.held.borrow_mut().remove(session).flatten();
        if let Some(is_failed) = self.hooked.borrow_mut().get_mut(session) {
            *is_failed = failure.is_some();
        }
        json!({ "throw": failure })
    }

    /// Every project's events reach every load of the plugin.
    async fn on_event(&self, runtime: &Rc<Runtime>, event: &Value) -> Result<()> {
        let (kind, data) = (text(&event["type"]), &event["data"]);
        let session = text(&data["sessionID"]);
        match kind {
            _ if self.consultations.owns(session) => {}
            "shell.created" => drop(self.sessions.started(text(&data["info"]["id"]))),
            "shell.exited" => drop(self.sessions.ended(runtime, text(&data["id"]))),
            "session.execution.started" => {
                self.sessions.started(session);
                runtime.dispatch(session, Event::Busy).await;
            }
            // Typed prompts come through their hook; this catches the host's and other plugins' messages.
            "session.inbox.enqueued" => {
                if data["item"]["type"] == "synthetic" && data["item"]["payload"]["metadata"][MARK_KEY].is_null() {
                    runtime.supersede(session);
                }
            }
            "permission.asked" => self.on_asked(runtime, data).await?,
            "form.created" => self.on_asked(runtime, &data["form"]).await?,
            "permission.replied" => self.inquiries.settled(runtime, text(&data["requestID"])).await,
            "form.replied" | "form.cancelled" => self.inquiries.settled(runtime, text(&data["id"])).await,
            "session.deleted" => {
                self.inquiries.abandoned(runtime, session);
                runtime.dispatch(session, Event::Deleted).await;
            }
            _ => {
                self.sessions.ended(runtime, session);
                self.inquiries.abandoned(runtime, session);
                let was_under_goal = self.under_goal.borrow_mut().remove(session);
                let failed_in_hook = self.hooked.borrow_mut().remove(session);
                if kind == "session.execution.interrupted" {
                    runtime.dispatch(session, Event::Interrupted).await;
                }
                self.restore_model(session).await?;
                let is_news =
                    failed_in_hook.is_none_or(|is_failed| !is_failed && kind != "session.execution.succeeded");
                if is_news && self.is_here(session).await? && !self.sessions.is_running(session) {
                    runtime.dispatch(session, Event::Stopped).await;
                } else if was_under_goal && !self.sessions.is_running(session) {
                    runtime.conclude(session).await;
                }
                runtime.collect_mail()?;
            }
        }
        Ok(())
    }

    async fn is_here(&self, session: &str) -> Result<bool> {
        Ok(Path::new(text(&self.info(session).await?["location"]["directory"])) == self.workspace.directory)
    }

    async fn on_command(&self, runtime: &Rc<Runtime>, session: &str, name: &str, arguments: &str) -> Result<()> {
        match runtime.run_command(session, name, arguments).await {
            Some(CommandReply::Start { notice, request }) => {
                runtime.toast(Level::Info, notice);
                let message = json!({ "sessionID": session, "text": request, "metadata": { COMMAND_KEY: name } });
                self.link.call("session.prompt", message).await?;
            }
            // A message would join a running turn, and cost a model step.
            Some(CommandReply::Show(output)) if self.sessions.is_running(session) => runtime.toast(Level::Info, output),
            Some(CommandReply::Show(output)) => {
                let metadata = json!({ MARK_KEY: DISPLAY_MARK });
                let message = json!({ "sessionID": session, "text": DISPLAY_TEXT, "description": output, "metadata": metadata, "resume": false });
                self.link.call("session.synthetic", message).await?;
            }
            None => {}
        }
        Ok(())
    }
}
