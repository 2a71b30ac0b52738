//! OpenCode 2: the calls that we make. `hooks` has what it tells us.

mod agents;
mod asking;
mod consulting;
mod directories;
mod hooks;
mod journal;
mod mail;
mod tool_calls;

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_runtime::agents::Agents;
use followthrough_runtime::consultant::Consultant;
use followthrough_runtime::directories::Directories;
use followthrough_runtime::mail::{Claim, Status};
use followthrough_runtime::{
    Answer, Catalog, Error, Host, Prompt, Question, Receipt, Reply, Result, Snapshot, Speaker, Toast, Workspace,
};
use followthrough_transcript::opencode::{MARK_KEY, PROMPT_MARK};
use futures_util::future::{LocalBoxFuture, join3};
use mail::Phase;
use serde_json::{Value, json};

use crate::inquiries::Inquiries;
use crate::link::Link;
use crate::sessions::Sessions;
use crate::terminals::Terminals;
use crate::{model_reference, text, toast_body, without_nulls};

pub(crate) struct OpenCode2 {
    link: Rc<Link>,
    workspace: Rc<Workspace>,
    sessions: Sessions,
    inquiries: Inquiries,
    terminals: Terminals,
    consultations: consulting::Consultations,
    /// Sessions whose last stop was left to the host's own goal.
    under_goal: RefCell<HashSet<String>>,
    /// Sessions whose turn the idle hook is holding open, each with a reason to fail that turn, if one has come up.
    held: RefCell<HashMap<String, Option<String>>>,
    /// Sessions whose running execution has passed through the idle hook, and whether we made it fail there.
    hooked: RefCell<HashMap<String, bool>>,
    /// For a session whose retry is routed: the user's model, and the one in its place.
    routed: RefCell<HashMap<String, (Value, Value)>>,
    argv: Vec<String>,
    /// The server belongs to one client, as under `--standalone`.
    is_private: bool,
    phase: Cell<Phase>,
    letters_in_flight: Cell<u32>,
}

impl OpenCode2 {
    pub fn new(link: Rc<Link>, workspace: Rc<Workspace>, argv: &[String]) -> Self {
        Self {
            terminals: Terminals::new(link.clone()),
            link,
            workspace,
            sessions: Sessions::default(),
            inquiries: Inquiries::default(),
            consultations: Default::default(),
            under_goal: RefCell::default(),
            held: RefCell::default(),
            hooked: RefCell::default(),
            routed: RefCell::default(),
            argv: argv.to_vec(),
            is_private: argv.iter().any(|argument| argument == "--stdio"),
            phase: Cell::new(Phase::Loaded),
            letters_in_flight: Cell::default(),
        }
    }

    async fn info(&self, session: &str) -> Result<Value> {
        self.link.call("session.get", json!({ "sessionID": session })).await
    }

    /// A message cannot name its model here, so the session is switched until its execution ends.
    async fn route(&self, session: &str, prompt: &Prompt) -> Result<()> {
        let current = model_with_variant(prompt.speaker.model.as_deref(), prompt.speaker.variant.as_deref());
        let (Some(current), Some(routed)) = (current, model_reference(prompt.routed_model.as_deref(), "id")) else {
            return Ok(());
        };
        self.link.call("session.switchModel", json!({ "sessionID": session, "model": routed })).await?;
        let mut all = self.routed.borrow_mut();
        let original = all.remove(session).map_or(current, |(original, _)| original);
        all.insert(session.to_owned(), (original, routed));
        Ok(())
    }

    async fn restore_model(&self, session: &str) -> Result<()> {
        let Some((original, routed)) = self.routed.borrow_mut().remove(session) else { return Ok(()) };
        let now = &self.info(session).await?["model"];
        // If it differs, the user has chosen since.
        if now["providerID"] == routed["providerID"] && now["id"] == routed["id"] {
            self.link.call("session.switchModel", json!({ "sessionID": session, "model": original })).await?;
        }
        Ok(())
    }
}

