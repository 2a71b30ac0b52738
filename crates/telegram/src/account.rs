//! Whom the options make us on Telegram: the user's own bot, or a subscriber of a relay.

use followthrough_runtime::config::{Options, Secret, TelegramOptions, WhisperOptions};
use followthrough_runtime::text::sha256;

pub const NOTIFY_PATH: &str = "/functions/v1/send-notify";
/// A relay that needs no key is given a plain word, which must stay in the user's text.
const SHORTEST_KEY: usize = 20;

/// Holds secrets, so it is never serialised. Two are equal when the worker would treat them alike.
#[derive(Debug, Clone, PartialEq)]
pub struct Account {
    /// No secret. It outlasts a new token for the same bot, so people stay paired.
    pub id: String,
    pub route: Route,
    pub allowed_users: Vec<i64>,
    pub receives_replies: bool,
    pub whisper: WhisperOptions,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    Bot { token: Secret, api_root: String },
    Relay(Subscription),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subscription {
    /// In lower case.
    pub uuid: Secret,
    /// With no slash at its end.
    pub base_url: String,
    pub notify_url: String,
    pub key: Secret,
}

/// Telegram is on, but the options lead nowhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unfinished {
    #[error("Telegram is on, but has no bot. Run `followthrough telegram setup`.")]
    NoBot,
    #[error(
        "Telegram has a `uuid` but no relay, and Followthrough has no hosted one. Run `followthrough telegram setup` \
         to use a bot of your own, or set `supabaseUrl` and `supabaseAnonKey` to a relay that you run."
    )]
    NoRelay,
    #[error("Telegram's relay needs `{0}` too. Set it, or run `followthrough telegram setup --relay URL`.")]
    Missing(&'static str),
}

impl Account {
    /// Whether Telegram is on is the caller's question. A token wins over a relay.
    pub fn of(options: &Options) -> Result<Self, Unfinished> {
        let telegram = &options.telegram;
        let route = match &telegram.bot_token {
            Some(token) => {
                Route::Bot { token: token.clone(), api_root: telegram.api_root.trim_end_matches('/').into() }
            }
            None => Route::Relay(Subscription::of(telegram)?),
        };
        Ok(Self {
            id: route.id(),
            route,
            allowed_users: telegram.allowed_users.clone(),
            receives_replies: telegram.receive_replies,
            whisper: options.whisper.clone(),
        })
    }

    /// The text without this account's own secrets, which `secrets::redact` cannot all know by their shape.
    pub fn scrub(&self, text: &str) -> String {
        match &self.route {
            Route::Bot { token, .. } => {
                // The digits are public, so the key alone is the whole secret.
                let key = token.expose().split_once(':').map(|(_, key)| key).filter(|key| key.len() >= SHORTEST_KEY);
                let text = text.replace(token.expose(), "[redacted]");
                key.map(|key| text.replace(key, "[redacted]")).unwrap_or(text)
            }
            Route::Relay(subscription) => subscription.scrub(text),
        }
    }
}

impl Route {
    fn id(&self) -> String {
        match self {
            // The digits are the bot's public user id.
            Self::Bot { token, api_root } => {
                let bot = token.expose().split(':').next().unwrap_or_default();
                format!("bot-{bot}-{}", &fingerprint(api_root)[..8])
            }
            Self::Relay(Subscription { uuid, base_url, .. }) => {
                format!("relay-{}", fingerprint(&format!("{base_url} {}", uuid.expose())))
            }
        }
    }
}

impl Subscription {
    fn of(options: &TelegramOptions) -> Result<Self, Unfinished> {
        let [stated_base, notify_url] = [&options.supabase_url, &options.service_url]
            .map(|url| url.as_deref().map(|url| url.trim_end_matches('/')));
        if stated_base.or(notify_url).is_none() {
            return Err(if options.uuid.is_some() { Unfinished::NoRelay } else { Unfinished::NoBot });
        }
        let base_url = stated_base.or_else(|| notify_url?.strip_suffix(NOTIFY_PATH));
        let base_url = base_url.ok_or(Unfinished::Missing("supabaseUrl"))?.to_owned();
        Ok(Self {
            uuid: options.uuid.as_ref().ok_or(Unfinished::Missing("uuid"))?.expose().to_ascii_lowercase().into(),
            key: options.supabase_anon_key.clone().ok_or(Unfinished::Missing("supabaseAnonKey"))?,
            notify_url: notify_url.map_or_else(|| format!("{base_url}{NOTIFY_PATH}"), str::to_owned),
            base_url,
        })
    }

    pub(crate) fn scrub(&self, text: &str) -> String {
        let (uuid, key) = (self.uuid.expose(), self.key.expose());
        let secrets = [uuid, &uuid.to_ascii_uppercase(), key].map(str::to_owned);
        let secrets = secrets.iter().filter(|secret| secret.len() >= SHORTEST_KEY);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[redacted]"))
    }
}

pub(crate) fn fingerprint(text: &str) -> String {
    sha256(text)[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use followthrough_runtime::config::Config;
    use serde_json::{Value, json};

    use super::*;

    const UUID: &str = "0b6f1c1e-7a52-4d0e-9c3b-5e8f2a4d6c71";

    fn account(telegram: Value) -> Result<Account, Unfinished> {
        let mut config = Config::default();
        config.apply("test", &json!({ "telegram": telegram }));
        Account::of(&config.options)
    }

    #[test]
    fn a_bot_keeps_its_id_under_a_new_token_and_wins_over_a_relay() {
        let id = |telegram| account(telegram).unwrap().id;
        let first = id(json!({ "botToken": "42:old" }));
        assert_eq!(first, id(json!({ "botToken": "42:new", "uuid": UUID, "apiRoot": "https://api.telegram.org/" })));
        assert_ne!(first, id(json!({ "botToken": "43:old" })));
        assert_ne!(first, id(json!({ "botToken": "42:old", "apiRoot": "http://localhost:8081" })));
    }

    #[test]
    fn a_token_is_removed_also_without_its_digits() {
        let key = "k".repeat(35);
        let account = account(json!({ "botToken": format!("42:{key}") })).unwrap();
        assert_eq!(account.scrub(&format!("42:{key}, 42%3A{key}, {key}")), "[redacted], 42%3A[redacted], [redacted]");
    }

    #[test]
    fn either_address_of_a_relay_gives_the_other() {
        let by_base = account(json!({ "uuid": UUID, "supabaseUrl": "https://a.example/", "supabaseAnonKey": "k" }));
        let url = "https://a.example/functions/v1/send-notify";
        assert_eq!(by_base, account(json!({ "uuid": UUID.to_uppercase(), "serviceUrl": url, "supabaseAnonKey": "k" })));
        let account = by_base.unwrap();
        assert!(!format!("{account:?}").contains(&UUID[..8]));
        assert_eq!(account.scrub(&format!("ask {UUID}")), "ask [redacted]");
    }

    #[test]
    fn what_is_missing_is_named() {
        for (telegram, expected) in [
            (json!(true), Unfinished::NoBot),
            (json!({ "uuid": UUID }), Unfinished::NoRelay),
            (json!({ "supabaseUrl": "https://a.example" }), Unfinished::Missing("uuid")),
            (json!({ "uuid": UUID, "supabaseUrl": "https://a.example" }), Unfinished::Missing("supabaseAnonKey")),
            (json!({ "uuid": UUID, "serviceUrl": "https://a.example/notify" }), Unfinished::Missing("supabaseUrl")),
        ] {
            assert_eq!(account(telegram), Err(expected));
        }
    }
}
