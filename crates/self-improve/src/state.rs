//! Our own files for each session, in the original's folder.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::{Error, Result, Workspace, files};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::COMMAND;
use crate::proposal::Batch;

/// A folder, and the extension of its files.
#[derive(Clone, Copy)]
pub struct Shelf(&'static str, &'static str);

const QUEUE: Shelf = Shelf("queue", "jsonl");
const MARKERS: Shelf = Shelf("markers", "mark");
pub const TALLIES: Shelf = Shelf("tallies", "json");
pub const BATCHES: Shelf = Shelf("proposals", "json");
const SHELVES: [Shelf; 4] = [QUEUE, MARKERS, TALLIES, BATCHES];

pub struct State {
    pub home: PathBuf,
}

impl State {
    pub fn of(workspace: &Workspace) -> Self {
        let environment = &workspace.environment;
        let home = match &workspace.config.options.self_improve.home {
            Some(stated) => workspace.resolve(stated),
            None if workspace.is_in_claude_code => environment.claude_directory().join(COMMAND),
            None => environment.cache_home().join(COMMAND),
        };
        Self { home }
    }

    /// A damaged line is no cue.
    pub fn cues(&self, session: &str) -> Vec<Value> {
        let text = files::read_optional(&self.path(QUEUE, session)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(Value::is_object).collect()
    }

    pub fn set_cues(&self, session: &str, cues: &[Value]) -> Result<()> {
        if cues.is_empty() {
            return self.remove(QUEUE, session);
        }
        self.write(QUEUE, session, &cues.iter().map(|cue| format!("{cue}\n")).collect::<String>())
    }

    /// Keeps the cues that came after the retrospective had read their session.
    pub fn drain(&self, batch: &Batch) -> Result<()> {
        let time = |cue: &Value| Some(cue["ts"].as_str()?.parse::<jiff::Timestamp>().ok()?.as_millisecond());
        batch.sessions.iter().try_for_each(|session| {
            let mut cues = self.cues(session);
            cues.retain(|cue| time(cue).is_some_and(|time| time > batch.read_at));
            self.set_cues(session, &cues)
        })
    }

    /// Whether the session had no marker yet.
    pub fn mark(&self, session: &str) -> Result<bool> {
        let path = self.prepared(MARKERS, session)?;
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            created => created.map(|_| true).map_err(Error::file(path)),
        }
    }

    pub fn batch(&self, session: &str) -> Result<Batch> {
        let fault = || Error::Usage(format!("No proposals wait in this session. Run /{COMMAND} first."));
        self.load(BATCHES, session).ok_or_else(fault)
    }

    pub fn load<T: DeserializeOwned>(&self, shelf: Shelf, session: &str) -> Option<T> {
        serde_json::from_str(&files::read_optional(&self.path(shelf, session))?).ok()
    }

    pub fn save(&self, shelf: Shelf, session: &str, content: &impl Serialize) -> Result<()> {
        self.write(shelf, session, &serde_json::to_string(content)?)
    }

    pub fn remove(&self, shelf: Shelf, session: &str) -> Result<()> {
        let path = self.path(shelf, session);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file(path)(error)),
            _ => Ok(()),
        }
    }

    pub fn forget(&self, session: &str) {
        SHELVES.into_iter().for_each(|shelf| drop(self.remove(shelf, session)));
    }

    pub fn prune(&self, lifetime: Duration) {
        let is_old = |path: &Path| {
            let modified = path.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > lifetime))
        };
        for Shelf(folder, extension) in SHELVES {
            let paths = fs::read_dir(self.home.join(folder)).into_iter().flatten().flatten().map(|entry| entry.path());
            paths
                .filter(|path| path.extension().is_some_and(|found| found == extension) && is_old(path))
                .for_each(|path| drop(fs::remove_file(path)));
        }
    }

    fn write(&self, shelf: Shelf, session: &str, text: &str) -> Result<()> {
        let path = self.prepared(shelf, session)?;
        files::replace(&path, text).map_err(Error::file(&path))
    }

    fn prepared(&self, shelf: Shelf, session: &str) -> Result<PathBuf> {
        let folder = self.home.join(shelf.0);
        files::create_private_directory(&folder).map_err(Error::file(folder))?;
        Ok(self.path(shelf, session))
    }

    fn path(&self, Shelf(folder, extension): Shelf, session: &str) -> PathBuf {
        let name = session.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        self.home.join(folder).join(format!("{name}.{extension}"))
    }
}
