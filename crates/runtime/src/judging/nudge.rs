//! Two timers for a session that has gone quiet with work open. Any sign of life cancels them.

use std::rc::Rc;
use std::time::Duration;

use followthrough_judge::{Basis, Decision, Kind, Verdict, open_work};
use followthrough_transcript::{Ending, FEEDBACK_MARKER, Step, Turn};

use super::decide::Decided;
use super::model::Consultation;
use super::stop::{Stop, feedback_count};
use super::{is_off, outcome};
use crate::store::Outcome;
use crate::{Prompt, Result, Runtime};

const STALL_DELAY: Duration = Duration::from_secs(30);
const COMPACTION_DELAY: Duration = Duration::from_secs(15);

/// Sends the feedback once more if the agent has not begun to answer it.
pub(super) fn against_stall(runtime: &Rc<Runtime>, session: &str, judged: &Turn, feedback: &Prompt) {
    let (stop_id, request_id, ordinal) = (judged.id.clone(), judged.request_id.clone(), feedback_count(judged) + 1);
    let body = feedback.text.trim_start_matches(FEEDBACK_MARKER).trim_start();
    let prompt = Prompt {
        text: format!("{FEEDBACK_MARKER}\nYou have not taken up this note yet.\n\n{body}"),
        summary: "Followthrough: the agent did not resume, so the feedback is sent again".to_owned(),
        speaker: feedback.speaker.clone(),
        // A routed model that does not exist is one cause of a stall.
        routed_model: None,
    };
    runtime.later(session, STALL_DELAY, async move |runtime, session| {
        let is_stalled = async {
            let turn = runtime.host.snapshot(session).await?.turn;
            let ends_with_it = matches!(turn.steps.last(), Some(Step::Feedback(_))) && feedback_count(&turn) == ordinal;
            let is_unanswered = turn.ending == Ending::Open && ends_with_it;
            let is_lost = turn.ending == Ending::Finished && turn.id == stop_id;
            let is_open = turn.request_id == request_id && (is_unanswered || is_lost);
            Result::<_>::Ok(is_open && runtime.host.is_waiting(session).await && !is_off(runtime, session)?)
        };
        match runtime.unless_superseded(session, is_stalled).await.transpose()? {
            Some(true) => runtime.prompt(session, prompt).await,
            _ => Ok(()),
        }
    });
}

/// Sends the agent back to work that a compaction interrupted. It counts as an attempt.
pub(super) fn after_compaction(runtime: &Rc<Runtime>, session: &str, compaction_id: &str) {
    let compaction_id = compaction_id.to_owned();
    runtime.later(session, COMPACTION_DELAY, async move |runtime, session| {
        let ruled = async {
            let snapshot = runtime.host.snapshot(session).await?;
            let turn = &snapshot.turn;
            // A request whose stop was accepted has no open work, whatever its todos say.
            let records = runtime.workspace.store.recent_records(session)?;
            let has_stood = records
                .first()
                .is_some_and(|last| last.request_id == turn.request_id && last.outcome == Outcome::Stood);
            if turn.id != compaction_id || turn.has_background_work || snapshot.has_host_goal || has_stood {
                return Result::<_>::Ok(None);
            }
            let Some(stop) = Stop::claim(runtime, session, snapshot)? else { return Ok(None) };
            let verdict = Verdict {
                id: compaction_id,
                decision: Decision::Continue,
                kind: Kind::StoppedWithTodos,
                basis: Basis::Evidence,
                findings: open_work(&stop.snapshot.turn, &stop.context),
                checks: Vec::new(),
                feedback: None,
            };
            if verdict.findings.is_empty() {
                return Ok(None);
            }
            let ruling = stop.ruling(Decided::without_model(verdict, true), Consultation::new(&stop)).await;
            let is_due = ruling.record.outcome == Outcome::SentBack && stop.may_act_on(&ruling).await?;
            Ok(is_due.then_some((stop, ruling)))
        };
        match runtime.unless_superseded(session, ruled).await.transpose()?.flatten() {
            Some((stop, ruling)) => outcome::carry_out(stop, ruling).await,
            None => Ok(()),
        }
    });
}
