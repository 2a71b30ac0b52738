//! A read-only second opinion, on request and when tool calls keep failing.

use std::rc::Rc;

use followthrough_runtime::Feature;
use followthrough_runtime::config::Options;

pub fn feature(_options: &Options) -> Option<Rc<dyn Feature>> {
    None
}
