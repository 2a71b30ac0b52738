//! The runtime's view of Claude Code. Nothing can be sent to this host, so prompts and toasts wait for the hook's answer.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_model::Choice;
use followthrough_runtime::consultant::Consultant;
use followthrough_runtime::directories::Directories;
use followthrough_runtime::mail::{Claim, Status};
use followthrough_runtime::{
    Answer, CLAUDE_CODE, Environment, Error, Features, Host, Prompt, Question, Receipt, Reply, Result, Runtime,
    Snapshot, Speaker, Toast, Workspace,
};
use followthrough_transcript::claude_code::has_queued_input;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use tokio::time::MissedTickBehavior;

use crate::dialog::Dialog;
use crate::payload::Payload;
use crate::tail::POLL_INTERVAL;
use crate::{errand, mail, memory, plugin, snapshot};

pub const LONG_ANSWER_TOKENS: u32 = 8192;

pub struct ClaudeCode {
    pub workspace: Rc<Workspace>,
    pub choice: Choice,
    payload: Payload,
    pub prompts: RefCell<Vec<String>>,
    pub toasts: RefCell<Vec<String>>,
    /// The dialog that this hook stays for.
    pub dialog: RefCell<Option<Dialog>>,
    /// The letter that this hook has waited for.
    pub wake_up: RefCell<Option<String>>,
    pub next_wake_at: Cell<i64>,
    /// Only a hook that stays runs tasks.
    pub is_staying: Cell<bool>,
    pub tasks: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
    /// The host's own goal is reviewing this stop.
    pub is_under_review: Cell<bool>,
}

impl ClaudeCode {
    /// A host for one event or tool call, and a runtime on it.
    pub fn start(
        environment: &Environment,
        project: PathBuf,
        payload: Payload,
        features: Features,
    ) -> (Rc<Self>, Rc<Runtime>) {
        let mut workspace = Workspace::open_in_claude_code(environment.clone(), project);
        let options = &mut workspace.config.options.judge;
        let choice = Choice::in_claude_code(environment, options);
        // One config serves every host. What cannot work here would still count against the daily cap.
        options.models = choice.models();
        options.second_opinion.take_if(|model| !choice.serves(model));
        options.routing.enabled = false;
        workspace.config.options.turn_check.model.take_if(|model| !choice.serves(model));

        let workspace = Rc::new(workspace);
        let (prompts, toasts, dialog, wake_up, next_wake_at, is_staying, tasks, is_under_review) = Default::default();
        let host = Rc::new(Self {
            workspace: Rc::clone(&workspace),
            choice,
            payload,
            prompts,
            toasts,
            dialog,
            wake_up,
            next_wake_at,
            is_staying,
            tasks,
            is_under_review,
        });
        (Rc::clone(&host), Runtime::new(host, workspace, features))
    }

    pub fn payload(&self) -> &Payload {
        &self.payload
    }

    pub async fn put(&self, question: &followthrough_model::Question<'_>) -> Result<Answer> {
        followthrough_model::ask(&self.choice.backend, question).await.map_err(|error| Error::Host(error.to_string()))
    }

    /// Runs the spawned tasks. `is_over` is asked whenever they have moved, and at each poll interval.
    pub async fn run_tasks_until(&self, mut is_over: impl FnMut() -> bool) {
        let (mut tasks, mut interval) = (FuturesUnordered::new(), tokio::time::interval(POLL_INTERVAL));
        interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
        poll_fn(|context| {
            while interval.poll_tick(context).is_ready() {}
            while !is_over() {
                tasks.extend(self.tasks.take());
                if tasks.poll_next_unpin(context) != Poll::Ready(Some(())) && self.tasks.borrow().is_empty() {
                    return if is_over() { Poll::Ready(()) } else { Poll::Pending };
                }
            }
            Poll::Ready(())
        })
        .await;
    }
}

#[async_trait(?Send)]
impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        CLAUDE_CODE
    }

    async fn snapshot(&self, _session: &str) -> Result<Snapshot> {
        let snapshot = snapshot::read(&self.payload, &self.workspace.directory).await?;
        self.is_under_review.set(snapshot.has_host_goal && !snapshot.turn.has_background_work);
        Ok(snapshot)
    }

    /// What the user has typed meanwhile, `/followthrough off` included, would have to wait behind our feedback.
    async fn is_waiting(&self, _session: &str) -> bool {
        self.payload.transcript().is_some_and(|path| matches!(has_queued_input(path), Ok(false)))
    }

    async fn prompt(&self, _session: &str, prompt: Prompt) -> Result<()> {
        if self.payload.event() != "Stop" {
            return Err(Error::Host("Claude Code takes a message only when the agent stops".to_owned()));
        }
        self.prompts.borrow_mut().push(prompt.text);
        Ok(())
    }

    /// Only the hook that stays for a dialog can answer it.
    async fn answer(&self, _session: &str, inquiry: &str, reply: Reply) -> Result<Receipt> {
        let mut held = self.dialog.borrow_mut();
        let Some(dialog) = held.as_mut().filter(|dialog| dialog.inquiry.id == inquiry) else {
            return Ok(Receipt::Unanswerable);
        };
        if dialog.is_settled() {
            return Ok(Receipt::AlreadySettled);
        }
        if !dialog.inquiry.is_answerable {
            return Ok(Receipt::Unanswerable);
        }
        dialog.inquiry.check(&reply)?;
        dialog.reply = Some(reply);
        Ok(Receipt::Accepted)
    }

    /// A waiter that has been replaced would wake whichever session the host shows now.
    fn is_ready_for_mail(&self, session: &str) -> bool {
        self.now() >= self.next_wake_at.get()
            && matches!(
                (memory::turn(&self.workspace, session), memory::is_waiter(&self.workspace)),
                (Ok(memory::TurnState::Over), Ok(true))
            )
    }

    async fn deliver(&self, claim: &Claim, text: &str, _fallback: &Speaker) -> Result<Status> {
        self.send_letter(claim, text).await
    }

    async fn ask(&self, question: Question<'_>) -> Result<Answer> {
        self.put(&self.choice.question(question.model, question.prompt)).await
    }

    async fn ask_at_length(&self, question: Question<'_>) -> Result<Answer> {
        let mut question = self.choice.question(question.model, question.prompt);
        (question.max_tokens, question.timeout) = (LONG_ANSWER_TOKENS, plugin::SLOW_COMMAND_TIMEOUT);
        self.put(&question).await
    }

    async fn consult(&self, consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        self.run_consultant(consultant, question).await
    }

    fn is_at_terminal(&self) -> bool {
        mail::is_terminal(&self.workspace.environment)
    }

    fn directories(&self) -> Option<&dyn Directories> {
        Some(self)
    }

    fn toast(&self, toast: Toast) {
        self.toasts.borrow_mut().push(toast.message);
    }

    fn is_news(&self, notice: &str) -> bool {
        let session = self.payload.session().unwrap_or_default();
        memory::is_news(&self.workspace, session, notice).unwrap_or(true)
    }

    fn fail_run(&self, _session: &str, _reason: &str) {}

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }

    fn detach(&self, session: &str, errand: &Value) -> Result<bool> {
        errand::start(&self.workspace, session, errand).map(|()| true)
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        if self.is_staying.get() {
            self.tasks.borrow_mut().push(Box::pin(AssertUnwindSafe(task).catch_unwind().map(drop)));
        }
    }
}
