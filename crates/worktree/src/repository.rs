//! A repository and its worktrees.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use followthrough_runtime::{Error, Result, Workspace, files};
use serde::Serialize;

use crate::Git;
use crate::wording::{echoed, short, shown};

pub struct Repository<'a> {
    pub(crate) git: Git<'a>,
    /// The git directory that all worktrees share.
    pub(crate) common: PathBuf,
    /// The directory from which it was opened.
    pub(crate) origin: PathBuf,
    /// The main one comes first.
    worktrees: Vec<Worktree>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Worktree {
    pub path: PathBuf,
    /// Absent when HEAD is detached.
    pub branch: Option<String>,
    /// Absent before the first commit.
    pub head: Option<String>,
    pub main: bool,
    pub bare: bool,
    /// The reason, which may be empty.
    pub locked: Option<String>,
    /// Git no longer finds its folder.
    pub missing: bool,
}

impl<'a> Repository<'a> {
    pub async fn open(git: Git<'a>, directory: &Path) -> Result<Self> {
        if !directory.is_dir() {
            return Err(Error::Usage(format!("There is no directory {}.", echoed(&directory.to_string_lossy()))));
        }
        let common =
            match git.read(directory, &["rev-parse", "--path-format=absolute", "--git-common-dir"]).outcome().await? {
                // An older git repeats the flag, and would also ignore the settings that keep a status harmless.
                Ok(path) if path.starts_with("--") => Err("Worktrees need git 2.31 or newer.".to_owned()),
                Err(words) if words.contains("not a git repository") => {
                    Err(format!("{} is not in a git repository.", shown(directory)))
                }
                other => other,
            };
        let common = PathBuf::from(common.map_err(Error::Usage)?);
        let mut worktrees = match git.read(directory, &["worktree", "list", "--porcelain", "-z"]).answer().await? {
            Some(listing) => parse(listing.split('\0')),
            // `-z` came with git 2.36.
            None => parse(git.read(directory, &["worktree", "list", "--porcelain"]).text().await?.lines()),
        };
        let main = worktrees.first_mut().ok_or_else(|| Error::Usage("git lists no worktree.".to_owned()))?;
        main.main = true;
        // For a submodule or a separate git directory, git lists that directory in place of the files.
        if !main.bare && main.path == common {
            let is_in_main =
                git.read(directory, &["rev-parse", "--absolute-git-dir"]).text().await? == common.to_string_lossy();
            let top = git.read(if is_in_main { directory } else { &common }, &["rev-parse", "--show-toplevel"]);
            main.path = top.answer().await?.map_or_else(|| common.clone(), PathBuf::from);
        }
        Ok(Self { git, common, origin: directory.to_owned(), worktrees })
    }

    /// The directory that a user has named: one of the project's worktrees, as for a removal, or else any that exists.
    pub async fn directory(git: Git<'a>, workspace: &Workspace, stated: &str) -> Result<PathBuf> {
        let (path, project) = (workspace.resolve(stated), Self::open(git, &workspace.directory).await);
        let worktree = project.and_then(|project| Ok(project.find(stated, &path)?.path.clone()));
        worktree.or_else(|error| if path.is_dir() { Ok(path) } else { Err(error) })
    }

    pub fn worktrees(&self) -> &[Worktree] {
        &self.worktrees
    }

