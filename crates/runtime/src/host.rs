use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use followthrough_transcript::Turn;
use futures_util::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::Agents;
use crate::consultant::Consultant;
use crate::directories::Directories;
use crate::mail::{Claim, Status};
use crate::{Catalog, Receipt, Reply, Result, Speaker};

/// That host's [`Host::name`], for records that are read elsewhere. Inside a host, ask `Workspace::is_in_claude_code`.
pub const CLAUDE_CODE: &str = "claude-code";

/// What a feature may ask of the program that it runs in. Dropping a returned future cancels its work.
#[async_trait(?Send)]
pub trait Host {
    /// A stable name for records, such as `opencode-1`.
    fn name(&self) -> &'static str;

    async fn snapshot(&self, session: &str) -> Result<Snapshot>;

    /// Whether the agent is still stopped, so that a prompt would neither interrupt nor revive it.
    async fn is_waiting(&self, session: &str) -> bool;

    /// Sends the agent a message that is marked as ours.
    async fn prompt(&self, session: &str, prompt: Prompt) -> Result<()>;

    /// Settles an inquiry on the user's behalf. A reply that does not fit the inquiry is an error.
    /// `Event::Answered` may come before this returns.
    async fn answer(&self, _session: &str, _inquiry: &str, _reply: Reply) -> Result<Receipt> {
        Ok(Receipt::Unanswerable)
    }

    /// Whether a person's prompt could go to the session now, without cutting into a turn.
    fn is_ready_for_mail(&self, _session: &str) -> bool {
        true
    }

    /// Sends a letter's prompt as the user's own message, unless it is there already. An error is tried again.
    async fn deliver(&self, _claim: &Claim, _text: &str, _fallback: &Speaker) -> Result<Status> {
        Ok(Status::Failed("That session takes no messages from outside.".into()))
    }

    /// One model call without tools, which the session never sees.
    async fn ask(&self, question: Question<'_>) -> Result<Answer>;

    /// As [`Self::ask`], for an answer that may run to pages. The caller limits the time.
    async fn ask_at_length(&self, question: Question<'_>) -> Result<Answer> {
        self.ask(question).await
    }

    /// As [`Self::ask_at_length`], of an agent that may read the project first, where the host can run one.
    async fn consult(&self, _consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        self.ask_at_length(question).await
    }

    /// Empty where the host does not tell.
    async fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog::default())
    }

    fn agents(&self) -> Option<&dyn Agents> {
        None
    }

    /// Has our half of the terminal that shows the session carry out `order`, for however long that takes.
    /// `None` when no such terminal answers.
    async fn ask_terminal(&self, _session: &str, _order: Value) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Whether this process belongs to a terminal that someone is using, though the screen is the host's.
    fn is_at_terminal(&self) -> bool {
        false
    }

    fn directories(&self) -> Option<&dyn Directories> {
        None
    }

    fn toast(&self, toast: Toast);

    /// Whether a lasting fault is still to be announced, for a host that starts us anew at every event.
    fn is_news(&self, _notice: &str) -> bool {
        true
    }

    /// Makes a headless run exit non-zero, where the host allows.
    fn fail_run(&self, session: &str, reason: &str);

    async fn sleep(&self, duration: Duration);

    /// Runs a task after the current event has been answered. A host that exits by then drops it.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);

    /// For a host that ends our process with each event: has `Event::Errand` handled in a new one, which nobody waits
    /// for. Unlike the worker, that has this host's credentials. False where [`Self::spawn`] serves.
    fn detach(&self, _session: &str, _errand: &Value) -> Result<bool> {
        Ok(false)
    }

    /// Whether the host is known to exit at this stop, and to leave nothing of ours running.
    fn is_headless(&self) -> bool {
        false
    }

    fn now(&self) -> i64 {
        now()
    }
}

/// Milliseconds since the epoch.
pub fn now() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    i64::try_from(elapsed.as_millis()).unwrap_or(i64::MAX)
}

#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub turn: Turn,
    pub speaker: Speaker,
    /// The session whose subagent this is, where the host says.
    pub parent: Option<String>,
    /// The host's own keep-going loop is at work in this session.
    pub has_host_goal: bool,
    /// What the agent has spent since it was last prompted.
    pub tokens: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// One line for the user, where the host shows that in place of the text.
    pub summary: String,
    pub speaker: Speaker,
    /// Another model for this retry alone.
    pub routed_model: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    /// The session that the question is about.
    pub session: &'a str,
    pub prompt: &'a str,
    /// Absent leaves the choice to the host.
    pub model: Option<&'a str>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    pub text: String,
    /// Absent when the host does not report it.
    pub usage: Option<Usage>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Toast {
    #[serde(rename = "variant")]
    pub level: Level,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Success,
    Warning,
    Error,
}
