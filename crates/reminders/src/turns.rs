//! Records how a reminder's turn ended, in the host that ran it.

use std::cell::RefCell;
use std::collections::HashMap;

use followthrough_runtime::mail::{self, Status};
use followthrough_runtime::{CLAUDE_CODE, Result, Runtime};
use followthrough_transcript::{Action, Ending, Reminder, Step, ToolStatus, Turn};

use crate::book::Enrolment;
use crate::course::End;
use crate::desk::Desk;
use crate::lock::patiently;

#[derive(Default)]
pub struct Turns {
    /// The occurrence of each reminder whose turn has started in this process.
    started: RefCell<HashMap<String, i64>>,
}

impl Turns {
    pub fn on_start(&self, reminder: &Reminder) {
        self.started.borrow_mut().insert(reminder.id.to_owned(), reminder.due);
    }

    pub async fn on_stop(&self, runtime: &Runtime, session: &str) -> Result<()> {
        let (desk, now) = (Desk::of(&runtime.workspace), runtime.host.now());
        // Read before the turn, so that each prompt among them is in it.
        let (mut under_way, mut delivered) = (Vec::new(), Vec::new());
        for enrolment in desk.book().of_session(session)? {
            let Some(letter) = enrolment.letter.clone() else { continue };
            if mail::status(desk.environment, desk.store, &letter, now)? == Some(Status::Delivered) {
                delivered.push(letter);
            }
            under_way.push(enrolment);
        }
        if under_way.is_empty() {
            return Ok(());
        }
        let turn = runtime.host.snapshot(session).await?.turn;
        if matches!(turn.ending, Ending::Open | Ending::Compacted) {
            return Ok(());
        }
        for enrolment in &under_way {
            patiently(&*runtime.host, || self.close(desk, enrolment, &turn, &delivered, now)).await?;
        }
        Ok(())
    }

    fn close(&self, desk: Desk, enrolment: &Enrolment, turn: &Turn, delivered: &[String], now: i64) -> Result<()> {
        let Some(mut opened) = desk.open(&enrolment.path)? else { return Ok(()) };
        let record = &mut opened.record;
        // Each hook of Claude Code's is a process of its own.
        let began_here =
            |due| enrolment.address.host == CLAUDE_CODE || self.started.borrow().get(&record.id) == Some(&due);
        let (due, end) = match (turn.reminder().filter(|reminder| reminder.id == record.id), record.ours.run) {
            (Some(reminder), _) => (reminder.due, end_of(turn)),
            // Another prompt has come since: the user cut in, or this host took over from one that died.
            (None, Some(run)) if record.letter().is_some_and(|letter| delivered.contains(&letter)) => {
                (run.due, if began_here(run.due) { End::Finished } else { End::Abandoned })
            }
            (None, _) => return Ok(()),
        };
        self.started.borrow_mut().remove(&record.id);
        let effect = record.end_turn(&enrolment.options, due, end, now)?;
        desk.commit(&mut opened, effect, now)
    }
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
