//! Git worktrees, each with a session of its own.
//!
//! The tools and the command line share everything below [`feature`]: a [`Repository`] lists worktrees, [`creation`]
//! adds one, [`status`] reads one, and [`removal`] removes one once `risks` has found nothing in it that would be lost.

mod activity;
pub mod creation;
mod git;
mod links;
pub mod names;
pub mod removal;
mod repository;
mod risks;
mod salvage;
pub mod script;
pub mod status;
pub mod terminal;
mod tools;
pub mod visit;
mod wording;

use std::rc::Rc;

use followthrough_runtime::Feature;
use followthrough_runtime::config::Options;
pub use git::Git;
pub use repository::{Repository, Worktree};

pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.worktree.enabled.then(|| Rc::new(tools::Worktrees) as Rc<dyn Feature>)
}
