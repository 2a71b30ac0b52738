//! Prompts from outside. A second hook waits in the background from each prompt on, and once the turn is over wakes
//! the session by its exit code.
//!
//! That hook cannot see what the host makes of it, so it leaves its claim open. The prompt's own hook ends the letter,
//! or else the next waiter, which finds its mark in the transcript or sends it again.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::Duration;

use followthrough_model::NESTED_VARIABLE;
use followthrough_runtime::mail::{Claim, Scope, Status};
use followthrough_runtime::{Environment, Error, Features, Host, Result, Runtime, process};
use followthrough_transcript::claude_code::{LETTER_OPENING, REMINDER_OPENING, letter_in, replace_lone_surrogates};
use serde_json::Value;

use crate::host::ClaudeCode;
use crate::memory::{self, TurnState};
use crate::payload::Payload;
use crate::tail::Tail;

/// How long the hook waits after one prompt.
pub(crate) const PATIENCE: Duration = Duration::from_secs(7 * 24 * 3600);
/// The host takes a quick run of wake-ups for a loop, and then holds them until the user types.
const WAKE_SPACING_MS: i64 = 3000;
const QUEUE_PATIENCE: Duration = Duration::from_secs(5);
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

/// `followthrough hook claude-code-mail`. Returns the text to wake the session with, for stderr and exit code 2.
pub fn wait(input: impl Read, environment: &Environment, features: Features) -> Option<String> {
    let waited = catch_unwind(AssertUnwindSafe(|| try_to_wait(input, environment, features)));
    let waited = waited.unwrap_or_else(|_| Err(Error::Panic.to_string()));
    waited.inspect_err(|cause| tracing::warn!("Claude Code takes no letters: {cause}")).ok()?
}

fn try_to_wait(input: impl Read, environment: &Environment, features: Features) -> Result<Option<String>, String> {
    let payload = Payload::read(input)?;
    // Elsewhere the host would wait for this hook.
    if !is_terminal(environment) || environment.is_on(NESTED_VARIABLE) {
        return Ok(None);
    }
    let (session, project) = (payload.session()?.to_owned(), payload.project(environment)?);
    let (host, runtime) = ClaudeCode::start(environment, project, payload, features);
    let is_wanted = runtime.wants_mail() || runtime.needs_worker();
    if !is_wanted || !memory::become_waiter(&runtime.workspace).map_err(|error| error.to_string())? {
        return Ok(None);
    }
    if host.payload().event() == "SessionStart" {
        note_turn(&runtime, &session, TurnState::Over);
    }
    if host.payload().text("prompt").and_then(letter_in).is_some() {
        host.next_wake_at.set(runtime.host.now() + WAKE_SPACING_MS);
    }
    let executor = tokio::runtime::Builder::new_current_thread().enable_time().build();
    host.is_staying.set(true);
    runtime.open_mailbox(Scope::Session(session.clone()));
    executor.map_err(|error| error.to_string())?.block_on(async {
        tokio::select! {
            () = host.run_tasks_until(|| host.wake_up.borrow().is_some()) => {}
            () = watch_session(&host, &runtime, &session) => {}
            () = tokio::time::sleep(PATIENCE) => {}
        }
    });
    runtime.close_mailbox();
    Ok(host.wake_up.take())
}

