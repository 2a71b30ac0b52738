use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use sqlx::{query, query_as};

use super::Store;
use crate::{Result, process};

/// Far beyond the longest model call, so a row this old is an orphan even if its process id is in use again.
const MAX_AGE_MS: i64 = 60 * 60 * 1000;

/// A child session that we make for one model call. It is noted before it exists, so a unique title names it.
#[derive(Debug, Clone, PartialEq)]
pub struct HiddenSession {
    pub title: String,
    pub parent_id: String,
}

impl HiddenSession {
    pub fn new(host: &str, parent: &str, now: i64) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
        Self { title: format!("Followthrough {now}-{process}-{serial} ({host})"), parent_id: parent.to_owned() }
    }

    /// One version of OpenCode cannot see the other's sessions.
    pub fn is_of(&self, host: &str) -> bool {
        self.title.ends_with(&format!("({host})"))
    }
}

impl Store {
    pub fn note_hidden_session(&self, session: &HiddenSession, directory: &Path, now: i64) -> Result<()> {
        let insert = query(
            "INSERT INTO hidden_sessions (title, parent_id, directory, owner_pid, created_at) VALUES (?, ?, ?, ?, ?)",
        );
        let insert = insert.bind(&session.title).bind(&session.parent_id).bind(directory.to_string_lossy());
        self.write(insert.bind(std::process::id()).bind(now)).map(drop)
    }

    pub fn forget_hidden_session(&self, session: &HiddenSession) -> Result<()> {
        self.write(query("DELETE FROM hidden_sessions WHERE title = ?").bind(&session.title)).map(drop)
    }

    /// A project's hidden sessions whose owner is gone.
    pub fn orphaned_hidden_sessions(&self, directory: &Path, now: i64) -> Result<Vec<HiddenSession>> {
        if !self.path().exists() {
            return Ok(Vec::new());
        }
        let select =
            query_as("SELECT title, parent_id, owner_pid, created_at FROM hidden_sessions WHERE directory = ?");
        let rows: Vec<(String, String, u32, i64)> = self.rows(select.bind(directory.to_string_lossy()))?;
        let orphans =
            rows.into_iter().filter(|(.., pid, created)| now - created > MAX_AGE_MS || !process::is_running(*pid));
        Ok(orphans.map(|(title, parent_id, ..)| HiddenSession { title, parent_id }).collect())
    }
}
