//! One retrospective, from the command to the stored batch.

use std::time::Duration;

use followthrough_judge::text::one_line;
use followthrough_runtime::secrets::redact;
use followthrough_runtime::text::counted;
use followthrough_runtime::{Error, Level, Question, Result, Runtime, Snapshot, project};

use crate::arguments::Review;
use crate::gate::Material;
use crate::homes::Homes;
use crate::past::{self, BUDGET_BYTES, Past, Scope};
use crate::proposal::Batch;
use crate::records::Transcript;
use crate::report;
use crate::state::{BATCHES, State};
use crate::{backlog, inventory, prompt};

const READING_LIMIT: Duration = Duration::from_secs(120);
const MODEL_LIMIT: Duration = Duration::from_secs(300);
const DAY_MS: i64 = 24 * 3600 * 1000;

pub async fn run(runtime: &Runtime, session: &str, arguments: &Review) -> Result<String> {
    let (workspace, read_at) = (&runtime.workspace, runtime.host.now());
    let (state, homes) = (State::of(workspace), Homes::of(workspace));
    // A session that has only seen this command may have no transcript yet.
    let snapshot = runtime.host.snapshot(session).await.unwrap_or_default();
    let Past { transcripts, mut notes } = gather(runtime, session, arguments, &snapshot).await?;
    if transcripts.is_empty() {
        notes.insert(0, "There is no work to look back on. Try --days 7, or --session <id>.".to_owned());
        return Ok(notes.join("\n"));
    }
    let unread: usize = transcripts.iter().map(|it| it.total - it.records.len()).sum();
    notes.extend(
        (unread > 0).then(|| format!("Left out for length: {}, routine calls first.", counted(unread, "record"))),
    );
    let inventory = inventory::take(&homes, &transcripts);
    notes.extend(
        (inventory.left_out > 0)
            .then(|| format!("Left out of the inventory: {}.", counted(inventory.left_out, "file"))),
    );
    let sessions: Vec<String> = transcripts.iter().map(|transcript| transcript.session.clone()).collect();
    let material = Material { backlog: backlog::read(workspace, &sessions), transcripts, inventory };

    // Claude Code would show it only with the result.
    if !workspace.is_in_claude_code {
        runtime.toast(Level::Info, format!("Looking back on {}…", counted(sessions.len(), "session")));
    }
    let prompt = prompt::write(&material, &homes, workspace.is_in_claude_code);
    let model = workspace.config.options.self_improve.model.as_deref().or(snapshot.speaker.model.as_deref());
    let answer =
        within(runtime, MODEL_LIMIT, runtime.host.ask_at_length(Question { session, prompt: &prompt, model })).await;
    let mut batch = Batch { sessions, read_at, notes, ..Batch::default() };
    answer
        .map_err(|error| one_line(&redact(&error.to_string()), 300))
        .and_then(|answer| batch.fill(&answer.text, &material, &homes, arguments.min_confidence))
        .map_err(|cause| {
            Error::Host(format!(
                "The model failed: {cause}\nNothing has changed. Try again, or name another in selfImprove.model."
            ))
        })?;

    if arguments.dry_run {
        // Its numbers must not approve what an earlier run left.
        state.remove(BATCHES, session)?;
        return Ok(report::described(&batch, "This was a dry run, so these cannot be applied."));
    }
    state.mark(session)?;
    state.save(BATCHES, session, &batch)?;
    if batch.proposals.is_empty() && batch.backlog.is_empty() {
        state.drain(&batch)?;
        return Ok(report::described(&batch, "There is nothing to write."));
    }
    Ok(report::waiting(&batch))
}

async fn gather(runtime: &Runtime, session: &str, arguments: &Review, snapshot: &Snapshot) -> Result<Past> {
    let (workspace, wanted) = (&runtime.workspace, arguments.session.as_deref().unwrap_or(session));
    let scope = match arguments.days {
        Some(days) => Scope::Recent {
            project: project::up_to_root(&workspace.directory).last().unwrap_or(&workspace.directory).to_owned(),
            since: runtime.host.now() - i64::from(days) * DAY_MS,
            state: State::of(workspace).home,
        },
        None => Scope::Session(wanted.to_owned()),
    };
    let stored = within(runtime, READING_LIMIT, past::read(runtime, scope)).await;
    match stored {
        Err(error) if arguments.days.is_none() && wanted == session => {
            let mut transcript = Transcript::new(session, BUDGET_BYTES);
            snapshot.turn.steps.iter().for_each(|step| transcript.push(step));
            if transcript.total == 0 {
                return Ok(Past::default());
            }
            let note = format!("Only the latest requests were read, as the stored session was out of reach: {error}");
            Ok(Past { transcripts: vec![transcript.finish()], notes: vec![note] })
        }
        stored => stored,
    }
}

async fn within<T>(runtime: &Runtime, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = runtime.host.within(limit, work).await;
    outcome.unwrap_or_else(|| Err(Error::Host(format!("No answer came within {} s.", limit.as_secs()))))
}
