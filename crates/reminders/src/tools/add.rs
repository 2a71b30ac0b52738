//! `reminderadd`.

use std::time::Duration;

use followthrough_runtime::{Error, Level, Result, Snapshot, mail, secrets};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use uuid::Uuid;

use super::timing::{self, Timing};
use super::{Caller, if_used, text_if_used, within};
use crate::clock::{self, DAY};
use crate::course::min_interval;
use crate::entry::Entry;
use crate::record::{CLAUDE_PROJECT, Execution, Kind, Record, Times, is_plain_name};
use crate::shelf;

const MAX_PROMPT_CHARACTERS: usize = 32_000;
const MAX_DESCRIPTION_CHARACTERS: usize = 1000;
const MAX_CRON_CHARACTERS: usize = 500;
/// Claude Code's waiter, or a terminal's answer to OpenCode 2, may be a moment behind the first tool call.
const LOOKS_FOR_A_HOST: u32 = 30;
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
const UNREACHABLE: &str = "Tell the user: this run ends with your reply, as a headless run does, so it cannot deliver the \
    reminder. That happens only while the session's project is open in a terminal or a server (in Claude Code, the \
    session itself, resumed in a terminal).";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    #[serde(rename = "type")]
    pub kind: Kind,
    action_prompt: String,
    description: String,
    #[serde(default)]
    execution: Execution,
    #[serde(default, deserialize_with = "number_if_used")]
    pub interval_seconds: Option<f64>,
    #[serde(default, deserialize_with = "text_if_used")]
    pub at: Option<String>,
    #[serde(default, deserialize_with = "text_if_used")]
    pub cron: Option<String>,
    #[serde(default, deserialize_with = "text_if_used")]
    pub time_zone: Option<String>,
    #[serde(default, deserialize_with = "text_if_used")]
    pub until: Option<String>,
    #[serde(default, deserialize_with = "number_if_used")]
    pub max_runs: Option<f64>,
}

pub(super) async fn run(caller: &Caller<'_>, arguments: Arguments) -> Result<String> {
    within("action_prompt", &arguments.action_prompt, MAX_PROMPT_CHARACTERS)?;
    within("description", &arguments.description, MAX_DESCRIPTION_CHARACTERS)?;
    within("cron", arguments.cron.as_deref().unwrap_or_default(), MAX_CRON_CHARACTERS)?;
    let snapshot = caller.snapshot().await?;
    // Nothing is awaited from here until it is stored, so calls side by side see each other.
    let (runtime, workspace) = (caller.runtime, &caller.runtime.workspace);
    let (options, now) = (&workspace.config.options.reminders, runtime.host.now());
    let timing = timing::read(&arguments, min_interval(options), now)?;
    let has_set_start = arguments.at.is_some();
    let record = new_record(caller, arguments, timing, &snapshot, now);
    check(caller, &record, has_set_start, &snapshot, now)?;
    let path = shelf::place(&workspace.directory, &record)?;
    // The worker strikes an enrolment that has no file.
    shelf::write(&path, &record)?;
    let enrolled = caller.desk.book().enrol(&path, &record, &runtime.address(caller.session), options);
    enrolled.inspect_err(|_| drop(shelf::remove(&path)))?;

    let entry =
        Entry { directory: workspace.directory.clone(), enrolment: caller.desk.book().at(&path)?, path, record };
    let mut answer = vec![format!("Scheduled {}.", entry.line(now)?)];
    let (record, limit) = (&entry.record, options.max_unattended_runs);
    let runs_a_day = record.ours.until.map_or(DAY, |until| DAY.min(until - now)) / record.interval.max(1);
    if record.kind == Kind::Recurring && runs_a_day.min(record.ours.max_runs.unwrap_or(u32::MAX).into()) > limit.into()
    {
        answer.push(format!("It pauses after {limit} runs within a day with no message from the user."));
    }
    if !is_reachable(caller).await? {
        answer.push(UNREACHABLE.into());
        let notice =
            format!("Reminder {} fires only while its session is open in a terminal or a server.", record.title());
        // The only level that a headless run prints.
        runtime.toast(Level::Error, notice);
    }
    Ok(answer.join("\n"))
}

