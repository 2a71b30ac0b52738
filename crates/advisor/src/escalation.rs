//! Advice that nobody asked for. The host waits for it between two steps, so no turn is ever ended or started.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use followthrough_runtime::{FinishedCall, Level, Result, Runtime, judging};
use futures_util::future::{AbortHandle, abortable};

use crate::consultation::{Consultations, Seat};
use crate::streak::Streak;
use crate::{TOOL, briefing, wording};

#[derive(Default)]
pub struct Escalations {
    sessions: RefCell<HashMap<String, Watch>>,
}

#[derive(Default)]
struct Watch {
    streak: Streak,
    in_flight: Vec<AbortHandle>,
}

/// A streak that has reached the threshold.
struct Due {
    name: String,
    length: u32,
    failures: String,
}

impl Escalations {
    /// Short of the threshold, this calls neither the host nor the database.
    pub async fn on_calls(
        &self,
        runtime: &Rc<Runtime>,
        session: &str,
        calls: &[FinishedCall],
        consultations: &Consultations,
    ) -> Result<Option<String>> {
        let work = {
            let mut sessions = self.sessions.borrow_mut();
            let watch = sessions.entry(session.to_owned()).or_default();
            let Some(due) = watch.note(runtime, calls) else { return Ok(None) };
            let (work, handle) = abortable(escalate(runtime, session, due, consultations));
            watch.in_flight.push(handle);
            work
        };
        runtime.unless_superseded(session, work).await.and_then(Result::ok).unwrap_or(Ok(None))
    }

    /// Between two steps, OpenCode 1 reports Esc only as a stop.
    pub fn forget(&self, session: &str) {
        let watch = self.sessions.borrow_mut().remove(session);
        watch.iter().flat_map(|watch| &watch.in_flight).for_each(AbortHandle::abort);
    }
}

impl Watch {
    fn note(&mut self, runtime: &Runtime, calls: &[FinishedCall]) -> Option<Due> {
        let (options, streak) = (&runtime.workspace.config.options.advisor, &mut self.streak);
        let failures = calls.iter().filter(|call| streak.note(call)).count();
        if failures == 0 || streak.length < options.failure_threshold || std::mem::replace(&mut streak.is_spent, true) {
            return None;
        }
        let failures =
            briefing::calls(streak.newest.iter().rev().map(|failure| &failure.call), options.max_chars as usize / 2);
        Some(Due { name: streak.first_step.clone(), length: streak.length, failures })
    }
}

async fn escalate(
    runtime: &Rc<Runtime>,
    session: &str,
    due: Due,
    consultations: &Consultations,
) -> Result<Option<String>> {
    let Some(seat) = Seat::take(runtime, session) else { return Ok(None) };
    let (snapshot, catalog) = (runtime.host.snapshot(session).await?, seat.catalog().await);
    let agent = snapshot.speaker.agent.as_ref().and_then(|agent| catalog.agents.get(agent));
    let is_off = || -> Result<bool> {
        Ok(judging::is_off(runtime, session)?
            || snapshot.parent.as_ref().map_or(Ok(false), |id| judging::is_off(runtime, id))?)
    };
    if is_off()? || agent.is_some_and(|agent| agent.denied_tools.iter().any(|tool| tool == TOOL)) {
        return Ok(None);
    }
    let (workspace, request) = (&runtime.workspace, format!("advisor/{}", snapshot.turn.request_id));
    let limit = workspace.config.options.advisor.max_escalations;
    if !workspace.store.claim_once(session, &request, &due.name, limit, runtime.host.now())? {
        return Ok(None);
    }
    runtime
        .toast(Level::Info, format!("The agent has {}, so the advisor is consulted.", wording::in_a_row(due.length)));
    let advice = consultations.hold(&seat, &snapshot, &catalog, &wording::on_failures(due.length, &due.failures)).await;
    let advice = advice.ok().map(|advice| advice.text);
    // The switch of a parent, or in another process, has not cancelled this work.
    Ok((!is_off()?).then(|| wording::intervention(due.length, advice.as_deref())))
}
