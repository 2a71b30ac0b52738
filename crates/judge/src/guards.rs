//! Stops that are not judged at all.

use followthrough_transcript::{Ending, Turn};

use crate::Finding;
use crate::text::excerpt;

pub fn guard(turn: &Turn) -> Option<Finding> {
    session_guard(turn).or_else(|| ending_guard(&turn.ending)).or_else(|| work_guard(turn))
}

/// Every guard but the one on how the turn ended.
pub fn guard_whatever_the_ending(turn: &Turn) -> Option<Finding> {
    session_guard(turn).or_else(|| work_guard(turn))
}

fn session_guard(turn: &Turn) -> Option<Finding> {
    if turn.is_child {
        return Some(Finding::note("child_session", "The session belongs to a subagent or a plugin"));
    }
    if turn.is_monitor() {
        return Some(Finding::note("monitor", "The turn is a reminder's routine check"));
    }
    let is_planning = turn.mode.as_deref().is_some_and(|mode| mode.eq_ignore_ascii_case("plan"));
    is_planning.then(|| Finding::note("plan_mode", "The session is in read-only plan mode"))
}

fn ending_guard(ending: &Ending) -> Option<Finding> {
    Some(match ending {
        Ending::Finished => return None,
        Ending::Interrupted => Finding::note("interrupted", "The user interrupted the turn"),
        Ending::Failed(cause) => Finding::note("provider_error", format!("The provider failed: {}", excerpt(cause))),
        Ending::CutOff => Finding::note("cut_off", "The reply hit the output limit or a content filter"),
        Ending::Compacted => Finding::note("compacted", "The turn ended in a compaction"),
        Ending::Open => Finding::note("open", "The turn has not ended"),
    })
}

fn work_guard(turn: &Turn) -> Option<Finding> {
    if turn.has_background_work {
        return Some(Finding::note("background_work", "A background job or subagent is still running"));
    }
    turn.request().is_none().then(|| Finding::note("no_request", "The session holds no human request"))
}
