//! The Telegram relay, for several machines or a team on one bot.
//!
//! `send` carries notifications to Telegram, `telegram` stores what comes back, and clients get those rows from `rest`
//! and `realtime`. Replicas share nothing but the database. `docs/relay-protocol.md` has the protocol.

mod cleanup;
mod database;
mod http;
mod realtime;
mod rest;
mod row;
mod send;
mod server;
mod settings;
mod telegram;

use std::sync::Arc;

use followthrough_bot::{Bot, BotError, Pacer};
use sha2::{Digest, Sha256};
use sqlx::PgPool;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::realtime::{Feed, Hub};
pub use crate::realtime::{Frame, Version};
pub use crate::rest::Selection;
use crate::settings::Secrets;
pub use crate::settings::Settings;

/// Why the relay did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("{0}")]
    Usage(String),
    #[error("cannot connect to the database ({0}); check DATABASE_URL")]
    Connect(sqlx::Error),
    #[error("cannot set up the tables ({0}); DATABASE_URL must name a role that owns them or may create them")]
    Migrate(sqlx::Error),
    #[error("LISTEN does not work ({0}); connect directly, or through a pooler in session mode, not transaction mode")]
    Listen(String),
    #[error(transparent)]
    Telegram(#[from] BotError),
    #[error("cannot serve ({0}); choose another address with --listen")]
    Serve(#[from] std::io::Error),
}

impl StartError {
    pub fn exit_code(&self) -> u8 {
        if matches!(self, Self::Usage(_) | Self::Telegram(BotError::Setup(_))) { 2 } else { 1 }
    }
}

struct Relay {
    settings: Settings,
    webhook_secret: String,
    pool: PgPool,
    bot: Bot,
    bot_name: String,
    pacer: Pacer,
    hub: Arc<Hub>,
    sockets: Arc<Semaphore>,
    large_bodies: Arc<Semaphore>,
}

/// Serves until SIGTERM or Ctrl-C.
pub async fn run(settings: Settings) -> Result<(), StartError> {
    let secrets = Secrets::read(|name| std::env::var(name).ok())?;
    let bot = Bot::new(&settings.api_root, &secrets.bot_token)?;
    let bot_name = bot.get_me().await?.username.unwrap_or_default();
    let listener = TcpListener::bind(settings.listen).await?;
    let pool = database::open(&secrets.database_url, settings.pool_size).await?;
    let hub = Arc::new(Hub::default());
    let feed = Feed::start(pool.clone(), hub.clone()).await?;
    if let Some(url) = &settings.public_url {
        bot.set_webhook(&format!("{url}{}", telegram::WEBHOOK_PATH), &secrets.webhook_secret).await?;
        if let Err(error) = bot.set_my_commands(&telegram::COMMANDS).await {
            tracing::warn!("cannot set the bot's menu: {error}");
        }
    }
    let relay = Arc::new(Relay {
        sockets: Arc::new(Semaphore::new(settings.max_sockets as usize)),
        large_bodies: Arc::new(Semaphore::new(http::MAX_LARGE_BODIES)),
        webhook_secret: secrets.webhook_secret,
        pacer: Pacer::default(),
        settings,
        pool,
        bot,
        bot_name,
        hub,
    });
    tokio::spawn(feed.run());
    tokio::spawn(cleanup::run(relay.clone()));
    Ok(server::serve(listener, relay).await?)
}

fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
