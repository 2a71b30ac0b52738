//! From a relay's rows to the inbox, each row once.
//!
//! A row's id is written down, then the row is claimed, then kept, and then the note is wiped. So the relay settles a
//! race between machines, and a crash at any point leaves a note from which the next worker goes on.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use followthrough_runtime::now;
use jiff::Timestamp;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;
use uuid::Uuid;

use super::api::{LONG_PATIENCE, PATIENCE};
use super::ledger::{Finding, HOUR_MS, Row};
use super::realtime::Socket;
use super::{Relay, parts};
use crate::transport::{Envelope, Fault, Inbox, Place, Transport};

/// Realtime may drop an event without a word.
const CATCH_UP_INTERVAL: Duration = Duration::from_secs(45);
/// While there is no subscription.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
const FIRST_REJOIN_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_REJOIN_PAUSE: Duration = Duration::from_secs(60);
const PAGE_ROWS: usize = 500;
const MAX_PAGES: usize = 20;
/// The relay's clock is known only from its answer, so the query leaves room for it.
const MAX_SKEW_MS: i64 = 24 * HOUR_MS;

/// The subscription, between two calls.
#[derive(Default)]
pub(super) struct Line {
    /// With the table that it watches.
    socket: Option<(Socket, &'static str)>,
    last_try: Option<Instant>,
    rejoin_pause: Duration,
    is_caught_up: bool,
}

impl Relay<'_> {
    pub(super) async fn wait_and_catch_up(&self, inbox: &dyn Inbox) -> Result<(), Fault> {
        let mut line = self.line.lock().await;
        let is_extended = self.api.has_extensions().await?;
        self.wait(&mut line, table(is_extended)).await;
        line.is_caught_up = false;
        self.catch_up(inbox, is_extended).await?;
        line.is_caught_up = true;
        Ok(())
    }

    async fn wait(&self, line: &mut Line, table: &'static str) {
        line.socket.take_if(|(_, watched)| *watched != table);
        let until_rejoin =
            line.last_try.map_or(Duration::ZERO, |time| line.rejoin_pause.saturating_sub(time.elapsed()));
        match &mut line.socket {
            None if until_rejoin.is_zero() => self.join(line, table).await,
            _ if !line.is_caught_up => {}
            None => tokio::select! {
                () = sleep(until_rejoin.min(POLL_INTERVAL)) => {}
                () = self.announced.notified() => {}
            },
            Some((socket, _)) => tokio::select! {
                outcome = socket.ring() => if let Err(cause) = outcome {
                    tracing::info!("the relay's subscription is lost: {}", self.api.quoted(&cause));
                    line.socket = None;
                },
                () = sleep(CATCH_UP_INTERVAL) => {}
                () = self.announced.notified() => {}
            },
        }
    }

    async fn join(&self, line: &mut Line, table: &'static str) {
        // Also a subscription that is granted and soon ended makes the pause grow.
        let has_lasted = line.last_try.is_none_or(|time| time.elapsed() > 2 * LONGEST_REJOIN_PAUSE);
        line.rejoin_pause =
            if has_lasted { FIRST_REJOIN_PAUSE } else { LONGEST_REJOIN_PAUSE.min(2 * line.rejoin_pause) };
        match Socket::join(&self.api, table).await {
            Ok(socket) => line.socket = Some((socket, table)),
            Err(cause) if line.rejoin_pause < LONGEST_REJOIN_PAUSE => {
                tracing::warn!("the relay is polled for want of a subscription: {}", self.api.quoted(&cause));
            }
            Err(_) => {}
        }
        line.last_try = Some(Instant::now());
    }

    async fn catch_up(&self, inbox: &dyn Inbox, is_extended: bool) -> Result<(), Fault> {
        if let Some(id) = self.ledger.open_claim()? {
            for (_, finding) in self.findings(&[("id", &format!("eq.{id}"))], is_extended).await? {
                self.take(id, finding, inbox, is_extended, true).await?;
            }
            self.ledger.set_open_claim(None)?;
        }
        let earliest = self.ledger.announcements(now())?.iter().map(|it| it.first_at).fold(now(), i64::min);
        let since = format!("gte.{}", Timestamp::from_millisecond(earliest - MAX_SKEW_MS).unwrap_or_default());
        for (id, finding) in self.findings(&[("processed", "eq.false"), ("created_at", &since)], is_extended).await? {
            self.take(id, finding, inbox, is_extended, false).await?;
        }
        Ok(())
    }

