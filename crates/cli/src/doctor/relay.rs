//! A Telegram relay: its functions, its tables, and whether it knows us.

use followthrough_telegram::account::{Account, Route, Subscription};
use followthrough_telegram::relay::Relay;

use super::finding::Finding;
use super::scene::{Scene, View};
use super::telegram::accounts;

pub(super) fn check(scene: &Scene) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (view, account) in accounts(scene) {
        if let Ok(account @ Account { route: Route::Relay(subscription), .. }) = &account {
            findings.push(probe(scene, view, account, subscription).unwrap_or_else(|fault| fault));
        }
    }
    if findings.is_empty() { vec![Finding::off("")] } else { findings }
}

fn probe(scene: &Scene, view: &View, account: &Account, subscription: &Subscription) -> Result<Finding, Finding> {
    let (store, url) = (scene.store(), &subscription.base_url);
    let talk = async { Relay::new(&store, &account.id, subscription)?.check_up(account.receives_replies).await };
    let offer = scene.reach(&format!("The relay at {url}"), talk)?.map_err(|fault| {
        let place = scene.place_of(view, "telegram.supabaseUrl");
        Finding::of_error(
            fault,
            format!("Start the relay and its database, or correct `telegram.supabaseUrl` in {place}."),
        )
    })?;
    Ok(match (offer.extensions, offer.paired) {
        (0, _) => Finding::note(format!(
            "The relay at {url} works. It is of the original kind, which does not say who is paired, has no buttons, \
             and lets whoever has its key read replies."
        )),
        (_, true) => Finding::ok(format!("The relay at {url} works, and your chat is paired.")),
        (_, false) => Finding::fault(
            format!("The relay at {url} has no chat paired with your `telegram.uuid`."),
            format!("Run `followthrough telegram setup --relay {url}`, and send the message that it shows."),
        ),
    })
}
