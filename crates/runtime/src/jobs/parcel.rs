//! The files of a job that a caller waits for. They keep recordings and private words out of the database.
//!
//! The caller holds a lock in the parcel's folder, so its death shows at once: the job is given up and the folder goes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Answer;
use crate::store::Job;
use crate::{Environment, Error, Result, files, locks};

const LOCK: &str = "lock";
const REQUEST: &str = "request.json";
const VARIABLES: &str = "variables.json";
const INPUT: &str = "input";
const ANSWER: &str = "answer.json";
const OUTPUT: &str = "output";
/// What decides where models come from. The worker has those of whoever started it.
const CALLERS_VARIABLES: [&str; 4] = ["XDG_CACHE_HOME", "HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT"];
/// A folder this old that was never locked will not be.
const PACKING_TIME: Duration = Duration::from_secs(60);

/// The worker's side of a [`Call`](super::Call).
#[derive(Debug)]
pub struct Parcel(PathBuf);

/// Removes the parcel when dropped.
pub(super) struct Owner {
    _lock: File,
    _folder: TempDir,
}

impl Parcel {
    /// `None` for a job that no [`Call`](super::Call) made.
    pub fn of(job: &Job) -> Option<Self> {
        job.payload["parcel"].as_str().map(|folder| Self(folder.into()))
    }

    pub fn request<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_slice(&self.read(REQUEST)?)?)
    }

    /// Empty if the caller sent no bytes.
    pub fn input(&self) -> Result<Vec<u8>> {
        self.read(INPUT)
    }

    /// The worker's environment, with the caller's cache and hub.
    pub fn environment(&self, workers: &Environment) -> Result<Environment> {
        Ok(workers.with(serde_json::from_slice::<HashMap<String, String>>(&self.read(VARIABLES)?)?))
    }

    /// Whether the caller has died or given up.
    pub fn is_abandoned(&self) -> bool {
        !locks::is_held(&self.0.join(LOCK))
    }

    /// Leaves what the caller gets. Returns the job's own result, which is empty.
    pub fn answer(&self, value: &impl Serialize, bytes: &[u8]) -> Result<Value> {
        self.write(ANSWER, &serde_json::to_vec(value)?)?;
        self.write(OUTPUT, bytes).map(|()| Value::Null)
    }

    pub(super) fn pack(environment: &Environment, request: &impl Serialize, input: &[u8]) -> Result<(Self, Owner)> {
        let root = root(environment);
        let folder = files::create_private_directory(&root).and_then(|()| TempDir::with_prefix_in("", &root));
        let folder = folder.map_err(Error::file(&root))?;
        let parcel = Self(folder.path().to_owned());
        let lock = File::create(parcel.0.join(LOCK)).and_then(|lock| lock.lock().map(|()| lock));
        let owner = Owner { _lock: lock.map_err(Error::file(&parcel.0))?, _folder: folder };
        let variables = HashMap::from(CALLERS_VARIABLES.map(|name| (name, environment.get(name).unwrap_or_default())));
        parcel.write(REQUEST, &serde_json::to_vec(request)?)?;
        parcel.write(VARIABLES, &serde_json::to_vec(&variables)?)?;
        parcel.write(INPUT, input)?;
        Ok((parcel, owner))
    }

    pub(super) fn payload(&self) -> Value {
        json!({ "parcel": self.0.to_string_lossy() })
    }

    pub(super) fn unpack(&self) -> Result<Answer> {
        Ok(Answer { value: serde_json::from_slice(&self.read(ANSWER)?)?, bytes: self.read(OUTPUT)? })
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.0.join(name)).map_err(Error::file(self.0.join(name)))
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        fs::write(self.0.join(name), bytes).map_err(Error::file(self.0.join(name)))
    }
}

/// Removes the parcels of callers that have died.
pub fn sweep(environment: &Environment) {
    for parcel in fs::read_dir(root(environment)).into_iter().flatten().flatten().map(|entry| Parcel(entry.path())) {
        // These are written only after the lock is taken.
        let was_locked = [REQUEST, ANSWER, OUTPUT].iter().any(|name| parcel.0.join(name).exists());
        if (was_locked || is_old(&parcel.0)) && parcel.is_abandoned() {
            let _ = fs::remove_dir_all(&parcel.0);
        }
    }
}

fn is_old(folder: &Path) -> bool {
    let modified = folder.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > PACKING_TIME))
}

fn root(environment: &Environment) -> PathBuf {
    environment.state_directory().join("parcels")
}