    /// One line for each worktree.
    pub fn listing(&self) -> String {
        self.worktrees.iter().map(Worktree::to_string).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn main(&self) -> &Path {
        &self.worktrees[0].path
    }

    pub(crate) fn on_branch(&self, branch: &str) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.branch.as_deref() == Some(branch))
    }

    /// The innermost, as one may lie in another.
    pub(crate) fn holding(&self, directory: &Path) -> Option<&Worktree> {
        let directory = real(directory);
        let around = self.worktrees.iter().filter(|worktree| directory.starts_with(real(&worktree.path)));
        around.max_by_key(|worktree| worktree.path.as_os_str().len())
    }

    /// The worktree at `path`, or else the one on the branch `stated`, from which that path was resolved.
    pub fn find(&self, stated: &str, path: &Path) -> Result<&Worktree> {
        let at_path = self.worktrees.iter().find(|worktree| real(&worktree.path) == real(path));
        at_path.or_else(|| self.on_branch(stated)).ok_or_else(|| {
            let (stated, listing) = (echoed(stated), self.listing());
            Error::Usage(format!("{stated} is not the path or branch of a worktree. This repository has:\n{listing}"))
        })
    }

    /// A linked worktree's own git directory. It is found from this side, as the worktree's folder may be gone.
    pub(crate) fn git_directory(&self, worktree: &Worktree) -> Option<PathBuf> {
        let mut all = fs::read_dir(self.common.join("worktrees")).ok()?.flatten().map(|entry| entry.path());
        all.find(|own| {
            let pointer =
                files::read_optional(&own.join("gitdir")).map(|text| own.join(text.trim_end_matches(['\r', '\n'])));
            pointer.as_deref().and_then(Path::parent).is_some_and(|folder| real(folder) == real(&worktree.path))
        })
    }

    pub(crate) async fn commit(&self, revision: &str) -> Result<Option<String>> {
        let call = self.git.read(&self.origin, &["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        call.args([format!("{revision}^{{commit}}")]).answer().await
    }

    /// Whether the name of a ref is taken.
    pub(crate) async fn has(&self, full_name: &str) -> Result<bool> {
        Ok(self.git.read(&self.common, &["show-ref", "--verify", "--quiet", full_name]).answer().await?.is_some())
    }

    /// The full names of the default branch that exist: the local one, then origin's.
    pub(crate) async fn trunks(&self) -> Result<Vec<String>> {
        let pointed =
            self.git.read(&self.common, &["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).answer().await?;
        let pointed = pointed.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
        let mut local_only = Vec::new();
        for name in pointed.into_iter().chain(["main", "master"]) {
            let (local, remote) = (format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}"));
            let local = self.has(&local).await?.then_some(local);
            if self.has(&remote).await? {
                return Ok(local.into_iter().chain([remote]).collect());
            }
            local_only.extend(local);
        }
        local_only.truncate(1);
        Ok(local_only)
    }

    /// How many commits the branch has that no other branch, tag or remote has.
    pub(crate) async fn own_commits(&self, branch: &str) -> Result<usize> {
        let (name, exclusion) = (format!("refs/heads/{branch}"), format!("--exclude={branch}"));
        let arguments = ["rev-list", "--count", &name, "--not", &exclusion, "--branches", "--remotes", "--tags", "--"];
        let count = self.git.read(&self.common, &arguments).text().await?;
        count.parse().map_err(|_| Error::Usage(format!("git counted {}.", echoed(&count))))
    }

    /// Stashes are shared, and only their messages tell where they were made.
    pub(crate) async fn stashes(&self, branch: &str) -> Result<usize> {
        if !self.has("refs/stash").await? {
            return Ok(0);
        }
        let call =
            self.git.read(&self.common, &["log", "-g", "--no-show-signature", "--format=%gs", "refs/stash", "--"]);
        let openings = [format!("WIP on {branch}:"), format!("On {branch}:")];
        Ok(call.text().await?.lines().filter(|line| openings.iter().any(|opening| line.starts_with(opening))).count())
    }
}

/// Without links or `..`, as far as the path exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    // The standard library gives `\\?\` paths on Windows, which git refuses.
    dunce::canonicalize(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => real(parent).join(name),
        None => path.to_owned(),
    })
}

/// A ref's name as people write it.
pub(crate) fn short_name(name: &str) -> &str {
    name.strip_prefix("refs/heads/").or_else(|| name.strip_prefix("refs/remotes/")).unwrap_or(name)
}

fn parse<'a>(fields: impl Iterator<Item = &'a str>) -> Vec<Worktree> {
    let mut worktrees: Vec<Worktree> = Vec::new();
    for field in fields {
        match (field.split_once(' ').unwrap_or((field, "")), worktrees.last_mut()) {
            (("worktree", path), _) => worktrees.push(Worktree { path: path.into(), ..Worktree::default() }),
            (("HEAD", id), Some(last)) if id.contains(|digit| digit != '0') => last.head = Some(id.to_owned()),
            (("branch", name), Some(last)) => last.branch = Some(short_name(name).to_owned()),
            (("bare", _), Some(last)) => last.bare = true,
            (("locked", reason), Some(last)) => last.locked = Some(reason.to_owned()),
            (("prunable", _), Some(last)) => last.missing = true,
            _ => {}
        }
    }
    worktrees
}

impl fmt::Display for Worktree {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", shown(&self.path))?;
        if !self.bare {
            let (branch, head) = (self.branch.as_deref(), self.head.as_deref());
            write!(out, "  {}  {}", branch.unwrap_or("(detached)"), head.map_or("(no commits)", short))?;
        }
        let marks = [
            (self.bare, "bare"),
            (self.main && !self.bare, "main worktree"),
            (self.locked.is_some(), "locked"),
            (self.missing, "folder missing"),
        ];
        marks.iter().filter(|(applies, _)| *applies).try_for_each(|(_, mark)| write!(out, "  ({mark})"))
    }
}
