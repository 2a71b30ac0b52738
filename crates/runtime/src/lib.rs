//! Everything between a host and the judge.
//!
//! A host adapter implements [`Host`], opens a [`Workspace`] and feeds [`Event`]s to a [`Runtime`], which passes them
//! to each [`Feature`] that is on. The judge loop, [`judging`], is one such feature. All of it runs on the adapter's
//! thread, and waits only through the host.

pub mod agents;
pub mod arguments;
mod catalog;
mod conclusion;
pub mod config;
pub mod consultant;
pub mod directories;
mod environment;
mod error;
mod feature;
pub mod files;
mod host;
mod in_flight;
mod inquiry;
pub mod jobs;
pub mod judging;
mod locks;
pub mod log;
pub mod mail;
pub mod panel;
pub mod process;
pub mod project;
mod runtime;
pub mod secrets;
pub mod store;
pub mod text;
mod waiting;
mod workspace;

pub use catalog::{AgentSettings, Catalog, Model};
pub use conclusion::{Conclusion, Standing};
pub use environment::{Environment, Installation};
pub use error::{Error, Result};
pub use feature::{
    CommandReply, CommandSpec, Event, EventKind, Feature, Features, FinishedCall, Rider, ToolSpec, UserPrompt,
};
pub use followthrough_transcript::opencode::Speaker;
pub use host::{Answer, CLAUDE_CODE, Host, Level, Prompt, Question, Snapshot, Toast, Usage, now};
pub use inquiry::{Choice, Inquiry, Query, Receipt, Reply, Subject};
pub use runtime::Runtime;
pub use workspace::Workspace;
