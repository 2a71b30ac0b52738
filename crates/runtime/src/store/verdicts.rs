use followthrough_judge::Verdict;
use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};

use super::Store;
use crate::{Result, Usage, secrets};

const MAX_KEPT_VERDICTS: i64 = 20_000;

/// A verdict with what was done about it and what it cost.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub verdict: Verdict,
    pub outcome: Outcome,
    pub request_id: String,
    /// Re-prompts so far, this one included.
    pub attempts: u32,
    pub max_attempts: u32,
    pub cost: Cost,
    pub host: String,
    pub directory: String,
    /// The agent's model.
    pub model: Option<String>,
    /// Why a model call or a verify command gave no result.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    SentBack,
    /// Would have been sent back, but for `judge.observe`.
    Observed,
    /// Unfinished, with no attempt or goal budget left.
    CapReached,
    /// Unfinished, and the last attempt changed nothing.
    NoProgress,
    /// Unfinished, and the host refused our message.
    Undelivered,
    /// Also whatever a newer release records.
    #[serde(other)]
    Stood,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    pub calls: u32,
    pub tokens: Usage,
    /// The host reported no usage, so tokens are reckoned from lengths.
    pub is_estimate: bool,
}

impl Store {
    /// True for the one caller that may judge this stop.
    pub fn claim_stop(&self, session: &str, stop: &str, request: &str, now: i64) -> Result<bool> {
        let insert =
            query("INSERT OR IGNORE INTO verdicts (session_id, stop_id, request_id, created_at) VALUES (?, ?, ?, ?)");
        let is_ours = self.write(insert.bind(session).bind(stop).bind(request).bind(now))?;
        if is_ours {
            self.write(query("DELETE FROM verdicts WHERE id <= last_insert_rowid() - ?").bind(MAX_KEPT_VERDICTS))?;
        }
        Ok(is_ours)
    }

    /// Completes the claim of `record.verdict.id`.
    pub fn save_record(&self, session: &str, record: &Record) -> Result<()> {
        let update =
            query("UPDATE verdicts SET record = ?1, outcome = ?1 ->> 'outcome' WHERE session_id = ?2 AND stop_id = ?3");
        self.write(update.bind(secrets::redacted_json(record)?).bind(session).bind(&record.verdict.id)).map(drop)
    }

    /// Whether the stop was claimed and has no verdict: it is being judged, or its judgement was discarded.
    pub fn is_stop_undecided(&self, session: &str, stop: &str) -> Result<bool> {
        let select = query_as("SELECT record IS NULL FROM verdicts WHERE session_id = ? AND stop_id = ?");
        Ok(self.row(select.bind(session).bind(stop))? == Some((true,)))
    }

    pub fn attempts(&self, session: &str, request: &str) -> Result<u32> {
        let count =
            query_as("SELECT count(*) FROM verdicts WHERE session_id = ? AND request_id = ? AND outcome = 'sent_back'");
        Ok(self.row(count.bind(session).bind(request))?.map_or(0, |(count,)| count))
    }

    /// Visits every readable record with its session and time, oldest first, holding a page at a time.
    pub fn for_each_record(&self, mut visit: impl FnMut(&str, i64, Record)) -> Result<()> {
        let mut after = 0;
        loop {
            let select = query_as(
                "SELECT id, session_id, created_at, record FROM verdicts
                 WHERE id > ? AND record IS NOT NULL ORDER BY id LIMIT 500",
            );
            let rows: Vec<(i64, String, i64, String)> = self.rows(select.bind(after))?;
            let Some((last, ..)) = rows.last() else { return Ok(()) };
            after = *last;
            for (_, session, time, json) in &rows {
                serde_json::from_str(json).into_iter().for_each(|record| visit(session, *time, record));
            }
        }
    }

    /// Each session with the time and the directory of its last verdict, newest first.
    pub fn judged_sessions(&self) -> Result<Vec<(String, i64, String)>> {
        self.rows(query_as(
            "SELECT session_id, created_at, coalesce(record ->> 'directory', '') FROM verdicts
             WHERE id IN (SELECT max(id) FROM verdicts WHERE json_valid(record) GROUP BY session_id) ORDER BY id DESC",
        ))
    }

    /// A session's newest records, newest first.
    pub fn recent_records(&self, session: &str) -> Result<Vec<Record>> {
        let select = query_as(
            "SELECT record FROM verdicts WHERE session_id = ? AND record IS NOT NULL ORDER BY id DESC LIMIT 50",
        );
        let rows: Vec<(String,)> = self.rows(select.bind(session))?;
        // A newer release may have written one that this one cannot read.
        Ok(rows.iter().filter_map(|(json,)| serde_json::from_str(json).ok()).collect())
    }
}
