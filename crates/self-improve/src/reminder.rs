//! At each stop that stands: queues the turn's cues, counts its work, and points to the command once.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use followthrough_runtime::text::counted;
use followthrough_runtime::{Level, Result, Runtime, Standing};
use followthrough_shell::{Effect, Outcome};
use followthrough_transcript::{Action, ChangeKind, FileChange, Step, ToolCall, ToolStatus, Turn};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::records::read_shell;
use crate::state::{State, TALLIES};
use crate::{COMMAND, cues};

const SCRIPT_EXTENSIONS: [&str; 5] = ["sh", "py", "js", "ts", "rb"];
const SCRIPT_FOLDERS: [&str; 4] = ["scripts", "bin", "skills", "hooks"];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Work {
    actions: usize,
    scripts: usize,
}

/// A request can settle more than once, so its work is replaced rather than added.
#[derive(Default, Serialize, Deserialize)]
struct Tally {
    request: String,
    latest: Work,
    earlier: Work,
}

pub async fn on_settled(runtime: &Runtime, session: &str, standing: Standing) -> Result<()> {
    let (state, turn) = (State::of(&runtime.workspace), runtime.host.snapshot(session).await?.turn);
    // Without a reply the stretch goes on, and the next stop counts it.
    if turn.reply().is_empty() {
        return Ok(());
    }
    let (options, start) = (&runtime.workspace.config.options.self_improve, stretch_start(&turn.steps));
    let mut tally = state.load::<Tally>(TALLIES, session).unwrap_or_else(|| {
        state.prune(Duration::from_hours(24 * u64::from(options.ttl_days)));
        Tally::default()
    });
    let mut has_new_cues = false;
    if tally.request != turn.request_id {
        tally = Tally { request: turn.request_id.clone(), latest: Work::default(), earlier: tally.total() };
        has_new_cues = options.capture && capture(runtime, &state, session, &turn, start)?;
    }
    let before = std::mem::replace(&mut tally.latest, Work::of(&turn, start));
    state.save(TALLIES, session, &tally)?;

    let (Work { actions, scripts }, cues) = (tally.total(), state.cues(session).len());
    let is_worth_it = actions >= usize::from(options.min_actions) || scripts > 0 || cues > 0;
    let is_repeated = (has_new_cues || before != tally.latest) && !options.remind_once;
    if is_worth_it && standing != Standing::Failed && (state.mark(session)? || is_repeated) {
        let counts = [counted(actions, "action"), counted(scripts, "new script"), counted(cues, "cue")].join(", ");
        runtime.toast(Level::Info, format!("This session may hold lessons ({counts}). /{COMMAND} proposes them."));
    }
    Ok(())
}

/// Where the user first spoke after the agent's last finished reply. Esc and typing mid-turn give several messages.
fn stretch_start(steps: &[Step]) -> usize {
    let mut start = steps.len();
    let mut is_before_human = false;
    for (index, step) in steps.iter().enumerate().rev() {
        match step {
            Step::Human(_) => (start, is_before_human) = (index, true),
            Step::Assistant(_) | Step::Gap if is_before_human => break,
            Step::Tool(_) => is_before_human = false,
            _ => {}
        }
    }
    start
}

/// Whether anything was queued. Only pointers are kept, never the words.
fn capture(runtime: &Runtime, state: &State, session: &str, turn: &Turn, start: usize) -> Result<bool> {
    let workspace = &runtime.workspace;
    let time = jiff::Timestamp::from_millisecond(runtime.host.now()).unwrap_or_default().to_string();
    let mut queue = state.cues(session);
    let known = queue.len();
    for (index, step) in turn.steps.iter().enumerate().skip(start) {
        let Step::Human(typed) = step else { continue };
        let kinds = cues::find(typed, index > 0);
        let confidence = cues::score(&kinds);
        if confidence >= cues::THRESHOLD {
            let mut cue = json!({ "ts": time, "messageID": turn.request_id, "kinds": kinds, "confidence": confidence });
            if workspace.is_in_claude_code {
                cue["session_id"] = session.into();
                cue["cwd"] = workspace.directory.to_string_lossy().into();
            } else {
                cue["sessionID"] = session.into();
            }
            queue.push(cue);
        }
    }
    if queue.len() == known {
        return Ok(false);
    }
    let excess = queue.len().saturating_sub(workspace.config.options.self_improve.queue_max.into());
    state.set_cues(session, &queue[excess..]).map(|()| true)
}

impl Tally {
    fn total(&self) -> Work {
        Work {
            actions: self.earlier.actions.saturating_add(self.latest.actions),
            scripts: self.earlier.scripts.saturating_add(self.latest.scripts),
        }
    }
}

impl Work {
    fn of(turn: &Turn, start: usize) -> Self {
        let (mut work, mut known_paths) = (Self::default(), HashSet::new());
        for (index, step) in turn.steps.iter().enumerate() {
            let Step::Tool(call) = step else { continue };
            let is_counted = index >= start && !matches!(call.status, ToolStatus::Failed | ToolStatus::Refused);
            work.actions += usize::from(is_counted && is_action(call));
            match call.action() {
                // An agent reads a file before it overwrites it.
                Action::Read => known_paths
                    .extend(call.input.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str())),
                Action::Edit(changes) => {
                    let unseen = changes.iter().filter(|change| known_paths.insert(change.path));
                    work.scripts += unseen.filter(|change| is_counted && is_script(change, turn)).count();
                }
                _ => {}
            }
        }
        work
    }
}

fn is_action(call: &ToolCall) -> bool {
    let is_commit = |effect: &Effect| matches!(effect, Effect::Commit { outcome, .. } if *outcome != Outcome::Fail);
    match call.action() {
        Action::Edit(_) | Action::Skill(_) | Action::Subagent => true,
        Action::Shell { command, .. } if command.contains("commit") => {
            read_shell(command, call).effects.iter().any(is_commit)
        }
        _ => false,
    }
}

fn is_script(change: &FileChange, turn: &Turn) -> bool {
    let path = Path::new(change.path);
    let path = turn.directory.as_ref().and_then(|project| path.strip_prefix(project).ok()).unwrap_or(path);
    let mut folders = path.parent().into_iter().flatten();
    change.kind == ChangeKind::Write
        && (path.extension().is_some_and(|found| SCRIPT_EXTENSIONS.iter().any(|known| found == *known))
            || path.is_relative() && folders.any(|found| SCRIPT_FOLDERS.iter().any(|known| found == *known)))
}
