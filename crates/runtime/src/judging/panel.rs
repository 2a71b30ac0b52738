//! The judge's ledger, for the sidebar.

use followthrough_judge::{TestState, test_state};
use followthrough_transcript::Turn;

use super::report::{goal_state, one_line};
use super::stop::attempts_and_limit;
use super::{GoalState, is_off};
use crate::panel::{Panel, Row, Tone};
use crate::{Result, Runtime};

const MAX_GOAL_CHARACTERS: usize = 120;

pub fn panel(runtime: &Runtime, session: &str, turn: &Turn) -> Result<Panel> {
    let (store, options) = (&runtime.workspace.store, &runtime.workspace.config.options.judge);
    let row = |tone, label: &str, text: &str| Row { tone, label: label.to_owned(), text: text.to_owned() };
    let mut rows = vec![match test_state(turn) {
        TestState::NotRun => row(Tone::Plain, "Tests", "not run"),
        TestState::Fresh => row(Tone::Success, "Tests", "fresh"),
        TestState::Stale => row(Tone::Warning, "Tests", "stale"),
        TestState::Failing => row(Tone::Error, "Tests", "failing"),
        TestState::Unknown => row(Tone::Plain, "Tests", "result unknown"),
    }];
    let goal = store.goal(session)?;
    let (attempts, limit) = attempts_and_limit(runtime, session, turn, goal.as_ref().filter(|goal| goal.is_active()))?;
    rows.push(match attempts {
        _ if !options.enabled || is_off(runtime, session)? => row(Tone::Plain, "Judge", "off"),
        0 => row(Tone::Plain, "Attempts", &format!("0 of {limit}")),
        _ => row(Tone::Warning, "Attempts", &format!("{attempts} of {limit}")),
    });
    rows.extend(goal.map(|goal| {
        let tone = match goal.state {
            GoalState::Active => Tone::Active,
            GoalState::Paused => Tone::Plain,
            GoalState::Met => Tone::Success,
            GoalState::OutOfBudget => Tone::Error,
        };
        row(tone, "Goal", &format!("{}: {}", goal_state(&goal), one_line(&goal.condition, MAX_GOAL_CHARACTERS)))
    }));
    Ok(Panel { title: "Followthrough", rows })
}
