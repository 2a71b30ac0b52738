//! What becomes of a reminder, as changes to its record alone.

use followthrough_runtime::config::RemindersOptions;
use followthrough_runtime::{Error, Result, secrets};
use serde::Serialize;

use crate::clock::{self, HOUR, SECOND};
use crate::record::{Kind, Record, Run, Status};
use crate::schedule::Schedule;

/// An occurrence that nothing could run for longer than this is missed.
pub const GRACE: i64 = HOUR;
/// A prompt takes a moment to arrive, which must not cost the next slot.
const SLACK: i64 = 5 * SECOND;
const LAST_RUN: &str = "Followthrough is running this reminder for the last time.";
const ABSENCE: &str = "its session was not open or the computer was asleep";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Active,
    /// Its prompt waits for the session.
    Queued,
    Running,
    Paused,
    /// It is not enrolled as it stands.
    Held,
}

/// How a run's turn ended. Each cause is a clause for the user.
pub enum End {
    /// Also when the user cut in.
    Finished,
    Failed(String),
    /// A monitor did more than check.
    Overstepped(&'static str),
    /// The host went away.
    Abandoned,
}

/// What is to follow a change.
#[derive(Default)]
#[must_use]
pub struct Effect {
    pub notice: Option<String>,
    /// The file is to be removed.
    pub is_over: bool,
}

impl Record {
    pub fn state(&self) -> State {
        match self.ours.run.filter(|run| run.is_last || self.status == Status::Active) {
            Some(Run { delivered_at: None, .. }) => State::Queued,
            Some(_) => State::Running,
            None if self.status == Status::Active => State::Active,
            None => State::Paused,
        }
    }

    pub fn schedule(&self, options: &RemindersOptions) -> Result<Schedule> {
        Schedule::of(self, min_interval(options)).map_err(Error::Usage)
    }

    /// A turn that is still running holds nothing up, as the next prompt waits for it.
    pub fn is_due(&self, now: i64) -> bool {
        self.status == Status::Active && self.state() != State::Queued && self.time.next <= now
    }

    /// Starts one run for all the slots that are due, unless it is too late or one too many.
    pub fn fall_due(&mut self, options: &RemindersOptions, unattended_runs: u32, now: i64) -> Result<Effect> {
        let schedule = self.schedule(options)?;
        let (first, due) = (self.time.next, schedule.latest_by(now));
        let since = clock::shown(first, &schedule.zone);
        if now - due > GRACE {
            self.ours.run = None;
            return Ok(match (schedule.first_after(now), self.kind) {
                (Some(next), _) => {
                    self.time.next = next;
                    let next = clock::shown(next, &schedule.zone);
                    self.notice(format!("was missed from {since} on, because {ABSENCE}. It next runs on {next}."))
                }
                (None, Kind::Recurring) => {
                    self.retire(format!("was missed from {since} to its end, because {ABSENCE}."))
                }
                (None, Kind::OneTime) => self.halt(&format!("It was missed on {since}, because {ABSENCE}")),
            });
        }
        if unattended_runs >= options.max_unattended_runs {
            return Ok(self.halt(&format!(
                "Reminders ran {unattended_runs} times within a day with no message from you (max_unattended_runs)"
            )));
        }
        self.ours.runs = self.ours.runs.saturating_add(1);
        self.ours.run = Some(Run { due, delivered_at: None, is_last: false });
        self.move_on(options, now)?;
        let missed = || self.notice(format!("was missed from {since} on, because {ABSENCE}. It runs once now."));
        Ok(if due > first { missed() } else { Effect::default() })
    }

    /// The prompt is in the session. Slots that passed while it waited are not made up for.
    pub fn arrive(&mut self, options: &RemindersOptions, now: i64) -> Result<Effect> {
        let Some(run) = self.ours.run.as_mut().filter(|run| run.delivered_at.is_none()) else {
            return Ok(Effect::default());
        };
        (run.delivered_at, self.time.last) = (Some(now), Some(now));
        let (due, has_skipped) = (run.due, !run.is_last && self.time.next <= now);
        self.move_on(options, now)?;
        // Giving way to the user's work is routine for a monitor.
        Ok(if has_skipped && !self.is_monitor() {
            let wait = clock::span(now - due);
            self.notice(format!("waited {wait} for its session, so the runs that fell due meanwhile were skipped."))
        } else {
            Effect::default()
        })
    }

