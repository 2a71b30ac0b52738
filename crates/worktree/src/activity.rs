//! The sessions that are at work in a worktree at this moment, in any host.

use std::fs;
use std::path::Path;

use followthrough_runtime::directories::presence::{self, Occupant};
use followthrough_runtime::{CLAUDE_CODE, Environment, files, process};
use serde_json::Value;

use crate::{Repository, Worktree};

/// Subagents included, and each once.
pub fn everywhere(environment: &Environment) -> Vec<Occupant> {
    let mut all = [presence::occupants(environment), in_claude_code(environment)].concat();
    let key = |occupant: &Occupant| (occupant.session.clone(), occupant.directory.clone());
    all.sort_by_key(key);
    all.dedup_by_key(|occupant| key(occupant));
    all
}

pub fn within(repository: &Repository, worktree: &Worktree) -> Vec<Occupant> {
    let mut all = everywhere(repository.git.environment);
    all.retain(|occupant| repository.holding(&occupant.directory) == Some(worktree));
    all
}

/// The top-level session that is at work.
pub fn root_of(occupant: &Occupant) -> Option<&str> {
    occupant.root.as_deref().or(occupant.session.as_deref())
}

/// Claude Code keeps a record for each of its processes, which knows of an Esc, as no hook does.
fn in_claude_code(environment: &Environment) -> Vec<Occupant> {
    let folder = environment.claude_directory().join("sessions");
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|path| claude_at_work(&path))
        .collect()
}

fn claude_at_work(path: &Path) -> Option<Occupant> {
    let record: Value = serde_json::from_str(&files::read_optional(path)?).ok()?;
    let pid = u32::try_from(record["pid"].as_u64()?).ok()?;
    (record["status"].as_str()? != "idle" && is_alive(pid, record["procStart"].as_str())).then_some(Occupant {
        host: CLAUDE_CODE.to_owned(),
        session: Some(record["sessionId"].as_str()?.to_owned()),
        root: None,
        directory: record["cwd"].as_str()?.into(),
    })
}

/// Linux also tells a zombie, and a later process with the same id.
fn is_alive(pid: u32, started: Option<&str>) -> bool {
    match process::start_time(pid) {
        Some(time) => !time.is_empty() && started.is_none_or(|started| started == time),
        None => process::is_running(pid),
    }
}
