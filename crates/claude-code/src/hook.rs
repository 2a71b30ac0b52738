//! `followthrough hook claude-code`: one payload in, at most one line of JSON out.

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use followthrough_model::NESTED_VARIABLE;
use followthrough_runtime::{
    CommandReply, Environment, Error, Event, EventKind, Features, Level, Runtime, UserPrompt, config,
};
use followthrough_transcript::FEEDBACK_MARKER;
use followthrough_transcript::claude_code::{RESTATEMENT_OPENING, letter_in, typed_in};
use serde_json::{Map, Value, json};

use crate::dialog::PLAN_TOOL;
use crate::host::ClaudeCode;
use crate::memory::{self, CurrentSession, TurnState};
use crate::payload::Payload;
use crate::termination::unless_terminated;
use crate::{asking, errand, goal, mail, plugin};

/// The hook events that report each kind of event. The host reports neither Esc nor a deletion.
pub(crate) fn events_for(kind: EventKind) -> &'static [&'static str] {
    match kind {
        EventKind::Input | EventKind::Prompted | EventKind::Busy => &["UserPromptSubmit"],
        EventKind::Stopped | EventKind::Settled => &["Stop", "StopFailure"],
        EventKind::ToolFinished => &["PostToolUse", "PostToolUseFailure"],
        EventKind::PlanProposed => &["PreToolUse"],
        EventKind::Asked => &["PermissionRequest"],
        EventKind::Answered => &["PermissionRequest", "UserPromptSubmit", "Stop"],
        EventKind::Interrupted | EventKind::Deleted | EventKind::Errand => &[],
    }
}

/// What the host is to do about an event.
enum Effect {
    None,
    /// Adds text for the agent to the prompt or the tool result.
    Context(String),
    /// Sends the agent back to work.
    Continue(String),
    /// Shows text in place of a model turn.
    Show(String),
    /// Refuses a tool call, with text for the agent.
    Refuse(String),
    /// Answers a dialog.
    Decide(Value),
}

/// Cannot fail: whatever goes wrong is logged, and the host goes on as if there were no hook.
pub fn run(input: impl Read, output: &mut dyn Write, environment: &Environment, features: Features) {
    let answered = catch_unwind(AssertUnwindSafe(|| answer(input, environment, features)));
    match answered.unwrap_or_else(|_| Err(Error::Panic.to_string())) {
        Ok(fields) if fields.is_empty() => {}
        Ok(fields) => {
            if let Err(error) = writeln!(output, "{}", Value::Object(fields)).and_then(|()| output.flush()) {
                tracing::warn!("the Claude Code hook's answer was lost: {error}");
            }
        }
        Err(cause) => tracing::warn!("the Claude Code hook did nothing: {cause}"),
    }
}

fn answer(input: impl Read, environment: &Environment, features: Features) -> Result<Map<String, Value>, String> {
    let payload = Payload::read(input)?;
    if environment.is_on(NESTED_VARIABLE) {
        return Ok(Map::new());
    }
    let (session, project) = (payload.session()?.to_owned(), payload.project(environment)?);
    let (host, runtime) = ClaudeCode::start(environment, project, payload, features);

    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let executor = executor.map_err(|error| error.to_string())?;
    let effect = executor.block_on(unless_terminated(handle(&host, &runtime, &session, features)));
    executor.block_on(asking::close(&host, &runtime, &session));
    if matches!(host.payload().event(), "Stop" | "StopFailure") {
        let state = match effect {
            Ok(Some(Effect::Continue(_))) => TurnState::Running,
            Ok(None) => TurnState::Interrupted,
            _ => TurnState::Over,
        };
        mail::note_turn(&runtime, &session, state);
    }
    // A name lookup that a timeout overtook must not hold up the host.
    executor.shutdown_background();
    let effect = effect.map_err(|error| error.to_string())?.ok_or("the host ended it")?;
    Ok(worded(host.payload().event(), effect, &host.toasts.take()))
}

async fn handle(host: &ClaudeCode, runtime: &Rc<Runtime>, session: &str, features: Features) -> Effect {
    let payload = host.payload();
    // A subagent in the background may be asking still.
    let is_quiet = || payload.tasks().is_none_or(|mut tasks| tasks.all(|task| task.kind != "subagent"));
    if payload.event() == "UserPromptSubmit" || (payload.event() == "Stop" && is_quiet()) {
        asking::close_unwatched(runtime, session).await;
    }
    match payload.event() {
        "Stop" | "StopFailure" if runtime.listens_to(EventKind::Stopped) => {
            let postponed = memory::take_postponed(&runtime.workspace, session).unwrap_or_default();
            host.toasts.borrow_mut().extend(postponed);
            // With the Stop hook alone installed, no prompt has announced these.
            let notices = &runtime.workspace.config.notices;
            if !notices.is_empty() {
                runtime.toast_once(Level::Error, notices.join("\n"));
            }
            runtime.dispatch(session, Event::Stopped).await;
            if payload.event() == "Stop" && host.is_under_review.get() && runtime.listens_to(EventKind::Settled) {
                goal::conclude_after_review(payload, runtime, session).await;
            }
            joined(host.prompts.take()).map_or(Effect::None, Effect::Continue)
        }
        "UserPromptSubmit" if is_left_to_expansion(payload, runtime, features) => Effect::None,
        "UserPromptSubmit" | "UserPromptExpansion" => on_prompt(payload, runtime, session, features).await,
        "PermissionRequest" if runtime.listens_to(EventKind::Asked) => {
            asking::on_request(host, runtime, session).await.map_or(Effect::None, Effect::Decide)
        }
        "PostToolUse" | "PostToolUseFailure" if runtime.listens_to(EventKind::ToolFinished) => {
            joined(host.on_tool_result(runtime, session).await).map_or(Effect::None, Effect::Context)
        }
        "PreToolUse" if payload.text("tool_name") == Some(PLAN_TOOL) && !payload.is_from_subagent() => {
            let Some(plan) = payload.0["tool_input"]["plan"].as_str() else { return Effect::None };
            joined(runtime.dispatch(session, Event::PlanProposed(plan.to_owned())).await)
                .map_or(Effect::None, Effect::Refuse)
        }
        errand::EVENT => {
            errand::run(host, runtime, session).await;
            Effect::None
        }
        _ => Effect::None,
    }
}

