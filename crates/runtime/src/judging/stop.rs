//! One stop, from the host's event to a ruling.

use std::rc::Rc;

use followthrough_judge::{Category, Context, Decision, feedback, sets_goal_aside};
use followthrough_transcript::{Ending, Step, Turn};

use super::decide::{Decided, decide};
use super::model::Consultation;
use super::records::Records;
use super::{Goal, is_off, nudge, outcome};
use crate::store::{Outcome, Record};
use crate::{Error, Level, Result, Runtime, Snapshot, project};

/// A claimed stop, and everything known about it.
pub(super) struct Stop<'a> {
    pub runtime: &'a Rc<Runtime>,
    pub session: &'a str,
    pub snapshot: Snapshot,
    pub context: Context,
    /// The goal, if it applies to this stop.
    pub goal: Option<Goal>,
    pub attempts: u32,
    pub max_attempts: u32,
}

/// A verdict that is ready to be acted on.
pub(super) struct Ruling {
    pub record: Record,
    /// The model's answer, when one decided.
    pub answer: Option<String>,
    pub second_opinion: Option<String>,
    pub category: Option<Category>,
    pub routed_model: Option<String>,
}

pub(super) async fn on_stop(runtime: &Rc<Runtime>, session: &str) -> Result<()> {
    Records::of(&runtime.workspace).note_current(session);
    // Only the deciding can be superseded. Once it is through, nothing is awaited before the feedback leaves.
    let outcome = match runtime.unless_superseded(session, rule_on_stop(runtime, session)).await {
        Some(Ok(Some((stop, ruling)))) => outcome::carry_out(stop, ruling).await,
        Some(other) => other.map(drop),
        None => {
            Records::of(&runtime.workspace).debug(session, "discarded: the session moved on");
            Ok(())
        }
    };
    // Without its memory the judge could not keep to a cap or an "off", so it stands down and says so. The runtime
    // tells of a full disk.
    if let Err(error @ (Error::Database(_) | Error::File { .. })) = &outcome
        && !error.is_disk_full()
    {
        let fix = format!("Check that {} is writable and whole.", runtime.workspace.store.path().display());
        runtime.toast_once(Level::Error, format!("Stops are not being judged: {error}. {fix}"));
    }
    outcome
}

async fn rule_on_stop<'a>(runtime: &'a Rc<Runtime>, session: &'a str) -> Result<Option<(Stop<'a>, Ruling)>> {
    let skip = |reason: &str| {
        Records::of(&runtime.workspace).debug(session, &format!("skipped: {reason}"));
        Ok(None)
    };
    if is_off(runtime, session)? {
        return skip("switched off");
    }
    let snapshot = runtime.host.snapshot(session).await?;
    let turn = &snapshot.turn;
    // None of these claims the stop, so it can be judged when it is reported again.
    match turn.ending {
        _ if turn.is_child => return skip("child session"),
        _ if turn.is_monitor() => return skip("a reminder's routine check"),
        _ if snapshot.has_host_goal => return skip("the host's own goal is open"),
        Ending::Open => return skip("no reply has ended"),
        Ending::Finished if turn.has_background_work => return skip("background work is running"),
        Ending::Compacted => {
            nudge::after_compaction(runtime, session, &turn.id);
            return skip("compaction");
        }
        _ => {}
    }
    let Some(stop) = Stop::claim(runtime, session, snapshot)? else { return skip("already judged") };
    // A new stop is a sign of life too, and on OpenCode 2 the only one that follows feedback.
    runtime.cancel_timers(session);
    let mut consultation = Consultation::new(&stop);
    let decided = decide(&stop, &mut consultation).await;
    let ruling = stop.ruling(decided, consultation).await;
    if !stop.may_act_on(&ruling).await? {
        return skip("the session moved on");
    }
    Ok(Some((stop, ruling)))
}

