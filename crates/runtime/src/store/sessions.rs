//! What lasts for a session: its switch, guidance, goal, dismissed rules and keepsakes.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::{query, query_as};

use super::Store;
use crate::judging::Goal;
use crate::{Result, secrets};

/// Small and large keepsakes have a limit each, so that bulk never pushes out a running session's marks.
const MAX_SMALL_KEEPSAKES: u32 = 5000;
const SMALL_KEEPSAKE_BYTES: u32 = 2048;
const MAX_LARGE_KEEPSAKES_BYTES: u32 = 32 << 20;
/// Pruning reads every row, and a hook has milliseconds.
const WRITES_BETWEEN_PRUNINGS: i64 = 64;

impl Store {
    pub fn is_off(&self, session: &str) -> Result<bool> {
        Ok(self.row(query_as("SELECT is_off FROM sessions WHERE id = ?").bind(session))? == Some((true,)))
    }

    pub fn set_off(&self, session: &str, is_off: bool) -> Result<()> {
        let upsert = query("INSERT INTO sessions (id, is_off) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET is_off = ?2");
        self.write(upsert.bind(session).bind(is_off)).map(drop)
    }

    pub fn guidance(&self, session: &str) -> Result<Option<String>> {
        let select = query_as("SELECT guidance FROM sessions WHERE id = ?").bind(session);
        Ok(self.row(select)?.and_then(|(guidance,)| guidance))
    }

    pub fn set_guidance(&self, session: &str, guidance: Option<&str>) -> Result<()> {
        let upsert =
            query("INSERT INTO sessions (id, guidance) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET guidance = ?2");
        self.write(upsert.bind(session).bind(guidance.map(secrets::redact))).map(drop)
    }

    pub fn goal(&self, session: &str) -> Result<Option<Goal>> {
        self.json(query_as("SELECT goal FROM sessions WHERE id = ? AND goal IS NOT NULL").bind(session))
    }

    pub fn set_goal(&self, session: &str, goal: Option<&Goal>) -> Result<()> {
        let upsert = query("INSERT INTO sessions (id, goal) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET goal = ?2");
        self.write(upsert.bind(session).bind(goal.map(secrets::redacted_json).transpose()?)).map(drop)
    }

    pub fn dismissed_rules(&self, session: &str, request: &str) -> Result<Vec<String>> {
        let select = query_as("SELECT rule FROM dismissals WHERE session_id = ? AND request_id = ?");
        Ok(self.rows(select.bind(session).bind(request))?.into_iter().map(|(rule,)| rule).collect())
    }

    pub fn dismiss_rule(&self, session: &str, request: &str, rule: &str) -> Result<()> {
        let insert = query("INSERT OR IGNORE INTO dismissals (session_id, request_id, rule) VALUES (?, ?, ?)");
        self.write(insert.bind(session).bind(request).bind(rule)).map(drop)
    }

    pub fn keepsake<T: DeserializeOwned>(&self, session: &str, kind: &str) -> Result<Option<T>> {
        self.json(query_as("SELECT content FROM keepsakes WHERE session_id = ? AND kind = ?").bind(session).bind(kind))
    }

    /// Replaces the session's keepsake of that kind. Secrets are removed, long tool output is cut, and old keepsakes are pruned.
    pub fn keep(&self, session: &str, kind: &str, content: &impl Serialize, now: i64) -> Result<()> {
        let upsert = query_as(
            "INSERT OR REPLACE INTO keepsakes (session_id, kind, updated_at, content) VALUES (?, ?, ?, ?) RETURNING rowid",
        );
        let row = self.row(upsert.bind(session).bind(kind).bind(now).bind(secrets::abridged_json(content)?))?;
        self.prune_keepsakes_after(row)
    }

    /// Each write takes the next row id, so those count the writes and order them, whatever the clock says.
    fn prune_keepsakes_after(&self, written: Option<(i64,)>) -> Result<()> {
        if written.is_none_or(|(row,)| row % WRITES_BETWEEN_PRUNINGS != 0) {
            return Ok(());
        }
        let delete = query(
            "DELETE FROM keepsakes WHERE rowid IN (
                 SELECT id FROM (
                     SELECT id, is_small, count(*) OVER newer AS place, sum(bytes) OVER newer - bytes AS bytes_before
                     FROM (SELECT rowid AS id, octet_length(content) AS bytes, octet_length(content) <= ? AS is_small FROM keepsakes)
                     WINDOW newer AS (PARTITION BY is_small ORDER BY id DESC)
                 ) WHERE iif(is_small, place > ?, bytes_before > ?)
             )",
        );
        self.write(delete.bind(SMALL_KEEPSAKE_BYTES).bind(MAX_SMALL_KEEPSAKES).bind(MAX_LARGE_KEEPSAKES_BYTES))
            .map(drop)
    }

    /// Whether this is the first claim to `name`, in any process, and at most the `limit`th in its `group`.
    pub fn claim_once(&self, session: &str, group: &str, name: &str, limit: u32, now: i64) -> Result<bool> {
        let insert = query_as(
            "INSERT OR IGNORE INTO keepsakes (session_id, kind, updated_at, content) SELECT ?1, ?2 || ?3, ?5, 'true'
             WHERE (SELECT count(*) FROM keepsakes WHERE session_id = ?1 AND instr(kind, ?2) = 1) < ?4 RETURNING rowid",
        );
        let row = self.row(insert.bind(session).bind(format!("{group}/")).bind(name).bind(limit).bind(now))?;
        self.prune_keepsakes_after(row).map(|()| row.is_some())
    }

    /// Keeps the verdicts, which are history.
    pub fn forget_session(&self, session: &str) -> Result<()> {
        self.write(query("DELETE FROM sessions WHERE id = ?").bind(session))?;
        self.write(query("DELETE FROM dismissals WHERE session_id = ?").bind(session))?;
        self.write(query("DELETE FROM keepsakes WHERE session_id = ?").bind(session)).map(drop)
    }

    pub(super) fn json<T: DeserializeOwned>(&self, select: super::QueryAs<(String,)>) -> Result<Option<T>> {
        Ok(self.row(select)?.map(|(json,)| serde_json::from_str(&json)).transpose()?)
    }
}
