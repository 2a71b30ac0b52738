//! Reads the messages of OpenCode 1 and 2, as their APIs return them and as they export them.

pub mod past;
mod v1;
mod v2;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Action, Ending, Reminder, Step, ToolCall, ToolStatus, Turn};

/// The metadata key that marks our messages. Its value is [`PROMPT_MARK`] or [`DISPLAY_MARK`].
pub const MARK_KEY: &str = "followthrough";
/// A message for the agent.
pub const PROMPT_MARK: &str = "prompt";
/// A message for the user alone, such as a command's output.
pub const DISPLAY_MARK: &str = "display";

/// How many requests a turn carries with their work: the current one and those that give it context.
const REQUESTS_IN_CONTEXT: usize = 3;
/// How many it carries in all. An earlier one may have ruled something out.
pub const REQUESTS_REMEMBERED: usize = 7;

/// How the reflection plugin starts its feedback, and the headings of its internal sessions.
const REFLECTION_FEEDBACK: &str = "## Reflection-3";
const REFLECTION_PROMPTS: [&str; 5] = [
    "SELF-ASSESS REFLECTION-3",
    "ANALYZE REFLECTION-3",
    "REVIEW REFLECTION-3 COMPLETION",
    "CLASSIFY TASK ROUTING",
    "TASK VERIFICATION",
];

/// One host message, digested.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    pub steps: Vec<Step>,
    /// How the session stands if nothing follows; absent when the message leaves that as it was.
    pub ending: Option<Ending>,
    pub speaker: Option<Speaker>,
    /// Tokens paid for in full: cache reads are left out.
    pub tokens: u64,
    /// The exit code that a notice reports for a background command.
    pub job_exit: Option<i32>,
}

/// Who answers in a session. A prompt of ours repeats all three, or the host falls back to its defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Speaker {
    pub agent: Option<String>,
    /// `provider/model`.
    pub model: Option<String>,
    pub variant: Option<String>,
}

impl Entry {
    pub fn is_request(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Human(_)))
    }

    pub fn reminder(&self) -> Option<Reminder<'_>> {
        match self.steps.as_slice() {
            [Step::Human(text)] => Reminder::read(text),
            _ => None,
        }
    }

    /// Stands for messages that are missing.
    pub fn gap() -> Self {
        Self { steps: vec![Step::Gap], ..Self::default() }
    }
}

/// Digests messages of either version, leaving out those that say nothing.
pub fn read_messages(messages: &[Value]) -> Vec<Entry> {
    let read = |message: &Value| if message["info"].is_object() { v1::read(message) } else { v2::read(message) };
    messages.iter().filter_map(read).collect()
}

/// The newest requests with their work, and before them some older ones alone. Gaps mark what is left out.
pub fn recent(entries: &[Entry]) -> Vec<Entry> {
    let mut requests = entries.iter().enumerate().rev().filter(|(_, entry)| entry.is_request());
    let start = requests.nth(REQUESTS_IN_CONTEXT - 1).map_or(0, |(index, _)| index);
    // However many reminders have run since, what the user has ruled out still counts.
    let typed = requests.filter(|(_, entry)| entry.reminder().is_none());
    let older = typed.take(REQUESTS_REMEMBERED - REQUESTS_IN_CONTEXT).map(|(_, entry)| entry.clone());
    let mut kept: Vec<Entry> = older.flat_map(|entry| [Entry::gap(), entry]).collect();
    kept.extend((start > 0).then(Entry::gap));
    kept.reverse();
    kept.extend_from_slice(&entries[start..]);
    kept
}

/// The turn that ends with the last entry. `info` is the host's description of the session.
pub fn turn(info: &Value, entries: Vec<Entry>) -> Turn {
    let directory = text(&info["directory"]).or_else(|| text(&info["location"]["directory"]));
    let is_child = info["parentID"].is_string() || entries.first().is_some_and(is_reflection_prompt);
    let project_id = text(&info["projectID"]);
    let mut turn = Turn { ending: Ending::Open, directory, project_id, is_child, ..Turn::default() };
    for entry in entries {
        if entry.is_request() {
            turn.request_id.clone_from(&entry.id);
        }
        if let Some(agent) = entry.speaker.and_then(|speaker| speaker.agent) {
            turn.mode = Some(agent);
        }
        if let Some(ending) = entry.ending.filter(|ending| replaces(ending, &turn.ending)) {
            (turn.id, turn.ending) = (entry.id, ending);
        }
        for step in entry.steps {
            if let Step::Notice(notice) = &step {
                finish_job(&mut turn.steps, notice, entry.job_exit);
            }
            turn.steps.push(step);
        }
    }
    turn.set_reminders_apart();
    let has_background_work = running_jobs(&turn).next().is_some();
    Turn { has_background_work, ..turn }
}

