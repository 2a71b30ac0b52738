//! Speech in a host, which words what is to be said and leaves the sound to the worker.

use std::rc::Rc;

use async_trait::async_trait;
use followthrough_runtime::config::Options;
use followthrough_runtime::store::NewJob;
use followthrough_runtime::{
    CommandReply, CommandSpec, Error, Event, EventKind, Feature, Level, Result, Runtime, ToolSpec,
};
use followthrough_transcript::{Ending, Reminder};
use serde_json::{Value, json};

use super::announcement::{Announcement, Occasion};
use super::record::Record;
use super::switch::{Action, is_audible};
use super::{Request, SPEECH_JOB, service};

const NAME: &str = "tts";
const TOOL_ACTIONS: [&str; 6] = ["on", "off", "short", "long", "toggle", "status"];

/// Speech, if it is configured. It stays while it is muted.
pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.speech.enabled.then(|| {
        let mut events = vec![
            EventKind::Settled,
            EventKind::Asked,
            EventKind::Answered,
            EventKind::Input,
            EventKind::Prompted,
            EventKind::Deleted,
        ];
        events.extend((!options.speech.reflection.wait_for_verdict).then_some(EventKind::Stopped));
        Rc::new(Speech { events }) as _
    })
}

struct Speech {
    events: Vec<EventKind>,
}

#[async_trait(?Send)]
impl Feature for Speech {
    fn tools(&self) -> Vec<ToolSpec> {
        let action = json!({ "type": "string", "enum": TOOL_ACTIONS, "description": "What to do with speech" });
        vec![ToolSpec {
            name: NAME,
            description: "Switch the reading aloud of replies on or off, choose its short or long mode, or report its \
                          state. Use it only when the user asks.",
            input: json!({ "type": "object", "properties": { "action": action }, "required": ["action"] }),
        }]
    }

    fn commands(&self) -> Vec<CommandSpec> {
        vec![CommandSpec { name: NAME, description: "Spoken results: on, off, short, long, status" }]
    }

    fn events(&self) -> &[EventKind] {
        &self.events
    }

    /// Never fails, since a failure at a stop would count as the judge's.
    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        let cancel = || runtime.workspace.store.cancel_jobs(SPEECH_JOB, Some(session));
        let handled = match event {
            Event::Settled(conclusion) => {
                announce(runtime, session, &conclusion.stop_id, Occasion::of_stop(conclusion))
            }
            Event::Asked(inquiry) => announce(runtime, session, &inquiry.id, Occasion::of_inquiry(inquiry)),
            Event::Answered(id) => runtime.workspace.store.cancel_keyed_job(SPEECH_JOB, &job_key(session, id)),
            Event::Stopped => announce_unjudged(runtime, session).await,
            // Claude Code's hook is gone by the time that an announcement fails.
            Event::Input => runtime.show_job_notices(session),
            // A reminder that has waited for a turn comes just as its result is being spoken.
            Event::Prompted(prompt) if prompt.typed.as_deref().and_then(Reminder::read).is_some() => Ok(()),
            Event::Prompted(_) | Event::Deleted => cancel(),
            _ => Ok(()),
        };
        if let Err(error) = handled {
            runtime.toast_once(Level::Warning, format!("Speech failed: {error}"));
        }
        Ok(None)
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, _session: &str, _name: &str, input: &Value) -> Result<String> {
        let usage = || Error::Usage(format!("`action` must be one of: {}.", TOOL_ACTIONS.join(", ")));
        input["action"].as_str().and_then(Action::parse).ok_or_else(usage)?.carry_out(&runtime.workspace)
    }

    async fn run_command(
        &self,
        runtime: &Rc<Runtime>,
        _session: &str,
        _name: &str,
        text: &str,
    ) -> Result<CommandReply> {
        Action::parse(text).unwrap_or(Action::Toggle).carry_out(&runtime.workspace).map(CommandReply::Show)
    }
}

async fn announce_unjudged(runtime: &Rc<Runtime>, session: &str) -> Result<()> {
    let Some(Ok(snapshot)) = runtime.unless_superseded(session, runtime.host.snapshot(session)).await else {
        return Ok(());
    };
    let turn = snapshot.turn;
    if turn.ending != Ending::Finished
        || turn.is_child
        || turn.is_monitor()
        || turn.has_background_work
        || snapshot.has_host_goal
    {
        return Ok(());
    }
    announce(runtime, session, &turn.id, (Occasion::Unjudged, &turn.reply()))
}

/// Speaks once for each `id`, however often and by however many hosts it is reported.
fn announce(runtime: &Rc<Runtime>, session: &str, id: &str, (occasion, text): (Occasion, &str)) -> Result<()> {
    let (workspace, config) = (&runtime.workspace, runtime.workspace.current_config());
    for notice in config.notices.into_iter().filter(|notice| !workspace.config.notices.contains(notice)) {
        runtime.toast_once(Level::Error, notice);
    }
    let options = config.options.speech;
    if !is_audible(&options) {
        return Ok(());
    }
    let project = workspace.directory.file_name().unwrap_or_default().to_string_lossy();
    let Some(announcement) = Announcement::new(occasion, text, &project, options.mode) else { return Ok(()) };
    let request = Request::plain(announcement.spoken_text.clone(), options, &workspace.directory);
    let record = Record { directory: workspace.directory.clone(), session: session.to_owned(), announcement };
    let job = service::announcement_job(request, record);
    runtime.submit(&NewJob { key: Some(job_key(session, id)), session: Some(session.to_owned()), ..job })
}

fn job_key(session: &str, id: &str) -> String {
    format!("{session}/{id}")
}
