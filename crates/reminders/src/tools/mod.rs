//! The agent's tools. Each acts on the calling session's reminders alone.

mod add;
mod manage;
mod timing;

use followthrough_runtime::{Error, Result, Runtime, Snapshot, ToolSpec, arguments};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::desk::{Desk, Listing};
use crate::entry::Entry;

pub fn specs() -> Vec<ToolSpec> {
    let (text, whole) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let described = |description: &str| json!({ "type": "string", "description": description });
    let add = json!({
        "type": { "type": "string", "enum": ["one-time", "recurring"] },
        "interval_seconds": { "type": "number" },
        "at": described("First run: HH:MM or ISO date-time"),
        "cron": described("5 fields"),
        "time_zone": described("IANA; default local"),
        "until": described("ISO end"),
        "max_runs": whole,
        "action_prompt": described("Self-contained, with absolute paths"),
        "description": described("A short name"),
        "execution": { "type": "string", "enum": ["action", "monitor"], "description": "Usually action. A monitor only checks, quietly" },
    });
    vec![
        ToolSpec::new(
            "reminderadd",
            "Schedule a prompt to this session when the user asks. Give interval_seconds, at or cron. Leave unused times \"\" or 0.",
            add,
            &["type", "action_prompt", "description"],
        ),
        ToolSpec::new("reminderlist", "List this session's reminders.", json!({}), &[]),
        ToolSpec::new(
            "reminderpause",
            "Pause a reminder.",
            json!({ "reminder_id": text, "reason": text }),
            &["reminder_id", "reason"],
        ),
        ToolSpec::new(
            "reminderresume",
            "Resume one when the user asks.",
            json!({ "reminder_id": text }),
            &["reminder_id"],
        ),
        ToolSpec::new(
            "reminderremove",
            "Delete a reminder by id, or by text in it.",
            json!({ "reminder_id": text, "description_pattern": text }),
            &[],
        ),
    ]
}

pub async fn call(runtime: &Runtime, session: &str, name: &str, input: &Value) -> Result<String> {
    let caller = Caller { runtime, session, desk: Desk::of(&runtime.workspace) };
    match name {
        "reminderadd" => add::run(&caller, arguments::read(input)?).await,
        "reminderlist" => manage::list(&caller),
        "reminderpause" => manage::pause(&caller, arguments::read(input)?).await,
        "reminderresume" => manage::resume(&caller, arguments::read(input)?).await,
        _ => manage::remove(&caller, arguments::read(input)?).await,
    }
}

struct Caller<'a> {
    runtime: &'a Runtime,
    session: &'a str,
    desk: Desk<'a>,
}

impl Caller<'_> {
    fn listing(&self) -> Result<Listing> {
        self.desk.list_session(&self.runtime.workspace.directory, self.session)
    }

    fn lines(&self, entries: &[Entry]) -> Result<String> {
        let now = self.runtime.host.now();
        let lines = entries.iter().map(|entry| Ok(format!("- {}", entry.line(now)?))).collect::<Result<Vec<_>>>()?;
        Ok(if lines.is_empty() { "This session has no reminders.".into() } else { lines.join("\n") })
    }

    /// A refusal, with the reminders that it is about.
    fn refuse<T>(&self, fault: &str, entries: &[Entry]) -> Result<T> {
        Err(Error::Usage(format!("{fault}\n{}", self.lines(entries)?)))
    }

    /// Claude Code may not have written its transcript yet.
    async fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = self.runtime.host.snapshot(self.session).await;
        if self.runtime.workspace.is_in_claude_code { Ok(snapshot.unwrap_or_default()) } else { snapshot }
    }

    async fn patiently<T>(&self, change: impl FnMut() -> Result<T>) -> Result<T> {
        crate::lock::patiently(&*self.runtime.host, change).await
    }
}

/// Models fill an unused field with 0 or false, whatever its type.
fn if_used<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    Ok((value != false && number != Some(0.0)).then_some(value))
}

fn text_if_used<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    if_used(deserializer)?.map(String::deserialize).transpose().map_err(D::Error::custom)
}

fn within(name: &str, text: &str, limit: usize) -> Result<()> {
    if text.chars().count() > limit {
        return Err(Error::Usage(format!("Shorten `{name}` to {limit} characters.")));
    }
    Ok(())
}
