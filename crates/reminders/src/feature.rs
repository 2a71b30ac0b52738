//! Reminders in a host: the tools, the notices and the ends of turns. The timer is the worker's.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_runtime::config::Options;
use followthrough_runtime::{Event, EventKind, Feature, Level, Result, Runtime, ToolSpec};
use followthrough_transcript::Reminder;
use serde_json::Value;

use crate::adoption::Adoption;
use crate::course::State;
use crate::desk::Desk;
use crate::lock::patiently;
use crate::tools;
use crate::turns::Turns;

const NOTICE_INTERVAL: Duration = Duration::from_secs(1);
/// How many looks for notices there are to one for new files.
const SWEEP_EVERY: u32 = 3;
const MAX_NOTICES_SHOWN: usize = 5;

/// Reminders, if they are on.
pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.reminders.enabled.then(|| Rc::new(Reminders::default()) as _)
}

#[derive(Default)]
struct Reminders {
    turns: Turns,
}

#[async_trait(?Send)]
impl Feature for Reminders {
    fn tools(&self) -> Vec<ToolSpec> {
        tools::specs()
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::Prompted, EventKind::Stopped, EventKind::Deleted]
    }

    fn has_urgent_mail(&self) -> bool {
        false
    }

    fn wants_mail(&self) -> bool {
        true
    }

    fn needs_worker(&self) -> bool {
        true
    }

    /// Never fails, since a failure at a stop would count as the judge's.
    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        let handled = match event {
            Event::Prompted(prompt) => match prompt.typed.as_deref().and_then(Reminder::read) {
                Some(reminder) => {
                    self.turns.on_start(&reminder);
                    announce(runtime, session, &reminder).map(|()| None)
                }
                None => on_prompt(runtime, session),
            },
            Event::Stopped => on_stop(runtime, session, &self.turns).await.map(|()| None),
            Event::Deleted => on_deletion(runtime, session).await.map(|()| None),
            _ => Ok(None),
        };
        Ok(handled.inspect_err(|error| tracing::warn!("the reminders of {session}: {error}")).unwrap_or_default())
    }

    async fn run(&self, runtime: &Rc<Runtime>) {
        let (mut adoption, mut last_fault) = (Adoption::default(), None);
        runtime.host.sleep(NOTICE_INTERVAL).await;
        let mut outcome = renew_options(runtime);
        for tick in (0..SWEEP_EVERY).cycle() {
            if tick == 0 {
                outcome = outcome.and(adoption.sweep(runtime).await);
            }
            let fault = outcome.and(show_new_notices(runtime, None)).err().map(|error| error.to_string());
            if let Some(fault) = fault.filter(|fault| last_fault.replace(fault.clone()).as_ref() != Some(fault)) {
                tracing::warn!("reminders: {fault}");
            }
            outcome = Ok(());
            runtime.host.sleep(NOTICE_INTERVAL).await;
        }
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, name: &str, input: &Value) -> Result<String> {
        tools::call(runtime, session, name, input).await
    }
}

fn announce(runtime: &Runtime, session: &str, reminder: &Reminder) -> Result<()> {
    let workspace = &runtime.workspace;
    if workspace.config.options.reminders.notifications.enabled && !reminder.is_monitor {
        let entries = Desk::of(workspace).list_session(&workspace.directory, session)?.entries;
        if let Some(entry) = entries.iter().find(|entry| entry.id() == reminder.id) {
            runtime.toast(Level::Info, format!("Reminder {} is running.", entry.record.title()));
        }
    }
    Ok(())
}

/// A toast may have come while nobody was looking, so a person's prompt brings each notice again, and tells the agent.
fn on_prompt(runtime: &Runtime, session: &str) -> Result<Option<String>> {
    let (workspace, desk) = (&runtime.workspace, Desk::of(&runtime.workspace));
    let (options, address) = (&workspace.config.options.reminders, runtime.address(session));
    let listing = desk.list_session(&workspace.directory, session)?;
    desk.book().forget_runs(session)?;
    let mut faults = listing.faults;
    for entry in &listing.entries {
        let Some(enrolment) = &entry.enrolment else { continue };
        let is_stale = enrolment.address != address || enrolment.options != *options;
        if entry.state() == State::Held {
            faults.extend(entry.reason().map(|reason| format!("Reminder {} is held. {reason}", entry.record.title())));
        } else if entry.is_enrolled() && enrolment.letter.is_none() && is_stale {
            // Where the user works on the session is where its reminders belong.
            desk.book().enrol(&entry.path, &entry.record, &address, options)?;
        }
    }
    let notices = desk.book().take_notices(session)?;
    faults.retain(|fault| !notices.contains(fault));
    if let Some(text) = joined(&faults) {
        runtime.toast_once(Level::Warning, text);
    }
    Ok(joined(&notices).map(|text| {
        runtime.toast(Level::Warning, &text);
        format!("For your information only; the user has been shown this too:\n{text}")
    }))
}

async fn on_stop(runtime: &Rc<Runtime>, session: &str, turns: &Turns) -> Result<()> {
    // Meanwhile no reminder is delivered, which this stop may be about to pause.
    if runtime.unless_superseded(session, turns.on_stop(runtime, session)).await.transpose()?.is_some() {
        show_new_notices(runtime, Some(session))?;
    }
    Ok(())
}

async fn on_deletion(runtime: &Runtime, session: &str) -> Result<()> {
    let desk = Desk::of(&runtime.workspace);
    for entry in desk.list_session(&runtime.workspace.directory, session)?.entries {
        patiently(&*runtime.host, || desk.remove(&entry)).await?;
    }
    desk.book().take_notices(session).map(drop)
}

/// The worker goes by the options that each enrolment holds.
fn renew_options(runtime: &Runtime) -> Result<()> {
    let (workspace, desk) = (&runtime.workspace, Desk::of(&runtime.workspace));
    for entry in desk.list([workspace.directory.clone()])?.entries {
        let address = runtime.address(entry.session());
        if entry.is_enrolled() && entry.enrolment.as_ref().is_some_and(|enrolment| enrolment.address == address) {
            desk.book().enrol(&entry.path, &entry.record, &address, &workspace.config.options.reminders)?;
        }
    }
    Ok(())
}

fn show_new_notices(runtime: &Runtime, session: Option<&str>) -> Result<()> {
    let notices = Desk::of(&runtime.workspace).book().unshown_notices(&runtime.workspace.directory, session)?;
    joined(&notices).inspect(|text| runtime.toast(Level::Warning, text));
    Ok(())
}

/// As one toast, since a newer one may replace the last.
fn joined(notices: &[String]) -> Option<String> {
    let (shown, rest) = notices.split_at(notices.len().min(MAX_NOTICES_SHOWN));
    let more = (!rest.is_empty()).then(|| format!("And {} more: see `followthrough reminders`.", rest.len()));
    (!shown.is_empty()).then(|| shown.iter().cloned().chain(more).collect::<Vec<_>>().join("\n"))
}
