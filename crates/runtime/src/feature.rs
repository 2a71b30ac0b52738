use std::rc::Rc;

use async_trait::async_trait;
use followthrough_transcript::ToolCall;
use serde::Serialize;
use serde_json::{Value, json};

use crate::agents::Briefing;
use crate::config::Options;
use crate::consultant::Consultant;
use crate::panel::Panel;
use crate::{Conclusion, Error, Inquiry, Result, Runtime, Snapshot};

/// Builds the features that the options turn on. One that is off is never built.
pub type Features = fn(&Options) -> Vec<Rc<dyn Feature>>;

/// A feature declares its tools, commands and events once; each host adapter registers them.
#[async_trait(?Send)]
pub trait Feature {
    fn tools(&self) -> Vec<ToolSpec> {
        Vec::new()
    }

    fn commands(&self) -> Vec<CommandSpec> {
        Vec::new()
    }

    /// The hidden agent that it hands to [`Host::consult`](crate::Host::consult), which the host has to know of.
    fn consultant(&self) -> Option<Rc<Consultant>> {
        None
    }

    fn briefing(&self) -> Option<Briefing> {
        None
    }

    /// Its blocks for the sidebar. A terminal that shows the session asks again after each change.
    async fn panels(&self, _runtime: &Rc<Runtime>, _session: &str) -> Result<Vec<Panel>> {
        Ok(Vec::new())
    }

    /// Whether its commands may take minutes, as with [`Host::ask_at_length`](crate::Host::ask_at_length).
    fn has_slow_commands(&self) -> bool {
        false
    }

    /// Adapters hook only what some feature lists here.
    fn events(&self) -> &[EventKind] {
        &[]
    }

    /// Whether the feature posts [`Letter`](crate::mail::Letter)s. Hosts look for them only if one does.
    fn wants_mail(&self) -> bool {
        false
    }

    /// Whether a person waits for its letters, so that hosts look for them many times a second.
    fn has_urgent_mail(&self) -> bool {
        self.wants_mail()
    }

    /// Whether hosts should keep the worker running. Its service stays while
    /// [`mail::is_any_host_open`](crate::mail::is_any_host_open).
    fn needs_worker(&self) -> bool {
        false
    }

    /// May return text for the agent to read with the prompt or the tool result that the event carries.
    async fn on_event(&self, _runtime: &Rc<Runtime>, _session: &str, _event: &Event) -> Result<Option<String>> {
        Ok(None)
    }

    /// Runs in a host that stays, from its load until it unloads the project. Claude Code's hooks and OpenCode 1's
    /// headless runs never call it. A call to the host must wait a moment, or it would block the load.
    async fn run(&self, _runtime: &Rc<Runtime>) {}

    /// A question to add to the call that the judge is about to make to `model`.
    fn rider(
        &self,
        _runtime: &Rc<Runtime>,
        _session: &str,
        _stop: &Snapshot,
        _model: Option<&str>,
    ) -> Result<Option<Rider>> {
        Ok(None)
    }

    /// Text to add to the feedback with which the judge is sending the agent back.
    fn feedback_addition(&self, _runtime: &Runtime, _session: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// OpenCode 1 does not validate arguments, so each tool checks its own.
    async fn call_tool(&self, _runtime: &Rc<Runtime>, _session: &str, name: &str, _input: &Value) -> Result<String> {
        Err(Error::Usage(format!("There is no tool named {name}.")))
    }

    async fn run_command(
        &self,
        _runtime: &Rc<Runtime>,
        _session: &str,
        name: &str,
        _text: &str,
    ) -> Result<CommandReply> {
        Err(Error::Usage(format!("There is no command named /{name}.")))
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema of type `object`.
    pub input: Value,
}

impl ToolSpec {
    /// `properties` maps each argument to its schema.
    pub fn new(name: &'static str, description: &'static str, properties: Value, required: &[&str]) -> Self {
        let mut input = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            input["required"] = json!(required);
        }
        Self { name, description, input }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct CommandSpec {
    pub name: &'static str,
    pub description: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CommandReply {
    /// Shown to the user, with no model turn.
    Show(String),
    /// Starts a turn with `request` as the user's own message.
    Start { notice: String, request: String },
}

/// A second question about a stop, which shares the judge's model call.
pub struct Rider {
    pub question: String,
    /// Gets the model's whole answer, whatever the judge makes of it. It is not called when the call fails.
    pub on_answer: Box<Listener>,
}

type Listener = dyn FnOnce(&str) -> Result<()>;

/// What a person sent to a root session.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UserPrompt {
    /// OpenCode's message id, or Claude Code's prompt id.
    pub id: String,
    /// Their own words, with any secrets still in them. Absent for a slash command, where the host lets us tell.
    pub typed: Option<String>,
    /// OpenCode's agent or Claude Code's permission mode, where the host states it.
    pub mode: Option<String>,
    /// `provider/model`, where the host states it.
    pub model: Option<String>,
    pub variant: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FinishedCall {
    pub id: String,
    /// Names the model's reply that made the call. Parallel calls share it.
    pub step: String,
    pub call: ToolCall,
}

/// Something that happened in one session.
#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// A message arrived that is not ours.
    Input,
    /// Follows `Input` when that is a person's prompt in a root session. The prompt waits for the listeners. What they
    /// return goes to the model with it, hidden from the user and from our transcript readers.
    Prompted(Box<UserPrompt>),
    /// The agent started to work.
    Busy,
    /// The agent is no longer running, for whatever reason. It may be reported twice.
    Stopped,
    /// A stop stands, and the session waits for its user. It follows `Stopped`, once for each stop.
    Settled(Box<Conclusion>),
    /// The turn waits for the user's answer or permission. A subagent's inquiry counts for its root session.
    /// To answer it, listen to `Answered` too, and wait for the reply in a task of [`Host::spawn`](crate::Host::spawn).
    Asked(Box<Inquiry>),
    /// The inquiry with this id waits no longer, whoever settled it. Listen to `Asked` too.
    Answered(String),
    Interrupted,
    Deleted,
    /// The agent is about to ask the user to approve this plan, by the host's own means. What a listener returns goes
    /// back to the agent instead.
    PlanProposed(String),
    /// Oldest first. A host may report a call again, and may leave out all but the ends of long input and output.
    ToolFinished(Vec<FinishedCall>),
    /// What a feature passed to [`Host::detach`](crate::Host::detach), in the process that was started for it.
    Errand(Value),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Input,
    Prompted,
    Busy,
    Stopped,
    Settled,
    Asked,
    Answered,
    Interrupted,
    Deleted,
    ToolFinished,
    PlanProposed,
    Errand,
}

impl Event {
    pub fn kind(&self) -> EventKind {
        match self {
            Self::Input => EventKind::Input,
            Self::Prompted(_) => EventKind::Prompted,
            Self::Busy => EventKind::Busy,
            Self::Stopped => EventKind::Stopped,
            Self::Settled(_) => EventKind::Settled,
            Self::Asked(_) => EventKind::Asked,
            Self::Answered(_) => EventKind::Answered,
            Self::Interrupted => EventKind::Interrupted,
            Self::Deleted => EventKind::Deleted,
            Self::ToolFinished(_) => EventKind::ToolFinished,
            Self::PlanProposed(_) => EventKind::PlanProposed,
            Self::Errand(_) => EventKind::Errand,
        }
    }
}
