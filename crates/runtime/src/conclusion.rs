//! How a turn ended for good, for the features that call the user.

use followthrough_judge::{Basis, Context, Kind, assess};
use followthrough_transcript::{Ending, Step, ToolStatus, Turn};
use serde::{Deserialize, Serialize};

use crate::store::{Outcome, Record};
use crate::{Result, Runtime, Speaker, judging};

#[derive(Debug, Clone, PartialEq)]
pub struct Conclusion {
    /// Names the stop within its session.
    pub stop_id: String,
    pub standing: Standing,
    /// The evidence or a model gave the standing, rather than the lack of a verdict.
    pub is_confirmed: bool,
    /// The verdict with its first evidence, or the cause of a failure. Absent when the judge has nothing to say.
    pub headline: Option<String>,
    /// The agent's last words, as Markdown and with any secrets still in them.
    pub reply: String,
    pub speaker: Speaker,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Finished,
    NeedsUser,
    /// The judge found work left, and will not send the agent back.
    Unfinished,
    /// The provider failed, or cut the reply off.
    Failed,
}

/// `None` while the agent may yet go on, when the user ended the turn, and for a monitor with nothing to report.
/// `has_judge_failed` stands in for a verdict.
pub(crate) async fn reach(runtime: &Runtime, session: &str, has_judge_failed: bool) -> Result<Option<Conclusion>> {
    let (store, snapshot) = (&runtime.workspace.store, runtime.host.snapshot(session).await?);
    let turn = &snapshot.turn;
    // Without its database the judge stands down, so there is no verdict to wait for.
    if turn.is_child || (!has_judge_failed && store.is_stop_undecided(session, &turn.id).unwrap_or(false)) {
        return Ok(None);
    }
    let record =
        store.recent_records(session).unwrap_or_default().into_iter().find(|record| record.verdict.id == turn.id);
    let is_confirmed =
        record.as_ref().is_some_and(|record| matches!(record.verdict.basis, Basis::Evidence | Basis::Model));
    let (standing, headline) = match (&turn.ending, record) {
        (Ending::Interrupted | Ending::Compacted | Ending::Open, _) => return Ok(None),
        (Ending::Failed(cause), _) => (Standing::Failed, Some(format!("The provider failed: {cause}"))),
        (Ending::CutOff, _) => (Standing::Failed, Some("The reply was cut off.".to_owned())),
        _ if turn.is_monitor() => match reported(turn) {
            Some(standing) => (standing, None),
            None => return Ok(None),
        },
        _ if turn.has_background_work || snapshot.has_host_goal => return Ok(None),
        (_, Some(Record { outcome: Outcome::SentBack, .. })) => return Ok(None),
        (_, Some(record)) => judged(&record),
        (_, None) => (Standing::Finished, None),
    };
    Ok(Some(Conclusion {
        stop_id: turn.id.clone(),
        standing,
        is_confirmed,
        headline,
        reply: turn.reply(),
        speaker: snapshot.speaker,
    }))
}

/// A monitor is told to pause itself at a blocker, and to remove itself once the wait is over. It may only say so.
fn reported(turn: &Turn) -> Option<Standing> {
    // Claude Code puts a prefix on our tools' names.
    let has_called = |tool: &str| {
        turn.since_request().iter().any(
            |step| matches!(step, Step::Tool(call) if call.name.ends_with(tool) && call.status == ToolStatus::Completed),
        )
    };
    let asks_the_user = || {
        let unguarded = Turn { steps: turn.steps[turn.request_index().unwrap_or(0)..].to_vec(), ..Turn::default() };
        assess(&unguarded, &Context::default()).verdict.kind == Kind::NeedsUser
    };
    if has_called("reminderpause") || asks_the_user() {
        Some(Standing::NeedsUser)
    } else {
        has_called("reminderremove").then_some(Standing::Finished)
    }
}

fn judged(record: &Record) -> (Standing, Option<String>) {
    let standing = match (record.outcome, record.verdict.kind) {
        (Outcome::Stood, Kind::NeedsUser) => Standing::NeedsUser,
        (Outcome::Stood, _) => Standing::Finished,
        _ => Standing::Unfinished,
    };
    (standing, (record.verdict.basis != Basis::Guard).then(|| judging::headline(record)))
}
