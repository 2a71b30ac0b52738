//! The original plugin's lock: a file that exists while someone writes, and that anyone may break after 5 s.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const RETRY: Duration = Duration::from_millis(20);
const STALE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Lock {
    path: PathBuf,
    token: String,
}

impl Lock {
    pub fn take(path: PathBuf) -> io::Result<Self> {
        let started = Instant::now();
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        while started.elapsed() < PATIENCE {
            match options.write(true).create_new(true).open(&path) {
                Ok(mut file) => {
                    let token =
                        format!("{} {:?} {:?}", std::process::id(), std::thread::current().id(), SystemTime::now());
                    file.write_all(token.as_bytes()).inspect_err(|_| drop(fs::remove_file(&path)))?;
                    return Ok(Self { path, token });
                }
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if is_stale(&path) && fs::remove_file(&path).is_ok() => {}
                Err(_) => std::thread::sleep(RETRY),
            }
        }
        Err(io::Error::other(format!("{} stays locked. Remove it.", path.display())))
    }

    /// False once someone has broken it, as after the machine has slept.
    pub fn is_held(&self) -> bool {
        fs::read(&self.path).is_ok_and(|token| token == self.token.as_bytes())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_held() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// By the lock's own age, so that a long wait never breaks a fresh lock. The clock may have been set back.
fn is_stale(path: &Path) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) > STALE)
}
