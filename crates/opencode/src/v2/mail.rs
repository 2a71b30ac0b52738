//! Letters on OpenCode 2, which takes each message id once, and keeps a session's agent and model by itself.
//!
//! The host unloads a project that has been idle for an hour. A prompt through the old load's context loads it again,
//! so that load lingers, only to take letters, until a new one stands in its place.

use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::mail::{Claim, Scope, Status};
use followthrough_runtime::{Result, Runtime};
use serde_json::{Value, json};

use super::OpenCode2;
use crate::{LETTER_KEY, is_not_found};

/// Until its turn has started, the session would look ready for the next letter.
const START_PATIENCE: Duration = Duration::from_secs(2);
const PING_PAUSE: Duration = Duration::from_millis(250);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Loaded,
    /// Just unloaded. The host may be exiting, or loading us again.
    Unloading,
    Lingering,
    /// It has sent the one prompt that loads the project again.
    Leaving,
}

impl OpenCode2 {
    /// A private server ends with its client, which may be a headless run. So it takes prompts once a terminal answers.
    pub(super) async fn open_mailbox(&self, runtime: &Rc<Runtime>) {
        runtime.open_mailbox(if self.is_private { Scope::Replies } else { Scope::Project });
        while self.is_private && runtime.wants_mail() && self.phase.get() == Phase::Loaded {
            if self.link.call("form", json!({ "action": "ping" })).await.is_ok_and(|is_attached| is_attached == true)
                && runtime.mailbox().is_some_and(|mailbox| mailbox.widen(&runtime.workspace.store).is_ok())
            {
                return;
            }
            self.link.sleep(PING_PAUSE).await;
        }
    }

    /// Whether this load stays after its clean-up.
    pub(super) fn linger(self: Rc<Self>, runtime: &Rc<Runtime>) -> bool {
        self.phase.set(Phase::Unloading);
        if runtime.mailbox().is_none() {
            return false;
        }
        let (link, runtime) = (self.link.clone(), runtime.clone());
        link.spawn(Box::pin(async move {
            self.link.sleep(WATCH_INTERVAL).await;
            if self.is_project_unloaded().await {
                self.phase.set(Phase::Lingering);
            }
            let store = &runtime.workspace.store;
            let is_replaced = || runtime.mailbox().is_none_or(|mailbox| mailbox.has_successor(store).unwrap_or(false));
            while self.letters_in_flight.get() > 0 || (self.phase.get() == Phase::Lingering && !is_replaced()) {
                self.link.sleep(WATCH_INTERVAL).await;
            }
            runtime.close_mailbox();
            store.close();
        }));
        true
    }

    /// If the host's own plugins are still there, the user has removed or changed ours.
    async fn is_project_unloaded(&self) -> bool {
        let goal = self.link.call("hostGoal", json!({})).await;
        goal.is_err_and(|error| error.to_string().contains("unavailable"))
    }

    /// The host's own queue skips the idle hook, so the turn before would go unannounced. Its goal may never end, though.
    pub(super) fn takes_prompt(&self, session: &str) -> bool {
        match self.phase.get() {
            Phase::Loaded => !self.sessions.is_running(session) || self.under_goal.borrow().contains(session),
            Phase::Lingering => true,
            Phase::Unloading | Phase::Leaving => false,
        }
    }

    pub(super) async fn send_letter(&self, claim: &Claim, text: &str) -> Result<Status> {
        let session = &claim.letter.address.session;
        let id = format!("msg_{}", claim.letter.mark());
        let start = self.sessions.next_start(session);
        let message = json!({ "sessionID": session, "id": id, "text": text, "delivery": "queue" });
        self.letters_in_flight.update(|count| count + 1);
        let sent = if claim.letter.content.is_reminder() {
            self.send_reminder(claim, message).await
        } else {
            self.link.call("session.prompt", message).await.map(|_| Status::Delivered)
        };
        self.letters_in_flight.update(|count| count - 1);
        match sent {
            Ok(Status::Delivered) => {}
            Err(error) if is_not_found(&error) => return Ok(Status::session_deleted()),
            other => return other,
        }
        if self.phase.get() == Phase::Lingering {
            self.phase.set(Phase::Leaving);
        } else if self.phase.get() == Phase::Loaded && !self.sessions.is_running(session) {
            self.link.within(START_PATIENCE, start).await;
        }
        Ok(Status::Delivered)
    }

    /// A deleted session takes its reminders with it, so only the lookup may say that it is one.
    async fn send_reminder(&self, claim: &Claim, mut message: Value) -> Result<Status> {
        if !self.info(&claim.letter.address.session).await?["revert"].is_null() {
            return Ok(Status::undo_pending());
        }
        message["metadata"] = json!({ LETTER_KEY: claim.letter.mark() });
        match self.link.call("session.prompt", message).await {
            Err(error) if is_not_found(&error) => Ok(Status::Failed(format!("OpenCode refused it: {error}"))),
            sent => sent.map(|_| Status::Delivered),
        }
    }
}
