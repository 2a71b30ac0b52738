//! A read-only second opinion, on request and when tool calls keep failing.

mod briefing;
mod consultation;
mod escalation;
mod models;
pub mod read_only;
mod streak;
mod wording;

use std::rc::Rc;

use async_trait::async_trait;
use consultation::Consultations;
use escalation::Escalations;
use followthrough_runtime::config::Options;
use followthrough_runtime::consultant::{Consultant, Tuning};
use followthrough_runtime::{Event, EventKind, Feature, Result, Runtime, ToolSpec, arguments};
use followthrough_transcript::ToolCall;
use serde::Deserialize;
use serde_json::{Value, json};

const TOOL: &str = "advisor";
const AGENT: &str = "opencode-advisor:advisor";

pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    let options = Some(&options.advisor).filter(|options| options.enabled)?;
    let consultant = Consultant {
        name: AGENT,
        instructions: options.prompt.clone().unwrap_or_else(|| wording::INSTRUCTIONS.to_owned()),
        tuning: Tuning::default(),
        vet_command: |runtime, line| Box::pin(async move { read_only::vet(&runtime, &line).await }),
    };
    let events: &[_] = match options.max_escalations {
        0 => &[],
        _ => &[EventKind::ToolFinished, EventKind::Input, EventKind::Stopped, EventKind::Deleted],
    };
    let consultations = Consultations::new(consultant);
    Some(Rc::new(Advisor { consultations, escalations: Escalations::default(), events }))
}

struct Advisor {
    consultations: Consultations,
    escalations: Escalations,
    events: &'static [EventKind],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

#[async_trait(?Send)]
impl Feature for Advisor {
    fn tools(&self) -> Vec<ToolSpec> {
        let input = json!({ "type": "object", "properties": {} });
        vec![ToolSpec { name: TOOL, description: wording::TOOL_DESCRIPTION, input }]
    }

    fn consultant(&self) -> Option<Rc<Consultant>> {
        Some(Rc::clone(&self.consultations.consultant))
    }

    fn events(&self) -> &[EventKind] {
        self.events
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        match event {
            Event::ToolFinished(calls) => self.escalations.on_calls(runtime, session, calls, &self.consultations).await,
            _ => {
                self.escalations.forget(session);
                Ok(None)
            }
        }
    }

    /// A consultation that fails is an ordinary result, as the agent has nothing to mend.
    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, _name: &str, input: &Value) -> Result<String> {
        arguments::read::<NoArguments>(input)?;
        Ok(match self.consultations.on_request(runtime, session).await {
            Ok(advice) => format!("{}\n\n[{}]", advice.text, advice.receipt),
            Err(fault) => fault.to_string(),
        })
    }
}

/// Claude Code puts the server's name before the tool's.
fn is_own(call: &ToolCall) -> bool {
    call.name.rsplit("__").next() == Some(TOOL)
}
