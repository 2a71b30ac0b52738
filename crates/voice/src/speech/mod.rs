//! Speaking: what is said about a turn, by which engine, and one voice at a time.
//!
//! In a host, [`feature`] words an announcement and queues it. The worker's [`services`] make the sound with
//! [`Voices`], which `followthrough say` uses in its own process.

mod announcement;
mod attempt;
mod feature;
mod player;
mod prose;
mod readiness;
mod record;
mod request;
mod script;
mod service;
mod switch;
mod voices;
mod wav;

pub use attempt::Attempt;
pub use feature::feature;
use followthrough_addon::Error as AddonError;
pub use readiness::{Readiness, first_engine, readiness};
pub use request::{Choice, Request};
pub use service::{services, start_call};
pub use voices::Voices;

use crate::engines::EngineError;
use crate::models;

const SPEECH_JOB: &str = "speech";
/// Has a queue of its own, so that it neither waits for playback nor ends at a mute.
const SYNTHESIS_JOB: &str = "synthesis";

pub type IsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// Worded for users.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("Cancelled.")]
    Cancelled,
    /// Another engine may do better.
    #[error("{0}")]
    Engine(String),
    /// The sound has nowhere to go, whatever makes it.
    #[error("{0}")]
    Output(String),
}

impl Fault {
    fn of_engine(error: AddonError) -> Self {
        if error == AddonError::Cancelled { Self::Cancelled } else { Self::Engine(error.to_string()) }
    }

    fn of_output(error: AddonError) -> Self {
        match error {
            // The system's voice plays without our library.
            AddonError::Cancelled | AddonError::Missing(_) | AddonError::Unloadable { .. } => Self::of_engine(error),
            _ => Self::Output(error.to_string()),
        }
    }
}

impl From<EngineError> for Fault {
    fn from(error: EngineError) -> Self {
        if matches!(error, EngineError::Cancelled) { Self::Cancelled } else { Self::Engine(error.to_string()) }
    }
}

impl From<models::Error> for Fault {
    fn from(error: models::Error) -> Self {
        if matches!(error, models::Error::Cancelled) { Self::Cancelled } else { Self::Engine(error.to_string()) }
    }
}
