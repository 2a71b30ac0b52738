//! Claude Code's transcript: one JSON record a line, appended as the session goes.
//!
//! Lines become records, the records that no rewind discarded become a conversation, and a stop in that conversation
//! becomes a [`Turn`] once the files beside the transcript have filled in subagents and long output.

mod branch;
mod conversation;
mod json;
mod message;
mod outcome;
pub mod past;
mod queue;
mod record;
mod reverse_lines;
mod side_files;
mod tail;

use std::fs::{self, File};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::{Ending, Turn};
use conversation::Conversation;
pub use json::replace_lone_surrogates;
pub use message::{LETTER_OPENING, REMINDER_OPENING, letter_in, typed_in};
use record::Record;
use side_files::SideFiles;

/// Opens the context in which our hook tells the agent what a slash command asks for. A hook cannot rewrite a prompt.
pub const RESTATEMENT_OPENING: &str = "The user's command stands for this request: ";

/// A stop, with what only Claude Code knows about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stop {
    pub turn: Turn,
    /// The model that wrote the last reply.
    pub model: Option<String>,
    /// The host's own `/goal` is set and not yet met, so it judges this stop too.
    pub has_open_goal: bool,
    /// What the agent has spent since the request or our feedback, cache reads and subagents aside.
    pub tokens: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the transcript {} does not exist; a session run with --no-session-persistence has none", .0.display())]
    Missing(PathBuf),
    #[error("the transcript {} is not a regular file", .0.display())]
    NotAFile(PathBuf),
    #[error("the transcript {} is empty", .0.display())]
    Empty(PathBuf),
    #[error("the transcript {} ends in a torn line", .0.display())]
    Torn(PathBuf),
    #[error("{} holds no Claude Code messages", .0.display())]
    NoMessages(PathBuf),
    #[error("cannot read the transcript {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

/// Reads the end of a transcript: the current request, and up to three earlier ones where they are near.
///
/// Time and memory do not grow with the file. Whatever was left out is marked by a [`Step::Gap`](crate::Step::Gap).
pub fn read_last_stop(path: &Path) -> Result<Stop, ReadError> {
    let conversation = tail::read_request(open(path)?).map_err(|error| io_error(path, error))?;
    if !conversation.has_messages() {
        return Err(ReadError::NoMessages(path.to_owned()));
    }
    Ok(conversation.stop(&mut SideFiles::beside(Some(path))))
}

/// Fails on a transcript whose last line is being written, or was cut short.
pub fn check_end(path: &Path) -> Result<(), ReadError> {
    let is_torn = tail::is_torn(open(path)?).map_err(|error| io_error(path, error))?;
    if is_torn { Err(ReadError::Torn(path.to_owned())) } else { Ok(()) }
}

/// Whether a message or a command waits for the turn to end.
pub fn has_queued_input(path: &Path) -> Result<bool, ReadError> {
    queue::has_input(open(path)?).map_err(|error| io_error(path, error))
}

fn open(path: &Path) -> Result<File, ReadError> {
    // Checked first, because opening a FIFO blocks until someone writes to it.
    let metadata = fs::metadata(path).map_err(|error| io_error(path, error))?;
    if !metadata.is_file() {
        return Err(ReadError::NotAFile(path.to_owned()));
    }
    if metadata.len() == 0 {
        return Err(ReadError::Empty(path.to_owned()));
    }
    File::open(path).map_err(|error| io_error(path, error))
}

fn io_error(path: &Path, source: io::Error) -> ReadError {
    match source.kind() {
        io::ErrorKind::NotFound => ReadError::Missing(path.to_owned()),
        _ => ReadError::Io { path: path.to_owned(), source },
    }
}

/// A whole transcript. Any record may be rewound by a later one, so its stops are known only at the end.
#[derive(Default)]
pub(crate) struct Transcript {
    records: Vec<Record>,
}

impl Transcript {
    pub(crate) fn push(&mut self, line: &str) -> serde_json::Result<()> {
        if !record::is_bookkeeping(line.as_bytes()) {
            self.records.extend(Record::parse(line)?);
        }
        Ok(())
    }

    /// Visits every finished turn that was not rewound. `path` locates the files beside the transcript.
    pub(crate) fn for_each_stop(
        &self,
        path: Option<&Path>,
        mut visit: impl FnMut(Turn) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for session in self.records.chunk_by(|earlier, later| !later.starts_session_after(earlier)) {
            let mut conversation = Conversation::default();
            for (record, event) in branch::live_events(session, branch::Extent::Whole) {
                if conversation.is_stop_before(event) {
                    visit(conversation.stop(&mut SideFiles::beside(path)).turn)?;
                }
                conversation.apply(record, event);
            }
            if *conversation.ending() == Ending::Finished {
                visit(conversation.stop(&mut SideFiles::beside(path)).turn)?;
            }
        }
        ControlFlow::Continue(())
    }
}
