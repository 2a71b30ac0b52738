//! A connection that leaves no trace, and outlasts a host's coming and going.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::store::traceless::{self, Rest};
use pollster::block_on;
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use super::schema::Schema;
use crate::Problem;

/// A read is repeated when a host starts, ends or reorganises its log in the middle of it.
const ATTEMPTS: u32 = 5;
const RETRY_PAUSE: Duration = Duration::from_millis(10);

const SQLITE_BUSY: u32 = 5;
const SQLITE_LOCKED: u32 = 6;
const SQLITE_READONLY: u32 = 8;
const SQLITE_CORRUPT: u32 = 11;
const SQLITE_CANTOPEN: u32 = 14;
const SQLITE_NOTADB: u32 = 26;

pub struct Database {
    pub path: PathBuf,
    open: RefCell<Option<Open>>,
}

struct Open {
    connection: SqliteConnection,
    schema: Schema,
    /// Set when the file is read without locks, which is sound only for as long as this holds.
    rest: Option<Rest>,
}

impl Database {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), open: RefCell::default() }
    }

    /// `work` may run more than once. It holds up the host's checkpoints, so it should be short.
    pub fn read<T>(&self, work: impl AsyncFn(&mut SqliteConnection, &Schema) -> sqlx::Result<T>) -> Result<T, Problem> {
        let mut attempts = 1;
        loop {
            let result = self.attempt(&work);
            let is_stale = self
                .open
                .borrow()
                .as_ref()
                .is_some_and(|open| open.rest.is_some() && open.rest != Rest::of(&self.path));
            let may_pass =
                result.as_ref().is_err_and(|error| matches!(code(error), Some(SQLITE_READONLY | SQLITE_CANTOPEN)));
            if is_stale || result.is_err() {
                self.close();
            }
            if attempts == ATTEMPTS && is_stale {
                return Err(Problem::new(&self.path, "it kept changing while it was read; try again"));
            }
            if attempts == ATTEMPTS || !(is_stale || may_pass) {
                return result.map_err(|error| Problem::new(&self.path, explain(&error)));
            }
            std::thread::sleep(RETRY_PAUSE * attempts);
            attempts += 1;
        }
    }

    fn attempt<T>(&self, work: impl AsyncFn(&mut SqliteConnection, &Schema) -> sqlx::Result<T>) -> sqlx::Result<T> {
        let mut slot = self.open.borrow_mut();
        let open = match &mut *slot {
            Some(open) => open,
            None => slot.insert(block_on(connect(&self.path))?),
        };
        block_on(work(&mut open.connection, &open.schema))
    }

    fn close(&self) {
        if let Some(open) = self.open.take() {
            let _ = block_on(open.connection.close());
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close();
    }
}

async fn connect(path: &Path) -> sqlx::Result<Open> {
    let (options, rest) = traceless::options(path)?;
    let mut connection = options.connect().await?;
    Ok(Open { schema: Schema::read(&mut connection).await?, connection, rest })
}

fn code(error: &sqlx::Error) -> Option<u32> {
    error.as_database_error()?.code()?.parse::<u32>().ok().map(|extended| extended & 0xff)
}

fn explain(error: &sqlx::Error) -> String {
    match (code(error), error) {
        (Some(SQLITE_BUSY | SQLITE_LOCKED), _) => "another program has locked it; try again when that is done".into(),
        (Some(SQLITE_CORRUPT), _) => "it is corrupt; restore a backup, or run sqlite3's `.recover` on a copy".into(),
        (Some(SQLITE_NOTADB), _) => "it is not an SQLite database, or is corrupt; `opencode db path` shows the one in use".into(),
        (Some(SQLITE_READONLY | SQLITE_CANTOPEN), _) => {
            "it cannot be opened; check the permissions of it and its -wal and -shm files, or read a copy in a writable folder".into()
        }
        (_, sqlx::Error::Io(error)) if error.kind() == io::ErrorKind::NotFound => {
            "it does not exist; check OPENCODE_DB, or run `opencode db path`".into()
        }
        (_, sqlx::Error::Io(error)) => error.to_string(),
        _ => error.to_string(),
    }
}
