//! A feature's hidden agent.

use std::rc::Rc;

use followthrough_runtime::consultant::Consultant;
use followthrough_runtime::{Answer, Event, FinishedCall, Host, Question, Result, Runtime};

use crate::host::ClaudeCode;

impl ClaudeCode {
    pub(crate) async fn on_tool_result(&self, runtime: &Rc<Runtime>, session: &str) -> Vec<String> {
        let Some(call) = self.payload().tool_call().filter(|_| !self.payload().is_from_subagent()) else {
            return Vec::new();
        };
        runtime.dispatch(session, Event::ToolFinished(vec![FinishedCall { call, ..FinishedCall::default() }])).await
    }

    pub(crate) async fn run_consultant(&self, _consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        self.ask_at_length(question).await
    }
}
