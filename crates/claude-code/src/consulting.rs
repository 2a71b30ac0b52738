//! A feature's hidden agent.

use followthrough_runtime::consultant::Consultant;
use followthrough_runtime::{Answer, Host, Question, Result};

use crate::host::ClaudeCode;

impl ClaudeCode {
    pub(crate) async fn run_consultant(&self, _consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        self.ask_at_length(question).await
    }
}
