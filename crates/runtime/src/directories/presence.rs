//! Who is at work where, across processes. An entry counts while its file is locked, so a death shows at once.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{Environment, Error, Result, files, locks};

/// Windows lets nobody read a locked file, so the record lies beside it.
const RECORD_EXTENSION: &str = "json";
/// A younger file may be about to be locked.
const STALE_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Occupant {
    pub host: String,
    /// Absent for a command of ours that runs a host there.
    pub session: Option<String>,
    /// For a subagent, the top-level session that it works for.
    pub root: Option<String>,
    pub directory: PathBuf,
}

/// Ends when dropped.
pub struct Presence(NamedTempFile);

impl Presence {
    pub fn new(environment: &Environment, occupant: &Occupant) -> Result<Self> {
        let (folder, record) = (folder(environment), serde_json::to_string(occupant)?);
        let enter = || -> io::Result<Self> {
            files::create_private_directory(&folder)?;
            let presence = Self(NamedTempFile::with_prefix_in("at-work-", &folder)?);
            presence.0.as_file().lock()?;
            fs::write(presence.0.path().with_extension(RECORD_EXTENSION), record)?;
            Ok(presence)
        };
        enter().map_err(Error::file(&folder))
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.0.path().with_extension(RECORD_EXTENSION));
    }
}

/// One session may be listed several times. What the dead have left is cleared away.
pub fn occupants(environment: &Environment) -> Vec<Occupant> {
    let paths = fs::read_dir(folder(environment)).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_none()).filter_map(|lock| occupant_of(&lock)).collect()
}

fn occupant_of(lock: &Path) -> Option<Occupant> {
    let record = lock.with_extension(RECORD_EXTENSION);
    if locks::is_held(lock) {
        return serde_json::from_str(&files::read_optional(&record)?).ok();
    }
    if lock.metadata().ok()?.modified().ok()?.elapsed().ok()? > STALE_AFTER {
        let _ = (fs::remove_file(record), fs::remove_file(lock));
    }
    None
}

fn folder(environment: &Environment) -> PathBuf {
    environment.state_directory().join("at-work")
}
