//! Verdicts and state, worded for people.

use followthrough_judge::{Basis, Kind, Verdict};
use serde::Serialize;

use super::{Goal, GoalState, is_off};
use crate::store::{Cost, Outcome, Record, Store};
use crate::text::{counted, shortened};
use crate::{Result, Runtime};

const MAX_REASON_CHARACTERS: usize = 200;
const MAX_COMMAND_CHARACTERS: usize = 80;
const MAX_LISTED_CHECKS: usize = 5;

/// One line: what was decided, and the first reason.
pub(crate) fn headline(record: &Record) -> String {
    let Record { verdict, attempts, max_attempts, .. } = record;
    let lead = match (record.outcome, verdict.basis, verdict.kind) {
        (Outcome::SentBack, ..) => &format!("Sent back ({attempts} of {max_attempts})"),
        (Outcome::Observed, ..) => "Would have sent the agent back",
        (Outcome::CapReached, ..) => &format!("Still unfinished after {}", counted(*attempts as usize, "attempt")),
        (Outcome::NoProgress, ..) => "Still unfinished, and the last attempt changed nothing",
        (Outcome::Undelivered, ..) => "Unfinished, and the feedback could not be sent",
        (Outcome::Stood, Basis::Guard, _) => "Not judged",
        (Outcome::Stood, Basis::Unsure, _) => "Unsure, so the stop stands",
        (Outcome::Stood, _, Kind::NeedsUser) => "Needs you",
        (Outcome::Stood, _, Kind::Answered) => "Answered",
        (Outcome::Stood, ..) => "Complete",
    };
    if verdict.findings.is_empty() { format!("{lead}.") } else { format!("{lead}: {}", reason(verdict)) }
}

pub(super) fn reason(verdict: &Verdict) -> String {
    one_line(verdict.findings.first().map_or("", |finding| &finding.evidence), MAX_REASON_CHARACTERS)
}

pub fn why(store: &Store, session: &str) -> Result<String> {
    let records = store.recent_records(session)?;
    let Some(record) = records.first() else { return Ok("No stop has been judged in this session yet.".to_owned()) };
    let verdict = &record.verdict;
    let mut lines =
        vec![headline(record), format!("Verdict: {}, basis: {}.", name(&verdict.kind), name(&verdict.basis))];
    for finding in &verdict.findings {
        lines.push(format!("- {} ({})", one_line(&finding.evidence, usize::MAX), finding.rule));
    }
    for check in &verdict.checks[verdict.checks.len().saturating_sub(MAX_LISTED_CHECKS)..] {
        lines.push(format!("Check: {} ({})", one_line(&check.command, MAX_COMMAND_CHARACTERS), name(&check.outcome)));
    }
    lines.push(format!("Cost: {}.", cost(record.cost)));
    lines.extend(record.fault.iter().map(|fault| format!("Fault: {fault}")));
    let earlier = records[1..].iter().take_while(|earlier| earlier.request_id == record.request_id);
    lines.extend(earlier.map(|earlier| format!("Before that: {}", headline(earlier))));
    Ok(lines.join("\n"))
}

pub(super) fn status(runtime: &Runtime, session: &str) -> Result<String> {
    let (store, config) = (&runtime.workspace.store, &runtime.workspace.config);
    let options = &config.options.judge;
    let state = match (is_off(runtime, session)?, options.observe) {
        (true, _) => "off",
        (false, true) => "on, observing only,",
        (false, false) => "on",
    };
    let models = if options.models.is_empty() { "default".to_owned() } else { options.models.join(", ") };
    let calls = store.model_calls_today(runtime.host.now())?;
    let mut lines = vec![
        format!("Followthrough is {state} for this session."),
        format!(
            "Model: {models}; ask: {}; {calls} of {} calls used today.",
            name(&options.ask),
            options.max_calls_per_day
        ),
    ];
    lines.extend(store.goal(session)?.map(|stored| goal(runtime, &stored)));
    let records = store.recent_records(session)?;
    lines.extend(records.first().map(|record| format!("Last verdict: {}", headline(record))));
    let last_consulted = records.iter().find(|record| record.fault.is_some() || record.cost.calls > 0);
    lines.extend(last_consulted.and_then(|record| record.fault.as_ref()).map(|fault| format!("Last fault: {fault}")));
    lines.extend(config.notices.iter().cloned());
    Ok(lines.join("\n"))
}

pub(super) fn goal(runtime: &Runtime, goal: &Goal) -> String {
    let budget = runtime.workspace.config.options.judge.goal;
    let state = goal_state(goal);
    let attempts = format!("{} of {} attempts", goal.attempts, budget.max_attempts);
    let minutes = format!("{} of {} minutes", goal.active_minutes(runtime.host.now()), budget.max_minutes);
    format!(
        "Goal ({state}; {attempts}, {minutes}, {} of {} tokens): {}",
        goal.tokens, budget.max_tokens, goal.condition
    )
}

pub(super) fn goal_state(goal: &Goal) -> &'static str {
    match goal.state {
        GoalState::Active => "active",
        GoalState::Paused => "paused",
        GoalState::Met => "met",
        GoalState::OutOfBudget => "out of budget",
    }
}

fn cost(Cost { calls, tokens, is_estimate }: Cost) -> String {
    let about = if is_estimate { "about " } else { "" };
    format!("{}, {about}{} tokens in and {} out", counted(calls as usize, "model call"), tokens.input, tokens.output)
}

pub(super) fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    shortened(&words.collect::<Vec<_>>().join(" "), limit)
}

/// The name that a variant has in JSON.
pub(super) fn name(variant: &impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
