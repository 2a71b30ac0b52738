//! How a worktree stands. Reading that writes nothing, and runs no program that the repository's config names.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use followthrough_runtime::text::counted;
use followthrough_runtime::{Error, Result};
use serde::Serialize;

use crate::git::Call;
use crate::repository::short_name;
use crate::wording::{short, shown};
use crate::{Git, Repository, activity};

const MAX_CHANGES_LISTED: usize = 100;
const MAX_SUBMODULES: usize = 1000;
/// The files of a git directory that show an operation under way.
const OPERATIONS: [(&str, &str); 8] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick or revert"),
    ("BISECT_LOG", "bisect"),
];

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub path: PathBuf,
    pub current_branch: Option<String>,
    pub head: Option<String>,
    pub dirty: bool,
    pub change_count: usize,
    /// As in `git status --short`.
    pub changes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_progress: Option<&'static str>,
    pub upstream: Option<String>,
    /// The upstream, or else the default branch.
    pub compared_with: Option<String>,
    pub ahead: Option<usize>,
    pub behind: Option<usize>,
    /// Whether a session other than the asker's is at work.
    pub busy: bool,
    pub sessions: Vec<Session>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Session {
    pub id: String,
    pub host: String,
    /// It is the asker's.
    pub current: bool,
}

/// One entry of `git status --porcelain`.
pub(crate) struct Change {
    pub code: String,
    pub path: String,
}

/// Of the worktree from which `repository` was opened. `asker` is a session's id.
pub async fn read(repository: &Repository<'_>, asker: Option<&str>) -> Result<Status> {
    let (git, origin) = (repository.git, &repository.origin);
    let worktree = repository.holding(origin).filter(|worktree| !worktree.bare);
    let worktree = worktree.ok_or_else(|| {
        let hint = "It is a bare repository, or was moved by hand and needs `git worktree repair`.";
        Error::Usage(format!("{} is in no worktree that git knows. {hint}", shown(origin)))
    })?;
    let path = &worktree.path;
    let changes = changes_with_submodules(git, path).await?;
    let own = git.read(path, &["rev-parse", "--absolute-git-dir"]).text().await?;
    let upstream = git.read(path, &["rev-parse", "--symbolic-full-name", "@{upstream}"]).answer().await?;
    let compared = match &upstream {
        Some(upstream) => Some(upstream.clone()),
        None => repository.trunks().await?.pop(),
    };
    let compared = compared.filter(|name| Some(short_name(name)) != worktree.branch.as_deref());
    let distance = match compared.as_ref().zip(worktree.head.as_ref()) {
        Some((other, head)) => distance(git, path, head, other).await?,
        None => None,
    };
    let sessions = sessions(repository, worktree, asker);
    Ok(Status {
        path: path.clone(),
        current_branch: worktree.branch.clone(),
        head: worktree.head.as_deref().map(|head| short(head).to_owned()),
        dirty: !changes.is_empty(),
        change_count: changes.len(),
        changes: changes.iter().take(MAX_CHANGES_LISTED).map(Change::to_string).collect(),
        in_progress: operation(Path::new(&own)),
        upstream: upstream.as_deref().map(|name| short_name(name).to_owned()),
        compared_with: distance.and(compared).map(|name| short_name(&name).to_owned()),
        ahead: distance.map(|(ahead, _)| ahead),
        behind: distance.map(|(_, behind)| behind),
        busy: sessions.iter().any(|session| !session.current),
        sessions,
    })
}

async fn distance(git: Git<'_>, path: &Path, head: &str, other: &str) -> Result<Option<(usize, usize)>> {
    let range = format!("{head}...{other}");
    let counts = git.read(path, &["rev-list", "--left-right", "--count", &range, "--"]).answer().await?;
    let counts = counts.as_deref().and_then(|counts| counts.split_once('\t'));
    Ok(counts.and_then(|(ahead, behind)| ahead.parse().ok().zip(behind.parse().ok())))
}

fn sessions(repository: &Repository, worktree: &crate::Worktree, asker: Option<&str>) -> Vec<Session> {
    let occupants = activity::within(repository, worktree);
    let own =
        occupants.iter().find(|occupant| occupant.session.as_deref() == asker).and_then(activity::root_of).or(asker);
    let roots: BTreeMap<_, _> =
        occupants.iter().filter_map(|occupant| Some((activity::root_of(occupant)?, &occupant.host))).collect();
    roots
        .into_iter()
        .map(|(id, host)| Session { id: id.to_owned(), host: host.clone(), current: Some(id) == own })
        .collect()
}

