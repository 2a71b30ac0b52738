//! A feature's hidden agent.

use followthrough_runtime::consultant::Consultant;
use followthrough_runtime::{Answer, Host, Question, Result, Runtime};
use serde_json::Value;

use super::OpenCode1;

/// What the adapter remembers of consultations.
#[derive(Default)]
pub(super) struct Consultations {}

/// For the entry to register.
pub(super) fn manifest(_runtime: &Runtime) -> Value {
    Value::Null
}

impl OpenCode1 {
    pub(super) async fn run_consultant(&self, _consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        let _ = &self.consultations;
        self.ask(question).await
    }
}
