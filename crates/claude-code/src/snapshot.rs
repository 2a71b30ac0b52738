//! The session at a stop: the transcript, corrected by what the hook's payload says of the present.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use followthrough_runtime::{Error, Result, Snapshot, Speaker};
use followthrough_transcript::claude_code::{ReadError, Stop, check_end, read_last_stop};
use followthrough_transcript::{Ending, Step, Turn};

use crate::payload::{Payload, Task};

/// The host writes its transcript in batches, so a hook can start before the reply is there.
const REREAD_DELAYS: [Duration; 3] = [Duration::from_millis(20), Duration::from_millis(80), Duration::from_millis(200)];
/// The reader cuts the middle out of a long reply.
const COMPARED_BYTES: usize = 200;

pub async fn read(payload: &Payload, project: &Path) -> Result<Snapshot> {
    let path = payload.transcript().ok_or_else(|| Error::Host("the host named no transcript".to_owned()))?;
    let reply = payload.reply().filter(|_| matches!(payload.event(), "Stop" | "StopFailure"));
    let Stop { mut turn, model, has_open_goal, tokens } =
        read_up_to(path, reply).await.map_err(|error| Error::Host(error.to_string()))?;
    if payload.event() == "StopFailure" {
        turn.ending = Ending::Failed(payload.reply().or(payload.text("error")).unwrap_or_default().to_owned());
    }
    turn.mode = payload.text("permission_mode").map(str::to_owned).or(turn.mode);
    turn.directory = Some(project.to_string_lossy().into_owned());
    turn.is_child |= payload.is_from_subagent();
    if let Some(mut tasks) = payload.tasks() {
        turn.has_background_work = tasks.any(|task| is_awaited(&task, turn.since_request()));
    }
    let speaker = Speaker { model: model.map(|model| format!("anthropic/{model}")), ..Speaker::default() };
    Ok(Snapshot { turn, speaker, parent: None, has_host_goal: has_open_goal, tokens })
}

async fn read_up_to(path: &Path, reply: Option<&str>) -> Result<Stop, ReadError> {
    let mut delays = REREAD_DELAYS.into_iter();
    loop {
        let mut read = check_end(path).and_then(|()| read_last_stop(path));
        let is_behind = match &mut read {
            Ok(stop) => reply.is_some_and(|reply| !rewind_to(&mut stop.turn, reply)),
            Err(ReadError::Torn(_)) => true,
            // In a session's first turn, not even the request need be there.
            Err(ReadError::Missing(_) | ReadError::Empty(_) | ReadError::NoMessages(_)) => reply.is_some(),
            Err(_) => false,
        };
        if !is_behind {
            return read;
        }
        match delays.next() {
            Some(delay) => tokio::time::sleep(delay).await,
            None => {
                return read.map(|stop| Stop { turn: with_unwritten(stop.turn, reply.unwrap_or_default()), ..stop });
            }
        }
    }
}

/// Whether the turn ends in `reply`. Stop hooks run side by side, so a quicker one's feedback is taken off first.
fn rewind_to(turn: &mut Turn, reply: &str) -> bool {
    if let Ending::Failed(cause) = &turn.ending {
        return ends_alike(cause, reply);
    }
    let is_input = |step: &&Step| matches!(step, Step::Notice(_) | Step::Feedback(_));
    let end = turn.steps.len() - turn.steps.iter().rev().take_while(is_input).count();
    let (written, later) = turn.steps.split_at(end);
    if !matches!(written.last(), Some(Step::Assistant(text)) if ends_alike(text, reply)) {
        return false;
    }
    // Feedback of our own means that a second installation has judged this stop, so the turn stays open.
    if turn.ending == Ending::Open && later.iter().all(|step| matches!(step, Step::Notice(_))) {
        turn.steps.truncate(end);
        turn.ending = Ending::Finished;
    }
    true
}

fn ends_alike(one: &str, other: &str) -> bool {
    let backwards = |text: &str| text.trim().bytes().rev().take(COMPARED_BYTES).collect::<Vec<_>>();
    let (one, other) = (backwards(one), backwards(other));
    !one.is_empty() && (one.starts_with(&other) || other.starts_with(&one))
}

/// Whatever kept the reply out of the transcript may have kept a test run out too, hence the gap.
fn with_unwritten(mut turn: Turn, reply: &str) -> Turn {
    tracing::info!("the transcript lacks the last reply, so the payload's is judged");
    let mut hasher = DefaultHasher::new();
    (&turn.request_id, turn.since_request().len(), reply).hash(&mut hasher);
    turn.id = format!("{}+{:x}", turn.id, hasher.finish());
    turn.steps.extend([Step::Gap, Step::Assistant(reply.to_owned())]);
    Turn { ending: Ending::Finished, ..turn }
}

/// A subagent always reports back. Anything else may live for ever, so it counts only in the request that started it.
fn is_awaited(task: &Task, steps: &[Step]) -> bool {
    task.kind == "subagent"
        || steps.iter().any(|step| match step {
            Step::Gap => task.kind == "shell",
            Step::Tool(call) if !task.id.is_empty() => {
                call.child_id.as_deref() == Some(task.id)
                    || call.output.contains(task.id)
                    || call.delegated.as_ref().is_some_and(|steps| is_awaited(task, steps))
            }
            _ => false,
        })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[tokio::test]
    async fn a_first_turn_that_is_written_late_is_waited_for() {
        let turn = r#"{"type":"user","uuid":"u1","message":{"content":"Hello"}}
{"type":"assistant","uuid":"u2","message":{"content":"Hi."}}"#;
        for before in [None, Some(""), Some("{\"type\":\"mode\"}\n")] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("session.jsonl");
            before.into_iter().for_each(|text| fs::write(&path, text).unwrap());
            let (stop, ()) =
                tokio::join!(biased; read_up_to(&path, Some("Hi.")), async { fs::write(&path, turn).unwrap() });
            assert_eq!(stop.unwrap().turn.steps, [Step::Human("Hello".into()), Step::Assistant("Hi.".into())]);
        }
    }
}
