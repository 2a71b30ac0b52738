use serde::{Deserialize, Serialize};

use crate::ToolCall;

/// Starts every message that we send to an agent. Hosts that store metadata are told apart by that instead.
pub const FEEDBACK_MARKER: &str = "[Followthrough: automatic message]";
/// Starts the text that we add to a person's prompt.
pub const ADDITION_MARKER: &str = "[Followthrough: attached automatically, not typed by the user]";

/// A session up to one stop of the agent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Turn {
    /// Names the stop: the id of the last assistant message.
    pub id: String,
    /// Names the newest human message. Attempts are counted for each request.
    pub request_id: String,
    /// Oldest first. Earlier requests and their work may precede the current request.
    pub steps: Vec<Step>,
    /// Claude Code's permission mode or OpenCode's agent name. `plan` is read-only.
    pub mode: Option<String>,
    /// The project root, where the host states it.
    pub directory: Option<String>,
    /// OpenCode's id for the project.
    pub project_id: Option<String>,
    pub ending: Ending,
    /// The session belongs to a subagent or a plugin.
    pub is_child: bool,
    /// The host reports a shell job or subagent that is still running.
    pub has_background_work: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub enum Step {
    /// What a person typed.
    Human(String),
    Assistant(String),
    Tool(ToolCall),
    /// Text that the host or another plugin put in the user's place, such as a task notification.
    Notice(String),
    /// One of our own re-prompts.
    Feedback(String),
    /// Files that the host's snapshot saw change during the preceding model step, by whatever means.
    FilesChanged(Vec<String>),
    /// The host summarised the conversation here. Nothing is missing unless a [`Step::Gap`] says so.
    Compaction,
    /// Steps may be missing here, so what is absent before this point proves nothing.
    Gap,
}

/// Why the agent is not running.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub enum Ending {
    /// The agent ended its turn by itself: the only ending that is judged.
    #[default]
    Finished,
    /// Esc, or a refused question or permission.
    Interrupted,
    /// The provider failed, with the host's message.
    Failed(String),
    /// The reply hit the output limit or a content filter.
    CutOff,
    /// The last thing that happened is a compaction.
    Compacted,
    /// No reply has ended: a step or a question is open, or input is unanswered.
    Open,
}

impl Turn {
    /// The position of the newest human message.
    pub fn request_index(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| matches!(step, Step::Human(_)))
    }

    /// The newest human message.
    pub fn request(&self) -> Option<&str> {
        match self.steps.get(self.request_index()?)? {
            Step::Human(text) => Some(text),
            _ => None,
        }
    }

    /// Everything after the newest human message.
    pub fn since_request(&self) -> &[Step] {
        &self.steps[self.request_index().map_or(0, |index| index + 1)..]
    }

    /// The text that the agent stopped on; empty when it stopped without a word.
    pub fn reply(&self) -> String {
        let mut blocks: Vec<&str> = self
            .steps
            .iter()
            .rev()
            .filter(|step| !matches!(step, Step::FilesChanged(_)))
            .map_while(|step| match step {
                Step::Assistant(text) => Some(text.trim()),
                _ => None,
            })
            .filter(|text| !text.is_empty())
            .collect();
        blocks.reverse();
        blocks.join("\n\n")
    }
}