async fn on_prompt(payload: &Payload, runtime: &Rc<Runtime>, session: &str, features: Features) -> Effect {
    let prompt = payload.text("prompt").unwrap_or_default();
    let mut context = Vec::new();
    if let Some((name, text)) = slash_command(prompt) {
        match runtime.run_command(session, name, text).await {
            Some(CommandReply::Show(output)) => return Effect::Show(output),
            Some(CommandReply::Start { notice, request }) => {
                runtime.toast(Level::Info, notice);
                context.push(format!("{RESTATEMENT_OPENING}{request}"));
            }
            None => {
                if let Some(key) = plugin::key_of_command(features, name) {
                    let file = config::user_file(&runtime.workspace.environment);
                    let fix = format!("To turn it on, set \"{key}\": true in {}", file.display());
                    return Effect::Show(format!("/{name} belongs to a feature that is off. {fix}"));
                }
            }
        }
    }
    if !runtime.tools().is_empty() {
        let transcript = payload.text("transcript_path").map(str::to_owned);
        if let Err(error) = memory::note_current(&runtime.workspace, &CurrentSession { id: session.into(), transcript })
        {
            tracing::warn!("tool calls may not find session {session}: {error}");
        }
    }
    mail::note_turn(runtime, session, TurnState::Running);
    let is_letter = letter_in(prompt).is_some();
    if is_letter && let Err(error) = mail::acknowledge(runtime, session, prompt) {
        tracing::warn!("a letter's arrival is not recorded yet: {error}");
    }
    if is_letter || !(prompt.starts_with("<task-notification>") && prompt.contains(FEEDBACK_MARKER)) {
        runtime.dispatch(session, Event::Input).await;
    }
    if let Some(prompt) = user_prompt(payload) {
        context.extend(runtime.addition_to(session, prompt).await);
    }
    runtime.dispatch(session, Event::Busy).await;
    joined(context).map_or(Effect::None, Effect::Context)
}

fn user_prompt(payload: &Payload) -> Option<UserPrompt> {
    let prompt = payload.text("prompt").filter(|_| !payload.is_from_subagent())?;
    // A prompt may also start with a path.
    let is_command = slash_command(prompt).is_some_and(|(name, _)| !name.contains('/'));
    Some(UserPrompt {
        id: payload.text("prompt_id").unwrap_or_default().to_owned(),
        typed: Some(typed_in(prompt)?.to_owned()).filter(|_| !is_command),
        mode: payload.text("permission_mode").map(str::to_owned),
        ..UserPrompt::default()
    })
}

/// Only the plugin has that second hook. Hand-written hooks run a slow command at once.
fn is_left_to_expansion(payload: &Payload, runtime: &Runtime, features: Features) -> bool {
    let command = payload.text("prompt").and_then(slash_command);
    runtime.workspace.environment.get("CLAUDE_PLUGIN_ROOT").is_some()
        && command.is_some_and(|(name, _)| plugin::slow_commands(features).contains(&name))
}

/// The name and the arguments. The host completes a plugin's command to `/plugin:name`.
fn slash_command(prompt: &str) -> Option<(&str, &str)> {
    let line = prompt.trim_start().strip_prefix('/')?;
    let (name, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    Some((name.strip_prefix(plugin::NAME).and_then(|rest| rest.strip_prefix(':')).unwrap_or(name), text))
}

fn joined(texts: Vec<String>) -> Option<String> {
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn worded(event: &str, effect: Effect, toasts: &[String]) -> Map<String, Value> {
    let mut answer = match effect {
        Effect::None => json!({}),
        Effect::Context(text) => json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } }),
        // `additionalContext` continues a turn more quietly, but older releases reject it and would let every stop pass.
        Effect::Continue(feedback) => json!({ "decision": "block", "reason": feedback }),
        Effect::Refuse(reason) => json!({ "hookSpecificOutput": {
            "hookEventName": event,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        } }),
        Effect::Decide(decision) => json!({ "hookSpecificOutput": { "hookEventName": event, "decision": decision } }),
        Effect::Show(output) => json!({
            "decision": "block",
            "reason": output,
            "hookSpecificOutput": { "hookEventName": event, "suppressOriginalPrompt": true },
        }),
    };
    if !toasts.is_empty() {
        let signed = |text: &String| match text.starts_with("Followthrough") {
            true => text.clone(),
            false => format!("Followthrough: {text}"),
        };
        answer["systemMessage"] = toasts.iter().map(signed).collect::<Vec<_>>().join("\n").into();
    }
    answer.as_object_mut().map(std::mem::take).unwrap_or_default()
}
