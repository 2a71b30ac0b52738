//! Adds a worktree.

use std::fmt;
use std::path::PathBuf;

use followthrough_runtime::{Error, Result};

use crate::repository::short_name;
use crate::wording::{echoed, short, shown};
use crate::{Repository, names};

const MAX_BASE_BYTES: usize = 1000;

#[derive(Clone, Copy)]
pub enum Base<'a> {
    Stated(&'a str),
    /// The default branch as it is on this machine.
    Local,
    /// The default branch as origin has it.
    Remote,
}

#[derive(Debug)]
pub struct Created {
    pub path: PathBuf,
    pub branch: String,
    /// Where the branch starts. Absent when it was there before.
    pub start: Option<String>,
    /// What went wrong after the files were in place, such as a hook.
    pub fault: Option<String>,
}

pub async fn create(repository: &Repository<'_>, branch: &str, base: Base<'_>) -> Result<Created> {
    names::check(branch)?;
    if let Some(worktree) = repository.on_branch(branch) {
        let path = shown(&worktree.path);
        return Err(Error::Usage(format!(
            "Branch {branch} has a worktree already, at {path}. Use that, or another name."
        )));
    }
    let path = names::folder(repository.main(), branch);
    if path.symlink_metadata().is_ok() {
        return Err(Error::Usage(format!("{} exists already. Use another branch name.", shown(&path))));
    }
    let (git, full_name) = (repository.git, format!("refs/heads/{branch}"));
    let start = match (repository.has(&full_name).await?, base) {
        (true, Base::Stated(_)) => {
            return Err(Error::Usage(format!(
                "Branch {branch} exists already. Leave out the base to check it out as it is, or use another name."
            )));
        }
        (true, _) => None,
        (false, _) => Some(start_of(repository, branch, base).await?),
    };
    if let Some(Start { name, commit }) = &start {
        // A branch that tracked its base would push to it.
        let is_own_remote = *name == format!("refs/remotes/origin/{branch}");
        let (tracking, start) = if is_own_remote { ("--track", name) } else { ("--no-track", commit) };
        git.change(&repository.origin, &["branch", tracking, "--", branch, start]).text().await?;
    }
    let add = git.change(&repository.origin, &["worktree", "add", "--quiet", "--"]).args([&path]).args([branch]);
    let fault = match add.text().await {
        Ok(_) => None,
        Err(error) if path.join(".git").exists() => Some(error.to_string()),
        Err(error) => {
            if let Some(Start { commit, .. }) = &start {
                git.change(&repository.origin, &["update-ref", "-d", &full_name, commit]).answer().await?;
            }
            return Err(error);
        }
    };
    let start = start.map(|Start { name, commit }| format!("{} ({})", short_name(&name), short(&commit)));
    Ok(Created { path, branch: branch.to_owned(), start, fault })
}

struct Start {
    name: String,
    commit: String,
}

async fn start_of(repository: &Repository<'_>, branch: &str, base: Base<'_>) -> Result<Start> {
    let on_origin = |name: &str| format!("refs/remotes/origin/{name}");
    let (candidates, fault) = match base {
        Base::Stated(name) => {
            let fault =
                format!("The base {} is no branch, tag or commit here. Fetch it, or leave it out.", echoed(name));
            let is_plausible = name.len() <= MAX_BASE_BYTES && !name.starts_with(['-', '^']) && !name.contains('\0');
            (if is_plausible { vec![name.to_owned(), on_origin(name)] } else { Vec::new() }, fault)
        }
        Base::Local | Base::Remote => {
            let mut trunks = repository.trunks().await?;
            if matches!(base, Base::Remote) {
                trunks.reverse();
            }
            let fault = "This repository has no commit for a branch to start from. Make one first.".to_owned();
            ([vec![on_origin(branch)], trunks, vec!["HEAD".to_owned()]].concat(), fault)
        }
    };
    for name in candidates {
        if let Some(commit) = repository.commit(&name).await? {
            return Ok(Start { name, commit });
        }
    }
    Err(Error::Usage(fault))
}

impl fmt::Display for Created {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (path, branch) = (shown(&self.path), &self.branch);
        match &self.start {
            Some(start) => write!(out, "Created worktree {path} on the new branch {branch}, from {start}.")?,
            None => write!(out, "Created worktree {path} on the existing branch {branch}.")?,
        }
        self.fault.iter().try_for_each(|fault| write!(out, "\nAfter the checkout, {fault}"))
    }
}
