//! Summaries for Claude Code, whose hooks have ended long before one is due.

use std::ops::ControlFlow;

use followthrough_history::{Host, Role};
use followthrough_model::{Choice, ask_blocking};
use followthrough_runtime::store::Store;
use followthrough_runtime::{Environment, Result, Workspace};

use crate::agenda::{Agenda, Entry};
use crate::settings;
use crate::summary::{self, Excerpt};

/// Makes at most one call, so that rows do not wait long. Returns whether this worker has summaries to stay for.
pub fn summarise_next(environment: &Environment, store: &Store, now: i64) -> Result<bool> {
    let mut waiting = Agenda(store).to_summarise(Host::ClaudeCode)?;
    waiting.retain(|entry| entry.origin.shares_account_with(environment));
    if let Some(entry) = waiting.iter_mut().find(|entry| entry.ask_at <= Some(now)) {
        summarise(environment, store, entry, now)?;
    }
    Ok(!waiting.is_empty())
}

fn summarise(environment: &Environment, store: &Store, entry: &mut Entry, now: i64) -> Result<()> {
    let history = entry.origin.history(environment);
    let Ok(Some(session)) = history.session(&entry.session) else {
        return Agenda(store).reschedule(entry, None).map(drop);
    };
    let rested_at = session.updated.saturating_add(entry.origin.idle_ms.unwrap_or_default());
    // A transcript from the future would keep the worker waiting.
    if rested_at > now && session.updated <= now {
        return Agenda(store).reschedule(entry, Some(rested_at)).map(drop);
    }
    let workspace = entry.origin.workspace(environment, &entry.directory);
    if !summary::claim(&workspace, entry, now)? {
        return Ok(());
    }
    let mut excerpt = Excerpt::default();
    let read = history.for_each_message(&session, |message| {
        match message.role {
            Role::User => excerpt.push("user", message.text()),
            Role::Assistant => excerpt.push("agent", message.text()),
            Role::Notice | Role::Feedback => {}
        }
        ControlFlow::Continue(())
    });
    if let Err(problem) = read {
        return summary::record(&workspace, entry, "", Err(problem.to_string()));
    }
    match summary::prompt(&workspace, entry, &excerpt, now)? {
        Some(prompt) => summary::record(&workspace, entry, &prompt, ask(&workspace, &prompt)),
        None => Ok(()),
    }
}

fn ask(workspace: &Workspace, prompt: &str) -> Result<String, String> {
    let (options, model) = (&workspace.config.options.judge, settings::model(workspace));
    let choice = Choice::in_claude_code(&workspace.environment, options);
    let answer = ask_blocking(&choice.backend, &choice.question(model.as_deref(), prompt));
    answer.map(|answer| answer.text).map_err(|error| error.to_string())
}
