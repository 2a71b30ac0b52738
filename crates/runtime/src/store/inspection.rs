//! A look at the state database that neither makes, migrates nor changes it.

use std::path::PathBuf;

use pollster::block_on;
use sqlx::{ConnectOptions, SqliteConnection, query_as};

use super::traceless::{self, Rest};
use super::{MIGRATIONS, Record, Store};
use crate::{Error, Result};

const SQLITE_CORRUPT: u32 = 11;
const SQLITE_NOTADB: u32 = 26;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Condition {
    Sound { version: usize },
    Damaged(String),
}

impl Store {
    /// The format that this release writes.
    pub const VERSION: usize = MIGRATIONS.len();

    /// Every write fails, and so does every read while there is no file.
    pub fn read_only(directory: PathBuf) -> Self {
        Self { directory, connection: Default::default(), is_read_only: true }
    }

    pub(super) fn open_read_only(&self) -> Result<SqliteConnection> {
        let (options, _) = traceless::options(&self.path()).map_err(Error::file(self.path()))?;
        Ok(block_on(options.connect())?)
    }

    /// Reads the whole file.
    pub fn condition(&self) -> Result<Condition> {
        let rest = Rest::of(&self.path());
        let condition = self.read_condition();
        if matches!(condition, Ok(Condition::Sound { .. })) || rest == Rest::of(&self.path()) {
            return condition;
        }
        // A host came or went during a read that held no lock.
        self.close();
        self.read_condition()
    }

    fn read_condition(&self) -> Result<Condition> {
        let select = query_as("SELECT quick_check, user_version FROM pragma_quick_check, pragma_user_version");
        match self.row::<(String, i64)>(select).map(Option::unwrap_or_default) {
            Ok((finding, version)) if finding == "ok" => {
                Ok(Condition::Sound { version: version.try_into().unwrap_or(0) })
            }
            Ok((finding, _)) => Ok(Condition::Damaged(finding.lines().last().unwrap_or_default().to_owned())),
            Err(Error::Database(sqlx::Error::Database(error))) if is_damage(error.code().as_deref()) => {
                Ok(Condition::Damaged(error.message().to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    /// The newest verdict since then for which a model was called, with its time.
    pub fn last_consultation(&self, since: i64) -> Result<Option<(i64, Record)>> {
        let select = query_as(
            "SELECT created_at, record FROM verdicts
             WHERE created_at >= ? AND json_valid(record) AND record ->> '$.cost.calls' > 0 ORDER BY id DESC LIMIT 1",
        );
        let row: Option<(i64, String)> = self.row(select.bind(since))?;
        Ok(row.and_then(|(time, json)| Some((time, serde_json::from_str(&json).ok()?))))
    }
}

fn is_damage(extended_code: Option<&str>) -> bool {
    let code = extended_code.and_then(|code| code.parse::<u32>().ok());
    code.is_some_and(|code| matches!(code & 0xff, SQLITE_CORRUPT | SQLITE_NOTADB))
}
