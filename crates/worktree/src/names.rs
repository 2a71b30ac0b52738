//! The names of branches, and of the folders that hold them.

use std::path::{Path, PathBuf};

use followthrough_runtime::{Error, Result};

use crate::wording::{echoed, timestamp};

/// File systems take 255 bytes in a name, of which git and the repository's name need some.
const MAX_BRANCH_BYTES: usize = 200;
const MAX_REPOSITORY_BYTES: usize = 50;

/// The nearest name that git takes, and reads as nothing but a branch. Empty if nothing is left.
pub fn mended(name: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || c.is_whitespace() || "~^:?*[\\".contains(c);
    let mut name = name[..name.floor_char_boundary(MAX_BRANCH_BYTES)].trim().replace(is_forbidden, "-");
    // One repair can call for another.
    loop {
        let replaced = name.replace("..", "-").replace("@{", "-");
        let parts = replaced.split('/').map(|part| part.trim_start_matches('.').trim_end_matches(".lock"));
        let joined = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
        match joined
            .trim_start_matches('-')
            .trim_start_matches("refs/heads/")
            .trim_start_matches("refs/")
            .trim_end_matches('.')
        {
            "HEAD" | "@" => return String::new(),
            next if next == name => return name,
            next => name = next.to_owned(),
        }
    }
}

pub fn check(name: &str) -> Result<()> {
    let fix = match mended(name) {
        _ if name.len() > MAX_BRANCH_BYTES => format!("Use at most {MAX_BRANCH_BYTES} bytes"),
        nearest if nearest.is_empty() => "Use one such as \"fix/login\"".to_owned(),
        nearest if nearest == name => return Ok(()),
        nearest => format!("Use {}", echoed(&nearest)),
    };
    Err(Error::Usage(format!("{} cannot be the name of a branch. {fix}.", echoed(name))))
}

pub fn default_branch() -> String {
    format!("worktree-{}", timestamp())
}

/// `<repository>-<branch>`, beside the main worktree.
pub fn folder(main: &Path, branch: &str) -> PathBuf {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = match name_of(main) {
        hidden if hidden == ".git" || hidden == ".bare" => main.parent().map(name_of).unwrap_or_default(),
        name => name,
    };
    let name = name.trim_end_matches(".git");
    main.with_file_name(format!("{}-{}", &name[..name.floor_char_boundary(MAX_REPOSITORY_BYTES)], plain(branch)))
}

/// With nothing in it that a shell, tmux or Windows would read.
pub(crate) fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !"._+".contains(c), "-")
}
