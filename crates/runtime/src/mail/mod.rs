//! The way back from the worker into a session.
//!
//! A sender [`post`]s a [`Letter`] and reads its [`status`]. Each running host holds a [`Mailbox`], claims the letters
//! that are its to take, and hands them to their sessions. A claim outlives a crash, so the next host knows to look
//! whether the letter is already there.

mod floor;
mod mailbox;
mod rounds;
mod routing;

use std::path::PathBuf;

pub(crate) use floor::{Floor, Holder};
pub use mailbox::{Claim, Mailbox, Scope, is_any_host_open};
pub(crate) use routing::Listing;
use routing::Routes;
use serde::{Deserialize, Serialize};

use crate::store::Store;
use crate::text::sha256;
use crate::{Environment, Error, Reply, Result, Speaker};

const MAX_WAITING: u32 = 10_000;
const MAX_CONTENT_BYTES: usize = 256 << 10;

/// From [`Runtime::address`](crate::Runtime::address).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub host: String,
    pub directory: PathBuf,
    pub session: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Letter {
    /// Unique among all senders, so it starts with the feature's name.
    pub key: String,
    pub address: Address,
    /// Milliseconds since the epoch. The key and the status are kept for a week after this.
    pub expires_at: i64,
    /// Stored word for word, until the letter ends.
    pub content: Content,
}

impl Letter {
    /// Names the letter in its session: 26 hexadecimal digits, the same at every attempt.
    pub fn mark(&self) -> String {
        sha256(format!("{}{}", self.address.session, self.key))[..26].to_owned()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Content {
    /// A person's own words. `speaker` is for when the host cannot tell who answers in the session now.
    Prompt {
        text: String,
        speaker: Speaker,
    },
    /// Nobody typed it, so it also waits for timers and for the user after Esc, and never makes an undo final.
    Reminder {
        text: String,
        speaker: Speaker,
    },
    Reply {
        inquiry: String,
        reply: Reply,
    },
}

impl Content {
    pub fn is_reminder(&self) -> bool {
        matches!(self, Self::Reminder { .. })
    }

    fn is_reply(&self) -> bool {
        matches!(self, Self::Reply { .. })
    }
}

/// All but `Waiting` are final.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Waiting,
    Delivered,
    /// The inquiry that a reply was for waits no longer.
    AlreadySettled,
    /// The cause is a sentence for the user.
    Failed(String),
}

impl Status {
    pub fn session_deleted() -> Self {
        Self::Failed("That session has been deleted.".into())
    }

    pub fn undo_pending() -> Self {
        Self::Failed("A prompt would have made your /undo final.".into())
    }
}

/// False for a key that was posted before. So a sender needs no transaction: it records its intent, posts, and after
/// a crash posts again. A letter that is empty or too long, or one too many, is an [`Error::Usage`].
pub fn post(store: &Store, letter: &Letter, now: i64) -> Result<bool> {
    if matches!(&letter.content, Content::Prompt { text, .. } if text.trim().is_empty()) {
        return Err(Error::Usage("The message is empty.".into()));
    }
    if serde_json::to_string(&letter.content)?.len() > MAX_CONTENT_BYTES {
        return Err(Error::Usage(format!("The message is over {} kB. Send a shorter one.", MAX_CONTENT_BYTES >> 10)));
    }
    if store.count_waiting_letters(&letter.key, now)? >= MAX_WAITING {
        return Err(Error::Usage(format!("{MAX_WAITING} messages are waiting already. Try again later.")));
    }
    store.add_letter(letter, now)
}

/// `None` for a key that was never posted. Ask now and then even if the database is unchanged: time and a host's death
/// end letters too.
pub fn status(environment: &Environment, store: &Store, key: &str, now: i64) -> Result<Option<Status>> {
    if let Some(waiting) = store.waiting_letter(key)?
        && let Some(outcome) = Routes::read(environment, store)?.dead_end(&waiting, now)?
    {
        store.end_letter(key, waiting.claimant.as_deref(), &outcome)?;
    }
    store.letter_status(key)
}

/// Ends a letter as failed, unless it has ended or a running host is handing it over.
pub fn withdraw(environment: &Environment, store: &Store, key: &str, cause: &str) -> Result<()> {
    if let Some(waiting) = store.waiting_letter(key)?
        && !Routes::read(environment, store)?.is_in_hand(&waiting)
    {
        store.end_letter(key, waiting.claimant.as_deref(), &Status::Failed(cause.to_owned()))?;
    }
    Ok(())
}

/// Puts off the expiry of a letter that is still waiting.
pub fn prolong(store: &Store, key: &str, expires_at: i64, now: i64) -> Result<()> {
    store.prolong_letter(key, expires_at, now)
}

/// Whether a running host would take a prompt for this address now. If not, it waits until one does.
pub fn is_reachable(environment: &Environment, store: &Store, address: &Address) -> Result<bool> {
    Ok(!Routes::read(environment, store)?.takers(address, None)?.is_empty())
}

/// As [`is_reachable`], counting only the hosts that have reminders on.
pub fn takes_reminders(environment: &Environment, store: &Store, address: &Address) -> Result<bool> {
    Ok(Routes::read(environment, store)?.takers(address, None)?.iter().any(|taker| taker.takes_reminders))
}

/// Whether the host that last ran the session is still there. If not, no turn of it is under way.
pub fn is_attended(environment: &Environment, store: &Store, address: &Address) -> Result<bool> {
    Routes::read(environment, store)?.is_attended(address)
}
