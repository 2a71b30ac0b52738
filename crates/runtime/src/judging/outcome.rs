//! What is done about a verdict: feedback, a toast, the goal's progress and the records.

use followthrough_judge::{Basis, Decision, Kind, Verdict};
use followthrough_transcript::Ending;

use super::records::Records;
use super::stop::{Ruling, Stop};
use super::{Goal, GoalState, nudge, report, sharing, wrong};
use crate::store::{Cost, Outcome, Record};
use crate::{Level, Prompt, Result};

pub(super) fn choose(stop: &Stop, verdict: &Verdict, made_progress: bool, cost: Cost) -> Outcome {
    let options = &stop.runtime.workspace.config.options.judge;
    let spent_budget = || charged_goal(stop, cost)?.spent_budget(&options.goal, stop.runtime.host.now());
    match verdict.decision {
        Decision::Stop => Outcome::Stood,
        Decision::Continue if options.observe => Outcome::Observed,
        Decision::Continue if stop.attempts >= stop.max_attempts || spent_budget().is_some() => Outcome::CapReached,
        Decision::Continue if !made_progress => Outcome::NoProgress,
        Decision::Continue => Outcome::SentBack,
    }
}

pub(super) async fn carry_out(stop: Stop<'_>, mut ruling: Ruling) -> Result<()> {
    let Stop { runtime, session, .. } = stop;
    let (store, host) = (&runtime.workspace.store, &runtime.host);
    // The attempt is counted before it is made, so that a crash cannot take us past the cap.
    store.save_record(session, &ruling.record)?;
    let goal = advanced_goal(&stop, &ruling.record);
    if goal.is_some() {
        store.set_goal(session, goal.as_ref())?;
    }
    if let (Outcome::SentBack, Some(text)) = (ruling.record.outcome, ruling.record.verdict.feedback.clone()) {
        let prompt = Prompt {
            text: sharing::with_additions(&stop, text),
            summary: format!("Followthrough: {}", report::headline(&ruling.record)),
            speaker: stop.snapshot.speaker.clone(),
            routed_model: ruling.routed_model.clone(),
        };
        // Armed first, so that the agent's start cannot slip in between the feedback and the check.
        nudge::against_stall(runtime, session, &stop.snapshot.turn, &prompt);
        if let Err(error) = runtime.prompt(session, prompt).await {
            runtime.cancel_timers(session);
            (ruling.record.outcome, ruling.record.fault) = (Outcome::Undelivered, Some(error.to_string()));
            store.save_record(session, &ruling.record)?;
        }
    }
    announce(&stop, &ruling.record, goal.as_ref());
    if runtime.workspace.config.options.judge.fail_unfinished && is_unfinished(&stop, &ruling.record) {
        host.fail_run(session, &report::headline(&ruling.record));
    }
    Records::of(&runtime.workspace).write(session, &stop.snapshot.turn, &ruling, host.now());
    if ruling.record.verdict.decision == Decision::Continue {
        wrong::keep_stop(&stop)?;
    }
    Ok(())
}

fn charged_goal(stop: &Stop, cost: Cost) -> Option<Goal> {
    let goal = stop.goal.clone()?;
    let spent = [stop.snapshot.tokens, cost.tokens.input, cost.tokens.output];
    Some(Goal { tokens: spent.into_iter().fold(goal.tokens, u64::saturating_add), ..goal })
}

fn advanced_goal(stop: &Stop, record: &Record) -> Option<Goal> {
    let goal = Goal { attempts: record.attempts, ..charged_goal(stop, record.cost)? };
    let is_met = record.verdict.basis == Basis::Model && record.verdict.kind == Kind::Complete;
    let now = stop.runtime.host.now();
    Some(match record.outcome {
        Outcome::Stood if is_met => goal.changed_to(GoalState::Met, now),
        Outcome::CapReached => goal.changed_to(GoalState::OutOfBudget, now),
        _ => goal,
    })
}

fn is_unfinished(stop: &Stop, record: &Record) -> bool {
    match record.outcome {
        Outcome::SentBack => false,
        Outcome::Stood => {
            let is_goal_unproven = stop.goal.is_some() && record.verdict.basis == Basis::Unsure;
            let is_broken_off = stop.snapshot.turn.ending != Ending::Finished;
            record.verdict.kind == Kind::NeedsUser || is_broken_off || is_goal_unproven
        }
        Outcome::Observed | Outcome::CapReached | Outcome::NoProgress | Outcome::Undelivered => true,
    }
}

fn announce(stop: &Stop, record: &Record, goal: Option<&Goal>) {
    let (runtime, verdict) = (stop.runtime, &record.verdict);
    let headline = report::headline(record);
    let is_settled = matches!(verdict.basis, Basis::Evidence | Basis::Model);
    let (level, message) = match (&stop.snapshot.turn.ending, record.outcome, goal) {
        (Ending::Failed(cause), ..) => (Level::Warning, format!("Not judged, because the provider failed: {cause}")),
        (Ending::CutOff, ..) => (Level::Warning, "The reply was cut off, so the work may be unfinished.".to_owned()),
        (.., Some(goal)) if goal.state == GoalState::Met => (Level::Success, format!("Goal met: {}", goal.condition)),
        (.., Some(goal)) if goal.state == GoalState::OutOfBudget => {
            let spent = goal.spent_budget(&runtime.workspace.config.options.judge.goal, runtime.host.now());
            let spent = spent.unwrap_or("attempts");
            (Level::Warning, format!("The goal's budget of {spent} is used up: {}", report::reason(verdict)))
        }
        (_, Outcome::SentBack | Outcome::Observed, _) => (Level::Info, headline),
        (_, Outcome::CapReached | Outcome::NoProgress | Outcome::Undelivered, _) => (Level::Warning, headline),
        (_, Outcome::Stood, _) => match (&record.fault, verdict.kind) {
            (_, Kind::NeedsUser) if is_settled => (Level::Warning, headline),
            (Some(fault), _) => {
                return runtime.toast_once(Level::Warning, format!("The stop stands unchecked: {fault}"));
            }
            (None, Kind::Complete) if is_settled => (Level::Success, headline),
            _ => return,
        },
    };
    runtime.toast(level, message);
}
