//! Opens text in the user's editor, and says what changed.
//!
//! A [`Review`] writes the plan to a private file, opens the editor in the first place that works, and is polled until
//! it has an [`Outcome`]. It never blocks, starts no thread and prints nothing, so it can run inside a host.

mod draft;
mod editor;
mod review;
mod run;
mod text;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use review::{Outcome, Progress, Review};
pub use text::{MAX_PLAN_BYTES, diff, read_plan};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;
