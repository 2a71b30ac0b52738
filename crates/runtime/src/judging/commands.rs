//! `/followthrough`, which needs no model.

use super::{Goal, GoalState, is_off, report, switch, wrong};
use crate::config::Ask;
use crate::{CommandReply, CommandSpec, Error, Result, Runtime};

pub(super) const SPEC: CommandSpec =
    CommandSpec { name: "followthrough", description: "The stop judge: on, off, status, why, wrong, goal" };

const USAGE: &str =
    "Usage: /followthrough on | off | status | why | wrong | goal <condition> | goal pause | goal resume | goal clear";
const MAX_GOAL_CHARACTERS: usize = 2000;

pub(super) async fn run(runtime: &Runtime, session: &str, text: &str) -> Result<CommandReply> {
    let (verb, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    Ok(CommandReply::Show(match verb.to_lowercase().as_str() {
        "on" => switch(runtime, session, true)?.to_owned(),
        "off" => switch(runtime, session, false)?.to_owned(),
        "" | "status" => report::status(runtime, session)?,
        "why" => report::why(&runtime.workspace.store, session)?,
        "wrong" => wrong::run(runtime, session).await?,
        "goal" => return goal(runtime, session, rest.trim()),
        _ => USAGE.to_owned(),
    }))
}

fn goal(runtime: &Runtime, session: &str, text: &str) -> Result<CommandReply> {
    let (store, now) = (&runtime.workspace.store, runtime.host.now());
    let show = |text: &str| Ok(CommandReply::Show(text.to_owned()));
    let change = |goal: Option<&Goal>| {
        runtime.supersede(session);
        store.set_goal(session, goal)
    };
    let started = match (text.to_lowercase().as_str(), store.goal(session)?) {
        ("" | "status" | "clear" | "pause" | "resume", None) => {
            return show("No goal is set. Set one with /followthrough goal <condition>.");
        }
        ("" | "status", Some(goal)) => return show(&report::goal(runtime, &goal)),
        ("clear", Some(_)) => return change(None).and(show("The goal is cleared.")),
        ("pause", Some(goal)) if goal.is_active() => {
            return change(Some(&goal.changed_to(GoalState::Paused, now))).and(show("The goal is paused."));
        }
        ("pause", Some(_)) => return show("The goal is not active."),
        ("resume", Some(goal)) if matches!(goal.state, GoalState::Paused | GoalState::Active) => {
            goal.changed_to(GoalState::Active, now)
        }
        ("resume", Some(goal)) => Goal::new(&goal.condition, now),
        _ if text.chars().count() > MAX_GOAL_CHARACTERS => {
            return Err(Error::Usage(format!(
                "A goal has at most {MAX_GOAL_CHARACTERS} characters. Put the details in a message."
            )));
        }
        _ => Goal::new(text, now),
    };
    let options = &runtime.workspace.config.options.judge;
    let caveat = match (is_off(runtime, session)?, options.observe, options.ask) {
        (true, ..) => " It has no effect until /followthrough on.",
        (_, true, _) => " It has no effect while judge.observe is set.",
        (.., Ask::Never) => " With judge.ask set to never, no model checks it.",
        _ => "",
    };
    change(Some(&started))?;
    Ok(CommandReply::Start {
        notice: format!("The goal is active, with up to {} attempts.{caveat}", options.goal.max_attempts),
        request: format!("Keep working until this holds: {}", started.condition),
    })
}
