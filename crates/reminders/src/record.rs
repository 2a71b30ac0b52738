//! A reminder's file. The reminders plugin reads it too, so what it lacks is under one key, and unknown keys are kept.

use followthrough_runtime::config::parse_jsonc;
use followthrough_runtime::secrets;
use followthrough_runtime::text::{sha256, shortened};
use followthrough_transcript::claude_code::replace_lone_surrogates;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::schedule::Schedule;

/// The project id of the reminders made in Claude Code, which has no such ids.
pub const CLAUDE_PROJECT: &str = "claude-code";
/// In the year 8000. Sums of such times stay far from overflowing.
const MAX_MILLISECONDS: f64 = 2e14;
const MAX_NAME_BYTES: usize = 128;
const SHOWN_CHARACTERS: usize = 100;

/// Times and intervals are in milliseconds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: String,
    #[serde(rename = "sessionID")]
    pub session: String,
    #[serde(rename = "projectID")]
    pub project: String,
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(deserialize_with = "milliseconds")]
    pub interval: i64,
    #[serde(rename = "originalPrompt")]
    pub prompt: String,
    #[serde(rename = "userDescription")]
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution: Option<Execution>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause_reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub consecutive_failures: u32,
    pub time: Times,
    pub status: Status,
    #[serde(rename = "followthrough", default, skip_serializing_if = "is_default")]
    pub ours: Extension,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    OneTime,
    Recurring,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Execution {
    #[default]
    Action,
    Monitor,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Active,
    Paused,
    Cancelled,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    #[serde(deserialize_with = "milliseconds")]
    pub created: i64,
    #[serde(rename = "nextExecution", deserialize_with = "milliseconds")]
    pub next: i64,
    #[serde(rename = "lastExecution", default, deserialize_with = "some_time", skip_serializing_if = "is_default")]
    pub last: Option<i64>,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Extension {
    #[serde(skip_serializing_if = "is_default")]
    pub cron: Option<String>,
    /// An IANA name. Absent means the system's zone.
    #[serde(skip_serializing_if = "is_default")]
    pub time_zone: Option<String>,
    #[serde(deserialize_with = "some_time", skip_serializing_if = "is_default")]
    pub until: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_runs: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub runs: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub run: Option<Run>,
    /// The newest occurrence whose turn has ended, since a host may report a stop twice.
    #[serde(skip_serializing_if = "is_default")]
    pub ended: Option<i64>,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// The occurrence that is under way. It is on disk before its prompt leaves.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(deserialize_with = "milliseconds")]
    pub due: i64,
    #[serde(default, deserialize_with = "some_time", skip_serializing_if = "is_default")]
    pub delivered_at: Option<i64>,
    /// No other follows, so the record says `paused` meanwhile, or the reminders plugin would run it too.
    pub is_last: bool,
}

impl Record {
    /// `id` is the name of its file. An error says what is wrong with the text.
    pub fn parse(text: &str, id: &str) -> Result<Self, String> {
        let value = parse_jsonc(&replace_lone_surrogates(text))?;
        if !value.is_object() {
            return Err("it holds no JSON object".into());
        }
        let record: Self = serde_path_to_error::deserialize(value).map_err(|error| error.to_string())?;
        if record.id != id {
            return Err("its `id` is not its file's name".into());
        }
        if !is_plain_name(&record.id) || !is_plain_name(&record.session) {
            return Err("its `id` and `sessionID` may hold only letters, digits, `-` and `_`".into());
        }
        if record.prompt.trim().is_empty() {
            return Err("its `originalPrompt` is empty".into());
        }
        Schedule::of(&record, 0)?;
        Ok(record)
    }

    pub fn is_monitor(&self) -> bool {
        self.execution == Some(Execution::Monitor)
    }

    /// Of what it sends, and to whom.
    pub fn digest(&self) -> String {
        sha256(format!("{}\n{}\n{}", self.session, self.is_monitor(), self.prompt))
    }

    /// The key of the letter for the run that is under way.
    pub fn letter(&self) -> Option<String> {
        self.ours.run.map(|run| format!("reminder/{}/{}", self.id, run.due))
    }

    /// The description, quoted, for a sentence.
    pub fn title(&self) -> String {
        format!("\"{}\"", one_line(&self.description))
    }
}

/// Safe in a path, a URL and a command line.
pub fn is_plain_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

/// The start of a text, without its secrets.
pub fn one_line(text: &str) -> String {
    shortened(&secrets::redact(text).split_whitespace().collect::<Vec<_>>().join(" "), SHOWN_CHARACTERS)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// JavaScript writes a fraction where a model gave one.
fn milliseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    let number = f64::deserialize(deserializer)?;
    if (0.0..=MAX_MILLISECONDS).contains(&number) {
        Ok(number as i64)
    } else {
        Err(D::Error::custom(format!("{number:e} is out of range for a time in milliseconds")))
    }
}

fn some_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    Option::<Value>::deserialize(deserializer)?.map(milliseconds).transpose().map_err(D::Error::custom)
}
