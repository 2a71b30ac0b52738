//! Finds a model in the folder that the user names, else in our cache, else downloads it from Hugging Face.
//!
//! A file gets its name in the cache only once it is whole and checked, so a model that is there costs one `stat`.

mod download;
mod hub;
pub(crate) mod network;
mod piper;
mod progress;
mod whisper;

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::{Environment, files};
pub(crate) use hub::check_online;
pub use piper::{PiperVoice, piper_voice};
pub use progress::{Progress, in_job, on_stderr};
pub(crate) use whisper::is_whisper_name;
pub use whisper::{WhisperModel, whisper};

const LOCK_INTERVAL: Duration = Duration::from_millis(50);

pub type Result<T> = std::result::Result<T, Error>;

/// Worded for users.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cancelled.")]
    Cancelled,
    /// The name or the path leads nowhere.
    #[error("{0}")]
    Unknown(String),
    #[error("{0} is not downloaded yet, and HF_HUB_OFFLINE is set. Unset it, or name a folder that holds the model.")]
    Offline(String),
    #[error(
        "{hub} does not serve {file} (status {status}). Check the name, or set HF_ENDPOINT to a hub that has it, \
         or name a folder that holds the model."
    )]
    NotServed { hub: String, file: String, status: u16 },
    #[error(
        "Downloading {file} from {hub} failed: {cause}. Check the connection and try again: \
         the download goes on where it stopped."
    )]
    Interrupted { hub: String, file: String, cause: String },
    #[error("{file} from {hub} is refused: {cause}. Try again, or set HF_ENDPOINT to another hub.")]
    Refused { hub: String, file: String, cause: String },
    #[error("HF_ENDPOINT is no web address. Unset it, or set it to one such as https://huggingface.co.")]
    BadEndpoint,
    #[error("Cannot keep a model at {}: {source}. Make room, or set XDG_CACHE_HOME to another place.", path.display())]
    Cache { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Addon(#[from] followthrough_addon::Error),
}

impl Error {
    fn cache(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Cache { path: path.to_owned(), source }
    }
}

/// Where downloaded and converted models are kept.
pub fn cache(environment: &Environment) -> PathBuf {
    environment.cache_home().join("followthrough").join("models")
}

/// Adds the fix to a complaint about a model, if that is one that we keep.
pub fn with_fix(environment: &Environment, model: &Path, complaint: &str) -> String {
    if model.starts_with(cache(environment)) {
        format!("{complaint} Delete {} to get a fresh copy at the next use.", model.display())
    } else {
        complaint.to_owned()
    }
}

/// No shell expands the `~` in a config file.
fn expand_home(environment: &Environment, path: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| environment.home().join(rest))
}

/// The places in the user's folder where a repository's files may be: at its top, under the repository's name, or as
/// in the cache of Hugging Face's own client.
fn places(environment: &Environment, folder: Option<&Path>, repository: &str) -> Result<Vec<PathBuf>> {
    let Some(folder) = folder.map(|folder| expand_home(environment, folder)) else { return Ok(Vec::new()) };
    if !folder.is_dir() {
        return Err(Error::Unknown(format!("There is no models folder {}. Check the path.", folder.display())));
    }
    let snapshots = folder.join(format!("models--{}", repository.replace('/', "--"))).join("snapshots");
    let snapshots = fs::read_dir(snapshots).into_iter().flatten().flatten().map(|entry| entry.path());
    let short_name = repository.rsplit('/').next().unwrap_or(repository);
    Ok([folder.join(repository), folder.join(short_name), folder.clone()].into_iter().chain(snapshots).collect())
}

/// One model on its way to the cache.
struct Fetch<'a> {
    environment: &'a Environment,
    /// What the user calls it.
    name: &'a str,
    progress: &'a mut dyn FnMut(Progress),
    is_cancelled: &'a dyn Fn() -> bool,
}

impl Fetch<'_> {
    /// Unless `is_there`, runs `make` while no other process does. It gets a folder that is kept only after a failure.
    fn once(
        &mut self,
        target: &Path,
        is_there: impl Fn() -> bool,
        make: impl FnOnce(&mut Self, &Path) -> Result<()>,
    ) -> Result<()> {
        if is_there() {
            return Ok(());
        }
        let _lock = self.lock(&target.with_added_extension("lock"))?;
        if is_there() {
            return Ok(());
        }
        let staging = target.with_added_extension("partial");
        fs::create_dir_all(&staging).map_err(Error::cache(&staging))?;
        let made = make(self, &staging);
        let _ = if made.is_ok() { fs::remove_dir_all(&staging) } else { fs::remove_dir(&staging) };
        made
    }

    fn lock(&mut self, path: &Path) -> Result<File> {
        path.parent().map_or(Ok(()), files::create_private_directory).map_err(Error::cache(path))?;
        let file = File::options().read(true).append(true).create(true).open(path).map_err(Error::cache(path))?;
        let mut has_said_so = false;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(Error::cache(path)(error)),
                Err(TryLockError::WouldBlock) if (self.is_cancelled)() => return Err(Error::Cancelled),
                Err(TryLockError::WouldBlock) => {}
            }
            if !std::mem::replace(&mut has_said_so, true) {
                (self.progress)(Progress::Waiting { name: self.name });
            }
            std::thread::sleep(LOCK_INTERVAL);
        }
    }
}

fn publish(staged: &Path, target: &Path) -> Result<()> {
    fs::rename(staged, target).map_err(Error::cache(target))
}
