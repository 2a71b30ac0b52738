//! Where the tests stand, for showing while the agent works.

use followthrough_shell::{CheckKind, Outcome};
use followthrough_transcript::Turn;

use crate::ledger::Ledger;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestState {
    NotRun,
    /// They passed, and no code has changed since.
    Fresh,
    /// Code has changed, and no run followed.
    Stale,
    Failing,
    /// They ran, and the result could not be read.
    Unknown,
}

pub fn test_state(turn: &Turn) -> TestState {
    let ledger = Ledger::new(turn);
    let standing = ledger.standing(CheckKind::Test);
    match standing.last.map(|check| check.outcome) {
        _ if standing.changed_after.is_some() => TestState::Stale,
        _ if standing.open_failure.is_some() => TestState::Failing,
        Some(Outcome::Fail) => TestState::Failing,
        Some(Outcome::Pass) => TestState::Fresh,
        Some(Outcome::Unknown) => TestState::Unknown,
        None => TestState::NotRun,
    }
}
