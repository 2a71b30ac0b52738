//! `reminderlist`, `reminderpause`, `reminderresume` and `reminderremove`.

use followthrough_runtime::{Error, Level, Result};
use serde::Deserialize;

use super::{Caller, text_if_used, within};
use crate::course::State;
use crate::entry::Entry;

const MAX_REASON_CHARACTERS: usize = 2000;
/// A shorter pattern is in nearly any text.
const MIN_PATTERN_CHARACTERS: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    reminder_id: String,
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    reminder_id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    #[serde(default, deserialize_with = "text_if_used")]
    reminder_id: Option<String>,
    #[serde(default, deserialize_with = "text_if_used")]
    description_pattern: Option<String>,
}

pub(super) fn list(caller: &Caller) -> Result<String> {
    let listing = caller.listing()?;
    Ok([vec![caller.lines(&listing.entries)?], listing.faults].concat().join("\n"))
}

pub(super) async fn pause(caller: &Caller<'_>, Pause { reminder_id, reason }: Pause) -> Result<String> {
    within("reason", &reason, MAX_REASON_CHARACTERS)?;
    let entry = find(caller, &reminder_id)?;
    let paused = caller.patiently(|| caller.desk.pause(&entry, reason.trim())).await?;
    if entry.state() != State::Paused {
        caller.runtime.toast(Level::Warning, format!("Reminder {} is paused: {}", entry.record.title(), reason.trim()));
    }
    paused.line(caller.runtime.host.now())
}

pub(super) async fn resume(caller: &Caller<'_>, Resume { reminder_id }: Resume) -> Result<String> {
    if caller.snapshot().await?.turn.reminder().is_some() {
        return Err(Error::Usage("Only the user can have a reminder resumed, and this turn is automatic.".into()));
    }
    let (entry, now) = (find(caller, &reminder_id)?, caller.runtime.host.now());
    caller.patiently(|| caller.desk.resume(&entry, now)).await?.line(now)
}

pub(super) async fn remove(caller: &Caller<'_>, arguments: Remove) -> Result<String> {
    let doomed = match (arguments.reminder_id, arguments.description_pattern) {
        (Some(id), _) => vec![find(caller, &id)?],
        (None, Some(pattern)) => matching(caller, &pattern.trim().to_lowercase())?,
        (None, None) => {
            return caller.refuse("Give `reminder_id` or `description_pattern`.", &caller.listing()?.entries);
        }
    };
    let mut removed = Vec::new();
    for entry in &doomed {
        caller.patiently(|| caller.desk.remove(entry)).await?;
        removed.push(format!("Removed {} (id {}).", entry.record.title(), entry.id()));
    }
    Ok(removed.join("\n"))
}

fn find(caller: &Caller, id: &str) -> Result<Entry> {
    let entries = caller.listing()?.entries;
    match entries.iter().find(|entry| entry.id() == id.trim()) {
        Some(entry) => Ok(entry.clone()),
        None => caller.refuse("No reminder of this session has that id.", &entries),
    }
}

/// Several go at once only if each one's description has the pattern, and that is not short.
fn matching(caller: &Caller, pattern: &str) -> Result<Vec<Entry>> {
    let (entries, is_short) = (caller.listing()?.entries, pattern.chars().count() < MIN_PATTERN_CHARACTERS);
    let is_in = |text: &str| match text.to_lowercase() {
        text if is_short => text.split(|c: char| !c.is_alphanumeric()).any(|word| word == pattern),
        text => text.contains(pattern),
    };
    let is_named = |entry: &Entry| entry.id() == pattern || is_in(&entry.record.description);
    let matches: Vec<_> = entries.iter().filter(|entry| is_named(entry) || is_in(entry.prompt())).cloned().collect();
    match matches.len() {
        0 => caller.refuse("No reminder matches. A pattern of under four characters must be a whole word.", &entries),
        2.. if is_short || !matches.iter().all(is_named) => {
            caller.refuse("Several match, so none was removed. Remove each by its `reminder_id`:", &matches)
        }
        _ => Ok(matches),
    }
}
