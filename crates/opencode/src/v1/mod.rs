//! OpenCode 1: the calls that we make. `hooks` has what it tells us.

mod agents;
mod asking;
mod client;
mod consulting;
mod directories;
mod headless;
mod hidden;
mod history;
mod hooks;
mod mail;
mod prompts;
mod tool_calls;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use client::Client;
use followthrough_runtime::agents::Agents;
use followthrough_runtime::consultant::Consultant;
use followthrough_runtime::directories::Directories;
use followthrough_runtime::mail::{Claim, Status};
use followthrough_runtime::{
    Answer, Catalog, Host, Prompt, Question, Receipt, Reply, Result, Snapshot, Speaker, Toast, Workspace,
};
use followthrough_transcript::Ending;
use followthrough_transcript::opencode::{MARK_KEY, PROMPT_MARK};
use futures_util::future::{LocalBoxFuture, try_join};
pub(crate) use headless::Headless;
use hidden::HiddenSessions;
use history::History;
use serde_json::{Value, json};

use crate::inquiries::Inquiries;
use crate::link::Link;
use crate::sessions::Sessions;
use crate::terminals::Terminals;
use crate::{model_reference, toast_body, without_nulls};

pub(crate) struct OpenCode1 {
    link: Rc<Link>,
    client: Client,
    history: History,
    hidden: Rc<HiddenSessions>,
    sessions: Sessions,
    inquiries: Inquiries,
    terminals: Terminals,
    /// The interrupt or failure that each session has had since it last started. Its messages do not always show it.
    broken_off: RefCell<HashMap<String, Ending>>,
    /// The last error of each session that was not running, which is how a prompt is refused.
    refusals: RefCell<HashMap<String, String>>,
    /// Sessions whose next message is the expansion of a slash command.
    commanded: RefCell<HashSet<String>>,
    /// Root sessions whose newest message went to the agent that a feature briefs.
    briefed: RefCell<HashSet<String>>,
    headless: Option<Headless>,
    is_in_terminal_ui: bool,
}

impl OpenCode1 {
    pub fn new(link: Rc<Link>, workspace: Rc<Workspace>, headless: Option<Headless>, is_in_terminal_ui: bool) -> Self {
        let client = Client { link: link.clone() };
        let hidden = Rc::new(HiddenSessions::new(client.clone(), workspace));
        Self {
            terminals: Terminals::new(link.clone()),
            link,
            history: History::new(client.clone()),
            client,
            hidden,
            sessions: Sessions::default(),
            inquiries: Inquiries::default(),
            broken_off: RefCell::default(),
            refusals: RefCell::default(),
            commanded: RefCell::default(),
            briefed: RefCell::default(),
            headless,
            is_in_terminal_ui,
        }
    }

    async fn info(&self, session: &str) -> Result<Value> {
        self.client.session("client.session.get", session, Value::Null).await
    }
}

#[async_trait(?Send)]
impl Host for OpenCode1 {
    fn name(&self) -> &'static str {
        "opencode-1"
    }

    async fn snapshot(&self, session: &str) -> Result<Snapshot> {
        let (info, entries) = try_join(self.info(session), self.history.entries(session)).await?;
        let mut snapshot =
            self.sessions.snapshot(session, &info, &entries, async |id| self.history.entries(id).await).await;
        if let (Ending::Finished | Ending::Compacted, Some(ending @ Ending::Interrupted))
        | (Ending::Open, Some(ending @ Ending::Failed(_))) =
            (&snapshot.turn.ending, self.broken_off.borrow().get(session))
        {
            snapshot.turn.ending = ending.clone();
        }
        Ok(snapshot)
    }

    async fn is_waiting(&self, session: &str) -> bool {
        // A prompt after `/undo` would make the undo final.
        let info = self.info(session).await;
        info.is_ok_and(|info| info["revert"].is_null()) && !self.sessions.is_running(session)
    }

    async fn prompt(&self, session: &str, prompt: Prompt) -> Result<()> {
        let speaker = match prompt.routed_model {
            // A variant belongs to its model.
            Some(model) => Speaker { model: Some(model), variant: None, ..prompt.speaker },
            None => prompt.speaker,
        };
        let body = message_body(
            &speaker,
            json!({ "type": "text", "text": prompt.text, "metadata": { MARK_KEY: PROMPT_MARK } }),
        );
        match &self.headless {
            Some(headless) => headless.queue(prompt.summary, body),
            None => drop(self.client.session("client.session.promptAsync", session, body).await?),
        }
        Ok(())
    }

    async fn answer(&self, session: &str, inquiry: &str, reply: Reply) -> Result<Receipt> {
        self.inquiries.answer(session, inquiry, &reply, async |_, inquiry| self.send_reply(inquiry, &reply).await).await
    }

    fn is_ready_for_mail(&self, session: &str) -> bool {
        !self.sessions.is_running(session)
    }

    async fn deliver(&self, claim: &Claim, text: &str, fallback: &Speaker) -> Result<Status> {
        self.send_letter(claim, text, fallback).await
    }

    async fn ask(&self, question: Question<'_>) -> Result<Answer> {
        self.hidden.ask(question, self.now()).await
    }

    async fn consult(&self, consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        self.run_consultant(consultant, question).await
    }

    async fn catalog(&self) -> Result<Catalog> {
        self.read_catalog().await
    }

    fn agents(&self) -> Option<&dyn Agents> {
        Some(self)
    }

    async fn ask_terminal(&self, session: &str, order: Value) -> Result<Option<Value>> {
        if self.headless.is_some() { Ok(None) } else { self.terminals.ask(session, order).await }
    }

    fn is_at_terminal(&self) -> bool {
        self.is_in_terminal_ui
    }

    fn directories(&self) -> Option<&dyn Directories> {
        Some(self)
    }

    fn toast(&self, toast: Toast) {
        match &self.headless {
            Some(headless) => headless.note(&self.link, &toast),
            None => drop(self.link.notify("client.tui.showToast", json!({ "body": toast_body(&toast) }))),
        }
    }

    fn fail_run(&self, _session: &str, reason: &str) {
        if let Some(headless) = &self.headless {
            headless.fail(&self.link, reason);
        }
    }

    async fn sleep(&self, duration: Duration) {
        self.link.sleep(duration).await;
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        if self.headless.is_none() {
            self.link.spawn(task);
        }
    }

    fn is_headless(&self) -> bool {
        self.headless.is_some()
    }
}

/// Without the agent the host falls back to `build`, and without the variant it drops it.
fn message_body(speaker: &Speaker, part: Value) -> Value {
    without_nulls(json!({
        "agent": speaker.agent,
        "model": model_reference(speaker.model.as_deref(), "modelID"),
        "variant": speaker.variant,
        "parts": [part],
    }))
}
