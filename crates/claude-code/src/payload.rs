//! What the host writes to a hook's stdin. A field of an unexpected type counts as absent.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use followthrough_runtime::Environment;
use followthrough_transcript::claude_code::replace_lone_surrogates;
use followthrough_transcript::{ToolCall, ToolStatus, text};
use serde_json::Value;

/// A payload can hold a whole file that a tool has read or written.
const MAX_BYTES: u64 = 64 << 20;
const MAX_SESSION_ID_BYTES: usize = 128;

#[derive(Debug, Clone, Default)]
pub struct Payload(pub Value);

/// Something that will wake the agent: a shell job, a subagent, a monitor or a scheduled prompt.
pub struct Task<'a> {
    pub id: &'a str,
    pub kind: &'a str,
}

impl Payload {
    pub fn read(input: impl Read) -> Result<Self, String> {
        let mut bytes = Vec::new();
        input.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| format!("cannot read stdin: {error}"))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(format!("stdin holds more than {} MiB", MAX_BYTES >> 20));
        }
        let json = text::decode(&bytes);
        match serde_json::from_str(&replace_lone_surrogates(&json)) {
            _ if json.trim().is_empty() => Err("stdin is empty".to_owned()),
            Ok(fields @ Value::Object(_)) => Ok(Self(fields)),
            Ok(_) => Err("stdin is not a JSON object".to_owned()),
            Err(error) => Err(format!("stdin is not JSON: {error}")),
        }
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0[field].as_str().filter(|text| !text.trim().is_empty())
    }

    /// The reflection plugin's smoke test names no event.
    pub fn event(&self) -> &str {
        self.text("hook_event_name").unwrap_or("Stop")
    }

    /// The id goes into file names.
    pub fn session(&self) -> Result<&str, String> {
        let id = self.text("session_id").ok_or("the payload has no session id")?;
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        if is_plain && id.len() <= MAX_SESSION_ID_BYTES {
            Ok(id)
        } else {
            Err(format!("the session id is not 1 to {MAX_SESSION_ID_BYTES} letters, digits, `-` and `_`"))
        }
    }

    /// `cwd` follows the agent's `cd`, so it is the second choice.
    pub fn project(&self, environment: &Environment) -> Result<PathBuf, String> {
        let stated = environment.get("CLAUDE_PROJECT_DIR").or(self.text("cwd"));
        let path = Path::new(stated.ok_or("the payload names no project directory")?);
        if path.is_absolute() && !path.components().any(|part| part == Component::ParentDir) && path.is_dir() {
            Ok(path.to_owned())
        } else {
            Err(format!("the project {path:?} is not the plain, absolute path of a directory"))
        }
    }

    pub fn transcript(&self) -> Option<&Path> {
        self.text("transcript_path").map(Path::new)
    }

    pub fn is_from_subagent(&self) -> bool {
        self.text("agent_id").is_some()
    }

    /// The last text block of the reply. `response` is the name that the reflection plugin also accepts.
    pub fn reply(&self) -> Option<&str> {
        self.text("last_assistant_message").or(self.text("response"))
    }

    /// `None` from a release that does not list them.
    pub fn tasks(&self) -> Option<impl Iterator<Item = Task<'_>>> {
        let scheduled = self.0["session_crons"].as_array().into_iter().flatten();
        let listed = self.0["background_tasks"].as_array()?.iter().chain(scheduled);
        let live = listed.filter(|task| !matches!(task["status"].as_str(), Some("completed" | "failed" | "killed")));
        Some(live.map(|task| Task {
            id: task["id"].as_str().unwrap_or_default(),
            kind: task["type"].as_str().unwrap_or_default(),
        }))
    }

    /// The call that a `PostToolUse` or `PostToolUseFailure` event reports.
    pub fn tool_call(&self) -> Option<ToolCall> {
        let (name, input) = (self.text("tool_name")?.to_owned(), self.0["tool_input"].clone());
        let call = ToolCall { name, input, ..ToolCall::default() };
        if let Some(error) = self.text("error") {
            return Some(failed(call, error));
        }
        let response = &self.0["tool_response"];
        let output = response["stdout"].as_str().or(response.as_str()).map_or_else(|| response.to_string(), Into::into);
        let child_id = response["backgroundTaskId"].as_str().map(str::to_owned);
        let status = if child_id.is_some() { ToolStatus::Running } else { ToolStatus::Completed };
        // The host passes some non-zero codes as success, such as grep's 1, without stating them.
        let is_zero = is_shell(&call) && child_id.is_none() && response["returnCodeInterpretation"].is_null();
        Some(ToolCall { output, status, exit: is_zero.then_some(0), child_id, ..call })
    }
}

/// The call with the host's report of its error, which is the only place that has a shell's exit code.
pub(crate) fn failed(call: ToolCall, error: &str) -> ToolCall {
    let (first_line, rest) = error.split_once('\n').unwrap_or((error, ""));
    match first_line.strip_prefix("Exit code ").and_then(|code| code.parse().ok()) {
        Some(exit) if is_shell(&call) => ToolCall { output: rest.to_owned(), exit: Some(exit), ..call },
        _ => ToolCall { output: error.to_owned(), status: ToolStatus::Failed, ..call },
    }
}

fn is_shell(call: &ToolCall) -> bool {
    matches!(call.name.as_str(), "Bash" | "PowerShell")
}
