//! A past session as people read it, and its stops.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{Reminder, Step, ToolCall, Turn};

/// One prompt, or one step of the model with the results of its calls.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Message {
    pub id: String,
    pub role: Role,
    /// Milliseconds since 1970.
    pub time: i64,
    /// Of an assistant's message: `provider/model` on OpenCode, the model's name on Claude Code.
    pub model: Option<String>,
    pub parts: Vec<Part>,
    pub tokens: Tokens,
    /// In dollars. Claude Code states none for a message.
    pub cost: Option<f64>,
    /// How the provider failed. An interrupt is no error.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What a person typed, or a parent session asked.
    User,
    #[default]
    Assistant,
    /// Text that the host or another plugin put in the user's place.
    Notice,
    /// One of our own re-prompts.
    Feedback,
}

impl Role {
    pub(crate) fn of_prompt(text: &str) -> Self {
        if Reminder::read(text).is_some() { Self::Notice } else { Self::User }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    Reasoning(String),
    Tool(ToolCall),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    pub input: u64,
    /// Reasoning included.
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    /// Those paid for in full: cache reads are left out.
    pub fn paid(self) -> u64 {
        self.input.saturating_add(self.output).saturating_add(self.cache_write)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

/// A place where the agent ended its turn by itself.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stop {
    /// As the judge would have seen it.
    pub turn: Turn,
    /// Of the last reply, in milliseconds since 1970.
    pub time: i64,
    pub model: Option<String>,
    /// What the agent spent since the request or our last re-prompt, cache reads aside.
    pub tokens: u64,
    /// What set the agent going again: a [`Role::User`], [`Role::Feedback`] or [`Role::Notice`] message with one
    /// [`Part::Text`]. Absent at the end of a session.
    pub next: Option<Message>,
}

impl Message {
    /// `None` for a step that is not in the user's place.
    pub(crate) fn of_input(step: &Step, id: &str, time: i64) -> Option<Self> {
        let (role, text) = match step {
            Step::Human(text) => (Role::of_prompt(text), text),
            Step::Notice(text) => (Role::Notice, text),
            Step::Feedback(text) => (Role::Feedback, text),
            _ => return None,
        };
        Some(Self { id: id.to_owned(), role, time, parts: vec![Part::Text(text.clone())], ..Self::default() })
    }

    /// Its text parts, joined.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Reasoning(_) | Part::Tool(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

impl Stop {
    /// What the person typed in answer to this stop, if they were the next to speak.
    pub fn human_reply(&self) -> Option<String> {
        self.next.as_ref().filter(|next| next.role == Role::User).map(Message::text)
    }
}
