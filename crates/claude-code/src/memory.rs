//! What one of our short-lived processes leaves for the next, in the state database.

use followthrough_runtime::{Environment, Result, Workspace, now, secrets};
use serde::{Deserialize, Serialize};

const GIVEN_NOTICES: &str = "claude_code_given_notices";
const PENDING_NOTICES: &str = "claude_code_pending_notices";
const UNWATCHED_INQUIRIES: &str = "claude_code_unwatched_inquiries";
const CURRENT_SESSION: &str = "claude_code_current_session";
const WAITER: &str = "claude_code_waiter";
const TURN: &str = "claude_code_turn";
const MAX_NOTICES: usize = 16;
/// Enough to tell notices apart, and short enough for the store to keep whole.
const COMPARED_CHARACTERS: usize = 500;

/// The session that a running Claude Code last took a prompt for.
#[derive(Serialize, Deserialize)]
pub struct CurrentSession {
    pub id: String,
    pub transcript: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnState {
    Running,
    /// Esc has ended the Stop hook. The waiter takes note of that before it lets any letter in.
    Interrupted,
    #[default]
    Over,
}

/// Whether the session has yet to see this notice. From now on it has.
pub fn is_news(workspace: &Workspace, session: &str, notice: &str) -> Result<bool> {
    let notice: String = secrets::redact(notice).chars().take(COMPARED_CHARACTERS).collect();
    let given = list(workspace, session, GIVEN_NOTICES)?;
    if given.contains(&notice) {
        return Ok(false);
    }
    keep_newest(workspace, session, GIVEN_NOTICES, &[given, vec![notice]].concat()).map(|()| true)
}

/// An MCP server has no way to the screen, so the session's next hook shows these.
pub fn postpone(workspace: &Workspace, session: &str, notices: Vec<String>) -> Result<()> {
    add(workspace, session, PENDING_NOTICES, notices)
}

pub fn take_postponed(workspace: &Workspace, session: &str) -> Result<Vec<String>> {
    take(workspace, session, PENDING_NOTICES)
}

/// An inquiry whose end a later hook has to announce.
pub fn note_unwatched(workspace: &Workspace, session: &str, inquiry: &str) -> Result<()> {
    add(workspace, session, UNWATCHED_INQUIRIES, vec![inquiry.to_owned()])
}

pub fn take_unwatched(workspace: &Workspace, session: &str) -> Result<Vec<String>> {
    take(workspace, session, UNWATCHED_INQUIRIES)
}

/// A tool call names no session, and its server outlives `/clear` and `/resume` with the first id in its environment.
pub fn note_current(workspace: &Workspace, session: &CurrentSession) -> Result<()> {
    hooks_program(workspace).map_or(Ok(()), |program| workspace.store.keep(&program, CURRENT_SESSION, session, now()))
}

/// For the MCP server, which is a child of the host and is not told its process id.
pub fn current(workspace: &Workspace) -> Result<Option<CurrentSession>> {
    let parent = parent_id().map(|id| id.to_string());
    program_key(&workspace.environment, parent).map_or(Ok(None), |key| workspace.store.keepsake(&key, CURRENT_SESSION))
}

/// Makes this process the one that waits for the running Claude Code's letters. False if that has no name.
pub fn become_waiter(workspace: &Workspace) -> Result<bool> {
    let Some(program) = hooks_program(workspace) else { return Ok(false) };
    workspace.store.keep(&program, WAITER, &std::process::id(), now()).map(|()| true)
}

pub fn is_waiter(workspace: &Workspace) -> Result<bool> {
    let Some(program) = hooks_program(workspace) else { return Ok(false) };
    Ok(workspace.store.keepsake::<u32>(&program, WAITER)?.is_none_or(|pid| pid == std::process::id()))
}

pub fn note_turn(workspace: &Workspace, session: &str, state: TurnState) -> Result<()> {
    workspace.store.keep(session, TURN, &state, now())
}

pub fn turn(workspace: &Workspace, session: &str) -> Result<TurnState> {
    workspace.store.keepsake(session, TURN).map(Option::unwrap_or_default)
}

pub fn parent_id() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    return None;
}

fn hooks_program(workspace: &Workspace) -> Option<String> {
    program_key(&workspace.environment, workspace.environment.get("CLAUDE_PID").map(str::to_owned))
}

/// Names one running Claude Code. Its socket's path, which we never open, is passed on by wrappers such as `npx`.
fn program_key(environment: &Environment, pid: Option<String>) -> Option<String> {
    let name = environment.get("CLAUDE_CODE_MESSAGING_SOCKET").or(pid.as_deref())?;
    Some(format!("claude-code:{name}"))
}

fn list(workspace: &Workspace, session: &str, kind: &str) -> Result<Vec<String>> {
    workspace.store.keepsake(session, kind).map(Option::unwrap_or_default)
}

fn add(workspace: &Workspace, session: &str, kind: &str, entries: Vec<String>) -> Result<()> {
    keep_newest(workspace, session, kind, &[list(workspace, session, kind)?, entries].concat())
}

fn take(workspace: &Workspace, session: &str, kind: &str) -> Result<Vec<String>> {
    let entries = list(workspace, session, kind)?;
    if !entries.is_empty() {
        keep_newest(workspace, session, kind, &[])?;
    }
    Ok(entries)
}

fn keep_newest(workspace: &Workspace, session: &str, kind: &str, notices: &[String]) -> Result<()> {
    workspace.store.keep(session, kind, &&notices[notices.len().saturating_sub(MAX_NOTICES)..], now())
}
