//! Which open mailbox may take a letter.

use std::path::PathBuf;

use super::mailbox::{Scope, is_open};
use super::{Address, Content, Letter, Status};
use crate::store::{Store, Waiting};
use crate::{Environment, Result};

const EXPIRED: &str = "It expired before that session was opened again.";
const UNCONFIRMED: &str = "The agent's program ended while taking it, so it may not have arrived.";

/// A mailbox as others see it.
#[derive(Debug, Clone)]
pub(crate) struct Listing {
    pub id: String,
    pub host: String,
    pub directory: PathBuf,
    pub scope: Scope,
    pub takes_reminders: bool,
}

impl Listing {
    fn takes(&self, address: &Address, inquiry: Option<&str>, is_home: bool) -> bool {
        match &self.scope {
            Scope::Project => is_home || (inquiry.is_none() && self.directory == address.directory),
            Scope::Replies => is_home && inquiry.is_some(),
            Scope::Session(session) => *session == address.session && inquiry.is_none(),
            Scope::Inquiry { session, id } => *session == address.session && inquiry == Some(id),
            Scope::Nothing => false,
        }
    }
}

pub(super) struct Routes<'a> {
    environment: &'a Environment,
    store: &'a Store,
    open: Vec<Listing>,
}

impl<'a> Routes<'a> {
    /// Read it after the letters, so that no mailbox that they rely on is newer than it.
    pub fn read(environment: &'a Environment, store: &'a Store) -> Result<Self> {
        let open = store.mailboxes()?.into_iter().filter(|listing| is_open(environment, &listing.id)).collect();
        Ok(Self { environment, store, open })
    }

    /// The host that last ran the session has it to itself while it lives: no other knows of its turn or its inquiries.
    pub fn takers(&self, address: &Address, inquiry: Option<&str>) -> Result<Vec<&Listing>> {
        let home = self.store.session_home(&address.host, &address.session)?;
        let home = home.filter(|id| is_open(self.environment, id));
        let candidates = self.open.iter().filter(|listing| home.as_ref().is_none_or(|id| *id == listing.id));
        Ok(candidates
            .filter(|listing| listing.host == address.host && listing.takes(address, inquiry, home.is_some()))
            .collect())
    }

    pub fn takers_of(&self, letter: &Letter) -> Result<Vec<&Listing>> {
        match &letter.content {
            Content::Prompt { .. } => self.takers(&letter.address, None),
            Content::Reminder { .. } => {
                Ok(self.takers(&letter.address, None)?.into_iter().filter(|taker| taker.takes_reminders).collect())
            }
            Content::Reply { inquiry, .. } => self.takers(&letter.address, Some(inquiry)),
        }
    }

    pub fn is_attended(&self, address: &Address) -> Result<bool> {
        let (home, own) =
            (self.store.session_home(&address.host, &address.session)?, Scope::Session(address.session.clone()));
        Ok(self.open.iter().any(|listing| home.as_ref() == Some(&listing.id) || listing.scope == own))
    }

    pub fn is_in_hand(&self, waiting: &Waiting) -> bool {
        waiting.claimant.as_ref().is_some_and(|id| is_open(self.environment, id))
    }

    /// How a letter ends that nobody will deliver.
    pub fn dead_end(&self, waiting: &Waiting, now: i64) -> Result<Option<Status>> {
        let Waiting { letter, claimant } = waiting;
        Ok(if self.is_in_hand(waiting) {
            None
        } else if letter.expires_at <= now {
            Some(Status::Failed(if claimant.is_some() { UNCONFIRMED } else { EXPIRED }.into()))
        } else if letter.content.is_reply() && self.takers_of(letter)?.is_empty() {
            // An inquiry ends with the process that made it.
            Some(Status::AlreadySettled)
        } else {
            None
        })
    }
}