fn model_with_variant(model: Option<&str>, variant: Option<&str>) -> Option<Value> {
    let mut reference = model_reference(model, "id")?;
    reference["variant"] = json!(variant);
    Some(without_nulls(reference))
}

#[async_trait(?Send)]
impl Host for OpenCode2 {
    fn name(&self) -> &'static str {
        "opencode-2"
    }

    async fn snapshot(&self, session: &str) -> Result<Snapshot> {
        // Releases without a goal command fail this call, which means no goal.
        let goal = self.link.call("hostGoal", json!({ "sessionID": session }));
        let (info, entries, goal) = join3(self.info(session), self.entries(session), goal).await;
        let snapshot = self.sessions.snapshot(session, &info?, &entries?, async |id| self.entries(id).await).await;
        let has_host_goal = goal.is_ok_and(|goal| goal["status"] == "active");
        self.under_goal.borrow_mut().extend(has_host_goal.then(|| session.to_owned()));
        Ok(Snapshot { has_host_goal, ..snapshot })
    }

    async fn is_waiting(&self, session: &str) -> bool {
        let Ok(info) = self.info(session).await else { return false };
        if !self.held.borrow().contains_key(session) {
            // A prompt after `/undo` would make the undo final.
            return info["revert"].is_null() && !self.sessions.is_running(session);
        }
        // An interrupt ends the turn without waiting for the hook, and its event may not have reached us.
        let time = |name: &str| info["time"][name].as_i64();
        time("busy").zip(time("idle")).is_none_or(|(busy, idle)| busy >= idle)
    }

    async fn prompt(&self, session: &str, prompt: Prompt) -> Result<()> {
        if let Err(error) = self.route(session, &prompt).await {
            tracing::warn!("the retry keeps its model: {error}");
        }
        // Switching took time, in which the user may have typed (which undoes the switch) or pressed Esc.
        let is_routed = || self.routed.borrow().contains_key(session);
        if is_routed() && !(self.is_waiting(session).await && is_routed()) {
            self.restore_model(session).await?;
            return Err(Error::Host("the session moved on".to_owned()));
        }
        let message = json!({
            "sessionID": session,
            "text": prompt.text,
            "description": prompt.summary,
            "metadata": { MARK_KEY: PROMPT_MARK },
        });
        self.link.call("session.synthetic", message).await.map(drop)
    }

    async fn answer(&self, session: &str, inquiry: &str, reply: Reply) -> Result<Receipt> {
        self.inquiries
            .answer(session, inquiry, &reply, async |asker, inquiry| self.send_reply(asker, inquiry, &reply).await)
            .await
    }

    fn is_ready_for_mail(&self, session: &str) -> bool {
        self.takes_prompt(session)
    }

    async fn deliver(&self, claim: &Claim, text: &str, _fallback: &Speaker) -> Result<Status> {
        self.send_letter(claim, text).await
    }

    async fn ask(&self, question: Question<'_>) -> Result<Answer> {
        let request =
            without_nulls(json!({ "prompt": question.prompt, "model": model_reference(question.model, "id") }));
        let reply = self.link.call("generate.text", request).await?;
        Ok(Answer { text: text(&reply["text"]).to_owned(), usage: None })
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
        self.terminals.ask(session, order).await
    }

    fn directories(&self) -> Option<&dyn Directories> {
        Some(self)
    }

    fn toast(&self, toast: Toast) {
        self.link.notify("toast", toast_body(&toast));
    }

    fn fail_run(&self, session: &str, reason: &str) {
        if let Some(failure) = self.held.borrow_mut().get_mut(session) {
            *failure = Some(format!("Followthrough: {reason}"));
        }
    }

    async fn sleep(&self, duration: Duration) {
        self.link.sleep(duration).await;
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.link.spawn(task);
    }
}
