//! A running host's place in the mail. It is open while its file is locked, so a death shows at once.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::routing::Routes;
use super::{Letter, Listing, Status};
use crate::store::Store;
use crate::{Environment, Error, Result, files, locks, now};

/// What a mailbox takes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Everything for the sessions of its directory.
    Project,
    /// Replies for the sessions that it runs. A headless run would be gone before it had answered a prompt.
    Replies,
    /// The prompts for one session.
    Session(String),
    Inquiry {
        session: String,
        id: String,
    },
    /// It only shows that a host is open.
    Nothing,
}

/// A letter that one mailbox has taken, and must [`finish`](Mailbox::finish).
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    pub letter: Letter,
    /// It was sent before, or was about to be, so it may be in the session already.
    pub is_repeat: bool,
}

/// Closes when dropped.
pub struct Mailbox {
    environment: Environment,
    listing: Listing,
    _lock: NamedTempFile,
}

impl Mailbox {
    pub fn open(environment: &Environment, store: &Store, host: &str, directory: &Path, scope: Scope) -> Result<Self> {
        for closed in store.mailboxes()?.iter().filter(|listing| !is_open(environment, &listing.id)) {
            let _ = fs::remove_file(folder(environment).join(&closed.id));
            store.remove_mailbox(&closed.id)?;
        }
        let folder = folder(environment);
        // With the time in it, a name that an old claim holds never comes back.
        let prefix = format!("{}{}-", process_prefix(), now());
        let lock =
            files::create_private_directory(&folder).and_then(|()| NamedTempFile::with_prefix_in(prefix, &folder));
        let lock = lock.and_then(|lock| lock.as_file().lock().map(|()| lock)).map_err(Error::file(&folder))?;
        let id = lock.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let listing =
            Listing { id, host: host.to_owned(), directory: directory.to_owned(), scope, takes_reminders: false };
        store.add_mailbox(&listing)?;
        Ok(Self { environment: environment.clone(), listing, _lock: lock })
    }

    /// Records that this host runs the session, so that its letters come here.
    pub fn adopt(&self, store: &Store, session: &str) -> Result<()> {
        let Listing { id, host, scope, .. } = &self.listing;
        if !matches!(scope, Scope::Project | Scope::Replies) || store.session_home(host, session)?.as_ref() == Some(id)
        {
            return Ok(());
        }
        store.set_session_home(host, session, id)
    }

    /// From now on it takes everything for its project.
    pub fn widen(&self, store: &Store) -> Result<()> {
        store.set_mailbox_scope(&self.listing.id, &Scope::Project)
    }

    /// For a host that has reminders on. No other takes them.
    pub fn admit_reminders(&self, store: &Store) -> Result<()> {
        store.admit_reminders(&self.listing.id)
    }

    /// Whether this process has since opened another for the same project.
    pub fn has_successor(&self, store: &Store) -> Result<bool> {
        let Listing { id, directory, .. } = &self.listing;
        let mut newer = store.mailboxes()?.into_iter().skip_while(|other| other.id != *id).skip(1);
        Ok(newer.any(|other| other.directory == *directory && other.id.starts_with(&process_prefix())))
    }

    /// Takes the oldest letter that is ours and `is_ready`. A session's next prompt comes only after this one has ended.
    pub fn claim(&self, store: &Store, now: i64, is_ready: impl Fn(&Letter) -> bool) -> Result<Option<Claim>> {
        let first_letters = store.first_letters(&self.listing.host)?;
        if first_letters.is_empty() {
            return Ok(None);
        }
        let (routes, mut has_cleared_the_way) = (Routes::read(&self.environment, store)?, false);
        let (in_hand, free): (Vec<_>, Vec<_>) =
            first_letters.into_iter().partition(|waiting| routes.is_in_hand(waiting));
        // Prompts and reminders queue apart, but each starts a turn.
        let is_behind_another = |letter: &Letter| {
            let mut others = in_hand.iter().map(|other| &other.letter).filter(|other| !other.content.is_reply());
            !letter.content.is_reply() && others.any(|other| other.address.session == letter.address.session)
        };
        for waiting in free {
            let (letter, claimant) = (&waiting.letter, waiting.claimant.as_deref());
            if let Some(outcome) = routes.dead_end(&waiting, now)? {
                has_cleared_the_way |= store.end_letter(&letter.key, claimant, &outcome)?;
            } else if routes.takers_of(letter)?.iter().any(|taker| taker.id == self.listing.id)
                && !is_behind_another(letter)
                && is_ready(letter)
                && store.claim_letter(&letter.key, claimant, &self.listing.id)?
            {
                return Ok(Some(Claim { is_repeat: claimant.is_some(), letter: waiting.letter }));
            }
        }
        if has_cleared_the_way { self.claim(store, now, is_ready) } else { Ok(None) }
    }

    pub fn finish(&self, store: &Store, claim: &Claim, outcome: &Status) -> Result<()> {
        store.end_letter(&claim.letter.key, Some(&self.listing.id), outcome).map(drop)
    }
}

/// Whether any host runs with a feature that wants mail or needs the worker.
pub fn is_any_host_open(environment: &Environment) -> bool {
    let mut entries = fs::read_dir(folder(environment)).into_iter().flatten().flatten();
    entries.any(|entry| locks::is_held(&entry.path()))
}

pub(super) fn is_open(environment: &Environment, id: &str) -> bool {
    locks::is_held(&folder(environment).join(id))
}

fn folder(environment: &Environment) -> PathBuf {
    environment.state_directory().join("mailboxes")
}

fn process_prefix() -> String {
    format!("{}-", std::process::id())
}