    /// Our own rows among those that match, oldest first.
    async fn findings(&self, filters: &[(&str, &str)], is_extended: bool) -> Result<Vec<(Uuid, Finding)>, Fault> {
        let columns = if is_extended { [Row::COLUMNS, Row::EXTENDED_COLUMNS].join(",") } else { Row::COLUMNS.into() };
        let mut findings = Vec::new();
        for page in 0..MAX_PAGES {
            let (limit, offset) = (PAGE_ROWS.to_string(), (page * PAGE_ROWS).to_string());
            let paging = [("select", &*columns), ("order", "created_at.asc"), ("limit", &limit), ("offset", &offset)];
            let (rows, skew) = self.select(table(is_extended), &[filters, &paging].concat(), PATIENCE).await?;
            let announcements = self.ledger.announcements(now())?;
            let readable = rows.iter().filter_map(|row| Row::deserialize(row).ok());
            let examined = readable.map(|row| (row.id, row.examine(&announcements, now(), skew)));
            findings.extend(examined.filter(|(_, finding)| *finding != Finding::Foreign));
            if rows.len() < PAGE_ROWS {
                break;
            }
        }
        Ok(findings)
    }

    pub(super) async fn select(
        &self,
        table: &str,
        query: &[(&str, &str)],
        patience: Duration,
    ) -> Result<(Vec<Value>, i64), Fault> {
        let owner = format!("eq.{}", self.api.subscription.uuid.expose());
        let url = self.api.url(&format!("/rest/v1/{table}"), &[&[("uuid", &*owner)], query].concat());
        let answer = self.api.call(self.api.request(Method::GET, &url).timeout(patience)).await?;
        match answer.body {
            Value::Array(rows) => Ok((rows, answer.skew)),
            _ => Err(self.api.fault(&answer)),
        }
    }

    async fn take(
        &self,
        id: Uuid,
        finding: Finding,
        inbox: &dyn Inbox,
        is_extended: bool,
        is_repeat: bool,
    ) -> Result<(), Fault> {
        let mut claim = json!({ "p_reply_id": id });
        if is_extended {
            claim["p_claimant"] = json!(self.ledger.claimant()?);
        }
        self.ledger.set_open_claim(Some(id))?;
        let outcome = self.api.exchange(self.api.post(&self.rpc("mark_reply_processed"), &claim)).await;
        let had_no_effect = match &outcome {
            Ok(answer) => (300..500).contains(&answer.status),
            Err(silence) => !silence.may_have_arrived,
        };
        if had_no_effect && !is_repeat {
            self.ledger.set_open_claim(None)?;
        }
        let answer = outcome?;
        let is_granted = answer.body.as_bool().filter(|_| answer.status == 200);
        let is_granted = is_granted.ok_or_else(|| self.api.fault(&answer))?;
        // The original does not say who holds a row. After our own unanswered claim, it is taken to be us.
        if is_granted || (is_repeat && !is_extended) {
            match finding {
                Finding::Fresh(incoming) => inbox.keep(incoming)?,
                Finding::Unfit(place, reason) => self.turn_down(id, place, reason).await,
                Finding::Foreign => {}
            }
        }
        Ok(self.ledger.set_open_claim(None)?)
    }

    async fn turn_down(&self, id: Uuid, place: Place, reason: &str) {
        self.note_error(id, reason).await;
        let envelope = Envelope { chat: place.chat, reply_to: Some(place.message), ..Envelope::default() };
        for part in parts(&format!("A reply was not delivered. {reason}")) {
            if let Err(fault) = self.send(&envelope, &part, &[]).await {
                tracing::warn!("a sender was not told that their reply is dropped: {fault}");
            }
        }
    }

    pub(super) async fn recording(&self, file: &str) -> Result<Vec<u8>, Fault> {
        const MISSING: &str = "The relay does not have that recording.";
        let id: Uuid = file.parse().map_err(|_| Fault::Refused(MISSING.to_owned()))?;
        let table = table(self.api.has_extensions().await?);
        let (rows, _) =
            self.select(table, &[("id", &format!("eq.{id}")), ("select", "audio_base64")], LONG_PATIENCE).await?;
        let encoded = rows.first().and_then(|row| row["audio_base64"].as_str());
        let Some(bytes) = encoded.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()) else {
            self.note_error(id, MISSING).await;
            return Err(Fault::Refused(MISSING.to_owned()));
        };
        Ok(bytes)
    }

    async fn note_error(&self, id: Uuid, error: &str) {
        let request = self.api.post(&self.rpc("set_reply_error"), &json!({ "p_reply_id": id, "p_error": error }));
        if let Err(fault) = self.api.call(request).await {
            tracing::warn!("a reply's error is not noted at the relay: {fault}");
        }
    }

    pub(super) fn rpc(&self, name: &str) -> String {
        self.api.url(&format!("/rest/v1/rpc/{name}"), &[])
    }
}

fn table(is_extended: bool) -> &'static str {
    if is_extended { "telegram_inbox" } else { "telegram_replies" }
}