fn new_record(caller: &Caller, arguments: Arguments, timing: Timing, snapshot: &Snapshot, now: i64) -> Record {
    let fallback = if caller.runtime.workspace.is_in_claude_code { CLAUDE_PROJECT } else { "global" };
    Record {
        id: Uuid::new_v4().to_string(),
        session: caller.session.to_owned(),
        project: snapshot.turn.project_id.as_deref().filter(|id| is_plain_name(id)).unwrap_or(fallback).to_owned(),
        kind: arguments.kind,
        interval: timing.interval,
        prompt: arguments.action_prompt.trim().to_owned(),
        description: secrets::redact(arguments.description.trim()).into_owned(),
        agent: snapshot.speaker.agent.clone(),
        execution: Some(arguments.execution),
        time: Times { created: now, next: timing.first, ..Times::default() },
        ours: timing.extension,
        ..Record::default()
    }
}

fn check(caller: &Caller, record: &Record, has_set_start: bool, snapshot: &Snapshot, now: i64) -> Result<()> {
    let (options, turn) = (&caller.runtime.workspace.config.options.reminders, &snapshot.turn);
    let refuse = |fault: &str| Err(Error::Usage(fault.into()));
    if !is_plain_name(caller.session) {
        return refuse("This session's id cannot be stored in a reminder.");
    }
    if turn.is_child {
        return refuse("A subagent's session takes no reminders. Ask the main agent to schedule it.");
    }
    if turn.is_monitor() {
        return refuse("A monitor schedules nothing. Call reminderpause, and tell the user what is needed.");
    }
    let minimum = min_interval(options);
    if turn.reminder().is_some() && record.time.next - now < minimum {
        return refuse(&format!("A reminder's own turn must schedule at least {} ahead.", clock::span(minimum)));
    }
    let mut entries = caller.listing()?.entries;
    // One that is on its last run may schedule its successor.
    entries.retain(|entry| !entry.record.ours.run.is_some_and(|run| run.is_last));
    if let Some(twin) = entries.iter().find(|entry| is_twin(&entry.record, record, has_set_start, minimum)) {
        let fault = "The same reminder exists already. Keep it, resume it, or remove it first:";
        return caller.refuse(fault, std::slice::from_ref(twin));
    }
    if entries.len() >= options.max_reminders_per_project as usize {
        let fault = format!("A session may have {} reminders. Remove one first:", options.max_reminders_per_project);
        return caller.refuse(&fault, &entries);
    }
    Ok(())
}

/// The same words at the same times, whatever they are called.
fn is_twin(old: &Record, new: &Record, has_set_start: bool, tolerance: i64) -> bool {
    let words = |text: &str| text.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>();
    let is_as_often = match (new.kind, &new.ours.cron) {
        (Kind::OneTime, _) => (old.time.next - new.time.next).abs() < tolerance,
        (Kind::Recurring, None) => {
            let offset = (old.time.next - new.time.next).rem_euclid(new.interval);
            let is_in_step = !has_set_start || offset.min(new.interval - offset) < tolerance;
            old.ours.cron.is_none() && old.interval == new.interval && is_in_step
        }
        (Kind::Recurring, Some(cron)) => {
            old.ours.cron.as_deref().map(words) == Some(words(cron)) && old.ours.time_zone == new.ours.time_zone
        }
    };
    is_as_often
        && old.kind == new.kind
        && old.is_monitor() == new.is_monitor()
        && words(&old.prompt) == words(&new.prompt)
}

async fn is_reachable(caller: &Caller<'_>) -> Result<bool> {
    let (host, address) = (&caller.runtime.host, caller.runtime.address(caller.session));
    for _ in 0..if host.is_headless() { 0 } else { LOOKS_FOR_A_HOST } {
        if mail::takes_reminders(caller.desk.environment, caller.desk.store, &address)? {
            return Ok(true);
        }
        host.sleep(LOOK_INTERVAL).await;
    }
    Ok(false)
}

/// Models may quote a number.
fn number_if_used<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let read = |value: Value| {
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        number.filter(|number| number.is_finite()).ok_or_else(|| D::Error::custom("expected a number"))
    };
    if_used(deserializer)?.map(read).transpose()
}
