//! Our tables in the state database.

use std::path::{Path, PathBuf};

use followthrough_runtime::config::RemindersOptions;
use followthrough_runtime::mail::Address;
use followthrough_runtime::store::Store;
use followthrough_runtime::{Result, secrets};
use serde_json::{Value, json};
use sqlx::{query, query_as};

use crate::clock::DAY;
use crate::record::Record;

const NOTICE_LIFETIME: i64 = 30 * DAY;

/// A reminder that may fire, and where.
#[derive(Debug, Clone)]
pub struct Enrolment {
    pub path: PathBuf,
    /// Its host is empty until one has found the session.
    pub address: Address,
    pub digest: String,
    pub options: RemindersOptions,
    /// The letter of the run that is under way.
    pub letter: Option<String>,
}

impl Enrolment {
    pub fn covers(&self, record: &Record) -> bool {
        self.digest == record.digest()
    }
}

type Row = (String, String, String, String, String, String, Option<String>);

#[derive(Clone, Copy)]
pub struct Book<'a>(pub &'a Store);

impl Book<'_> {
    pub fn enrol(self, path: &Path, record: &Record, address: &Address, options: &RemindersOptions) -> Result<()> {
        let upsert = query(
            "INSERT INTO reminders (path, directory, host, session_id, digest, options) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET directory = ?2, host = ?3, session_id = ?4, digest = ?5, options = ?6",
        );
        let upsert = upsert.bind(path.to_string_lossy()).bind(address.directory.to_string_lossy()).bind(&address.host);
        self.0.write(upsert.bind(&record.session).bind(record.digest()).bind(json!(options).to_string())).map(drop)
    }

    pub fn all(self) -> Result<Vec<Enrolment>> {
        self.select(None, None)
    }

    pub fn of_session(self, session: &str) -> Result<Vec<Enrolment>> {
        self.select(Some(session), None)
    }

    pub fn at(self, path: &Path) -> Result<Option<Enrolment>> {
        Ok(self.select(None, Some(path))?.pop())
    }

    fn select(self, session: Option<&str>, path: Option<&Path>) -> Result<Vec<Enrolment>> {
        let select = query_as(
            "SELECT path, directory, host, session_id, digest, options, letter FROM reminders
             WHERE (?1 IS NULL OR session_id = ?1) AND (?2 IS NULL OR path = ?2) ORDER BY rowid",
        );
        let rows: Vec<Row> = self.0.rows(select.bind(session).bind(path.map(Path::to_string_lossy)))?;
        let enrolment = |(path, directory, host, session, digest, options, letter): Row| Enrolment {
            path: path.into(),
            address: Address { host, directory: directory.into(), session },
            digest,
            options: known_options(&options),
            letter,
        };
        Ok(rows.into_iter().map(enrolment).collect())
    }

    pub fn set_letter(self, path: &Path, letter: Option<&str>) -> Result<()> {
        let update = query("UPDATE reminders SET letter = ?1 WHERE path = ?2 AND letter IS NOT ?1");
        self.0.write(update.bind(letter).bind(path.to_string_lossy())).map(drop)
    }

    pub fn strike(self, path: &Path) -> Result<()> {
        self.0.write(query("DELETE FROM reminders WHERE path = ?").bind(path.to_string_lossy())).map(drop)
    }

    pub fn count_run(self, session: &str, letter: &str, now: i64) -> Result<()> {
        self.0.write(query("DELETE FROM reminder_runs WHERE started_at <= ?").bind(now - DAY))?;
        let insert = query("INSERT OR IGNORE INTO reminder_runs (letter, session_id, started_at) VALUES (?, ?, ?)");
        self.0.write(insert.bind(letter).bind(session).bind(now)).map(drop)
    }

    pub fn unattended_runs(self, session: &str, now: i64) -> Result<u32> {
        let count = query_as("SELECT count(*) FROM reminder_runs WHERE session_id = ? AND started_at > ?");
        Ok(self.0.row(count.bind(session).bind(now - DAY))?.map_or(0, |(count,)| count))
    }

    /// The user has shown that they are there.
    pub fn forget_runs(self, session: &str) -> Result<()> {
        self.0.write(query("DELETE FROM reminder_runs WHERE session_id = ?").bind(session)).map(drop)
    }

    /// Replaces the reminder's earlier notice.
    pub fn add_notice(self, path: &Path, address: &Address, text: &str, now: i64) -> Result<()> {
        self.0.write(query("DELETE FROM reminder_notices WHERE created_at < ?").bind(now - NOTICE_LIFETIME))?;
        let upsert = query(
            "INSERT OR REPLACE INTO reminder_notices (path, directory, session_id, created_at, text) VALUES (?, ?, ?, ?, ?)",
        );
        let upsert = upsert.bind(path.to_string_lossy()).bind(address.directory.to_string_lossy());
        self.0.write(upsert.bind(&address.session).bind(now).bind(secrets::redact(text))).map(drop)
    }

    pub fn drop_notice(self, path: &Path) -> Result<()> {
        self.0.write(query("DELETE FROM reminder_notices WHERE path = ?").bind(path.to_string_lossy())).map(drop)
    }

    /// Those of a project, or of one session in it, that no host has shown. They stay for [`Self::take_notices`].
    pub fn unshown_notices(self, directory: &Path, session: Option<&str>) -> Result<Vec<String>> {
        let select = query_as(
            "SELECT rowid, text FROM reminder_notices
             WHERE NOT is_shown AND directory = ?1 AND (?2 IS NULL OR session_id = ?2) ORDER BY rowid",
        );
        let mut notices = Vec::new();
        for (row, text) in self.0.rows::<(i64, String)>(select.bind(directory.to_string_lossy()).bind(session))? {
            if self
                .0
                .write(query("UPDATE reminder_notices SET is_shown = 1 WHERE rowid = ? AND NOT is_shown").bind(row))?
            {
                notices.push(text);
            }
        }
        Ok(notices)
    }

    pub fn take_notices(self, session: &str) -> Result<Vec<String>> {
        let delete = query_as("DELETE FROM reminder_notices WHERE session_id = ? RETURNING text");
        Ok(self.0.rows(delete.bind(session))?.into_iter().map(|(text,)| text).collect())
    }
}

/// A newer release may have stored more keys.
fn known_options(stored: &str) -> RemindersOptions {
    let (mut options, stored) = (json!(RemindersOptions::default()), serde_json::from_str::<Value>(stored));
    let stored = stored.unwrap_or_default();
    for (key, value) in options.as_object_mut().into_iter().flatten().filter(|(key, _)| !stored[key].is_null()) {
        *value = stored[key].clone();
    }
    serde_json::from_value(options).unwrap_or_default()
}