/// Ids of the background jobs that the last two requests started and that have not reported back.
/// Older ones are taken for services, such as a dev server, which would otherwise hold off every judgement.
pub fn running_jobs(turn: &Turn) -> impl Iterator<Item = &str> {
    let mut requests = 0;
    let is_recent = move |step: &&Step| {
        requests += usize::from(matches!(step, Step::Human(_)));
        requests < 2
    };
    turn.steps.iter().rev().take_while(is_recent).filter_map(|step| match step {
        Step::Tool(call) if call.status == ToolStatus::Running => call.child_id.as_deref(),
        _ => None,
    })
}

/// Every stop in an exported session or a bare list of messages; `None` when it is neither.
pub fn read_export(export: &Value) -> Option<Vec<Turn>> {
    let messages = export["messages"].as_array().or(export.as_array())?;
    let is_message = |message: &Value| {
        message["info"]["role"].is_string() || (message["type"].is_string() && message["time"].is_object())
    };
    if !messages.first().map_or(export["info"].is_object(), is_message) {
        return None;
    }
    let entries = read_messages(messages);
    let stops = entries.iter().enumerate().filter(|(_, entry)| entry.ending == Some(Ending::Finished));
    Some(stops.map(|(index, _)| turn(&export["info"], recent(&entries[..=index]))).collect())
}

/// Compacting a session that the user stopped leaves it stopped, and a failure keeps its first, fuller report.
fn replaces(next: &Ending, current: &Ending) -> bool {
    !matches!(
        (next, current),
        (Ending::Compacted | Ending::Interrupted, Ending::Interrupted)
            | (Ending::Compacted | Ending::Failed(_), Ending::Failed(_))
    )
}

fn finish_job(steps: &mut [Step], notice: &str, exit: Option<i32>) {
    let heading = notice.lines().next().unwrap_or_default();
    let is_named = |call: &ToolCall| call.child_id.as_deref().is_some_and(|id| heading.contains(id));
    let job = steps.iter_mut().rev().find_map(|step| match step {
        Step::Tool(call) if call.status == ToolStatus::Running && is_named(call) => Some(call),
        _ => None,
    });
    if let Some(call) = job {
        (call.status, call.exit) = (ToolStatus::Completed, exit);
        call.output = notice[heading.len()..].to_owned();
        if matches!(call.action(), Action::Shell { background: true, .. }) {
            call.input["background"] = false.into();
        }
    }
}

fn is_reflection_prompt(entry: &Entry) -> bool {
    let [Step::Human(prompt)] = entry.steps.as_slice() else { return false };
    REFLECTION_PROMPTS.contains(&prompt.lines().next().unwrap_or_default().trim_matches(['#', ' ']))
}

fn typed(text: String) -> Step {
    if text.starts_with(REFLECTION_FEEDBACK) { Step::Notice(text) } else { Step::Human(text) }
}

fn ending_of(finish: &Value, steps: &[Step]) -> Ending {
    let was_refused = |step: &Step| matches!(step, Step::Tool(call) if call.status == ToolStatus::Refused);
    match finish.as_str() {
        Some("stop") => Ending::Finished,
        Some("length" | "content-filter" | "error" | "other" | "unknown") => Ending::CutOff,
        _ if steps.iter().any(was_refused) => Ending::Interrupted,
        _ => Ending::Open,
    }
}

/// Neither version has a status of its own for a refusal; only the error's wording tells.
fn failure_status(error: &str) -> ToolStatus {
    const REFUSALS: [&str; 6] =
        ["user rejected", "user dismissed", "user has specified a rule", "permission", "aborted", "interrupted"];
    let error = error.lines().next().unwrap_or_default().to_ascii_lowercase();
    let is_refusal = REFUSALS.iter().any(|phrase| error.contains(phrase)) && !error.contains("eacces");
    if is_refusal { ToolStatus::Refused } else { ToolStatus::Failed }
}

fn changed_files(files: &Value) -> Option<Step> {
    let files: Vec<String> = items(files).filter_map(text).collect();
    (!files.is_empty()).then_some(Step::FilesChanged(files))
}

fn paid_tokens(tokens: &Value) -> u64 {
    let counts = [&tokens["input"], &tokens["output"], &tokens["reasoning"], &tokens["cache"]["write"]];
    counts.into_iter().filter_map(Value::as_u64).fold(0, u64::saturating_add)
}

fn model_name(provider: &Value, model: &Value) -> Option<String> {
    Some(format!("{}/{}", provider.as_str()?, model.as_str()?))
}

fn exit_code(value: &Value) -> Option<i32> {
    // Windows reports crashes as unsigned 32-bit codes.
    value.as_i64().map(|code| i32::try_from(code).unwrap_or(i32::MAX))
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
