//! For a host whose sessions pass between named agents, each with a model of its own.

use async_trait::async_trait;
use serde_json::Value;

use crate::{Result, Speaker};

/// Tools that belong to one agent in root sessions, and what that agent is told about them.
#[derive(Debug, Clone, PartialEq)]
pub struct Briefing {
    pub agent: String,
    pub instruction: &'static str,
    pub tools: &'static [&'static str],
    /// The host's own tool for the same job, which that agent loses.
    pub replaced_tool: &'static str,
}

#[async_trait(?Send)]
pub trait Agents {
    /// What the host stores with the session under each key; `null` where there is nothing.
    async fn read_metadata(&self, session: &str, keys: &[&str]) -> Result<Vec<Value>>;

    /// Sets these keys, or removes them with `null`, and keeps all others.
    async fn write_metadata(&self, session: &str, changes: &[(&str, Value)]) -> Result<()>;

    /// The model with which the user last addressed that agent.
    async fn last_speaker_as(&self, session: &str, agent: &str) -> Result<Option<Speaker>>;

    /// Has `speaker` take the next step, on a request that the user has just authorised. An idle session starts a turn.
    async fn hand_over(&self, session: &str, speaker: &Speaker, request: &str) -> Result<()>;
}
