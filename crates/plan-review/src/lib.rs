//! The agent's plan, reviewed in the user's editor.

use std::rc::Rc;

use followthrough_runtime::Feature;
use followthrough_runtime::config::Options;

pub fn feature(_options: &Options) -> Option<Rc<dyn Feature>> {
    None
}
