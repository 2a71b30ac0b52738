//! `followthrough telegram setup`, for the user's own bot.

use std::time::Duration;

use followthrough_bot::Bot;
use followthrough_runtime::jobs::{self, seat};
use followthrough_runtime::{Workspace, now};
use followthrough_telegram::account::{Account, Route};
use followthrough_telegram::book::{Book, CODE_LIFETIME};
use followthrough_telegram::{roster, wake_up_job};
use serde_json::Value;

use super::status::{name_of, say_what_is_next};
use super::{Setup, accounts, failure, token, user_config};
use crate::{Failure, Terminal, asking, printable};

const LOOK_INTERVAL: Duration = Duration::from_millis(200);

pub(super) async fn set_up(setup: &Setup, terminal: &mut Terminal<'_>) -> Result<(), Failure> {
    let users = user_config::open(&terminal.environment)?;
    let known = accounts(&terminal.workspace());
    let in_use =
        known.iter().chain(&Account::of(&users.config.options).ok()).find_map(|account| match &account.route {
            Route::Bot { token, api_root } => Some((token.clone(), api_root.clone())),
            Route::Relay(_) => None,
        });
    let token = token::obtain(in_use.as_ref().map(|(token, _)| token), terminal)?;

    let usual_root = &users.config.options.telegram.api_root;
    let root_in_use = in_use.as_ref().filter(|(known, _)| *known == token).map(|(_, root)| root);
    let api_root = setup.api_root.as_ref().or(root_in_use).unwrap_or(usual_root);
    let mut keys = vec![("botToken", token.expose())];
    keys.extend((api_root != usual_root.trim_end_matches('/')).then_some(("apiRoot", api_root.as_str())));
    let options = user_config::with(&users.config.options, &keys)?;
    let account = Account::of(&options).map_err(failure)?;

    let bot = Bot::new(api_root, token.expose()).map_err(failure)?;
    let name = printable(&bot.get_me().await.map_err(failure)?.username.unwrap_or_default());
    writeln!(terminal.out, "The token belongs to @{name}.")?;
    clear_webhook(&bot, setup, terminal).await?;

    // A token that a project or a host already supplies is not turned on for all the others.
    if !known.iter().any(|known| known.route == account.route) {
        let path = user_config::save(&terminal.environment, &keys)?;
        writeln!(terminal.out, "Saved in {}, which only you can read.", path.display())?;
    }
    for directory in [&users.directory, &terminal.directory] {
        roster::enter_command(&Workspace::open(users.environment.clone(), directory.clone(), &Value::Null))?;
    }
    pair(&users, &account, &name, setup, terminal).await
}

async fn clear_webhook(bot: &Bot, setup: &Setup, terminal: &mut Terminal<'_>) -> Result<(), Failure> {
    let url = bot.get_webhook_info().await.map_err(failure)?.url;
    if url.is_empty() {
        return Ok(());
    }
    let host = webhook_host(&url);
    writeln!(terminal.out, "This bot's messages go to a webhook at {}, so they cannot come here.", printable(host))?;
    terminal.out.flush()?;
    if !setup.delete_webhook && !asking::is_confirmed("Delete the webhook, and break whatever relies on it?")? {
        return Err(failure(
            "nothing is changed. Use another bot, or --relay if that is your relay, or --delete-webhook.",
        ));
    }
    bot.delete_webhook().await.map_err(failure)?;
    Ok(writeln!(terminal.out, "The webhook is deleted.")?)
}

/// The rest of the address is often the other program's secret.
pub(crate) fn webhook_host(url: &str) -> &str {
    url.split(['/', '?']).nth(2).and_then(|authority| authority.rsplit('@').next()).unwrap_or_default()
}

/// The worker takes the code, since a second poller would break its own poll.
async fn pair(
    workspace: &Workspace,
    account: &Account,
    bot: &str,
    setup: &Setup,
    terminal: &mut Terminal<'_>,
) -> Result<(), Failure> {
    let (book, started_at) = (Book::new(&workspace.store, &account.id), now());
    let earlier = book.people()?;
    for person in &earlier {
        writeln!(terminal.out, "Already paired: {}.", name_of(person))?;
    }
    let code = book.issue_code(started_at)?;
    jobs::submit(&workspace.environment, &workspace.store, &wake_up_job())?;
    let minutes = CODE_LIFETIME.as_secs() / 60;
    writeln!(terminal.out, "\nOpen this link and press Start:\n\n  https://t.me/{bot}?start={code}\n")?;
    writeln!(terminal.out, "Or send @{bot} the message: /start {code}")?;
    writeln!(terminal.out, "The code works once, for {minutes} minutes. Whoever sends it can run commands here.")?;
    if setup.timeout == 0 {
        return Ok(());
    }
    writeln!(terminal.out, "\nWaiting for up to {} s...", setup.timeout)?;
    terminal.out.flush()?;

    let mut shown_fault = None;
    let look = async || {
        seat::fill(&workspace.environment, &workspace.store)?;
        let fault = book.health()?.last_fault.filter(|(time, _)| *time >= started_at).map(|(_, fault)| fault);
        if let Some(fault) = fault.filter(|fault| shown_fault.as_ref() != Some(fault)) {
            terminal.complain(shown_fault.insert(fault));
        }
        Ok(book.people()?.into_iter().find(|person| person.paired_at >= Some(started_at)))
    };
    match setup.wait(LOOK_INTERVAL, look).await? {
        Some(person) => {
            writeln!(terminal.out, "Paired with {}.", name_of(&person))?;
            writeln!(terminal.out, "If that is not you, run: followthrough telegram unpair {}", person.id)?;
        }
        None if !earlier.is_empty() => writeln!(terminal.out, "Nobody new was paired.")?,
        None => {
            let waited = setup.timeout;
            return Err(failure(format!("nobody sent the code in {waited} s. The token is kept: run setup again.")));
        }
    }
    say_what_is_next(account, terminal)
}