/// Returns when the host has ended, or has started another waiter: at a later prompt, or for another session.
async fn watch_session(host: &ClaudeCode, runtime: &Rc<Runtime>, session: &str) {
    let (parent, environment) = (memory::parent_id(), &runtime.workspace.environment);
    let program = environment.get("CLAUDE_PID").and_then(|pid| pid.parse().ok());
    let mut tail = host.payload().transcript().and_then(|path| Tail::open(path).ok());
    tail.iter_mut().for_each(|tail| tail.news().for_each(drop));
    while memory::parent_id() == parent
        && program.is_none_or(process::is_running)
        && memory::is_waiter(&runtime.workspace).unwrap_or(true)
    {
        // No hook tells of Esc.
        let spoken = tail.iter_mut().flat_map(Tail::news).filter(|record| record["type"] == "user");
        if spoken.last().as_ref().is_some_and(is_interrupt)
            || matches!(memory::turn(&runtime.workspace, session), Ok(TurnState::Interrupted))
        {
            runtime.yield_to_user(session);
            note_turn(runtime, session, TurnState::Over);
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

fn is_interrupt(record: &Value) -> bool {
    let text = record["message"]["content"][0]["text"].as_str();
    text.is_some_and(|text| text.starts_with("[Request interrupted by user"))
}

pub(crate) fn is_terminal(environment: &Environment) -> bool {
    environment.get("CLAUDE_CODE_ENTRYPOINT") == Some("cli")
        && environment.get("CLAUDE_CODE_SESSION_ATTENDED") != Some("0")
}

/// Tells the waiter whether a turn is under way, which a letter must not cut into.
pub(crate) fn note_turn(runtime: &Runtime, session: &str, state: TurnState) {
    if runtime.wants_mail()
        && let Err(error) = memory::note_turn(&runtime.workspace, session, state)
    {
        tracing::warn!("letters for {session} may come at the wrong time: {error}");
    }
}

/// Ends the letter that this prompt carries.
pub(crate) fn acknowledge(runtime: &Rc<Runtime>, session: &str, prompt: &str) -> Result<()> {
    let (workspace, host) = (&runtime.workspace, &runtime.host);
    let mailbox = runtime.new_mailbox(Scope::Session(session.to_owned()))?;
    let claim = mailbox.claim(&workspace.store, host.now(), |letter| prompt.contains(&letter.mark()))?;
    claim.map_or(Ok(()), |claim| mailbox.finish(&workspace.store, &claim, &Status::Delivered))
}

impl ClaudeCode {
    /// Never returns once it has set the wake-up.
    pub(crate) async fn send_letter(&self, claim: &Claim, text: &str) -> Result<Status> {
        let (session, mark) = (&claim.letter.address.session, claim.letter.mark());
        // A reminder is posted again after a power cut, which can take our claim with it.
        let is_reminder = claim.letter.content.is_reminder();
        if (claim.is_repeat || is_reminder) && self.has_arrived(session, &mark).await {
            return Ok(Status::Delivered);
        }
        memory::note_turn(&self.workspace, session, TurnState::Running)?;
        let opening = if is_reminder { REMINDER_OPENING } else { LETTER_OPENING };
        self.wake_up.replace(Some(format!("{opening}{mark}]\n{text}")));
        std::future::pending().await
    }

    /// A queued wake-up is either about to start its turn, or was lost when an earlier host ended.
    async fn has_arrived(&self, session: &str, mark: &str) -> bool {
        let trace = || {
            let path = self.payload().transcript().filter(|path| path.is_file())?;
            trace_in(BufReader::new(File::open(path).ok()?), mark)
        };
        let first = trace();
        if first != Some(Trace::Queued) {
            return first.is_some();
        }
        self.sleep(QUEUE_PATIENCE).await;
        while !self.is_ready_for_mail(session) {
            self.sleep(WATCH_INTERVAL).await;
        }
        trace() == Some(Trace::Taken)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trace {
    Queued,
    /// As a turn of its own, or along with another prompt.
    Taken,
}

fn trace_in(mut transcript: impl BufRead, mark: &str) -> Option<Trace> {
    let trace = |line: Vec<u8>| {
        let line = Some(String::from_utf8_lossy(&line)).filter(|line| line.contains(mark))?;
        let record: Value = serde_json::from_str(&replace_lone_surrogates(&line)).ok()?;
        Some(if record["type"] == "queue-operation" { Trace::Queued } else { Trace::Taken })
    };
    let lines = std::iter::from_fn(|| {
        let mut line = Vec::new();
        let length = (&mut transcript).take(crate::tail::MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        (length > 0).then_some(line)
    });
    lines.filter_map(trace).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wake_up_in_the_hosts_queue_has_not_arrived() {
        let queued = r#"{"type":"queue-operation","operation":"enqueue","content":"id 1f]"}"#;
        let other = r#"{"type":"user","message":{"content":"id 2e]"}}"#;
        let trace = |lines: &[&str]| trace_in(lines.join("\n").as_bytes(), "1f");
        assert_eq!([trace(&[other]), trace(&[queued, other])], [None, Some(Trace::Queued)]);
        for taken in [
            r#"{"type":"user","message":{"content":"id 1f] \ud83d"}}"#,
            r#"{"attachment":{"type":"queued_command","prompt":"id 1f]"},"type":"attachment"}"#,
        ] {
            assert_eq!(trace(&[queued, taken, queued]), Some(Trace::Taken));
        }
    }
}
