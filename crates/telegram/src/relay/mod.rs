//! Telegram through a relay: ours, or the original's Supabase deployment, which lacks our extensions.

mod allowance;
mod api;
mod checkup;
mod dialect;
mod ledger;
mod realtime;
mod receiving;
mod sending;

use std::cell::RefCell;
use std::collections::HashMap;

use allowance::Allowance;
use api::Api;
pub use api::Offer;
use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use followthrough_bot::format;
use followthrough_runtime::store::Store;
use ledger::Ledger;
use receiving::Line;
use sending::{Attempt, keyboard};
use serde_json::json;
use tokio::sync::{Mutex, Notify};

use crate::account::Subscription;
use crate::transport::{Button, Envelope, Fault, Inbox, Part, Place, Transport};

pub struct Relay<'a> {
    api: Api,
    ledger: Ledger<'a>,
    allowance: RefCell<Allowance>,
    /// By a digest of the request.
    attempts: RefCell<HashMap<String, Attempt>>,
    line: Mutex<Line>,
    announced: Notify,
}

impl<'a> Relay<'a> {
    /// Contacts no one. `account` is the account's id.
    pub fn new(store: &'a Store, account: &str, subscription: &Subscription) -> Result<Self, Fault> {
        Ok(Self {
            api: Api::new(subscription.clone())?,
            ledger: Ledger::new(store, account),
            allowance: RefCell::default(),
            attempts: RefCell::default(),
            line: Mutex::default(),
            announced: Notify::new(),
        })
    }

    pub async fn offer(&self) -> Result<Offer, Fault> {
        self.api.discover().await
    }

    /// Whether it is a relay, and takes the key.
    pub async fn check(&self) -> Result<(), Fault> {
        self.select("telegram_replies", &[("select", "id"), ("limit", "1")], api::PATIENCE).await.map(drop)
    }
}

#[async_trait(?Send)]
impl Transport for Relay<'_> {
    fn parts(&self, markdown: &str) -> Vec<Part> {
        parts(markdown)
    }

    async fn send(
        &self,
        envelope: &Envelope<'_>,
        part: &Part,
        buttons: &[Vec<Button>],
    ) -> Result<Option<Place>, Fault> {
        let is_extended = self.api.has_extensions().await?;
        let body = match (is_extended, buttons.is_empty()) {
            (true, true) => json!({ "html": [part.formatted] }),
            (true, false) => json!({ "html": [part.formatted], "buttons": keyboard(buttons) }),
            (false, true) => json!({ "text": dialect::text(part) }),
            (false, false) => json!({ "text": dialect::text_in_place_of_buttons(part) }),
        };
        self.notify(envelope, body, is_extended).await
    }

    async fn send_voice(&self, envelope: &Envelope<'_>, ogg_opus: &[u8]) -> Result<Option<Place>, Fault> {
        let body = json!({ "voice_base64": BASE64_STANDARD.encode(ogg_opus) });
        self.notify(envelope, body, self.api.has_extensions().await?).await
    }

    async fn react(&self, place: Place, emoji: &str) -> Result<(), Fault> {
        // The answer decides which headers go.
        self.api.has_extensions().await?;
        let body = json!({ "chat_id": place.chat, "message_id": place.message, "emoji": emoji });
        self.change_message("update-reaction", &body).await
    }

    async fn set_buttons(&self, place: Place, buttons: &[Vec<Button>]) -> Result<(), Fault> {
        if !self.api.has_extensions().await? {
            return Ok(());
        }
        let mut body = json!({ "message_id": place.message });
        if !buttons.is_empty() {
            body["buttons"] = keyboard(buttons);
        }
        self.change_message("edit-message", &body).await
    }

    /// The relay has answered it already.
    async fn answer_press(&self, _press: &str, _text: &str) -> Result<(), Fault> {
        Ok(())
    }

    async fn receive(&self, inbox: &dyn Inbox) -> Result<(), Fault> {
        self.wait_and_catch_up(inbox).await
    }

    async fn fetch(&self, file: &str) -> Result<Vec<u8>, Fault> {
        self.recording(file).await
    }
}

fn parts(markdown: &str) -> Vec<Part> {
    let parts = format::markdown_within(dialect::PART_UNITS, "", markdown, "").into_iter();
    parts.map(|part| Part { formatted: part.html, plain: part.plain }).collect()
}
