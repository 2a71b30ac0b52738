//! A hidden agent that a feature consults. It may read the project, and do nothing else.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value};

use crate::{Result, Runtime};

/// How many times it may turn to its tools before the host has it answer.
pub const MAX_STEPS: u32 = 16;

#[derive(Clone)]
pub struct Consultant {
    pub name: &'static str,
    pub instructions: String,
    pub tuning: Tuning,
    /// Gives the command line to run in place of the one that it asks for, or the reason why none may.
    pub vet_command: fn(Rc<Runtime>, String) -> LocalBoxFuture<'static, Result<String>>,
}

/// What goes to the provider with each request.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tuning {
    pub variant: Option<String>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub options: Map<String, Value>,
}
