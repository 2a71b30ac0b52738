//! A host's side: it watches the database on the host's own timer, and hands letters over.

use std::rc::Rc;
use std::time::Duration;

use super::{Address, Claim, Content, Holder, Letter, Mailbox, Scope, Status};
use crate::jobs::seat;
use crate::runtime::contained;
use crate::{Error, Event, Receipt, Result, Runtime, Workspace, secrets};

const TICK: Duration = Duration::from_millis(40);
const SLOW_TICK: Duration = Duration::from_millis(500);
/// A death changes nothing in the database, so this often we look anyway.
const ROUND: Duration = Duration::from_secs(2);
const REOPEN_DELAY: Duration = Duration::from_secs(10);
const ATTEMPTS: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(500);

impl Runtime {
    pub fn address(&self, session: &str) -> Address {
        let (host, directory) = (self.host.name().to_owned(), self.workspace.directory.clone());
        Address { host, directory, session: session.to_owned() }
    }

    /// Takes letters and keeps the worker alive until [`Self::close_mailbox`], if a feature asks for either.
    pub fn open_mailbox(self: &Rc<Self>, scope: Scope) {
        if !self.wants_mail() && !self.needs_worker() {
            return;
        }
        let scope = if self.wants_mail() { scope } else { Scope::Nothing };
        let tick = match scope {
            Scope::Nothing => ROUND,
            _ if self.features.iter().any(|feature| feature.has_urgent_mail()) => TICK,
            _ => SLOW_TICK,
        };
        match self.new_mailbox(scope.clone()) {
            Ok(mailbox) => {
                self.mailbox.replace(Some(Rc::new(mailbox)));
                self.host.spawn(Box::pin(Rc::clone(self).watch_mailbox(tick)));
            }
            Err(error) => {
                tracing::warn!("no letters can be taken yet: {error}");
                let runtime = Rc::clone(self);
                self.host.spawn(Box::pin(async move {
                    runtime.host.sleep(REOPEN_DELAY).await;
                    runtime.open_mailbox(scope);
                }));
            }
        }
    }

    /// One that nobody watches.
    pub fn new_mailbox(&self, scope: Scope) -> Result<Mailbox> {
        let Workspace { environment, store, directory, config, .. } = &*self.workspace;
        let mailbox = Mailbox::open(environment, store, self.host.name(), directory, scope)?;
        if config.options.reminders.enabled {
            mailbox.admit_reminders(store)?;
        }
        Ok(mailbox)
    }

    pub fn close_mailbox(&self) {
        self.mailbox.take();
    }

    /// `None` unless it is open.
    pub fn mailbox(&self) -> Option<Rc<Mailbox>> {
        self.mailbox.borrow().clone()
    }

    /// Starts the worker, if a feature needs it and none runs.
    pub fn revive_worker(&self) -> Result<()> {
        if self.needs_worker() { seat::fill(&self.workspace.environment, &self.workspace.store) } else { Ok(()) }
    }

    async fn watch_mailbox(self: Rc<Self>, tick: Duration) {
        let (mut revision, mut round_at, mut last_fault) = (None, None, String::new());
        // A call to a host that is still loading us would block the load.
        self.host.sleep(TICK).await;
        while self.mailbox().is_some() {
            let now = self.host.now();
            let mut outcome = Ok(());
            if round_at.is_none_or(|time: i64| u128::from(now.abs_diff(time)) >= ROUND.as_millis()) {
                (round_at, revision) = (Some(now), None);
                outcome = self.revive_worker();
            }
            let collected = self.workspace.store.revision().and_then(|present| {
                if revision.replace(present) == Some(present) { Ok(()) } else { self.collect_mail() }
            });
            let has_failed = collected.is_err();
            if let Err(fault) = outcome.and(collected).map_err(|error| error.to_string())
                && fault != last_fault
            {
                tracing::warn!("the mail round failed: {fault}");
                last_fault = fault;
            }
            self.host.sleep(if has_failed { ROUND } else { tick }).await;
        }
    }

    /// Starts to deliver whatever can go now. An adapter calls it when a session becomes ready for a prompt.
    pub fn collect_mail(self: &Rc<Self>) -> Result<()> {
        let Some(mailbox) = self.mailbox() else { return Ok(()) };
        while let Some(claim) =
            mailbox.claim(&self.workspace.store, self.host.now(), |letter| self.is_time_for(letter))?
        {
            self.host.spawn(Box::pin(Rc::clone(self).carry(claim)));
        }
        Ok(())
    }

    fn is_time_for(&self, letter: &Letter) -> bool {
        let (content, session) = (&letter.content, &letter.address.session);
        let is_early = if content.is_reminder() { self.is_occupied_with(session) } else { self.is_at_stop(session) };
        content.is_reply()
            || (!is_early
                && self.floor.is_open_to(session, content, self.host.now())
                && self.host.is_ready_for_mail(session))
    }

    /// For an Esc that cannot be reported as [`Event::Interrupted`].
    pub fn yield_to_user(&self, session: &str) {
        self.floor.give(session, Holder::User, self.host.now());
    }

    pub(crate) fn pass_floor(&self, session: &str, event: &Event) {
        match event {
            Event::Input => self.floor.give(session, Holder::Agent, self.host.now()),
            Event::Interrupted => self.yield_to_user(session),
            // A host may look busy once more while an interrupted turn unwinds, so the user's hold stays.
            Event::Busy | Event::Stopped => self.floor.take_from_agent(session),
            _ => {}
        }
    }

    async fn carry(self: Rc<Self>, mut claim: Claim) {
        let mut attempt = 1;
        let outcome = loop {
            match contained(self.hand_over(&claim)).await {
                Ok(outcome) => break outcome,
                Err(Error::Usage(fault)) => break Status::Failed(secrets::redact(&fault).into_owned()),
                Err(error) if attempt == ATTEMPTS => {
                    break Status::Failed(
                        secrets::redact(&format!("The session did not take it: {error}")).into_owned(),
                    );
                }
                Err(error) => tracing::warn!("a letter for {} is tried again: {error}", claim.letter.address.session),
            }
            (attempt, claim.is_repeat) = (attempt + 1, true);
            self.host.sleep(RETRY_DELAY).await;
        };
        // Until its end is recorded, the session's other letters wait.
        while let Some(Err(error)) =
            self.mailbox().map(|mailbox| mailbox.finish(&self.workspace.store, &claim, &outcome))
        {
            tracing::warn!("the end of a letter is not recorded yet: {error}");
            self.host.sleep(ROUND).await;
        }
        if let Err(error) = self.collect_mail() {
            tracing::warn!("the next letter waits: {error}");
        }
    }

    async fn hand_over(&self, claim: &Claim) -> Result<Status> {
        let session = &claim.letter.address.session;
        match &claim.letter.content {
            Content::Prompt { text, speaker } | Content::Reminder { text, speaker } => {
                self.host.deliver(claim, text, speaker).await
            }
            Content::Reply { inquiry, reply } => Ok(match self.host.answer(session, inquiry, reply.clone()).await? {
                Receipt::Accepted => Status::Delivered,
                Receipt::AlreadySettled => Status::AlreadySettled,
                Receipt::Unanswerable => Status::Failed("This can be answered only at the computer.".into()),
            }),
        }
    }
}
