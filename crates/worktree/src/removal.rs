//! Removes a worktree, and perhaps its branch, without losing work.

use std::fmt;
use std::path::{Path, PathBuf};

use followthrough_runtime::text::counted;
use followthrough_runtime::{Error, Result};

use crate::repository::{real, short_name};
use crate::risks::{self, Risks};
use crate::salvage::{self, Salvage};
use crate::wording::{echoed, listed, shown};
use crate::{Repository, Worktree, activity, links};

#[derive(Clone, Copy, Default)]
pub struct Wishes {
    pub force: bool,
    pub delete_branch: bool,
}

#[derive(Debug)]
pub struct Removed {
    pub path: PathBuf,
    pub salvage: Option<Salvage>,
    /// What became of the branch and its stashes.
    pub notes: Vec<String>,
}

pub async fn remove(repository: &Repository<'_>, worktree: &Worktree, wishes: Wishes) -> Result<Removed> {
    let own = removable(repository, worktree)?;
    let risks = risks::assess(repository, worktree, &own).await?;
    let salvage = if risks.findings.is_empty() {
        remove_clean(repository, worktree, &risks).await?;
        None
    } else if wishes.force {
        // A session may have started while git was reading.
        removable(repository, worktree)?;
        Some(salvage::set_aside(repository, worktree, &own, &risks.stranded).await?)
    } else {
        let (path, findings) = (shown(&worktree.path), risks.findings.join("\n- "));
        let fix = "Commit or move that work first, or use force, which moves the whole worktree aside and says where.";
        return Err(Error::Usage(format!("{path} is not removed, because it holds:\n- {findings}\n{fix}")));
    };
    let mut notes = Vec::new();
    if let Some(branch) = worktree.branch.as_ref().filter(|_| worktree.head.is_some()) {
        // The worktree is gone by now, so a failure must not hide where its files went.
        let fate = settle_branch(repository, branch, wishes.delete_branch).await;
        notes.push(fate.unwrap_or_else(|error| format!("Branch {branch} is kept: {error}")));
        if let Ok(stashes @ 1..) = repository.stashes(branch).await {
            notes.push(format!("`git stash list` still has {stashes} of its stashes."));
        }
    }
    Ok(Removed { path: worktree.path.clone(), salvage, notes })
}

/// The refusals that force does not lift. Returns the worktree's git directory.
pub(crate) fn removable(repository: &Repository, worktree: &Worktree) -> Result<PathBuf> {
    let refuse = |cause: String| Err(Error::Usage(format!("{} is not removed: {cause}.", shown(&worktree.path))));
    if worktree.main {
        return refuse("it is the main worktree".to_owned());
    }
    if let Some(reason) = &worktree.locked {
        let reason = if reason.is_empty() { String::new() } else { format!(" ({})", echoed(reason)) };
        return refuse(format!("it is locked{reason}. Whoever locked it can run `git worktree unlock`"));
    }
    if worktree.path.join(".git").is_dir() {
        return refuse("another repository has taken its place".to_owned());
    }
    let is_inside = |path: &Path| real(path).starts_with(real(&worktree.path));
    let mut others = repository.worktrees().iter().filter(|other| *other != worktree && !other.missing);
    if let Some(inner) = others.find(|other| is_inside(&other.path)) {
        return refuse(format!("the worktree {} lies inside it. Remove that first", shown(&inner.path)));
    }
    let occupants = activity::within(repository, worktree);
    let mut names: Vec<String> = (occupants.iter())
        .map(|occupant| {
            activity::root_of(occupant).map_or(occupant.host.clone(), |id| format!("session {id} ({})", occupant.host))
        })
        .collect();
    names.sort();
    names.dedup();
    if !names.is_empty() {
        return refuse(format!("it is in use by {}. Try again once that has stopped", listed(&names)));
    }
    repository
        .git_directory(worktree)
        .map_or_else(|| refuse("its git directory cannot be found. Try `git worktree repair`".to_owned()), Ok)
}

/// Git looks for changes once more, as it is not forced.
pub(crate) async fn remove_clean(repository: &Repository<'_>, worktree: &Worktree, risks: &Risks) -> Result<()> {
    removable(repository, worktree)?;
    risks.links.iter().try_for_each(|name| links::remove(&worktree.path.join(name)))?;
    let call = repository.git.change(&repository.common, &["worktree", "remove", "--"]).args([&worktree.path]);
    call.set("status.showUntrackedFiles", "normal").text().await.map(drop)
}

async fn settle_branch(repository: &Repository<'_>, branch: &str, is_unwanted: bool) -> Result<String> {
    let (git, common) = (repository.git, &repository.common);
    let unshared = match repository.own_commits(branch).await? {
        0 => String::new(),
        count => format!(", with {} not pushed or merged", counted(count, "commit")),
    };
    if !is_unwanted {
        return Ok(format!("Branch {branch} is kept{unshared}."));
    }
    let (trunks, full_name) = (repository.trunks().await?, format!("refs/heads/{branch}"));
    if trunks.contains(&full_name) {
        return Ok(format!("Branch {branch} is kept, as it is the default branch."));
    }
    let in_main = repository.worktrees()[0].branch.as_ref().map(|name| format!("refs/heads/{name}"));
    for target in trunks.iter().chain(&in_main).filter(|target| **target != full_name) {
        if git.read(common, &["merge-base", "--is-ancestor", &full_name, target]).answer().await?.is_some() {
            git.change(common, &["branch", "-D", "--", branch]).text().await?;
            return Ok(format!("Deleted branch {branch}, which is merged into {}.", short_name(target)));
        }
    }
    Ok(format!("Branch {branch} is not merged, so it is kept{unshared}."))
}

impl fmt::Display for Removed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Removed worktree {}.", shown(&self.path))?;
        self.salvage.iter().try_for_each(|salvage| write!(out, "\n{salvage}"))?;
        self.notes.iter().try_for_each(|note| write!(out, "\n{note}"))
    }
}
