//! The part that runs in a host. It never waits for the file's lock, and never opens the host's database.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_history::Host;
use followthrough_runtime::store::NewJob;
use followthrough_runtime::{Event, EventKind, Feature, Question, Result, Runtime, jobs};
use followthrough_transcript::Step;
use serde_json::{Value, json};

use crate::agenda::{Agenda, Entry};
use crate::origin::Origin;
use crate::service::Sweep;
use crate::settings::{self, Wish};
use crate::sheet::{self, Sheet};
use crate::summary::{self, Excerpt};
use crate::{JOB_KIND, digest, log};

const JOB_LIFETIME: Duration = Duration::from_secs(3600);
const SWEEP_INTERVAL_MS: i64 = 60 * 60 * 1000;
const MIN_POLL_MS: u64 = 250;
const MAX_POLL_MS: u64 = 15_000;

pub struct Index;

#[async_trait(?Send)]
impl Feature for Index {
    fn events(&self) -> &[EventKind] {
        &[EventKind::Stopped, EventKind::Deleted]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        let noted = if *event == Event::Deleted { on_deletion(runtime, session) } else { on_stop(runtime, session) };
        // An error here would count as the judge's.
        noted.unwrap_or_else(|error| log(&runtime.workspace.environment, &format!("{session} is not noted: {error}")));
        Ok(None)
    }

    async fn run(&self, runtime: &Rc<Runtime>) {
        let workspace = &runtime.workspace;
        let report = |error| log(&workspace.environment, &format!("the index is behind: {error}"));
        order_sweep(runtime, None).unwrap_or_else(report);
        let Some(idle) = settings::idle_ms(workspace) else { return };
        loop {
            runtime.host.sleep(Duration::from_millis(idle.unsigned_abs().clamp(MIN_POLL_MS, MAX_POLL_MS))).await;
            summarise_due(runtime, idle).await.unwrap_or_else(report);
        }
    }
}

fn on_stop(runtime: &Rc<Runtime>, session: &str) -> Result<()> {
    let (workspace, now) = (&runtime.workspace, runtime.host.now());
    if !sheet::is_session_id(session) {
        return Ok(());
    }
    if settings::wish(&workspace.directory) == Wish::NoObjection {
        Agenda(&workspace.store).note_stop(session, &Origin::of(workspace), &workspace.directory, now)?;
        runtime.submit(&NewJob { session: Some(session.to_owned()), ..write_job() })?;
    }
    // Claude Code and headless runs have no other occasion for it.
    order_sweep(runtime, Some(now / SWEEP_INTERVAL_MS))
}

fn on_deletion(runtime: &Runtime, session: &str) -> Result<()> {
    let workspace = &runtime.workspace;
    Agenda(&workspace.store).note_deletion(session, &Origin::of(workspace), runtime.host.now())?;
    // Most deletions are of the hidden sessions of model calls. A worker that is writing the row sees the note anyway.
    if Sheet::of(&workspace.environment).lists(session) { submit(runtime, &write_job()) } else { Ok(()) }
}

/// With a `period`, only the first such order counts.
fn order_sweep(runtime: &Runtime, period: Option<i64>) -> Result<()> {
    let workspace = &runtime.workspace;
    let directory = workspace.directory.to_string_lossy().into_owned();
    let payload = json!(Sweep { origin: Origin::of(workspace), directory });
    let key = period.map(|period| digest(&format!("{period}{payload}")));
    submit(runtime, &NewJob { key, payload, ..write_job() })
}

fn write_job() -> NewJob {
    NewJob { kind: JOB_KIND, key: None, session: None, payload: Value::Null, lifetime: JOB_LIFETIME }
}

fn submit(runtime: &Runtime, job: &NewJob) -> Result<()> {
    jobs::submit(&runtime.workspace.environment, &runtime.workspace.store, job).map(drop)
}

/// Only this project's, so that a conversation goes to no provider but those of its own project.
async fn summarise_due(runtime: &Runtime, idle: i64) -> Result<()> {
    let (workspace, host) = (&runtime.workspace, &runtime.host);
    let is_due = |entry: &Entry| entry.directory == workspace.directory && entry.ask_at <= Some(host.now());
    for mut entry in Agenda(&workspace.store).to_summarise(Host::OpenCode)?.into_iter().filter(is_due) {
        if !host.is_waiting(&entry.session).await {
            Agenda(&workspace.store).reschedule(&mut entry, Some(host.now() + idle))?;
        } else if summary::claim(workspace, &mut entry, host.now())? {
            summarise(runtime, &mut entry).await?;
            submit(runtime, &write_job())?;
        }
    }
    Ok(())
}

async fn summarise(runtime: &Runtime, entry: &mut Entry) -> Result<()> {
    let (workspace, host) = (&runtime.workspace, &runtime.host);
    let snapshot = match host.snapshot(&entry.session).await {
        Ok(snapshot) => snapshot,
        Err(error) => return summary::record(workspace, entry, "", Err(error.to_string())),
    };
    let mut excerpt = Excerpt::default();
    for step in snapshot.turn.steps {
        match step {
            Step::Human(text) => excerpt.push("user", text),
            Step::Assistant(text) => excerpt.push("agent", text),
            _ => {}
        }
    }
    let Some(prompt) = summary::prompt(workspace, entry, &excerpt, host.now())? else { return Ok(()) };
    let model = settings::model(workspace).or(snapshot.speaker.model);
    let seconds = workspace.config.options.judge.timeout_seconds;
    let asking = host.ask(Question { session: &entry.session, prompt: &prompt, model: model.as_deref() });
    let answer = host.answer_within(seconds, "judge.timeoutSeconds", asking).await.map(|answer| answer.text);
    summary::record(workspace, entry, &prompt, answer)
}