pub(crate) fn operation(git_directory: &Path) -> Option<&'static str> {
    OPERATIONS.iter().find(|(file, _)| git_directory.join(file).exists()).map(|(_, name)| *name)
}

/// Looks no deeper into a submodule than its commit.
pub(crate) fn status_call<'a>(git: Git<'a>, path: &Path) -> Call<'a> {
    git.read(
        path,
        &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"],
    )
}

pub(crate) fn parse_changes(listing: &str) -> Vec<Change> {
    let entries = listing.split('\0').filter_map(|entry| Some((entry.get(..2)?, entry.get(3..)?)));
    entries.map(|(code, path)| Change { code: code.to_owned(), path: path.to_owned() }).collect()
}

/// Left to itself, git would read each submodule with the programs of that submodule's config.
async fn changes_with_submodules(git: Git<'_>, root: &Path) -> Result<Vec<Change>> {
    let (mut changes, mut prefixes) = (Vec::new(), vec![String::new()]);
    for _ in 0..=MAX_SUBMODULES {
        let Some(prefix) = prefixes.pop() else { return Ok(changes) };
        let path = root.join(&prefix);
        let listing = without_own_filters(git, &path, status_call(git, &path)).await?.text().await?;
        changes.extend(
            parse_changes(&listing)
                .into_iter()
                .map(|change| Change { path: format!("{prefix}{}", change.path), ..change }),
        );
        prefixes.extend(submodules(git, &path).await?.iter().map(|name| format!("{prefix}{name}/")));
    }
    Err(Error::Usage(format!("{} has more submodules than the limit of {MAX_SUBMODULES}.", shown(root))))
}

/// Those that are checked out.
async fn submodules(git: Git<'_>, root: &Path) -> Result<Vec<String>> {
    if !root.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let call = git.read(root, &["config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"]);
    let listing = call.answer().await?.unwrap_or_default();
    let is_below =
        |name: &str| !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let names = listing.split('\0').filter_map(|entry| Some(entry.split_once('\n')?.1));
    Ok(names.filter(|name| is_below(name) && root.join(name).join(".git").exists()).map(str::to_owned).collect())
}

/// Git passes a file that may have changed through its filter. The user's own, such as LFS, stay.
async fn without_own_filters<'a>(git: Git<'a>, path: &Path, mut call: Call<'a>) -> Result<Call<'a>> {
    let listing = git.read(path, &["config", "--list", "--name-only", "--show-scope", "-z"]).text().await?;
    let fields: Vec<&str> = listing.split('\0').collect();
    for [scope, key] in fields.as_chunks().0 {
        let Some((driver, name)) = key.rsplit_once('.').filter(|_| matches!(*scope, "local" | "worktree")) else {
            continue;
        };
        if (driver.starts_with("filter.") || driver.starts_with("lfs.extension."))
            && matches!(name, "clean" | "process")
        {
            if key.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Error::Usage(format!(
                    "The git config of {} has a filter whose name is not UTF-8.",
                    shown(path)
                )));
            }
            call = call.set(key, "").set(&format!("{driver}.required"), "false");
        }
    }
    Ok(call)
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.code, shown(&self.path))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Worktree: {}", shown(&self.path))?;
        let (branch, head) = (self.current_branch.as_deref(), self.head.as_deref());
        write!(out, "Branch:   {} at {}", branch.unwrap_or("(detached)"), head.unwrap_or("no commit"))?;
        if let (Some(other), Some(ahead), Some(behind)) = (&self.compared_with, self.ahead, self.behind) {
            write!(out, ", {ahead} ahead of {other} and {behind} behind")?;
        }
        if let Some(operation) = self.in_progress {
            write!(out, ", with git {operation} in progress")?;
        }
        let sessions: Vec<_> =
            self.sessions.iter().map(|session| format!("{} ({})", session.id, session.host)).collect();
        write!(out, "\nAt work:  {}", if sessions.is_empty() { "nobody".to_owned() } else { sessions.join(", ") })?;
        write!(out, "\nChanges:  {}", if self.dirty { counted(self.change_count, "path") } else { "none".to_owned() })?;
        self.changes.iter().try_for_each(|change| write!(out, "\n  {change}"))?;
        match self.change_count - self.changes.len() {
            0 => Ok(()),
            rest => write!(out, "\n  and {rest} more"),
        }
    }
}
