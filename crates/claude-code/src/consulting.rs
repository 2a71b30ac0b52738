//! A feature's hidden agent, which is a nested `claude`.

use std::path::Path;

use followthrough_model::{AskError, Backend, Reader};
use followthrough_runtime::consultant::{self, Consultant};
use followthrough_runtime::{Answer, Error, Question, Result};

use crate::host::{ClaudeCode, LONG_ANSWER_TOKENS};
use crate::plugin::SLOW_COMMAND_TIMEOUT;

impl ClaudeCode {
    pub(crate) async fn run_consultant(&self, consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        let model = question.model.and_then(|name| name.strip_prefix("anthropic/"));
        let question = followthrough_model::Question {
            model: model.ok_or_else(|| Error::Usage("Claude Code has only anthropic/ models".to_owned()))?,
            system: &consultant.instructions,
            prompt: question.prompt,
            max_tokens: LONG_ANSWER_TOKENS,
            timeout: SLOW_COMMAND_TIMEOUT,
        };
        let (directory, effort) = (&self.workspace.directory, consultant.tuning.variant.as_deref());
        let reader = Reader { directory, effort, max_turns: consultant::MAX_STEPS };
        match followthrough_model::consult(Path::new("claude"), &question, &reader).await {
            Err(AskError::CannotRun { .. }) if matches!(self.choice.backend, Backend::Anthropic { .. }) => {
                self.put(&question).await
            }
            answer => answer.map_err(|error| Error::Host(error.to_string())),
        }
    }
}
