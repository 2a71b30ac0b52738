//! The model that settles unsure stops. Unless asked to, this spends no token.

use std::time::Duration;

use followthrough_model::{AskError, Backend, Choice, ask_blocking, list_models};
use followthrough_runtime::config::{Ask, JudgeOptions};
use followthrough_runtime::{now, secrets};
use followthrough_telegram::ago;

use super::finding::Finding;
use super::scene::{Reader, Scene, View};
use crate::hosts::Kind;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
const QUESTION: &str = "Answer with the one word: ready";

pub(super) fn check(scene: &Scene) -> Vec<Finding> {
    let views: Vec<_> = scene.views.iter().filter(|view| may_ask(&view.options().judge)).collect();
    if views.is_empty() {
        let is_judge_on = scene.views.iter().any(|view| view.options().judge.enabled);
        return vec![Finding::off(if is_judge_on { "The options allow no call, so unsure stops stand." } else { "" })];
    }
    let in_opencode =
        views.iter().filter(|view| matches!(view.reader, Reader::Host(Kind::OpenCode1 | Kind::OpenCode2)));
    let mut findings: Vec<_> = in_opencode.map(|view| lent_by_opencode(scene, &view.options().judge)).collect();
    let choices = scene.distinct(|view| choice(scene, view));
    findings.extend(choices.iter().map(|(view, choice)| probe(scene, view, choice).unwrap_or_else(|fault| fault)));
    if findings.is_empty() {
        findings.push(Finding::off("No host lends one yet, and `judge.endpoint` is not set."));
    }
    findings.extend(views.iter().filter_map(|view| spent_cap(scene, view)));
    findings.extend(last_failure(scene));
    findings
}

/// What `--ask-model` adds to the time that the checks may take.
pub(super) fn time_to_answer(scene: &Scene) -> Duration {
    let limits = scene.views.iter().filter(|_| scene.asks_model).map(|view| view.options().judge.timeout_seconds);
    Duration::from_secs(limits.map(u64::from).sum())
}

fn may_ask(judge: &JudgeOptions) -> bool {
    judge.enabled && judge.ask != Ask::Never && judge.max_calls_per_day > 0
}

fn lent_by_opencode(scene: &Scene, judge: &JudgeOptions) -> Finding {
    let models = if judge.models.is_empty() { "the session's model".to_owned() } else { judge.models.join(", then ") };
    let limit = if scene.asks_model { " Only a running OpenCode can call it." } else { "" };
    Finding::ok(format!("OpenCode asks {models}, with its own login.{limit}"))
}

/// A key that is in the environment for another program's sake is used only if `--ask-model` says so.
fn choice(scene: &Scene, view: &View) -> Option<Choice> {
    let judge = Some(&view.options().judge).filter(|judge| may_ask(judge))?;
    match view.reader {
        Reader::Host(Kind::ClaudeCode) => Some(Choice::in_claude_code(&scene.environment, judge)),
        _ => Choice::over_http(&scene.environment, judge).filter(|it| scene.asks_model || !it.is_anthropic()),
    }
}

fn probe(scene: &Scene, view: &View, choice: &Choice) -> Result<Finding, Finding> {
    let question = choice.question(None, QUESTION);
    let (model, place) = (question.model, scene.place_of(view, "judge.endpoint.url"));
    let (server, fix) = match &choice.backend {
        Backend::OpenAiCompatible { base_url, api_key } => {
            if api_key.is_none() && view.options().judge.endpoint.api_key_env.is_some() {
                return Err(Finding::fault(
                    "The variable that `judge.endpoint.apiKeyEnv` names is not set.",
                    format!("Export the key under that name, or remove `judge.endpoint.apiKeyEnv` from {place}."),
                ));
            }
            (secrets::bare_address(base_url), format!("Start the server, or correct `judge.endpoint` in {place}."))
        }
        Backend::Anthropic { .. } => (
            "the Anthropic API".to_owned(),
            "Check the connection and ANTHROPIC_BASE_URL, and the names in `judge.models`.".to_owned(),
        ),
        Backend::ClaudeCli { program } => {
            if which::which_in(program, scene.environment.get("PATH"), &scene.directory).is_err() {
                let fix = "Add its folder to PATH, or set ANTHROPIC_API_KEY or `judge.endpoint`.";
                return Err(Finding::fault("Claude Code asks its model through `claude`, which is not on PATH.", fix));
            }
            ("a nested `claude`".to_owned(), "Run `claude`, and log in with /login.".to_owned())
        }
    };
    let failed = |error: AskError| match (&error, &choice.backend) {
        (AskError::Unauthorized { .. }, Backend::OpenAiCompatible { .. }) => Finding::of_error(error, "").with_fix(
            format!("Put a valid key in a variable, and name that as `judge.endpoint.apiKeyEnv` in {place}."),
        ),
        (AskError::Unauthorized { .. }, Backend::Anthropic { .. }) => Finding::of_error(error, "")
            .with_fix("Put a valid key in ANTHROPIC_API_KEY, or unset it to use the login of Claude Code."),
        _ => Finding::of_error(error, &fix),
    };
    if scene.asks_model {
        ask_blocking(&choice.backend, &question).map_err(failed)?;
        return Ok(Finding::ok(format!("Asked {model} through {server}, and it answered.")));
    }
    let proof = "Run `followthrough doctor --ask-model` to try it.";
    let listed = scene.reach(&server, list_models(&choice.backend, 2 * scene.patience))?.map_err(failed)?;
    // Servers take names that they do not list, such as one without its tag or date.
    Ok(match (listed, &choice.backend) {
        (_, Backend::ClaudeCli { .. }) => Finding::ok(format!("Claude Code asks {model}, with its own login.")),
        (Some(names), _) if names.iter().any(|name| name.starts_with(model)) => {
            Finding::ok(format!("Reached {server}, which offers {model}."))
        }
        (Some(_), _) => Finding::note(format!("Reached {server}, which does not list {model}.")).with_fix(proof),
        (None, _) => Finding::ok(format!("Reached {server}, which lists no models. {proof}")),
    })
}

fn spent_cap(scene: &Scene, view: &View) -> Option<Finding> {
    let cap = view.options().judge.max_calls_per_day;
    (scene.store().model_calls_today(now()).ok()? >= cap).then(|| {
        Finding::note(format!("The daily cap of {cap} is reached, so unsure stops stand until midnight UTC."))
            .with_fix(scene.edit(view, "judge.maxCallsPerDay", "a higher number"))
    })
}

/// A note, since it stays after the cause is mended, until the next call.
fn last_failure(scene: &Scene) -> Option<Finding> {
    let (time, record) = scene.store().last_consultation(now() - DAY_MS).ok()??;
    let message = format!("The last call, {} in {}, failed: {}", ago(time, now()), record.host, record.fault?);
    Some(Finding::note(message).with_fix("Check that host's login, and the names in `judge.models`."))
}
