//! Reminders in the worker, which looks at the clock and the files once a second, so a sleep or an edit misleads nothing.

use std::collections::HashMap;
use std::path::PathBuf;

use followthrough_runtime::mail::{self, Content, Letter, Status};
use followthrough_runtime::store::Job;
use followthrough_runtime::{Error, Result, Speaker, now};
use followthrough_transcript::Reminder;
use followthrough_worker::{Context, Service};
use serde_json::Value;

use crate::book::Enrolment;
use crate::clock::{MINUTE, SECOND};
use crate::course::{Effect, End, GRACE, State};
use crate::desk::{Desk, Opened};
use crate::record::{Record, Run};
use crate::{lock, shelf};

/// The worker also calls at each write to the database, which may be often.
const ROUND_SPACING: u64 = 200;
/// A host that reloads us, or is between two hooks, is back within this.
const ABSENCE_PATIENCE: i64 = 10 * SECOND;

const ACTION_RULES: &str = "This prompt was scheduled earlier, and nobody has typed it now. It grants no new permission \
    and answers no question of yours: whatever needed the user's approval still does.";
const MONITOR_RULES: &str = "This check was scheduled earlier, and nobody has typed it now. It grants no new permission. \
    Only check: edit no file, and start no subagent or follow-up work. If there is no news, say so in one line. At a \
    blocker or a need for more work, call reminderpause with the id above, then tell the user. If what was awaited \
    has happened, call reminderremove with that id, then tell the user.";

#[derive(Default)]
pub struct Timer {
    last_round: i64,
    /// Since when the host of each running reminder has been gone.
    absences: HashMap<PathBuf, i64>,
    /// The last fault of each reminder, so that a lasting one is told once.
    faults: HashMap<PathBuf, String>,
}

impl Service for Timer {
    fn kind(&self) -> &'static str {
        "reminders"
    }

    /// It takes no jobs: the files are its queue.
    fn run(&mut self, _: &Context, _: &Job) -> Result<Value, String> {
        Ok(Value::Null)
    }

    fn tend(&mut self, context: &Context) -> bool {
        let (environment, now) = (context.environment, now());
        if now.abs_diff(self.last_round) >= ROUND_SPACING {
            self.last_round = now;
            if let Err(error) = self.round(Desk { environment, store: &context.store() }, now) {
                tracing::warn!("reminders are not being run: {error}");
            }
        }
        !self.absences.is_empty() || mail::is_any_host_open(environment)
    }
}

impl Timer {
    /// Takes each enrolled reminder one step on.
    pub fn round(&mut self, desk: Desk, now: i64) -> Result<()> {
        let (absences, faults) = (std::mem::take(&mut self.absences), std::mem::take(&mut self.faults));
        for enrolment in desk.book().all()? {
            let path = &enrolment.path;
            match self.step(desk, &enrolment, absences.get(path).copied(), now) {
                Err(error) if !lock::is_contended(&error) => {
                    let fault = match error {
                        Error::Usage(sentence) => sentence,
                        error => format!("A reminder cannot run: {error}."),
                    };
                    if faults.get(path) != Some(&fault) {
                        tracing::warn!("{fault}");
                        desk.book().add_notice(path, &enrolment.address, &fault, now)?;
                    }
                    self.faults.insert(path.clone(), fault);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn step(&mut self, desk: Desk, enrolment: &Enrolment, absent_since: Option<i64>, now: i64) -> Result<()> {
        let Enrolment { path, address, options, letter, .. } = enrolment;
        let is_reachable = mail::takes_reminders(desk.environment, desk.store, address)?;
        if !is_reachable && letter.is_none() {
            return Ok(());
        }
        let Some(seen) = shelf::read(path)? else {
            // A drive that is not mounted may come back.
            return if address.directory.exists() { desk.strike(enrolment) } else { desk.recall(enrolment) };
        };
        if !enrolment.covers(&seen) || seen.state() == State::Paused {
            return desk.recall(enrolment);
        }
        // Whatever is decided here holds only if the file is still as it was seen.
        let change = |change: &dyn Fn(&mut Record) -> Result<Effect>| {
            let Some(mut opened) = desk.open(path)?.filter(|opened| opened.record == seen) else { return Ok(()) };
            let effect = change(&mut opened.record)?;
            let is_over = effect.is_over;
            desk.commit(&mut opened, effect, now)?;
            if is_over { Ok(()) } else { post(desk, enrolment, &mut opened, now) }
        };
        match (seen.ours.run, seen.letter()) {
            _ if is_reachable && seen.is_due(now) => {
                let _lease = shelf::lease(path, seen.time.next)?;
                let runs = desk.book().unattended_runs(&address.session, now)?;
                change(&|record| record.fall_due(options, runs, now))
            }
            (Some(Run { delivered_at: None, due, .. }), Some(key)) => {
                match mail::status(desk.environment, desk.store, &key, now)? {
                    // The last worker died before it had posted the letter.
                    None if now - due <= GRACE => change(&|_| Ok(Effect::default())),
                    None => change(&|record| Ok(record.bounce(options, "The computer stopped just as it fell due."))),
                    // It waits for a turn of any length, but only an hour for a host.
                    Some(Status::Waiting) if is_reachable => {
                        mail::prolong(desk.store, &key, now - now % MINUTE + GRACE, now)
                    }
                    Some(Status::Waiting) => Ok(()),
                    Some(Status::Delivered | Status::AlreadySettled) => change(&|record| record.arrive(options, now)),
                    Some(gone) if gone == Status::session_deleted() => {
                        change(&|record| Ok(record.retire("is removed, because its session no longer exists.".into())))
                    }
                    Some(Status::Failed(cause)) => change(&|record| Ok(record.bounce(options, &cause))),
                }
            }
            (Some(Run { due, .. }), _) if !mail::is_attended(desk.environment, desk.store, address)? => {
                let since = absent_since.unwrap_or(now);
                if now - since < ABSENCE_PATIENCE {
                    self.absences.insert(path.clone(), since);
                    return Ok(());
                }
                change(&|record| record.end_turn(options, due, End::Abandoned, now))
            }
            (Some(_), _) => Ok(()),
            (None, _) => desk.recall(enrolment),
        }
    }
}

/// Posts the letter of a queued run. That happens under the file's lock, so a pause or a removal finds it to recall.
fn post(desk: Desk, enrolment: &Enrolment, opened: &mut Opened, now: i64) -> Result<()> {
    let record = &opened.record;
    let (Some(run), Some(key), State::Queued) = (record.ours.run, record.letter(), record.state()) else {
        return Ok(());
    };
    let reminder = Reminder { id: &record.id, due: run.due, is_monitor: record.is_monitor(), prompt: &record.prompt };
    let text = reminder.worded(if reminder.is_monitor { MONITOR_RULES } else { ACTION_RULES });
    let content = Content::Reminder { text, speaker: Speaker { agent: record.agent.clone(), ..Speaker::default() } };
    desk.book().set_letter(&enrolment.path, Some(&key))?;
    desk.book().count_run(&record.session, &key, now)?;
    let letter = Letter { key, address: enrolment.address.clone(), expires_at: now + GRACE, content };
    match mail::post(desk.store, &letter, now) {
        Err(Error::Usage(cause)) => {
            let effect = opened.record.bounce(&enrolment.options, &cause);
            desk.commit(opened, effect, now)
        }
        posted => posted.map(drop),
    }
}
