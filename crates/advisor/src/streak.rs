//! Failures in a row.

use std::collections::VecDeque;

use followthrough_runtime::FinishedCall;
use followthrough_shell::{Call, Effect};
use followthrough_transcript::{Action, ToolCall, ToolStatus};

const REMEMBERED_IDS: usize = 64;
const SHOWN_FAILURES: usize = 3;
/// How the hosts say that a command ran out of time, which leaves it without an exit code.
const TIMEOUTS: [&str; 2] = ["terminated command after exceeding timeout", "Command exceeded timeout"];
/// What OpenCode 1 turns a call into when it has no such tool, or cannot read the arguments.
const INVALID_TOOL: &str = "invalid";

#[derive(Default)]
pub struct Streak {
    /// The model's replies with a failure. Parallel calls count once, as the agent has not yet seen one of them fail.
    pub length: u32,
    /// Names the streak.
    pub first_step: String,
    pub newest: VecDeque<FinishedCall>,
    /// It has had its advice.
    pub is_spent: bool,
    seen: VecDeque<String>,
}

enum Meaning {
    Progress,
    Failure,
    /// Changed files and then failed, as in `sed -i ... && npm test`.
    NewAttempt,
    Nothing,
}

impl Streak {
    /// Whether the call is a failure that was not known before.
    pub fn note(&mut self, finished: &FinishedCall) -> bool {
        if self.seen.contains(&finished.id) {
            return false;
        }
        self.seen.push_front(finished.id.clone());
        self.seen.truncate(REMEMBERED_IDS);
        let meaning = self.meaning(&finished.call);
        if matches!(meaning, Meaning::Progress | Meaning::NewAttempt) {
            *self = Self { seen: std::mem::take(&mut self.seen), ..Self::default() };
        }
        let is_failure = matches!(meaning, Meaning::Failure | Meaning::NewAttempt);
        if is_failure {
            self.extend(finished);
        }
        is_failure
    }

    fn extend(&mut self, failure: &FinishedCall) {
        if self.length == 0 {
            self.first_step.clone_from(&failure.step);
        }
        self.length += u32::from(self.newest.front().is_none_or(|last| last.step != failure.step));
        self.newest.push_front(failure.clone());
        self.newest.truncate(SHOWN_FAILURES);
    }

    fn meaning(&self, call: &ToolCall) -> Meaning {
        let is_after_edit = || self.newest.front().is_some_and(|last| matches!(last.call.action(), Action::Edit(_)));
        match (call.status, call.action()) {
            (ToolStatus::Refused | ToolStatus::Running, _) => Meaning::Nothing,
            (ToolStatus::Failed, _) if crate::is_own(call) => Meaning::Nothing,
            (ToolStatus::Failed, _) => Meaning::Failure,
            _ if call.name == INVALID_TOOL => Meaning::Failure,
            (_, Action::Shell { command, .. }) => shell_meaning(command, call),
            (_, Action::SetTodos(_) | Action::AddTodo { .. } | Action::UpdateTodo { .. }) => Meaning::Nothing,
            // An agent reads a file again after each edit that does not apply.
            (_, Action::Read) if is_after_edit() => Meaning::Nothing,
            _ => Meaning::Progress,
        }
    }
}

fn shell_meaning(command: &str, call: &ToolCall) -> Meaning {
    let bare = Call { command, output: "", exit: call.exit, error: false };
    let is_change = |effect: &Effect| matches!(effect, Effect::Write { .. } | Effect::Remove { .. });
    match call.exit {
        None if TIMEOUTS.iter().any(|notice| call.output.contains(notice)) => Meaning::Failure,
        None | Some(0) => Meaning::Progress,
        Some(_) if followthrough_shell::is_miss(bare) => Meaning::Nothing,
        // What the line asks for: had it succeeded, would it have changed a file before its last run?
        Some(_) => {
            let effects = followthrough_shell::read(Call { exit: Some(0), ..bare }).effects;
            let last_run = effects.iter().rposition(|effect| matches!(effect, Effect::Check(_) | Effect::Run { .. }));
            if effects[..last_run.unwrap_or(0)].iter().any(is_change) { Meaning::NewAttempt } else { Meaning::Failure }
        }
    }
}
