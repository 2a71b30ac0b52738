//! `followthrough telegram`.

mod own_bot;
mod relay;
mod status;
mod token;
mod user_config;

use std::time::{Duration, Instant};

use clap::Subcommand;
use followthrough_runtime::{Error, Workspace};
use followthrough_telegram::account::Account;
use followthrough_telegram::roster;
pub(crate) use own_bot::webhook_host;

use crate::{Failure, Terminal};

const SETUP_HELP: &str = "The bot's token comes from a hidden prompt, stdin, TELEGRAM_BOT_TOKEN or your config.

Examples:
  followthrough telegram setup
  followthrough telegram setup < token.txt
  followthrough telegram setup --relay https://relay.example.com";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Connect your own bot or a relay, and pair a person with it
    #[command(after_help = SETUP_HELP)]
    Setup(Setup),
    /// Show who is paired, whether Telegram is reached, and what waits
    #[command(after_help = "Example:\n  followthrough telegram status")]
    Status,
    /// Stop a person from getting results and sending replies
    #[command(after_help = "Example:\n  followthrough telegram unpair 123456789")]
    Unpair {
        /// Their number, as `status` shows it
        id: i64,
    },
}

#[derive(clap::Args)]
struct Setup {
    /// Use this Bot API server in place of Telegram's
    #[arg(long, value_name = "URL", conflicts_with = "relay")]
    api_root: Option<String>,
    /// Remove the bot's webhook without asking, which breaks whatever relies on it
    #[arg(long, conflicts_with = "relay")]
    delete_webhook: bool,
    /// Use the relay at this address in place of a bot of your own
    #[arg(long, value_name = "URL")]
    relay: Option<String>,
    /// The public key of a relay that runs on Supabase's functions
    #[arg(long, value_name = "KEY", requires = "relay")]
    anon_key: Option<String>,
    /// How long to wait for the pairing; with 0, it goes on in the background
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(..=600))]
    timeout: u64,
}

pub(crate) fn run(arguments: &Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    match &arguments.command {
        Command::Setup(setup) => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|error| Error::Usage(format!("cannot use the network: {error}")))?;
            match &setup.relay {
                Some(url) => runtime.block_on(relay::set_up(url, setup, terminal)),
                None => runtime.block_on(own_bot::set_up(setup, terminal)),
            }
        }
        Command::Status => status::show(terminal),
        Command::Unpair { id } => status::unpair(*id, terminal),
    }
}

impl Setup {
    /// Looks again and again, until there is something to see or the time is up.
    async fn wait<T>(
        &self,
        interval: Duration,
        mut look: impl AsyncFnMut() -> Result<Option<T>, Failure>,
    ) -> Result<Option<T>, Failure> {
        let deadline = Instant::now() + Duration::from_secs(self.timeout);
        while Instant::now() < deadline {
            tokio::time::sleep(interval).await;
            if let Some(seen) = look().await? {
                return Ok(Some(seen));
            }
        }
        Ok(None)
    }
}

/// This directory's account, then those of the hosts, whose plugin options are not seen from here.
fn accounts(workspace: &Workspace) -> Vec<Account> {
    let options = &workspace.config.options;
    let own = Account::of(options).ok().filter(|_| options.telegram.enabled);
    let mut others = roster::accounts(&workspace.environment);
    others.retain(|other| own.as_ref().is_none_or(|own| own.id != other.id));
    own.into_iter().chain(others).collect()
}

fn failure(cause: impl ToString) -> Failure {
    Failure::Message(cause.to_string())
}