    /// The prompt did not get into the session, or may not have.
    pub fn bounce(&mut self, options: &RemindersOptions, cause: &str) -> Effect {
        self.ours.runs = self.ours.runs.saturating_sub(1);
        let was_last = self.ours.run.take().is_some_and(|run| run.is_last);
        self.fail(options, was_last, &format!("Its prompt was not delivered. {cause}"))
    }

    /// The turn of the occurrence `due` has ended. The next one may be queued already. A pause made meanwhile wins.
    pub fn end_turn(&mut self, options: &RemindersOptions, due: i64, end: End, now: i64) -> Result<Effect> {
        if self.state() == State::Paused || self.ours.ended.replace(due) == Some(due) {
            return Ok(Effect::default());
        }
        let is_current = self.ours.run.is_some_and(|run| run.due == due);
        let arrival = if is_current { self.arrive(options, now)? } else { Effect::default() };
        let was_last = self.ours.run.take_if(|_| is_current).is_some_and(|run| run.is_last);
        Ok(match end {
            End::Failed(cause) => self.fail(options, was_last, &format!("The provider failed: {cause}")),
            End::Abandoned if was_last => self.halt("The agent's program ended during its turn"),
            End::Abandoned => self.notice("was cut off, because the agent's program ended during its turn.".into()),
            End::Overstepped(deed) if !was_last => self.halt(&format!("A monitor is only to check, and it {deed}")),
            _ if was_last && self.kind == Kind::Recurring => self.retire("has had its last run.".into()),
            _ => {
                self.consecutive_failures = 0;
                Effect { is_over: was_last, ..arrival }
            }
        })
    }

    /// An earlier pause keeps its reason.
    pub fn pause(&mut self, reason: &str) {
        if self.state() != State::Paused {
            self.pause_reason = Some(secrets::redact(reason).into_owned());
        }
        (self.status, self.ours.run) = (Status::Paused, None);
    }

    /// Goes on at its next slot. With none left, it runs at once.
    pub fn resume(&mut self, options: &RemindersOptions, now: i64) -> Result<()> {
        if self.ours.until.is_some_and(|until| until < now) {
            return Err(Error::Usage(format!("Reminder {} is past its end date. Remove it.", self.title())));
        }
        self.time.next = self.schedule(options)?.first_after(now).unwrap_or(now);
        (self.status, self.pause_reason, self.consecutive_failures, self.ours.run) = (Status::Active, None, 0, None);
        Ok(())
    }

    /// To the first slot that is far enough from a prompt sent now.
    fn move_on(&mut self, options: &RemindersOptions, now: i64) -> Result<()> {
        let is_spent = self.ours.max_runs.is_some_and(|limit| self.ours.runs >= limit);
        let next = self.schedule(options)?.first_after(now + min_interval(options) - SLACK).filter(|_| !is_spent);
        match (next, &mut self.ours.run) {
            (Some(next), _) => self.time.next = next,
            (None, Some(run)) => {
                (run.is_last, self.status, self.pause_reason) = (true, Status::Paused, Some(LAST_RUN.into()));
            }
            (None, None) => {}
        }
        Ok(())
    }

    fn fail(&mut self, options: &RemindersOptions, was_last: bool, cause: &str) -> Effect {
        self.consecutive_failures = self.consecutive_failures.saturating_add(1);
        let (failures, cause) = (self.consecutive_failures, cause.trim_end_matches('.'));
        if was_last {
            self.halt(cause)
        } else if failures >= options.max_consecutive_failures {
            self.halt(&format!("{cause} (failure {failures} in a row)"))
        } else {
            self.notice(format!("failed, and stays scheduled. {cause}."))
        }
    }

    /// A pause that nobody asked for.
    fn halt(&mut self, cause: &str) -> Effect {
        (self.status, self.ours.run) = (Status::Active, None);
        self.pause(&format!("{cause}."));
        self.notice(format!("is paused. {cause}. To resume it, ask the agent or use `followthrough reminders`."))
    }

    pub fn retire(&self, predicate: String) -> Effect {
        Effect { is_over: true, ..self.notice(predicate) }
    }

    fn notice(&self, predicate: String) -> Effect {
        Effect { notice: Some(format!("Reminder {} {predicate}", self.title())), is_over: false }
    }
}

pub fn min_interval(options: &RemindersOptions) -> i64 {
    i64::from(options.min_interval_seconds) * SECOND
}