/// How many of our messages the current request has had.
pub(super) fn feedback_count(turn: &Turn) -> u32 {
    turn.since_request().iter().map(|step| u32::from(matches!(step, Step::Feedback(_)))).sum()
}

/// Under a goal, its own count and budget.
pub(super) fn attempts_and_limit(
    runtime: &Runtime,
    session: &str,
    turn: &Turn,
    goal: Option<&Goal>,
) -> Result<(u32, u32)> {
    let (store, options) = (&runtime.workspace.store, &runtime.workspace.config.options.judge);
    Ok(match goal {
        Some(goal) => (goal.attempts, options.goal.max_attempts),
        // The transcript is a second count, which outlives a lost database.
        None => (store.attempts(session, &turn.request_id)?.max(feedback_count(turn)), options.max_attempts),
    })
}

fn goal_in_force(runtime: &Runtime, session: &str, turn: &Turn) -> Result<Option<Goal>> {
    Ok(runtime
        .workspace
        .store
        .goal(session)?
        .filter(|goal| goal.is_active() && turn.reminder().is_none() && !sets_goal_aside(turn, &goal.condition)))
}

impl<'a> Stop<'a> {
    /// `None` when this stop has been judged, or is being judged, here or in another process.
    pub fn claim(runtime: &'a Rc<Runtime>, session: &'a str, snapshot: Snapshot) -> Result<Option<Self>> {
        let (workspace, turn) = (&runtime.workspace, &snapshot.turn);
        let (store, options) = (&workspace.store, &workspace.config.options.judge);
        if !store.claim_stop(session, &turn.id, &turn.request_id, runtime.host.now())? {
            return Ok(None);
        }
        let goal = goal_in_force(runtime, session, turn)?;
        let mut configured = project::context(&workspace.environment, Some(&workspace.directory), options, turn);
        let guidance = configured.guidance.take().into_iter().chain(store.guidance(session)?);
        let context = Context {
            guidance: guidance.reduce(|general, own| format!("{general}\n{own}")),
            goal: goal.as_ref().map(|goal| goal.condition.clone()),
            dismissed: store.dismissed_rules(session, &turn.request_id)?,
            ..configured
        };
        let (attempts, max_attempts) = attempts_and_limit(runtime, session, turn, goal.as_ref())?;
        Ok(Some(Self { runtime, session, snapshot, context, goal, attempts, max_attempts }))
    }

    pub async fn ruling(&self, decided: Decided, mut consultation: Consultation<'_>) -> Ruling {
        let Decided { mut verdict, made_progress, answer, second_opinion } = decided;
        let outcome = outcome::choose(self, &verdict, made_progress, consultation.cost);
        let is_sent = outcome == Outcome::SentBack;
        let attempts = self.attempts + u32::from(is_sent);
        let (category, routed_model) = if is_sent { consultation.route().await } else { (None, None) };
        if verdict.decision == Decision::Continue {
            verdict.feedback = Some(feedback(&verdict.findings, attempts.max(1), self.max_attempts));
        }
        let record = Record {
            verdict,
            outcome,
            request_id: self.snapshot.turn.request_id.clone(),
            attempts,
            max_attempts: self.max_attempts,
            cost: consultation.cost,
            host: self.runtime.host.name().to_owned(),
            directory: self.runtime.workspace.directory.to_string_lossy().into_owned(),
            model: self.snapshot.speaker.model.clone(),
            fault: consultation.fault,
        };
        Ruling { record, answer, second_opinion, category, routed_model }
    }

    /// Another process may have switched the session off, or changed its goal, while we were deciding.
    pub async fn may_act_on(&self, ruling: &Ruling) -> Result<bool> {
        let is_current = ruling.record.outcome != Outcome::SentBack || self.runtime.host.is_waiting(self.session).await;
        let goal = goal_in_force(self.runtime, self.session, &self.snapshot.turn)?;
        Ok(is_current && goal == self.goal && !is_off(self.runtime, self.session)?)
    }
}
