//! Git worktrees, each with a session of its own.

use std::rc::Rc;

use followthrough_runtime::Feature;
use followthrough_runtime::config::Options;

pub fn feature(_options: &Options) -> Option<Rc<dyn Feature>> {
    None
}
