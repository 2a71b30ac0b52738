//! Prompts on a timer.

use std::rc::Rc;

use followthrough_runtime::Feature;
use followthrough_runtime::config::Options;

pub fn feature(_options: &Options) -> Option<Rc<dyn Feature>> {
    None
}

pub fn services() -> Vec<Box<dyn followthrough_worker::Service>> {
    Vec::new()
}
