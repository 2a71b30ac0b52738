//! What both versions need for a feature's hidden agent: its rules, and the check of each of its calls.

use std::rc::Rc;

use followthrough_runtime::consultant::{Consultant, MAX_STEPS, Tuning};
use followthrough_runtime::{Error, EventKind, Result, Runtime, Usage, secrets};
use serde_json::{Value, json};

use crate::text;

const FILE_TOOLS: [&str; 3] = ["read", "glob", "grep"];
/// Its name in OpenCode 1 and in OpenCode 2.
const SHELL_TOOLS: [&str; 2] = ["bash", "shell"];
const SECRET_FILES: [(&str, bool); 3] = [("*.env", false), ("*.env.*", false), ("*.env.example", true)];

/// One of OpenCode's permission rules. Later ones win, and none asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rule<'a> {
    pub action: &'a str,
    pub resource: &'a str,
    is_allowed: bool,
}

impl<'a> Rule<'a> {
    /// One of the user's. Asking about everything is a habit, while asking about some files marks them as private.
    pub fn stated(rule: &'a Value, keys: [&str; 3]) -> Self {
        let [action, resource, effect] = keys.map(|key| text(&rule[key]));
        Self { action, resource, is_allowed: effect == "allow" || (effect == "ask" && resource == "*") }
    }

    pub fn effect(&self) -> &'static str {
        if self.is_allowed { "allow" } else { "deny" }
    }
}

/// The rules of a consultant's session, which outrank the user's. Of those, the ones on reading are carried over.
pub(crate) fn rules<'a>(users: impl IntoIterator<Item = Rule<'a>>) -> Vec<Rule<'a>> {
    let tools =
        FILE_TOOLS.into_iter().chain(SHELL_TOOLS).map(|action| Rule { action, resource: "*", is_allowed: true });
    let secret_files = SECRET_FILES.map(|(resource, is_allowed)| Rule { action: "read", resource, is_allowed });
    let on_reading = users.into_iter().filter(|rule| rule.action == "read");
    let nothing = Rule { action: "*", resource: "*", is_allowed: false };
    [nothing].into_iter().chain(tools).chain(on_reading).chain(secret_files).collect()
}

/// The input with which one of its tool calls may go ahead. A host's rules cannot tell `git log` from `git log > x`.
async fn admit(consultant: &Consultant, runtime: &Rc<Runtime>, tool: &str, input: &Value) -> Result<Value> {
    if FILE_TOOLS.contains(&tool) {
        return Ok(input.clone());
    }
    if !SHELL_TOOLS.contains(&tool) {
        return Err(Error::Usage("Refused: your tools are read, glob, grep and the shell.".into()));
    }
    let workspace = &runtime.workspace;
    if input["workdir"].as_str().is_some_and(|path| workspace.directory.join(path) != workspace.directory) {
        return Err(Error::Usage("Refused: leave `workdir` out, and give paths from the project's folder.".into()));
    }
    let line = text(&input["command"]).to_owned();
    let mut admitted = json!({ "command": (consultant.vet_command)(Rc::clone(runtime), line).await? });
    if let Some(description) = input.get("description") {
        admitted["description"] = description.clone();
    }
    Ok(admitted)
}

/// OpenCode takes an empty prompt for none, and would use its own.
pub(crate) fn system_prompt(consultant: &Consultant) -> &str {
    if consultant.instructions.is_empty() { " " } else { &consultant.instructions }
}

/// What OpenCode's entries need to register the agent, and to filter the hooks that they forward.
pub(crate) fn manifest(runtime: &Runtime) -> Value {
    let agent = runtime.consultant().map(|consultant| {
        let tools = [&FILE_TOOLS[..], &SHELL_TOOLS].concat();
        json!({ "name": consultant.name, "system": system_prompt(&consultant), "steps": MAX_STEPS, "tools": tools })
    });
    json!({ "agent": agent, "reportsCalls": runtime.listens_to(EventKind::ToolFinished) })
}

/// Answers a hook that an entry has forwarded from a consultant's session, whose `tuning` the adapter knows.
pub(crate) async fn on_hook(runtime: &Rc<Runtime>, name: &str, data: &Value, tuning: Option<Tuning>) -> Value {
    match (name, runtime.consultant(), tuning) {
        ("consultant.request", _, Some(Tuning { temperature, top_p, options, .. })) => {
            json!({ "patch": { "temperature": temperature, "topP": top_p, "options": options } })
        }
        ("consultant.call", Some(consultant), _) => {
            let admitted = admit(&consultant, runtime, text(&data["tool"]), &data["input"]).await;
            admitted.map_or_else(|error| json!({ "throw": error.to_string() }), |input| json!({ "patch": input }))
        }
        ("consultant.result", ..) => json!({ "text": secrets::redact(text(&data["text"])) }),
        _ => Value::Null,
    }
}

/// Adds up OpenCode's token counts of several steps.
pub(crate) fn usage<'a>(steps: impl IntoIterator<Item = &'a Value>) -> Usage {
    let sum = |counts: &[&Value]| counts.iter().filter_map(|count| count.as_u64()).sum::<u64>();
    steps.into_iter().fold(Usage::default(), |total, tokens| Usage {
        input: total.input + sum(&[&tokens["input"], &tokens["cache"]["read"], &tokens["cache"]["write"]]),
        output: total.output + sum(&[&tokens["output"], &tokens["reasoning"]]),
    })
}
