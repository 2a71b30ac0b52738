//! Where the hosts keep their sessions.

use std::fs;
use std::path::{Path, PathBuf};

use followthrough_runtime::Environment;

use crate::Host;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub host: Host,
    /// OpenCode's database, or Claude Code's `projects` folder.
    pub path: PathBuf,
}

impl Source {
    /// The variables that decide where the sources are, for a process that reads on another's behalf.
    pub const VARIABLES: [&str; 5] = ["HOME", "USERPROFILE", "XDG_DATA_HOME", "OPENCODE_DB", "CLAUDE_CONFIG_DIR"];

    /// The sources that exist. One that `OPENCODE_DB` names is included even if it does not, so that it is reported.
    pub fn discover(environment: &Environment) -> Vec<Self> {
        let folder = opencode_folder(environment);
        let databases = match environment.get("OPENCODE_DB") {
            Some(":memory:") => Vec::new(),
            Some(stated) => vec![folder.join(stated)],
            None => channel_databases(&folder),
        };
        let transcripts = Some(claude_code_folder(environment)).filter(|folder| folder.exists());
        let databases = databases.into_iter().map(|path| Self { host: Host::OpenCode, path });
        databases.chain(transcripts.map(|path| Self { host: Host::ClaudeCode, path })).collect()
    }

    /// What to tell a person for whom [`Self::discover`] finds nothing.
    pub fn explain_absence(environment: &Environment) -> String {
        format!(
            "found no history in {} or {}; if yours is elsewhere, set OPENCODE_DB or CLAUDE_CONFIG_DIR",
            opencode_folder(environment).join("opencode.db").display(),
            claude_code_folder(environment).display()
        )
    }
}

fn opencode_folder(environment: &Environment) -> PathBuf {
    environment.data_home().join("opencode")
}

fn claude_code_folder(environment: &Environment) -> PathBuf {
    environment.claude_directory().join("projects")
}

/// `opencode.db`, then each `opencode-<channel>.db`.
fn channel_databases(folder: &Path) -> Vec<PathBuf> {
    let is_channel = |name: &str| name.starts_with("opencode-") && name.ends_with(".db");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let channels = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_channel));
    let mut paths: Vec<PathBuf> = channels.map(|entry| entry.path()).collect();
    paths.sort();
    // A folder that cannot be searched is a problem to report, not an absence.
    let main = folder.join("opencode.db");
    if main.try_exists().unwrap_or(true) {
        paths.insert(0, main);
    }
    paths
}
