//! Who the worker is: whoever holds a file lock, which the system frees when its holder dies.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::process::Stdio;

use semver::Version;

use crate::store::Store;
use crate::{Environment, Error, Result, files, now};

const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// The release that holds the seat, or a newer one that has asked for it.
const CLAIMANT: &str = "worker.release";
/// When a worker was last started that has not yet taken the seat.
const LAUNCHED_AT: &str = "worker.launchedAt";
/// How long a worker has to take the seat before another is started.
const LAUNCH_PATIENCE_MS: u64 = 5000;

/// Held for as long as this process is the worker.
pub struct Seat {
    lock: File,
}

impl Seat {
    /// `None` while another process is the worker.
    pub fn take(environment: &Environment, store: &Store) -> Result<Option<Self>> {
        let Some(lock) = lock(environment, File::try_lock)? else { return Ok(None) };
        store.set_setting(CLAIMANT, &RELEASE)?;
        store.set_setting(LAUNCHED_AT, &0)?;
        Ok(Some(Self { lock }))
    }

    /// False once the state directory has been removed, even if a new one stands in its place.
    pub fn exists(&self) -> bool {
        #[cfg(unix)]
        return self.lock.metadata().is_ok_and(|metadata| std::os::unix::fs::MetadataExt::nlink(&metadata) > 0);
        #[cfg(not(unix))]
        return self.lock.metadata().is_ok();
    }

    pub fn is_wanted_by_newer_release(&self, store: &Store) -> Result<bool> {
        Ok(claimant(store)? > ours())
    }
}

/// Asks an older worker to give way, and says whether there is one.
pub fn ask_for(store: &Store) -> Result<bool> {
    let is_older = claimant(store)? < ours();
    if is_older {
        store.set_setting(CLAIMANT, &RELEASE)?;
    }
    Ok(is_older)
}

pub fn is_taken(environment: &Environment) -> Result<bool> {
    Ok(lock_path(environment).exists() && lock(environment, File::try_lock_shared)?.is_none())
}

/// Starts a worker, unless one runs that is no older than we are, or one is on its way.
pub fn fill(environment: &Environment, store: &Store) -> Result<()> {
    if is_taken(environment)? && claimant(store)? >= ours() {
        return Ok(());
    }
    if store.setting::<i64>(LAUNCHED_AT)?.is_some_and(|time| time.abs_diff(now()) < LAUNCH_PATIENCE_MS) {
        return Ok(());
    }
    let installation = environment.installation();
    let installation =
        installation.ok_or_else(|| Error::Usage("The worker can start only from the package.".into()))?;
    store.set_setting(LAUNCHED_AT, &now())?;
    installation.launch(environment, &["worker"], Stdio::null())
}

fn lock_path(environment: &Environment) -> PathBuf {
    environment.state_directory().join("worker.lock")
}

fn lock(environment: &Environment, attempt: fn(&File) -> Result<(), TryLockError>) -> Result<Option<File>> {
    let (directory, path) = (environment.state_directory(), lock_path(environment));
    files::create_private_directory(&directory).map_err(Error::file(&directory))?;
    let file = File::options().read(true).append(true).create(true).open(&path).map_err(Error::file(&path))?;
    match attempt(&file) {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(Error::file(path)(error)),
    }
}

fn claimant(store: &Store) -> Result<Option<Version>> {
    Ok(store.setting::<String>(CLAIMANT)?.and_then(|release| release.parse().ok()))
}

fn ours() -> Option<Version> {
    RELEASE.parse().ok()
}
