use std::io::{self, ErrorKind};
use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The host's or the provider's own words.
    #[error("{0}")]
    Host(String),
    /// A person's or a model's mistake, worded with its fix.
    #[error("{0}")]
    Usage(String),
    #[error("{path}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error("the state database failed: {}", database_fault(.0))]
    Database(#[from] sqlx::Error),
    #[error("unexpected data: {0}")]
    Json(#[from] serde_json::Error),
    #[error("Followthrough hit an internal error; its log has the details")]
    Panic,
}

impl Error {
    pub fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }

    pub fn is_disk_full(&self) -> bool {
        match self {
            Self::File { source, .. } => matches!(source.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded),
            Self::Database(error) => lacks_room(error),
            _ => false,
        }
    }
}

/// SQLite calls it an I/O error when there is no room for the file that its connections share.
fn lacks_room(error: &sqlx::Error) -> bool {
    const SQLITE_FULL: &str = "13";
    const SQLITE_IOERR_SHMSIZE: &str = "4874";
    let code = error.as_database_error().and_then(|error| error.code());
    matches!(code.as_deref(), Some(SQLITE_FULL | SQLITE_IOERR_SHMSIZE))
}

fn database_fault(error: &sqlx::Error) -> String {
    if lacks_room(error) { "its disk is full".to_owned() } else { error.to_string() }
}
