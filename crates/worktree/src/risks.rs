//! What exists only in one worktree, and so would go with it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use followthrough_runtime::text::counted;
use followthrough_runtime::{Result, files};

use crate::status::{self, Change};
use crate::wording::{listed, short, shown};
use crate::{Repository, Worktree, links};

/// Ignored files at or below these names are written by a tool, which can write them again.
const REBUILT: [&str; 10] = [
    "node_modules",
    "__pycache__",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".eslintcache",
    ".DS_Store",
    ".reflection",
];
/// A folder that holds one of these is a cache, such as Cargo's `target`, or a Python environment.
const REBUILT_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// What OpenCode installs in `.opencode`.
const OPENCODE_FILES: [&str; 4] = [".gitignore", "package.json", "package-lock.json", "bun.lock"];
const MAX_FILES_HASHED: usize = 200;
const MAX_TIPS: usize = 500;
const SUBMODULE_MODE: &str = "160000";

#[derive(Default)]
pub struct Risks {
    /// Each names something that would be lost.
    pub findings: Vec<String>,
    /// Commits that no branch, tag or remote has.
    pub stranded: Vec<String>,
    /// Links of ours that git takes for untracked files.
    pub links: Vec<String>,
}

/// `own` is the worktree's git directory.
pub async fn assess(repository: &Repository<'_>, worktree: &Worktree, own: &Path) -> Result<Risks> {
    let mut risks = Risks { stranded: stranded(repository, worktree, own).await?, ..Risks::default() };
    if worktree.missing {
        risks
            .findings
            .push("git no longer finds its folder: if that was moved, run `git worktree repair` in it".to_owned());
    } else {
        risks.add_files(repository, &worktree.path).await?;
        risks.add_unwatched(repository, &worktree.path).await?;
    }
    if own.join("modules").exists() {
        risks.findings.push("the repositories of its submodules, with any commits that were not pushed".to_owned());
    }
    risks.findings.extend(status::operation(own).map(|operation| format!("git {operation} in progress")));
    let tips: Vec<String> = risks.stranded.iter().map(|commit| short(commit).to_owned()).collect();
    risks.add("commit", " on no branch", &tips);
    Ok(risks)
}

impl Risks {
    fn add(&mut self, noun: &str, detail: &str, names: &[String]) {
        if !names.is_empty() {
            self.findings.push(format!("{}{detail}: {}", counted(names.len(), noun), listed(names)));
        }
    }

    async fn add_files(&mut self, repository: &Repository<'_>, root: &Path) -> Result<()> {
        let listing = status::status_call(repository.git, root).args(["--ignored=matching"]).text().await?;
        let (mut changes, mut ignored) = (Vec::new(), Vec::new());
        for Change { code, path } in status::parse_changes(&listing) {
            match code.as_str() {
                "!!" if is_replaceable(repository.main(), root, &path) => {}
                "!!" => ignored.push(shown(path)),
                "??" if links::is_ours(repository, root, &path) => self.links.push(path),
                _ => changes.push(format!("{} {}", code.trim(), shown(path))),
            }
        }
        self.add("uncommitted change", "", &changes);
        self.add("ignored path", "", &ignored);
        Ok(())
    }

    /// A status passes over files that are marked as unchanged, and over what lies in a submodule's folder.
    async fn add_unwatched(&mut self, repository: &Repository<'_>, root: &Path) -> Result<()> {
        let listing = repository.git.read(root, &["ls-files", "-v", "--stage", "-z"]).text().await?;
        let (mut marked, mut submodules) = (Vec::new(), Vec::new());
        for (facts, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
            let mut facts = facts.split(' ');
            match (facts.next(), facts.next(), facts.next()) {
                (_, Some(SUBMODULE_MODE), _) if !is_empty_folder(&root.join(name)) && root.join(name).exists() => {
                    submodules.push(shown(name))
                }
                (Some("S" | "s" | "h"), _, Some(id)) if root.join(name).is_file() => marked.push((name, id)),
                _ => {}
            }
        }
        let mut edited = Vec::new();
        for batch in marked.chunks(MAX_FILES_HASHED) {
            let hashing = repository.git.read(root, &["hash-object", "--"]).args(batch.iter().map(|(name, _)| name));
            let ids = hashing.text().await?;
            edited.extend(
                batch.iter().zip(ids.lines()).filter(|((_, id), now)| id != now).map(|((name, _), _)| shown(name)),
            );
        }
        self.add("edited file", " that git is told to take as unchanged", &edited);
        self.add("submodule", " checked out", &submodules);
        Ok(())
    }
}

/// The tips that only this worktree knows of: its HEAD, detached HEADs that it has left, and its own refs.
async fn stranded(repository: &Repository<'_>, worktree: &Worktree, own: &Path) -> Result<Vec<String>> {
    let read = |arguments| repository.git.read(own, arguments).env("GIT_DIR", own);
    let moves =
        read(&["log", "-g", "--no-show-signature", "--format=%gs", "HEAD", "--"]).answer().await?.unwrap_or_default();
    let left = moves.lines().filter_map(|line| line.strip_prefix("checkout: moving from ")?.split(' ').next());
    let left =
        left.filter(|name| name.len() >= 40 && name.bytes().all(|digit| digit.is_ascii_hexdigit())).take(MAX_TIPS);
    let refs = read(&["for-each-ref", "--format=%(objectname)", "refs/worktree"]).text().await?;
    let tips: BTreeSet<&str> = worktree.head.as_deref().into_iter().chain(left).chain(refs.lines()).collect();
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let unreached = repository.git.read(&repository.common, &["rev-list", "--ignore-missing"]).args(&tips);
    let unreached = unreached.args(["--not", "--branches", "--tags", "--remotes", "--"]).text().await?;
    Ok(unreached.lines().filter(|commit| tips.contains(commit)).map(str::to_owned).collect())
}

fn is_replaceable(main: &Path, root: &Path, name: &str) -> bool {
    let (relative, path) = (Path::new(name), root.join(name.trim_end_matches('/')));
    let is_rebuilt = |part: &Path| {
        REBUILT.iter().any(|known| part.ends_with(known))
            || REBUILT_MARKS.iter().any(|mark| root.join(part).join(mark).is_file())
    };
    relative.ancestors().filter(|part| !part.as_os_str().is_empty()).any(is_rebuilt)
        || OPENCODE_FILES.iter().any(|file| relative == Path::new(".opencode").join(file))
        || path.is_symlink()
        || is_empty_folder(&path)
        || is_copy(&path, &main.join(name))
}

fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

/// The other must not be a link, which could lead back here.
fn is_copy(path: &Path, other: &Path) -> bool {
    let content = |path: &Path| {
        let metadata = path.symlink_metadata().ok()?;
        (metadata.is_file() && metadata.len() <= files::MAX_TEXT_BYTES).then(|| fs::read(path).ok())?
    };
    crate::repository::real(path) != crate::repository::real(other)
        && content(path).is_some_and(|bytes| Some(bytes) == content(other))
}
