//! Records how a reminder's turn ended, in the host that ran it.

use followthrough_runtime::{Result, Runtime};
use followthrough_transcript::{Action, Ending, Step, ToolStatus, Turn};

use crate::book::Enrolment;
use crate::course::End;
use crate::desk::Desk;
use crate::lock::patiently;

pub async fn on_stop(runtime: &Runtime, session: &str) -> Result<()> {
    let (desk, stopped_at) = (Desk::of(&runtime.workspace), runtime.host.now());
    let mut under_way = desk.book().of_session(session)?;
    under_way.retain(|enrolment| enrolment.letter.is_some());
    if under_way.is_empty() {
        return Ok(());
    }
    let turn = runtime.host.snapshot(session).await?.turn;
    if matches!(turn.ending, Ending::Open | Ending::Compacted) {
        return Ok(());
    }
    for enrolment in &under_way {
        patiently(&*runtime.host, || close(desk, enrolment, &turn, stopped_at)).await?;
    }
    Ok(())
}

fn close(desk: Desk, enrolment: &Enrolment, turn: &Turn, now: i64) -> Result<()> {
    let Some(mut opened) = desk.open(&enrolment.path)? else { return Ok(()) };
    let record = &mut opened.record;
    let (due, end) = match (turn.reminder().filter(|reminder| reminder.id == record.id), record.ours.run) {
        (Some(reminder), _) => (reminder.due, end_of(turn)),
        // The user has typed since, so how this turn ended is not the reminder's doing.
        (None, Some(run)) if run.delivered_at.is_some_and(|time| time <= now) => (run.due, End::Finished),
        (None, _) => return Ok(()),
    };
    let effect = record.end_turn(&enrolment.options, due, end, now)?;
    desk.commit(&mut opened, effect, now)
}

fn end_of(turn: &Turn) -> End {
    let deed = |step: &Step| match step {
        Step::Tool(call) if !matches!(call.status, ToolStatus::Refused | ToolStatus::Failed) => match call.action() {
            Action::Edit(_) => Some("edited a file"),
            Action::Subagent => Some("started a subagent"),
            _ => None,
        },
        _ => None,
    };
    match (turn.since_request().iter().find_map(deed).filter(|_| turn.is_monitor()), &turn.ending) {
        (Some(deed), _) => End::Overstepped(deed),
        (None, Ending::Failed(cause)) => End::Failed(cause.clone()),
        (None, _) => End::Finished,
    }
}
