//! The rows behind [`crate::mail`]. Each change names the claimant that it expects, so a late one does nothing.

use sqlx::{query, query_as};

use super::{DAY_MS, Store};
use crate::Result;
use crate::mail::{Address, Letter, Listing, Scope, Status};

const KEPT_AFTER_EXPIRY_MS: i64 = 7 * DAY_MS;

/// A letter that has not ended.
#[derive(Debug, Clone)]
pub(crate) struct Waiting {
    pub letter: Letter,
    pub claimant: Option<String>,
}

type LetterRow = (String, String, String, String, i64, String, Option<String>);

/// `None` for content that only a newer release knows.
fn waiting((key, host, directory, session, expires_at, content, claimant): LetterRow) -> Option<Waiting> {
    let (address, content) = (Address { host, directory: directory.into(), session }, serde_json::from_str(&content));
    Some(Waiting { letter: Letter { key, address, expires_at, content: content.ok()? }, claimant })
}

impl Store {
    pub(crate) fn add_letter(&self, Letter { key, address, expires_at, content }: &Letter, now: i64) -> Result<bool> {
        self.write(query("DELETE FROM letters WHERE expires_at < ?").bind(now - KEPT_AFTER_EXPIRY_MS))?;
        let insert = query(
            "INSERT OR IGNORE INTO letters (key, host, directory, session_id, expires_at, content)
             VALUES (?, ?, ?, ?, ?, ?)",
        );
        let insert = insert.bind(key).bind(&address.host).bind(address.directory.to_string_lossy());
        self.write(insert.bind(&address.session).bind(expires_at).bind(serde_json::to_string(content)?))
    }

    pub(crate) fn count_waiting_letters(&self, other_than: &str, now: i64) -> Result<u32> {
        let count = query_as("SELECT count(*) FROM letters WHERE outcome IS NULL AND expires_at > ? AND key != ?");
        Ok(self.row(count.bind(now).bind(other_than))?.map_or(0, |(count,)| count))
    }

    /// Each session's oldest letter of each kind. A reply never waits for a prompt, which may be waiting for it.
    pub(crate) fn first_letters(&self, host: &str) -> Result<Vec<Waiting>> {
        let select = query_as(
            "SELECT key, host, directory, session_id, expires_at, content, claimant FROM letters WHERE id IN (
                 SELECT min(id) FROM letters WHERE outcome IS NULL AND host = ?
                 GROUP BY session_id, content ->> 'kind', content ->> 'inquiry'
             ) ORDER BY id",
        );
        Ok(self.rows(select.bind(host))?.into_iter().filter_map(waiting).collect())
    }

    pub(crate) fn waiting_letter(&self, key: &str) -> Result<Option<Waiting>> {
        let select = query_as(
            "SELECT key, host, directory, session_id, expires_at, content, claimant FROM letters
             WHERE key = ? AND outcome IS NULL",
        );
        Ok(self.row(select.bind(key))?.and_then(waiting))
    }

    pub(crate) fn letter_status(&self, key: &str) -> Result<Option<Status>> {
        let row: Option<(Option<String>,)> =
            self.row(query_as("SELECT outcome FROM letters WHERE key = ?").bind(key))?;
        Ok(row.map(|(outcome,)| outcome.map_or(Ok(Status::Waiting), |json| serde_json::from_str(&json))).transpose()?)
    }

    pub(crate) fn prolong_letter(&self, key: &str, until: i64, now: i64) -> Result<()> {
        let update = query(
            "UPDATE letters SET expires_at = ?1 WHERE key = ?2 AND outcome IS NULL AND expires_at > ?3 AND expires_at < ?1",
        );
        self.write(update.bind(until).bind(key).bind(now)).map(drop)
    }

    pub(crate) fn claim_letter(&self, key: &str, expected: Option<&str>, claimant: &str) -> Result<bool> {
        let update = query("UPDATE letters SET claimant = ? WHERE key = ? AND outcome IS NULL AND claimant IS ?");
        self.write(update.bind(claimant).bind(key).bind(expected))
    }

    pub(crate) fn end_letter(&self, key: &str, claimant: Option<&str>, outcome: &Status) -> Result<bool> {
        let update =
            query("UPDATE letters SET outcome = ?, content = NULL WHERE key = ? AND outcome IS NULL AND claimant IS ?");
        self.write(update.bind(serde_json::to_string(outcome)?).bind(key).bind(claimant))
    }

    pub(crate) fn add_mailbox(&self, Listing { id, host, directory, scope, .. }: &Listing) -> Result<()> {
        let insert = query("INSERT INTO mailboxes (id, host, directory, scope) VALUES (?, ?, ?, ?)");
        let insert = insert.bind(id).bind(host).bind(directory.to_string_lossy());
        self.write(insert.bind(serde_json::to_string(scope)?)).map(drop)
    }

    pub(crate) fn set_mailbox_scope(&self, id: &str, scope: &Scope) -> Result<()> {
        let update = query("UPDATE mailboxes SET scope = ? WHERE id = ?");
        self.write(update.bind(serde_json::to_string(scope)?).bind(id)).map(drop)
    }

    pub(crate) fn admit_reminders(&self, id: &str) -> Result<()> {
        self.write(query("UPDATE mailboxes SET takes_reminders = 1 WHERE id = ?").bind(id)).map(drop)
    }

    /// Oldest first, the closed ones too.
    pub(crate) fn mailboxes(&self) -> Result<Vec<Listing>> {
        let rows =
            self.rows(query_as("SELECT id, host, directory, scope, takes_reminders FROM mailboxes ORDER BY rowid"))?;
        let listing = |(id, host, directory, scope, takes_reminders): (String, String, String, String, bool)| {
            Some(Listing {
                id,
                host,
                directory: directory.into(),
                scope: serde_json::from_str(&scope).ok()?,
                takes_reminders,
            })
        };
        Ok(rows.into_iter().filter_map(listing).collect())
    }

    pub(crate) fn remove_mailbox(&self, id: &str) -> Result<()> {
        self.write(query("DELETE FROM session_homes WHERE mailbox = ?").bind(id))?;
        self.write(query("DELETE FROM mailboxes WHERE id = ?").bind(id)).map(drop)
    }

    pub(crate) fn session_home(&self, host: &str, session: &str) -> Result<Option<String>> {
        let select = query_as("SELECT mailbox FROM session_homes WHERE host = ? AND session_id = ?");
        Ok(self.row(select.bind(host).bind(session))?.map(|(mailbox,)| mailbox))
    }

    pub(crate) fn set_session_home(&self, host: &str, session: &str, mailbox: &str) -> Result<()> {
        let upsert = query("INSERT OR REPLACE INTO session_homes (host, session_id, mailbox) VALUES (?, ?, ?)");
        self.write(upsert.bind(host).bind(session).bind(mailbox)).map(drop)
    }
}
