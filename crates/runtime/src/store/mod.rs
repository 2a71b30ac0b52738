//! The state database: one SQLite file for each user, shared by every process and release.
//!
//! Calls block, for well under a millisecond as a rule, so that a check and the write that follows it cannot be
//! interleaved with other work in the process.

mod hidden;
mod inspection;
mod jobs;
mod mail;
mod sessions;
mod settings;
pub mod traceless;
mod verdicts;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use hidden::HiddenSession;
pub use inspection::Condition;
pub use jobs::{Job, JobState, NewJob};
pub(crate) use mail::Waiting;
use pollster::block_on;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqliteJournalMode, SqliteRow, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, FromRow, Sqlite, SqliteConnection, query, query_as, raw_sql};
pub use verdicts::{Cost, Outcome, Record};

use crate::config::ProjectFile;
use crate::{Error, Result, files};

/// Only ever appended to, and each only adds: older releases keep using the same file.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
    include_str!("migrations/6.sql"),
];
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// SQLite does not wait for a lock while a new file is switched to WAL, so first openers retry.
const OPEN_ATTEMPTS: u32 = 20;
/// Without it, the write-ahead log would keep the size of its largest burst while any host is open.
const MAX_IDLE_LOG_BYTES: u32 = 4 << 20;
const DAY_MS: i64 = 24 * 60 * 60 * 1000;

type Query<'a> = sqlx::query::Query<'a, Sqlite, SqliteArguments>;
type QueryAs<'a, T> = sqlx::query::QueryAs<'a, Sqlite, T, SqliteArguments>;

pub struct Store {
    directory: PathBuf,
    connection: RefCell<Option<SqliteConnection>>,
    is_read_only: bool,
}

impl Store {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, connection: RefCell::default(), is_read_only: false }
    }

    pub fn path(&self) -> PathBuf {
        self.directory.join("state.db")
    }

    /// Ends the driver's thread. A later call opens the database again.
    pub fn close(&self) {
        if let Some(Err(error)) = self.connection.take().map(|connection| block_on(connection.close())) {
            tracing::warn!("closing the state database: {error}");
        }
    }

    pub fn trust(&self, file: &ProjectFile) -> Result<()> {
        let insert = query("INSERT OR REPLACE INTO trusted_files (path, digest) VALUES (?, ?)");
        self.write(insert.bind(file.path.to_string_lossy()).bind(file.digest())).map(drop)
    }

    /// Whether the file was trusted.
    pub fn revoke_trust(&self, path: &Path) -> Result<bool> {
        self.write(query("DELETE FROM trusted_files WHERE path = ?").bind(path.to_string_lossy()))
    }

    pub fn is_trusted(&self, file: &ProjectFile) -> Result<bool> {
        let select = query_as("SELECT digest FROM trusted_files WHERE path = ?").bind(file.path.to_string_lossy());
        Ok(self.row(select)? == Some((file.digest(),)))
    }

    /// Counts one model call against the day's cap, or says that the cap is reached.
    pub fn reserve_model_call(&self, now: i64, cap: u32) -> Result<bool> {
        let count = query(
            "INSERT INTO model_calls (day, calls) SELECT ?1, 1 WHERE ?2 > 0
             ON CONFLICT (day) DO UPDATE SET calls = calls + 1 WHERE calls < ?2",
        );
        self.write(count.bind(now / DAY_MS).bind(cap))
    }

    pub fn model_calls_today(&self, now: i64) -> Result<u32> {
        let select = query_as("SELECT calls FROM model_calls WHERE day = ?").bind(now / DAY_MS);
        Ok(self.row(select)?.map_or(0, |(calls,)| calls))
    }

    /// A number that changes whenever another connection has written.
    pub fn revision(&self) -> Result<i64> {
        Ok(self.row(query_as("PRAGMA data_version"))?.map_or(0, |(revision,)| revision))
    }

    /// Whether any row changed. This and the next two also serve features that keep tables of their own.
    pub fn write(&self, statement: Query) -> Result<bool> {
        self.with_connection(|connection| block_on(statement.execute(connection))).map(|done| done.rows_affected() > 0)
    }

    pub fn rows<T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin>(&self, select: QueryAs<T>) -> Result<Vec<T>> {
        self.with_connection(|connection| block_on(select.fetch_all(connection)))
    }

    pub fn row<T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin>(&self, select: QueryAs<T>) -> Result<Option<T>> {
        Ok(self.rows(select)?.pop())
    }

    fn with_connection<T>(&self, work: impl FnOnce(&mut SqliteConnection) -> sqlx::Result<T>) -> Result<T> {
        let mut slot = self.connection.borrow_mut();
        let connection = match &mut *slot {
            Some(connection) => connection,
            None if self.is_read_only => slot.insert(self.open_read_only()?),
            None => slot.insert(self.open()?),
        };
        Ok(work(connection)?)
    }

    fn open(&self) -> Result<SqliteConnection> {
        files::create_private_directory(&self.directory).map_err(Error::file(&self.directory))?;
        let options = SqliteConnectOptions::new()
            .filename(self.path())
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal)
            .pragma("journal_size_limit", MAX_IDLE_LOG_BYTES.to_string())
            .busy_timeout(BUSY_TIMEOUT)
            .disable_statement_logging();
        let started = std::time::Instant::now();
        for _ in 1..OPEN_ATTEMPTS {
            match block_on(connect(&options)) {
                Err(error) if is_busy(&error) && started.elapsed() < BUSY_TIMEOUT => {
                    std::thread::sleep(BUSY_TIMEOUT / OPEN_ATTEMPTS / 10);
                }
                result => return Ok(result?),
            }
        }
        Ok(block_on(connect(&options))?)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

async fn connect(options: &SqliteConnectOptions) -> sqlx::Result<SqliteConnection> {
    let mut connection = options.connect().await?;
    if version(&mut connection).await? < MIGRATIONS.len() {
        let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
        // Another process may have migrated while we waited for the lock.
        for (index, migration) in MIGRATIONS.iter().enumerate().skip(version(&mut transaction).await?) {
            let script = format!("{migration}\nPRAGMA user_version = {};", index + 1);
            raw_sql(AssertSqlSafe(script)).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
    }
    Ok(connection)
}

async fn version(connection: &mut SqliteConnection) -> sqlx::Result<usize> {
    let (version,): (i64,) = query_as("PRAGMA user_version").fetch_one(connection).await?;
    Ok(usize::try_from(version).unwrap_or_default())
}

fn is_busy(error: &sqlx::Error) -> bool {
    const SQLITE_BUSY: u32 = 5;
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<u32>().ok());
    code.is_some_and(|extended| extended & 0xff == SQLITE_BUSY)
}
