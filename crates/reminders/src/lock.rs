//! The lock files of the reminders plugin, which may be running beside us. Each names its owner's process.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::{Error, Host, Result, files, process};
use uuid::Uuid;

const RETRY_DELAY: Duration = Duration::from_millis(25);
const ATTEMPTS: u32 = 200;
/// A lock that names nobody is left by a power cut, once it is this old.
const NAMELESS_LIFETIME: Duration = Duration::from_secs(60);

/// Released when dropped.
pub struct Lock {
    path: PathBuf,
    owner: String,
}

impl Lock {
    /// Never waits: a lock that a living process holds is an error that [`is_contended`].
    pub fn take(path: PathBuf) -> Result<Self> {
        let taken = Self::publish(&path).or_else(|error| match error.kind() {
            ErrorKind::AlreadyExists if is_abandoned(&path) => Self::recover(&path),
            _ => Err(error),
        });
        taken
            .map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists => io::Error::new(ErrorKind::WouldBlock, "another process holds this lock"),
                _ => error,
            })
            .map_err(Error::file(path))
    }

    /// It appears with its content, or not at all.
    fn publish(path: &Path) -> io::Result<Self> {
        let (pid, token) = (std::process::id(), Uuid::new_v4());
        let start = process::start_time(pid).map(|start| format!("start={start}\n")).unwrap_or_default();
        let owner = format!("pid={pid}\nmarker=followthrough\n{start}token={token}\n");
        files::create(path, owner.as_bytes())?;
        Ok(Self { path: path.to_owned(), owner })
    }

    /// Under a second lock, so that two who find the same dead owner do not remove each other's.
    fn recover(path: &Path) -> io::Result<Self> {
        let guard = path.with_added_extension("recover");
        if is_abandoned(&guard) {
            let _ = fs::remove_file(&guard);
        }
        let _guard = Self::publish(&guard)?;
        if is_abandoned(path) {
            fs::remove_file(path)?;
        }
        Self::publish(path)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if files::read_optional(&self.path).as_ref() == Some(&self.owner) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

pub fn is_contended(error: &Error) -> bool {
    matches!(error, Error::File { source, .. } if source.kind() == ErrorKind::WouldBlock)
}

/// Tries again for about five seconds while a reminder is locked.
pub async fn patiently<T>(host: &dyn Host, change: impl FnMut() -> Result<T>) -> Result<T> {
    retry(async |delay| host.sleep(delay).await, change).await
}

/// Tries again while a reminder is locked, outside a host.
pub fn wait_for<T>(change: impl FnMut() -> Result<T>) -> Result<T> {
    pollster::block_on(retry(async |delay| std::thread::sleep(delay), change))
}

async fn retry<T>(sleep: impl AsyncFn(Duration), mut change: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match change() {
            Err(error) if is_contended(&error) => sleep(RETRY_DELAY).await,
            outcome => return outcome,
        }
    }
    change()
}

fn is_abandoned(path: &Path) -> bool {
    let text = files::read_optional(path).unwrap_or_default();
    let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
    match field("pid=").and_then(|pid| pid.parse().ok()) {
        Some(pid) => {
            !process::is_running(pid)
                || field("start=").zip(process::start_time(pid)).is_some_and(|(was, is)| was != is)
        }
        None => {
            let changed = path.symlink_metadata().and_then(|metadata| metadata.modified());
            changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > NAMELESS_LIFETIME))
        }
    }
}
