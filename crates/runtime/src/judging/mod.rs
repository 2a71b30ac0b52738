//! The judge as a feature: judges each stop, sends the agent back, and answers `/followthrough`.

mod claude_records;
mod commands;
mod decide;
mod goal;
mod model;
mod nudge;
mod outcome;
mod panel;
mod records;
mod report;
mod sharing;
mod stop;
mod tools;
mod verify;
mod wrong;

use std::rc::Rc;

use async_trait::async_trait;
pub use decide::settle;
pub use goal::{Goal, GoalState};
pub use model::reserve_call;
pub use panel::panel;
use records::Records;
pub(crate) use report::headline;
pub use report::why;
use serde_json::Value;

use crate::config::Options;
use crate::{CommandReply, CommandSpec, Event, EventKind, Feature, Result, Runtime, ToolSpec};

/// The judge, if the options leave it on.
pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.judge.enabled.then(|| Rc::new(Judge) as _)
}

struct Judge;

#[async_trait(?Send)]
impl Feature for Judge {
    fn tools(&self) -> Vec<ToolSpec> {
        tools::specs()
    }

    fn commands(&self) -> Vec<CommandSpec> {
        vec![commands::SPEC]
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::Stopped, EventKind::Deleted]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        match event {
            Event::Stopped => stop::on_stop(runtime, session).await?,
            Event::Deleted => runtime.workspace.store.forget_session(session)?,
            _ => {}
        }
        Ok(None)
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, name: &str, input: &Value) -> Result<String> {
        tools::call(runtime, session, name, input)
    }

    async fn run_command(&self, runtime: &Rc<Runtime>, session: &str, _name: &str, text: &str) -> Result<CommandReply> {
        commands::run(runtime, session, text).await
    }
}

/// Either place switches a session off: `git clean` can remove the file, and users edit it by hand.
pub fn is_off(runtime: &Runtime, session: &str) -> Result<bool> {
    Ok(Records::of(&runtime.workspace).lists_as_disabled(session) || runtime.workspace.store.is_off(session)?)
}

fn switch(runtime: &Runtime, session: &str, is_on: bool) -> Result<&'static str> {
    if !is_on {
        runtime.supersede(session);
    }
    let listed = Records::of(&runtime.workspace).list_as_disabled(session, !is_on);
    let stored = runtime.workspace.store.set_off(session, !is_on);
    if is_on {
        listed.and(stored).map(|()| "Followthrough is on for this session.")
    } else {
        stored.or(listed).map(|()| "Followthrough is off for this session.")
    }
}
