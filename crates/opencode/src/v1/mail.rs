//! Letters on OpenCode 1. It takes a message id, but orders a session by them, so a letter is known by a mark.

use std::time::Duration;

use followthrough_runtime::mail::{Claim, Status};
use followthrough_runtime::{Host, Result, Speaker};
use followthrough_transcript::Reminder;
use serde_json::{Value, json};

use super::{OpenCode1, message_body};
use crate::{LETTER_KEY, is_not_found, items};

/// The host stores a prompt after it has accepted it, and may still refuse it then.
const STORING_PATIENCE_MS: u64 = 30_000;
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
const NEWEST_MESSAGES: usize = 12;

impl OpenCode1 {
    pub(super) async fn send_letter(&self, claim: &Claim, text: &str, fallback: &Speaker) -> Result<Status> {
        let (session, mark) = (&claim.letter.address.session, claim.letter.mark());
        let is_marked =
            |message: &Value| items(&message["parts"]).iter().any(|part| part["metadata"][LETTER_KEY] == mark);
        let entries = match self.history.entries(session).await {
            Err(error) if is_not_found(&error) => return Ok(Status::session_deleted()),
            entries => entries?,
        };
        if claim.is_repeat && self.history.has_message(session, is_marked).await? {
            return Ok(Status::Delivered);
        }
        if let Some(reminder) = Reminder::read(text).filter(|_| claim.letter.content.is_reminder()) {
            // A power cut can take our claim with it.
            if entries.iter().any(|entry| entry.reminder() == Some(reminder)) {
                return Ok(Status::Delivered);
            }
            if !self.info(session).await?["revert"].is_null() {
                return Ok(Status::undo_pending());
            }
        }
        let speaker = entries.into_iter().rev().find_map(|entry| entry.speaker).unwrap_or_else(|| fallback.clone());
        let body = message_body(&speaker, json!({ "type": "text", "text": text, "metadata": { LETTER_KEY: mark } }));
        self.refusals.borrow_mut().remove(session);
        self.client.session("client.session.promptAsync", session, body).await?;

        // From here on an error would have it sent again, while the first may yet arrive.
        let (sent_at, newest) =
            (self.now(), json!({ "path": { "id": session }, "query": { "limit": NEWEST_MESSAGES } }));
        while self.now().abs_diff(sent_at) < STORING_PATIENCE_MS {
            self.link.within(LOOK_INTERVAL, self.sessions.next_start(session)).await;
            let refusal = self.refusals.borrow_mut().remove(session);
            match (self.client.call("client.session.messages", newest.clone()).await, refusal) {
                (Ok(messages), _) if items(&messages).iter().any(is_marked) => return Ok(Status::Delivered),
                (Err(error), _) if is_not_found(&error) => return Ok(Status::session_deleted()),
                (_, Some(cause)) => return Ok(Status::Failed(format!("OpenCode refused it: {cause}"))),
                _ => {}
            }
        }
        Ok(Status::Failed("OpenCode did not confirm it, so it may not have arrived.".into()))
    }
}
