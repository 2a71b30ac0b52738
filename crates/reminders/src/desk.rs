//! Lists and changes reminders, and keeps each file, its enrolment and its letter in step.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use followthrough_runtime::mail::{self, Address};
use followthrough_runtime::store::Store;
use followthrough_runtime::{CLAUDE_CODE, Environment, Error, Result, Workspace, project};

use crate::book::{Book, Enrolment};
use crate::course::{Effect, State};
use crate::entry::Entry;
use crate::lock::Lock;
use crate::record::{CLAUDE_PROJECT, Record};
use crate::shelf;

/// A change fails at once while another process has the reminder locked: see [`wait_for`](crate::wait_for).
#[derive(Clone, Copy)]
pub struct Desk<'a> {
    pub environment: &'a Environment,
    pub store: &'a Store,
}

#[derive(Default)]
pub struct Listing {
    /// By project and session, oldest first.
    pub entries: Vec<Entry>,
    /// A sentence for each file that cannot be read.
    pub faults: Vec<String>,
}

/// A record that nobody else changes until this is dropped.
pub(crate) struct Opened {
    pub record: Record,
    path: PathBuf,
    stored: Record,
    _lock: Lock,
}

impl<'a> Desk<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { environment: &workspace.environment, store: &workspace.store }
    }

    pub(crate) fn book(self) -> Book<'a> {
        Book(self.store)
    }

    /// Those of the repository around `directory`, and of every project with an enrolled one.
    pub fn list_all(self, directory: &Path) -> Result<Listing> {
        let enrolled = self.book().all()?.into_iter().map(|enrolment| enrolment.address.directory);
        self.list(enrolled.chain(project::up_to_root(directory).map(Path::to_owned)))
    }

    /// A session may have been scheduled from another directory.
    pub(crate) fn list_session(self, directory: &Path, session: &str) -> Result<Listing> {
        let enrolled = self.book().of_session(session)?.into_iter().map(|enrolment| enrolment.address.directory);
        let mut listing = self.list(enrolled.chain([directory.to_owned()]))?;
        listing.entries.retain(|entry| entry.session() == session);
        Ok(listing)
    }

    pub(crate) fn list(self, directories: impl IntoIterator<Item = PathBuf>) -> Result<Listing> {
        let (mut listing, mut seen) = (Listing::default(), BTreeSet::new());
        for directory in directories.into_iter().collect::<BTreeSet<_>>() {
            let paths = shelf::paths(&directory);
            if paths.len() > shelf::MAX_FILES {
                let (name, limit) = (directory.display(), shelf::MAX_FILES);
                listing.faults.push(format!("{name} has over {limit} reminder files, and the rest are not read."));
            }
            for path in paths.into_iter().filter(|path| seen.insert(path.clone())) {
                match shelf::read(&path) {
                    Ok(Some(record)) => {
                        let enrolment = self.book().at(&path)?;
                        listing.entries.push(Entry { directory: directory.clone(), path, record, enrolment });
                    }
                    Ok(None) => {}
                    Err(fault) => listing.faults.push(fault.to_string()),
                }
            }
        }
        let key = |entry: &Entry| (entry.directory.clone(), entry.record.session.clone(), entry.record.time.created);
        listing.entries.sort_by_cached_key(key);
        Ok(listing)
    }

    pub fn pause(self, entry: &Entry, reason: &str) -> Result<Entry> {
        self.amend(entry, |record| {
            record.pause(reason);
            Ok(())
        })
    }

    /// One that is not paused stays as it is.
    pub fn resume(self, entry: &Entry, now: i64) -> Result<Entry> {
        self.amend(entry, |record| match record.state() {
            State::Paused => record.resume(&entry.options(), now),
            _ => Ok(()),
        })
    }

    /// For the user's own say-so: enrols a reminder as it was listed, and starts the count of unattended runs anew.
    pub fn approve(self, entry: &Entry) -> Result<()> {
        if !entry.is_enrolled() {
            let host = if entry.record.project == CLAUDE_PROJECT { CLAUDE_CODE } else { "" };
            let unknown = Address { host: host.into(), directory: entry.directory.clone(), session: String::new() };
            let address = entry.enrolment.as_ref().map_or(&unknown, |enrolment| &enrolment.address);
            self.book().enrol(&entry.path, &entry.record, address, &entry.options())?;
        }
        self.book().forget_runs(entry.session())
    }

    pub fn remove(self, entry: &Entry) -> Result<()> {
        let _lock = shelf::lock(&entry.path)?;
        shelf::remove(&entry.path)?;
        self.book().drop_notice(&entry.path)?;
        self.book().at(&entry.path)?.map_or(Ok(()), |enrolment| self.strike(&enrolment))
    }

    /// What the user asked for makes an earlier notice stale.
    fn amend(self, entry: &Entry, change: impl FnOnce(&mut Record) -> Result<()>) -> Result<Entry> {
        let gone = || Error::Usage(format!("Reminder {} has just ended or been removed.", entry.record.title()));
        let mut opened = self.open(&entry.path)?.ok_or_else(gone)?;
        change(&mut opened.record)?;
        self.commit(&mut opened, Effect::default(), 0)?;
        self.book().drop_notice(&entry.path)?;
        Ok(Entry { record: opened.record, enrolment: self.book().at(&entry.path)?, ..entry.clone() })
    }

    pub(crate) fn open(self, path: &Path) -> Result<Option<Opened>> {
        let lock = shelf::lock(path)?;
        Ok(shelf::read(path)?.map(|record| Opened { stored: record.clone(), record, path: path.into(), _lock: lock }))
    }

    pub(crate) fn commit(self, opened: &mut Opened, effect: Effect, now: i64) -> Result<()> {
        let Opened { record, path, stored, .. } = opened;
        if effect.is_over {
            shelf::remove(path)?;
        } else if record != stored {
            shelf::write(path, record)?;
            stored.clone_from(record);
        }
        let Some(enrolment) = self.book().at(path)? else { return Ok(()) };
        if let Some(notice) = effect.notice {
            self.book().add_notice(path, &enrolment.address, &notice, now)?;
        }
        if effect.is_over {
            self.strike(&enrolment)
        } else if record.letter() != enrolment.letter {
            self.recall(&enrolment)
        } else {
            Ok(())
        }
    }

    pub(crate) fn strike(self, enrolment: &Enrolment) -> Result<()> {
        self.recall(enrolment)?;
        self.book().strike(&enrolment.path)
    }

    /// Takes its letter back, if that is still waiting.
    pub(crate) fn recall(self, enrolment: &Enrolment) -> Result<()> {
        let Some(letter) = &enrolment.letter else { return Ok(()) };
        mail::withdraw(self.environment, self.store, letter, "The reminder was changed while its prompt waited.")?;
        self.book().set_letter(&enrolment.path, None)
    }
}
