//! The user's own bot. It is never polled from here, which would take updates from the worker.

use followthrough_bot::{Bot, BotError};
use followthrough_runtime::jobs::seat;
use followthrough_runtime::now;
use followthrough_telegram::account::{Account, Route, Unfinished};
use followthrough_telegram::ago;
use followthrough_telegram::book::Book;
use followthrough_telegram::transport::Fault;

use super::finding::{Finding, Status, counted};
use super::scene::{Scene, View};
use crate::telegram::webhook_host;

const SET_UP: &str = "followthrough telegram setup";
/// A poller that suffers a lasting fault meets it again within this time.
const FRESH_MS: i64 = 90_000;
const RECENT_MS: i64 = 3_600_000;

pub(super) fn accounts(scene: &Scene) -> Vec<(&View, Result<Account, Unfinished>)> {
    scene.distinct(|view| view.options().telegram.enabled.then(|| Account::of(view.options())))
}

pub(super) fn check(scene: &Scene) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (view, account) in accounts(scene) {
        match account {
            Ok(account) => findings.extend(of_account(scene, view, &account)),
            Err(unfinished) => findings.push(Finding::of_error(unfinished, format!("Run `{SET_UP}`."))),
        }
        if view.options().telegram.is_muted {
            findings.push(Finding::note("TELEGRAM_DISABLED is set, so nothing is announced."));
        }
    }
    if findings.is_empty() { vec![Finding::off("")] } else { findings }
}

fn of_account(scene: &Scene, view: &View, account: &Account) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Route::Bot { token, api_root } = &account.route {
        findings.push(bot(scene, view, account, api_root, token.expose()).unwrap_or_else(|fault| fault));
        findings.push(people(scene, account));
    }
    // What the worker has recorded would only repeat a fault that was just seen.
    if findings.iter().all(|finding| finding.status != Status::Fault) {
        findings.extend(traffic(scene, account));
    }
    findings
}

fn bot(scene: &Scene, view: &View, account: &Account, api_root: &str, token: &str) -> Result<Finding, Finding> {
    let talk = async {
        let bot = Bot::new(api_root, token)?;
        bot.get_me().await?;
        bot.get_webhook_info().await
    };
    let webhook = scene.reach(api_root, talk)?.map_err(|error| match error {
        BotError::Unauthorized => {
            let place = scene.place_of(view, "telegram.botToken");
            Finding::of_error(error, "").or_else(format!("Save it as `telegram.botToken` in {place}."))
        }
        BotError::RateLimited { .. } => Finding::note(error.to_string()),
        _ => {
            let place = scene.place_of(view, "telegram.apiRoot");
            Finding::of_error(
                error,
                format!("Check the connection to {api_root}, which `telegram.apiRoot` sets in {place}."),
            )
        }
    })?;
    if webhook.url.is_empty() || !account.receives_replies {
        return Ok(Finding::ok("The bot's token is accepted."));
    }
    Err(Finding::fault(
        format!("The bot's messages go to a webhook at {}, so replies cannot come here.", webhook_host(&webhook.url)),
        format!("Use another bot, or run `{SET_UP} --delete-webhook --timeout 0`, which breaks what relies on it."),
    ))
}

/// People are counted, and not named.
fn people(scene: &Scene, account: &Account) -> Finding {
    let store = scene.store();
    let (members, listening) = match Book::new(&store, &account.id).members(&account.allowed_users) {
        Ok(members) => (members.len(), members.iter().filter(|person| !person.is_stopped).count()),
        Err(_) if !store.path().exists() => (account.allowed_users.len(), account.allowed_users.len()),
        Err(error) => return Finding::note(format!("Who is paired cannot be read: {error}")),
    };
    match (members, listening) {
        (0, _) => Finding::fault("Nobody is paired with the bot.", format!("Run `{SET_UP}`, and open its link.")),
        (_, 0) => Finding::note("Everyone who is paired has stopped the bot.").with_fix("Send the bot /start."),
        _ => Finding::ok(format!("Results go to {}.", counted(listening, "person", "people"))),
    }
}

fn traffic(scene: &Scene, account: &Account) -> Vec<Finding> {
    let health = Book::new(&scene.store(), &account.id).health().unwrap_or_default();
    let mut state = match health.last_good_poll {
        Some(time) => format!("The last good poll was {}.", ago(time, now())),
        None if account.receives_replies => "No poll yet: the worker polls while a reply may come.".to_owned(),
        None => "Replies are off.".to_owned(),
    };
    if health.unsent + health.undelivered > 0 {
        state += &format!(" Waiting: {} to send, {} to deliver.", health.unsent, health.undelivered);
    }
    let mut findings = vec![Finding::ok(state)];
    if let Some((time, fault)) = health.last_fault {
        let (is_unmended, age) = (Some(time) > health.last_good_poll, now() - time);
        // Only the poller can see a rival.
        let has_rival = fault == Fault::from(BotError::OtherPoller).to_string();
        if has_rival && is_unmended && age < FRESH_MS && seat::is_taken(&scene.environment).unwrap_or_default() {
            findings.push(Finding::fault(
                "Another program is polling this bot, and takes its replies.",
                "Stop that program, or give each machine its own bot.",
            ));
        } else if is_unmended || age < RECENT_MS {
            findings.push(Finding::note(format!("The last fault was {}: {}", ago(time, now()), account.scrub(&fault))));
        }
    }
    findings
}
