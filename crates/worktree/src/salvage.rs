//! A forced removal deletes nothing: the worktree is moved aside whole, and a ref keeps its commits and its index.

use std::fmt;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use followthrough_runtime::{Error, Result, files};

use crate::wording::{shown, timestamp};
use crate::{Repository, Worktree, names};

const MAX_LABEL_BYTES: usize = 100;
/// The files of a git directory that may name a commit which nothing else does.
const POINTERS: [&str; 7] = [
    "ORIG_HEAD",
    "MERGE_HEAD",
    "MERGE_AUTOSTASH",
    "rebase-merge/autostash",
    "rebase-merge/orig-head",
    "rebase-apply/autostash",
    "rebase-apply/orig-head",
];

#[derive(Debug)]
pub struct Salvage {
    /// Holds `files`, which was the worktree, and `git`, which was its git directory.
    pub folder: PathBuf,
    pub reference: String,
}

/// `own` is the worktree's git directory, and `stranded` are commits to keep besides its HEAD.
pub async fn set_aside(
    repository: &Repository<'_>,
    worktree: &Worktree,
    own: &Path,
    stranded: &[String],
) -> Result<Salvage> {
    let store = repository.common.join("followthrough/removed");
    let label = names::plain(&worktree.path.file_name().unwrap_or_default().to_string_lossy()).replace('.', "-");
    let prefix = format!("{}-{}-", timestamp(), &label[..label.floor_char_boundary(MAX_LABEL_BYTES)]);
    let folder =
        files::create_private_directory(&store).and_then(|()| tempfile::TempDir::with_prefix_in(prefix, &store));
    // Kept from the start, so that no failure below can clear it away with the files in it.
    let folder = folder.map_err(Error::file(&store))?.keep();
    let reference = format!("refs/followthrough/removed/{}", shown(folder.file_name().unwrap_or_default()));
    pin(repository, worktree, own, stranded, &reference).await?;

    // Nothing waits between the two moves, so an interrupt cannot part them.
    let (files, git_directory) = (folder.join("files"), folder.join("git"));
    // Whatever stands in the place of a missing worktree is not ours to move.
    let has_files = !worktree.missing;
    if has_files && let Err(error) = fs::rename(&worktree.path, &files) {
        let _ = fs::remove_dir(&folder);
        repository.git.read(&repository.common, &["update-ref", "-d", &reference]).answer().await?;
        let cause = if error.kind() == ErrorKind::CrossesDevices {
            "it is on another file system".to_owned()
        } else {
            error.to_string()
        };
        let (from, to) = (shown(&worktree.path), shown(&store));
        return Err(Error::Usage(format!(
            "{from} is left as it is, because it cannot be moved to {to}: {cause}. Commit or move its work first."
        )));
    }
    let rewire = || -> io::Result<()> {
        fs::rename(own, &git_directory)?;
        fs::write(git_directory.join("commondir"), "../../../..\n")?;
        // The old pointer would lead to the next worktree of that name.
        if has_files { files::replace(&files.join(".git"), "gitdir: ../git\n") } else { Ok(()) }
    };
    rewire().map_err(|error| {
        Error::Usage(format!("The files are now in {}, but its git directory did not follow: {error}.", shown(&files)))
    })?;
    if let Some(head) = &worktree.head {
        // Its branch is free now, and may move or go.
        let detach = repository.git.read(&git_directory, &["update-ref", "--no-deref", "HEAD", head]);
        let _ = detach.env("GIT_DIR", &git_directory).answer().await;
    }
    Ok(Salvage { folder, reference })
}

/// Git collects whatever no ref reaches, and does not look into the folder that we keep.
async fn pin(
    repository: &Repository<'_>,
    worktree: &Worktree,
    own: &Path,
    stranded: &[String],
    reference: &str,
) -> Result<()> {
    let git = |arguments| repository.git.read(own, arguments).env("GIT_DIR", own);
    let mut parents: Vec<String> = worktree.head.iter().chain(stranded).cloned().collect();
    for text in POINTERS.iter().filter_map(|name| files::read_optional(&own.join(name))) {
        for line in text.lines() {
            parents.extend(repository.commit(line).await?);
        }
    }
    // An index with conflicts makes no tree. Its sides are in the parents, and the rest is in the files.
    let tree = match git(&["write-tree"]).answer().await? {
        Some(tree) => tree,
        None => git(&["mktree"]).text().await?,
    };
    let mut commit = git(&["commit-tree", "--no-gpg-sign", "-m", "The index of a removed worktree"]);
    for role in ["AUTHOR", "COMMITTER"] {
        commit = commit
            .env(&format!("GIT_{role}_NAME"), "Followthrough")
            .env(&format!("GIT_{role}_EMAIL"), "followthrough@localhost");
    }
    let commit = commit.args(parents.iter().flat_map(|parent| ["-p", parent])).args([tree]).text().await?;
    repository.git.read(&repository.common, &["update-ref", reference, &commit]).text().await.map(drop)
}

impl fmt::Display for Salvage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let files = self.folder.join("files");
        let place = shown(if files.exists() { &files } else { &self.folder });
        write!(
            out,
            "Nothing is lost: all that it held is now in {place}, and {} keeps its commits and its index. ",
            self.reference
        )?;
        write!(out, "Both stay until the user deletes them.")
    }
}
