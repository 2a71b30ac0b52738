//! Telegram in a host, which words what is to be sent and leaves the network to the worker.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_runtime::config::Options;
use followthrough_runtime::mail::Address;
use followthrough_runtime::{Conclusion, Error, Event, EventKind, Feature, Level, Result, Runtime, Standing, jobs};
use followthrough_transcript::Ending;
use followthrough_voice::speech::{Choice, Request};

use crate::account::Account;
use crate::book::{Book, Link};
use crate::notify::Notifier;
use crate::voice_note::Order;
use crate::{roster, service, wording};

const NOBODY: &str = "Nobody is paired with your bot, so nothing was sent. Run `followthrough telegram setup`.";
/// After a notification, a host that stays looks for a fault at these intervals.
const LOOKS_FOR_FAULTS: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(5)];

/// Telegram, if it is on.
pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    let telegram = &options.telegram;
    telegram.enabled.then(|| {
        let mut events = vec![EventKind::Settled, EventKind::Asked, EventKind::Answered, EventKind::Input];
        events.extend((!telegram.reflection.wait_for_verdict).then_some(EventKind::Stopped));
        let is_listening = telegram.receive_replies && Account::of(options).is_ok();
        Rc::new(Telegram { events, is_listening }) as _
    })
}

struct Telegram {
    events: Vec<EventKind>,
    is_listening: bool,
}

#[async_trait(?Send)]
impl Feature for Telegram {
    fn events(&self) -> &[EventKind] {
        &self.events
    }

    fn wants_mail(&self) -> bool {
        self.is_listening
    }

    fn needs_worker(&self) -> bool {
        self.is_listening
    }

    /// Never fails, since a failure at a stop would count as the judge's.
    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<Option<String>> {
        let handled = match event {
            Event::Stopped => match unjudged(runtime, session).await {
                Some(conclusion) => handle(runtime, session, &Event::Settled(Box::new(conclusion))),
                None => Ok(()),
            },
            event => handle(runtime, session, event),
        };
        if let Err(error) = handled {
            warn(runtime, &error.to_string());
        }
        Ok(None)
    }
}

fn handle(runtime: &Rc<Runtime>, session: &str, event: &Event) -> Result<()> {
    let workspace = &runtime.workspace;
    // As the worker reads them, so that both mean the same account.
    let options = workspace.current_config().options;
    if !options.telegram.enabled {
        return Ok(());
    }
    let account = Account::of(&options).map_err(|fault| Error::Usage(fault.to_string()))?;
    roster::enter(workspace)?;
    show_notice(runtime, &account.id)?;
    let (store, now) = (&workspace.store, runtime.host.now());
    let notifier = Notifier { store, account: &account, address: runtime.address(session), now };
    let has_mail = match event {
        Event::Answered(inquiry) => notifier.answered(inquiry)?,
        _ if options.telegram.is_muted => false,
        _ if notifier.chats()?.is_none() => return Err(Error::Usage(NOBODY.into())),
        Event::Asked(inquiry) => notifier.inquiry(inquiry)?.is_some(),
        Event::Settled(conclusion) => announce(runtime, &notifier, &options, conclusion)?,
        _ => false,
    };
    if has_mail {
        jobs::submit(&workspace.environment, store, &service::wake_up_job())?;
        look_for_faults(runtime, account.id);
    }
    Ok(())
}

/// Whether the stop is news.
fn announce(runtime: &Rc<Runtime>, notifier: &Notifier, options: &Options, conclusion: &Conclusion) -> Result<bool> {
    let telegram = &options.telegram;
    if !telegram.send_text && !telegram.send_voice {
        return Ok(false);
    }
    let Some(topic) = notifier.stop(conclusion, telegram.send_text)? else { return Ok(false) };
    if telegram.send_voice {
        let (Address { directory, session, .. }, conclusion) = (&notifier.address, notifier.scrubbed(conclusion));
        // With no text above it, only the note can say where it is from.
        let lead = if telegram.send_text { String::new() } else { format!("{}.\n\n", wording::project(directory)) };
        let say = |words: &str| Request::new(&format!("{lead}{words}"), &options.speech, Choice::default(), directory);
        // An answer of code alone has nothing to say.
        let request = say(&wording::spoken(&conclusion)).or_else(|_| say("The turn has ended."));
        let text = || format!("{}\n{}", wording::heading(directory, session), wording::stop(&conclusion));
        let order = Order {
            account: notifier.account.id.clone(),
            chats: notifier.chats()?.unwrap_or_default(),
            link: Link { topic, page: None },
            request: request.map_err(Error::Usage)?,
            fallback: (!telegram.send_text).then(text),
        };
        runtime.submit(&order.job(session))?;
    }
    Ok(true)
}

/// The stop as it is before any verdict, for those who do not wait for one.
async fn unjudged(runtime: &Rc<Runtime>, session: &str) -> Option<Conclusion> {
    let snapshot = runtime.unless_superseded(session, runtime.host.snapshot(session)).await?.ok()?;
    let turn = snapshot.turn;
    let is_over = turn.ending == Ending::Finished && !turn.has_background_work && !snapshot.has_host_goal;
    (is_over && !turn.is_child && !turn.is_monitor()).then(|| Conclusion {
        reply: turn.reply(),
        stop_id: turn.id,
        standing: Standing::Finished,
        is_confirmed: false,
        headline: Some("Not judged yet.".to_owned()),
        speaker: snapshot.speaker,
    })
}

fn look_for_faults(runtime: &Rc<Runtime>, account: String) {
    let its_runtime = Rc::clone(runtime);
    runtime.host.spawn(Box::pin(async move {
        for pause in LOOKS_FOR_FAULTS {
            its_runtime.host.sleep(pause).await;
            // The next event looks again.
            let _ = show_notice(&its_runtime, &account);
        }
    }));
}

fn show_notice(runtime: &Runtime, account: &str) -> Result<()> {
    Book::new(&runtime.workspace.store, account).take_notice()?.iter().for_each(|notice| warn(runtime, notice));
    Ok(())
}

fn warn(runtime: &Runtime, fault: &str) {
    let lead = if fault.contains("Telegram") { "" } else { "Telegram: " };
    runtime.toast_once(Level::Warning, format!("{lead}{fault}"));
}
