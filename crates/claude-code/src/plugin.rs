//! `.claude-plugin/plugin.json`, made from what the features declare.
//!
//! The file is the same for every user, so it serves the features that are off by default too. The one exception is
//! the hook after each tool call that succeeds, which would slow everyone's agent down.
//!
//! Hooks, commands and the MCP server are all inline: a `.mcp.json` at the root would also configure Claude Code for
//! everyone who works on this repository.

use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::config::Options;
use followthrough_runtime::{CommandSpec, EventKind, Feature, Features};
use serde_json::{Map, Value, json};

use crate::{asking, dialog, hook, mail};

pub(crate) const NAME: &str = "followthrough";
const PROGRAM: &str = "${CLAUDE_PLUGIN_ROOT}/dist/bin.cjs";
/// Each model call and verify command has its own limit. This one only has to leave room for them.
const STOP_TIMEOUT_SECONDS: u64 = 3600;
const TIMEOUT_SECONDS: u64 = 30;
pub(crate) const SLOW_COMMAND_TIMEOUT: Duration = Duration::from_secs(600);

pub fn manifest(features: Features) -> Value {
    let all = switched_on(features, |_| true);
    let commands: Vec<CommandSpec> = all.iter().flat_map(|feature| feature.commands()).collect();
    let has_tools = all.iter().any(|feature| !feature.tools().is_empty());
    let mut kinds: Vec<EventKind> = all.iter().flat_map(|feature| feature.events()).copied().collect();
    let sees_every_call =
        features(&Options::default()).iter().any(|feature| feature.events().contains(&EventKind::ToolFinished));
    // These run commands, tell the MCP server which session is current, and tell the waiter when a turn starts and ends.
    kinds.extend([EventKind::Input, EventKind::Stopped]);

    let events =
        kinds.into_iter().flat_map(hook::events_for).filter(|event| sees_every_call || **event != "PostToolUse");

    let mut manifest = json!({
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Catches an agent that stops too early or claims what it did not verify, and sends it back to work",
        "author": { "name": "The Followthrough authors" },
        "license": env!("CARGO_PKG_LICENSE"),
        "hooks": events.map(|event| hook_entry(event)).collect::<Map<_, _>>(),
        "commands": commands.iter().map(command_entry).collect::<Map<_, _>>(),
    });
    add_waiter(&mut manifest["hooks"]);
    add_slow_commands(&mut manifest["hooks"], &slow_commands(features));
    if has_tools {
        manifest["mcpServers"] = json!({ NAME: { "command": "node", "args": [PROGRAM, "mcp"] } });
    }
    manifest
}

/// The option that turns on the feature with this command.
pub(crate) fn key_of_command(features: Features, name: &str) -> Option<String> {
    let has_command = |key: &String| {
        let on = switched_on(features, |other| other == key);
        on.iter().flat_map(|feature| feature.commands()).any(|command| command.name == name)
    };
    json!(Options::default()).as_object()?.keys().find(|key| has_command(key)).cloned()
}

pub(crate) fn slow_commands(features: Features) -> Vec<&'static str> {
    let slow = switched_on(features, |_| true).into_iter().filter(|feature| feature.has_slow_commands());
    slow.flat_map(|feature| feature.commands()).map(|command| command.name).collect()
}

/// The features, with each option's switch set as `is_on` says for its key.
fn switched_on(features: Features, is_on: impl Fn(&str) -> bool) -> Vec<Rc<dyn Feature>> {
    let mut options = json!(Options::default());
    for (key, option) in options.as_object_mut().into_iter().flatten() {
        if let Some(switch) = option.get_mut("enabled") {
            *switch = is_on(key).into();
        }
    }
    features(&serde_json::from_value(options).unwrap_or_default())
}

fn hook_entry(event: &str) -> (String, Value) {
    let timeout = match event {
        "Stop" => STOP_TIMEOUT_SECONDS,
        // These may wait for the user.
        "PermissionRequest" | "PreToolUse" | "UserPromptExpansion" => asking::PATIENCE.as_secs() + TIMEOUT_SECONDS,
        "PostToolUseFailure" => SLOW_COMMAND_TIMEOUT.as_secs(),
        _ => TIMEOUT_SECONDS,
    };
    let hook =
        json!({ "type": "command", "command": "node", "args": [PROGRAM, "hook", "claude-code"], "timeout": timeout });
    let mut entry = json!({ "hooks": [hook] });
    if event == "PreToolUse" {
        entry["matcher"] = dialog::PLAN_TOOL.into();
    }
    (event.to_owned(), json!([entry]))
}

/// They get a hook of their own, so that the limit on all other prompts can stay short.
fn add_slow_commands(hooks: &mut Value, names: &[&str]) {
    if !names.is_empty() {
        let (event, mut entry) = hook_entry("UserPromptExpansion");
        entry[0]["matcher"] = format!("^{NAME}:({})$", names.join("|")).into();
        hooks[event] = entry;
    }
}

/// Started with the prompt, the waiter outlasts Esc and errors, which no Stop hook follows.
/// A change of session starts a waiter too, which ends the old session's and brings what has waited for the new one.
fn add_waiter(hooks: &mut Value) {
    let hook = json!({
        "type": "command",
        "command": "node",
        "args": [PROGRAM, "hook", "claude-code-mail"],
        "asyncRewake": true,
        "timeout": mail::PATIENCE.as_secs() + TIMEOUT_SECONDS,
    });
    hooks["UserPromptSubmit"][0]["hooks"].as_array_mut().into_iter().for_each(|list| list.push(hook.clone()));
    hooks["SessionStart"] = json!([{ "matcher": "resume|clear|fork", "hooks": [hook] }]);
}

/// The terminal passes only known commands to hooks, and only `name` lets one be typed without the plugin's prefix.
fn command_entry(CommandSpec { name, description }: &CommandSpec) -> (String, Value) {
    let content = format!(
        "---\nname: {name}\ndisable-model-invocation: true\n---\n/{name} $ARGUMENTS\n\n\
         A hook runs this command. If no note says what it stands for, tell the user that the hook did not run.\n"
    );
    ((*name).to_owned(), json!({ "description": description, "content": content }))
}
