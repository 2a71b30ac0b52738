//! The agent's plan, reviewed in the user's editor.
//!
//! `review` gets the plan before the user, `ruling` reads what they did with it, and `approval` hands the session to
//! the build agent, on the model that `build_model` picks from the session's `record`.

mod approval;
mod build_model;
mod commands;
mod plan_file;
mod record;
mod review;
mod ruling;
mod sidebar;
mod terminal;
mod tools;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use followthrough_runtime::agents::Briefing;
use followthrough_runtime::config::{Options, PlanReviewOptions};
use followthrough_runtime::panel::Panel;
use followthrough_runtime::{Catalog, CommandReply, CommandSpec, Event, EventKind, Feature, Result, Runtime, ToolSpec};
use futures_util::lock::Mutex;
pub use ruling::Ruling;
use serde_json::Value;
pub use terminal::TerminalReview;

const INSTRUCTION: &str = "When you have a plan, pass all of it to the plan_review tool, as Markdown. Do that in place of \
    writing it out in a reply, calling plan_exit or asking the user to switch agents. The user reads it in their \
    editor. If they change it, revise it and call the tool again. Only a result that says so approves the plan. \
    A question that needs no plan needs no call.";
const MAX_SESSIONS_REMEMBERED: usize = 32;

pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    let options = &options.plan_review;
    options.enabled.then(|| Rc::new(PlanReview { options: options.clone(), ..PlanReview::default() }) as _)
}

#[derive(Default)]
struct PlanReview {
    options: PlanReviewOptions,
    /// Sessions whose plan is open in an editor.
    under_review: RefCell<HashSet<String>>,
    /// The plan on which each session's user has yet to decide.
    undecided: BySession<String>,
    /// The models as `/set-build-model` last numbered them.
    listed: BySession<Vec<String>>,
    /// Held from the reading of a record to its writing.
    record_lock: Mutex<()>,
    /// For the sidebar, with the time when it was read.
    catalog: RefCell<Option<(i64, Rc<Catalog>)>>,
}

/// Conveniences, which may be forgotten.
#[derive(Default)]
struct BySession<T>(RefCell<HashMap<String, T>>);

impl<T: Clone> BySession<T> {
    fn get(&self, session: &str) -> Option<T> {
        self.0.borrow().get(session).cloned()
    }

    fn set(&self, session: &str, value: Option<T>) {
        let mut all = self.0.borrow_mut();
        all.remove(session);
        if all.len() >= MAX_SESSIONS_REMEMBERED {
            all.clear();
        }
        all.extend(value.map(|value| (session.to_owned(), value)));
    }
}

#[async_trait(?Send)]
impl Feature for PlanReview {
    fn tools(&self) -> Vec<ToolSpec> {
        tools::specs()
    }

    fn commands(&self) -> Vec<CommandSpec> {
        commands::SPECS.to_vec()
    }

    fn has_slow_commands(&self) -> bool {
        true
    }

    fn briefing(&self) -> Option<Briefing> {
        let agent = self.options.plan_agent.clone();
        Some(Briefing { agent, instruction: INSTRUCTION, tools: &tools::NAMES, replaced_tool: "plan_exit" })
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::Prompted, EventKind::PlanProposed]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        match event {
            Event::Prompted(prompt) => self.note_choice(runtime, session, prompt).await.map(|()| None),
            Event::PlanProposed(plan) => Ok(self.before_host_approval(runtime, session, plan).await),
            _ => Ok(None),
        }
    }

    async fn panels(&self, runtime: &Rc<Runtime>, session: &str) -> Result<Vec<Panel>> {
        self.sidebar(runtime, session).await
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, name: &str, input: &Value) -> Result<String> {
        self.call(runtime, session, name, input).await
    }

    async fn run_command(&self, runtime: &Rc<Runtime>, session: &str, name: &str, text: &str) -> Result<CommandReply> {
        self.run_slash_command(runtime, session, name, text).await
    }
}
