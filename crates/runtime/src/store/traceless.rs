//! Reading an SQLite file without leaving a trace. The plain read-only mode would make `-wal` and `-shm` files, or
//! rewrite one.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

use super::BUSY_TIMEOUT;

/// The size and time of a database that nobody has open.
#[derive(PartialEq)]
pub struct Rest(u64, SystemTime);

impl Rest {
    /// A program keeps the write-ahead log for as long as it has the database open.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|_| !beside(path, "-wal").exists())?;
        Some(Self(metadata.len(), metadata.modified().ok()?))
    }
}

/// With a [`Rest`], the file is read without locks, which is sound only for as long as that holds.
pub fn options(path: &Path) -> io::Result<(SqliteConnectOptions, Option<Rest>)> {
    // Checked first, because opening a FIFO blocks until someone writes to it.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let rest = match Rest::of(path) {
        Some(rest) if uses_log(path)? => Some(rest),
        _ => None,
    };
    let mode = match rest {
        Some(_) => "immutable=1",
        None if beside(path, "-shm").exists() => "readonly_shm=1",
        None => "mode=ro",
    };
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let options = SqliteConnectOptions::new().filename(format!("file:{name}?{mode}")).read_only(true);
    Ok((options.busy_timeout(BUSY_TIMEOUT).disable_statement_logging(), rest))
}

fn uses_log(path: &Path) -> io::Result<bool> {
    const READ_VERSION_AT: usize = 19;
    let mut header = Vec::new();
    File::open(path)?.take(100).read_to_end(&mut header)?;
    Ok(header.get(READ_VERSION_AT) == Some(&2))
}

/// SQLite follows links before it names its other files.
fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}
