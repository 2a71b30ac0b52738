//! A reminder as it is listed.

use std::path::PathBuf;

use followthrough_runtime::config::RemindersOptions;
use followthrough_runtime::{Result, secrets};
use serde_json::{Value, json};

use crate::book::Enrolment;
use crate::clock;
use crate::course::State;
use crate::record::{Record, one_line};

#[derive(Debug, Clone)]
pub struct Entry {
    pub directory: PathBuf,
    pub(crate) path: PathBuf,
    pub(crate) record: Record,
    pub(crate) enrolment: Option<Enrolment>,
}

impl Entry {
    pub fn id(&self) -> &str {
        &self.record.id
    }

    pub fn session(&self) -> &str {
        &self.record.session
    }

    /// With any secrets still in it.
    pub fn prompt(&self) -> &str {
        &self.record.prompt
    }

    pub(crate) fn is_enrolled(&self) -> bool {
        self.enrolment.as_ref().is_some_and(|enrolment| enrolment.covers(&self.record))
    }

    pub(crate) fn state(&self) -> State {
        match self.record.state() {
            State::Paused => State::Paused,
            _ if !self.is_enrolled() => State::Held,
            state => state,
        }
    }

    pub(crate) fn options(&self) -> RemindersOptions {
        self.enrolment.as_ref().map(|enrolment| enrolment.options.clone()).unwrap_or_default()
    }

    /// Why it does not run.
    pub(crate) fn reason(&self) -> Option<String> {
        let approval = format!("If it is yours, run `followthrough reminders resume {}`.", self.id());
        match self.state() {
            State::Paused => Some(self.record.pause_reason.clone().unwrap_or_else(|| "No reason is stored.".into())),
            State::Held if self.enrolment.is_some() => Some(format!("Its prompt was changed on disk. {approval}")),
            State::Held => Some(format!("No host has found its session yet, or git tracks its file. {approval}")),
            _ => None,
        }
    }

    /// One line with its name, its schedule and how it stands.
    pub fn line(&self, now: i64) -> Result<String> {
        let (record, ours, schedule) = (&self.record, &self.record.ours, self.record.schedule(&self.options())?);
        let mut terms = vec![if record.is_monitor() { "monitor" } else { "action" }.to_owned(), schedule.describe()];
        terms.extend(ours.until.map(|until| format!("until {}", clock::shown(until, &schedule.zone))));
        terms.extend(ours.max_runs.map(|limit| format!("{} of {limit} runs", ours.runs)));
        let failures = record.consecutive_failures;
        terms.extend((failures > 0).then(|| format!("{failures} failed in a row")));
        let (next, reason) = (clock::shown(record.time.next, &schedule.zone), self.reason().unwrap_or_default());
        let standing = match self.state() {
            State::Active if record.time.next < now => format!("overdue since {next}"),
            State::Active => format!("next run {next} (in {})", clock::span(record.time.next - now)),
            State::Queued => "queued until its session is free".into(),
            State::Running => "running".into(),
            State::Paused => format!("paused: {}", reason.split_whitespace().collect::<Vec<_>>().join(" ")),
            State::Held => format!("held: {reason}"),
        };
        let line = format!("{} (id {}): {}; {standing}", record.title(), record.id, terms.join(", "));
        Ok(secrets::redact(&line).into_owned())
    }

    pub fn prompt_line(&self) -> String {
        one_line(&self.record.prompt)
    }

    /// With any secrets still in it.
    pub fn to_json(&self) -> Value {
        let Record { id, session, description, prompt, kind, interval, time, ours, .. } = &self.record;
        json!({
            "id": id,
            "sessionID": session,
            "directory": self.directory.to_string_lossy(),
            "description": description,
            "prompt": prompt,
            "type": kind,
            "execution": self.record.execution.unwrap_or_default(),
            "status": self.state(),
            "pauseReason": self.reason(),
            "consecutiveFailures": self.record.consecutive_failures,
            "intervalSeconds": ours.cron.is_none().then_some(interval / clock::SECOND),
            "cron": ours.cron,
            "timeZone": ours.time_zone,
            "until": ours.until,
            "maxRuns": ours.max_runs,
            "runs": ours.runs,
            "nextExecution": time.next,
            "lastExecution": time.last,
        })
    }
}
