//! The untracked files that a worktree of the command line shares with the main one.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use followthrough_runtime::{Error, Result};

use crate::Repository;

pub const NAMES: [&str; 4] = [".env", ".env.prod", ".env.dev", "node_modules"];

/// Whether a link was made. What the branch has under that name stays.
pub async fn make(repository: &Repository<'_>, worktree: &Path, name: &str) -> Result<bool> {
    let (source, link) = (repository.main().join(name), worktree.join(name));
    if !source.exists() || link.symlink_metadata().is_ok() {
        return Ok(false);
    }
    symlink(&source, &link).map_err(Error::file(&link))?;
    let is_ignored_in = async |root| {
        repository.git.read(root, &["check-ignore", "--quiet", name]).answer().await.map(|yes| yes.is_some())
    };
    // The pattern `node_modules/` matches no link, which `git add -A` would then commit.
    if !is_ignored_in(worktree).await? && is_ignored_in(repository.main()).await? {
        let file = repository.common.join("info/exclude");
        let append =
            || OpenOptions::new().create(true).append(true).open(&file)?.write_all(format!("\n/{name}\n").as_bytes());
        fs::create_dir_all(repository.common.join("info")).and_then(|()| append()).map_err(Error::file(&file))?;
    }
    Ok(true)
}

pub fn is_ours(repository: &Repository, worktree: &Path, name: &str) -> bool {
    NAMES.contains(&name)
        && fs::read_link(worktree.join(name)).is_ok_and(|target| target == repository.main().join(name))
}

/// Windows counts a link to a folder as a folder.
pub fn remove(link: &Path) -> Result<()> {
    fs::remove_file(link).or_else(|_| fs::remove_dir(link)).map_err(Error::file(link))
}

fn symlink(source: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(source, link);
    #[cfg(windows)]
    return match source.is_dir() {
        true => std::os::windows::fs::symlink_dir(source, link),
        false => std::os::windows::fs::symlink_file(source, link),
    };
}
