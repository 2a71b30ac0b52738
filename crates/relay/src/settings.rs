//! The command line and the environment.

use std::net::{AddrParseError, SocketAddr};
use std::ops::RangeInclusive;

use axum::http::Uri;
use clap::Parser;
use followthrough_bot::DEFAULT_API_ROOT;

use crate::{StartError, sha256_hex};

const SECRETS_HELP: &str = "Secrets come only from the environment:
  DATABASE_URL             postgres://USER:PASSWORD@HOST/DATABASE
  TELEGRAM_BOT_TOKEN       From @BotFather
  TELEGRAM_WEBHOOK_SECRET  Optional: by default it is derived from the token";

/// Lets several machines, or a team, share one Telegram bot.
#[derive(Debug, Parser)]
#[command(name = "followthrough-relay", version, after_help = SECRETS_HELP)]
pub struct Settings {
    /// The address to serve plain HTTP on
    #[arg(long, env = "RELAY_LISTEN", default_value = "127.0.0.1:8080", value_name = "IP:PORT", value_parser = address)]
    pub(crate) listen: SocketAddr,
    /// Where Telegram reaches this relay. Registers the bot's webhook, in place of any other
    #[arg(long, env = "RELAY_PUBLIC_URL", value_name = "URL", value_parser = base_url)]
    pub(crate) public_url: Option<String>,
    /// The Telegram user ids that may subscribe and reply [default: anyone]
    #[arg(long, env = "RELAY_ALLOWED_USERS", value_name = "ID,ID", value_delimiter = ',', value_parser = user_id)]
    pub(crate) allowed_users: Vec<i64>,
    /// The most websockets at once
    #[arg(long, env = "RELAY_MAX_SOCKETS", default_value_t = 10_000, value_name = "N")]
    #[arg(value_parser = |text: &str| count(text, 1..=1_000_000))]
    pub(crate) max_sockets: u32,
    /// The most database connections, the one that listens included
    #[arg(long, env = "RELAY_POOL_SIZE", default_value_t = 7, value_name = "N")]
    #[arg(value_parser = |text: &str| count(text, 2..=1000))]
    pub(crate) pool_size: u32,
    /// The Bot API server
    #[arg(long, env = "TELEGRAM_API_ROOT", default_value = DEFAULT_API_ROOT, value_name = "URL")]
    #[arg(value_parser = |text: &str| Ok::<_, String>(text.trim().to_owned()))]
    pub(crate) api_root: String,
}

impl Settings {
    pub(crate) fn allows(&self, user_id: i64) -> bool {
        self.allowed_users.is_empty() || self.allowed_users.contains(&user_id)
    }
}

/// Every value is trimmed, since an env file that was saved on Windows ends each with a carriage return.
fn address(text: &str) -> Result<SocketAddr, AddrParseError> {
    text.trim().parse()
}

fn count(text: &str, range: RangeInclusive<u32>) -> Result<u32, String> {
    let fault = || format!("give a number from {} to {}", range.start(), range.end());
    text.trim().parse().ok().filter(|count| range.contains(count)).ok_or_else(fault)
}

fn user_id(text: &str) -> Result<i64, &'static str> {
    text.trim().parse().ok().filter(|id| *id > 0).ok_or("give numeric user ids, not @names")
}

fn base_url(text: &str) -> Result<String, &'static str> {
    let text = text.trim().trim_end_matches('/');
    match text.parse::<Uri>() {
        Ok(uri) if matches!(uri.scheme_str(), Some("https" | "http")) && uri.query().is_none() => Ok(text.to_owned()),
        _ => Err("give the relay's base URL, such as https://relay.example.com"),
    }
}

pub(crate) struct Secrets {
    pub database_url: String,
    pub bot_token: String,
    pub webhook_secret: String,
}

impl Secrets {
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Self, StartError> {
        let optional = |name| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let usage = |problem: &str| StartError::Usage(problem.to_owned());
        let database_url = optional("DATABASE_URL")
            .filter(|url| url.starts_with("postgres://") || url.starts_with("postgresql://"))
            .ok_or_else(|| usage("set DATABASE_URL to postgres://USER:PASSWORD@HOST/DATABASE"))?;
        let bot_token = optional("TELEGRAM_BOT_TOKEN")
            .ok_or_else(|| usage("set TELEGRAM_BOT_TOKEN to the token from @BotFather"))?;
        // Replicas agree on it untold, and it does not reveal the token.
        let webhook_secret = optional("TELEGRAM_WEBHOOK_SECRET")
            .unwrap_or_else(|| sha256_hex(format!("followthrough-relay webhook {bot_token}").as_bytes()));
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if !(16..=256).contains(&webhook_secret.len()) || !webhook_secret.bytes().all(is_allowed) {
            return Err(usage("TELEGRAM_WEBHOOK_SECRET must be 16 to 256 of A-Z, a-z, 0-9, _ and -, or be left unset"));
        }
        Ok(Self { database_url, bot_token, webhook_secret })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_end_in_a_carriage_return() {
        let line = "relay --listen=127.0.0.1:9 --allowed-users=1,2 --max-sockets=3 --pool-size=4 --api-root=http://a \
                    --public-url=https://b";
        let read = |end| {
            format!("{:?}", Settings::try_parse_from(line.split(' ').map(|word| format!("{word}{end}"))).unwrap())
        };
        assert_eq!(read("\r"), read(""));
        assert!(Settings::try_parse_from(["relay", "--pool-size=1"]).unwrap_err().to_string().contains("2 to 1000"));
    }
}
