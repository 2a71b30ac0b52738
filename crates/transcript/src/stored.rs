//! Finds the stops in a stored file, whichever of the known formats it has.
//!
//! JSON lines are read as they come. Anything else is one or more JSON documents, and is read whole.

mod input;
mod syntax;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use serde_json::Value;

use crate::case::Case;
use crate::claude_code::Transcript;
use crate::{Turn, opencode, text};
use input::Input;
use syntax::Comments;

/// The most that is read from one file, counted after unpacking.
pub const MAX_BYTES: u64 = 256 << 20;
/// The most keys and values in one line or document.
const MAX_VALUES: usize = 5_000_000;
/// A file with more is of some other kind, and naming them all would take minutes.
const MAX_BAD_ITEMS: usize = 1000;

/// One place where an agent ended its turn by itself.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredStop {
    pub turn: Turn,
    /// The case that the turn was made from, with its label.
    pub case: Option<Case>,
}

/// A part of the file that could not be read. The rest still is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct BadItem {
    pub place: Place,
    pub cause: String,
}

/// Counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Line(usize),
    /// A position in an array.
    Item(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Item(number) => write!(formatter, "item {number}"),
        }
    }
}

/// Why the file, or the rest of it, could not be read. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it is a directory; name the files in it")]
    Directory,
    #[error("it is empty")]
    Empty,
    #[error("it holds more than {} MiB; split it, or keep only the end of a transcript", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it holds more than {} million keys and values in one piece; split it into lines", MAX_VALUES / 1_000_000)]
    TooManyValues,
    #[error("{MAX_BAD_ITEMS} of its lines or items cannot be read, so the rest is left out")]
    TooManyFaults,
    #[error("it is not text; expected JSON in UTF-8, or in UTF-16 with a byte order mark, gzipped or not")]
    NotText,
    #[error("it is not valid JSON ({0}); expected an OpenCode export, a Claude Code transcript or cases")]
    NotJson(String),
}

pub type Item = Result<StoredStop, BadItem>;

/// Visits every stop in a file, in order, until `visit` breaks. `-` is standard input.
///
/// A session in which the agent never ended a turn is no error, and has no stops.
pub fn for_each_stop(path: &Path, mut visit: impl FnMut(Item) -> ControlFlow<()>) -> Result<(), StoredError> {
    if path == Path::new("-") {
        return for_each_stop_in(io::stdin().lock(), visit);
    }
    read(open(path)?, Some(path), &mut visit)
}

/// Other JSON that goes with the cases, unpacked and decoded as they are, and within their limits.
pub fn read_text(path: &Path) -> Result<String, StoredError> {
    open(path)?.finish(Vec::new())
}

fn open(path: &Path) -> Result<Input<'static>, StoredError> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return Err(StoredError::Directory);
    }
    if metadata.len() > MAX_BYTES {
        return Err(StoredError::TooLarge);
    }
    Input::open(File::open(path)?)
}

/// Like [`for_each_stop`], without the files that Claude Code keeps beside a transcript.
pub fn for_each_stop_in(reader: impl Read, mut visit: impl FnMut(Item) -> ControlFlow<()>) -> Result<(), StoredError> {
    read(Input::open(reader)?, None, &mut visit)
}

fn read(input: Input, path: Option<&Path>, visit: &mut dyn FnMut(Item) -> ControlFlow<()>) -> Result<(), StoredError> {
    let mut finder = Finder { visit, transcript: None, has_read_a_value: false, bad_items: 0 };
    let flow = finder.read(input)?;
    if finder.bad_items == MAX_BAD_ITEMS {
        return Err(StoredError::TooManyFaults);
    }
    if flow.is_continue()
        && let Some(transcript) = finder.transcript
    {
        let _ = transcript.for_each_stop(path, |turn| visit(Ok(StoredStop { turn, case: None })));
    }
    Ok(())
}

struct Finder<'a> {
    visit: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
    /// Present once a Claude Code record was seen.
    transcript: Option<Transcript>,
    has_read_a_value: bool,
    bad_items: usize,
}

impl Finder<'_> {
    fn read(&mut self, mut input: Input) -> Result<ControlFlow<()>, StoredError> {
        let mut comments = Comments::default();
        let mut bytes = Vec::new();
        let first_value = loop {
            let start = bytes.len();
            if !input.append_line(&mut bytes)? {
                return Err(StoredError::Empty);
            }
            if let Some(json) = comments.strip(&text::decode(&bytes[start..])) {
                break syntax::parse(json);
            }
        };
        let Ok(first_value) = first_value else {
            return self.documents(&input.finish(bytes)?);
        };

        let mut flow = self.value(first_value, Place::Line(input.line_number()));
        while flow.is_continue() {
            bytes = Vec::new();
            if !input.append_line(&mut bytes)? {
                break;
            }
            flow = self.line(&text::decode(&bytes), input.line_number(), &mut comments);
        }
        Ok(flow)
    }

    fn documents(&mut self, text: &str) -> Result<ControlFlow<()>, StoredError> {
        match syntax::parse_documents(text) {
            Ok(values) => Ok(values.into_iter().try_for_each(|(line, value)| self.value(value, Place::Line(line)))),
            // JSON lines after all, the first of which is bad.
            Err(_) if text.lines().any(is_whole_item) => {
                let mut comments = Comments::default();
                let mut lines = text.split_inclusive('\n').zip(1..);
                Ok(lines.try_for_each(|(line, number)| self.line(line, number, &mut comments)))
            }
            Err(error) => Err(StoredError::NotJson(error)),
        }
    }

    fn line(&mut self, line: &str, number: usize, comments: &mut Comments) -> ControlFlow<()> {
        let Some(json) = comments.strip(line).filter(|json| !matches!(*json, "[" | "]")) else {
            return ControlFlow::Continue(());
        };
        // Transcripts are large, so their lines skip the general parser.
        if json.starts_with('{')
            && memchr::memmem::find(json.as_bytes(), br#""messages""#).is_none()
            && self.transcript.as_mut().is_some_and(|transcript| transcript.push(json).is_ok())
        {
            return ControlFlow::Continue(());
        }
        match syntax::parse(json) {
            Ok(value) => self.value(value, Place::Line(number)),
            // The writer is still at work on the last line, or was killed.
            Err(error) if error.is_eof() && !line.ends_with('\n') && self.has_read_a_value => ControlFlow::Continue(()),
            Err(error) => self.reject(Place::Line(number), syntax::describe_in_line(&error)),
        }
    }

    fn value(&mut self, value: Value, place: Place) -> ControlFlow<()> {
        self.has_read_a_value = true;
        if let Some(turns) = opencode::read_export(&value) {
            return turns.into_iter().try_for_each(|turn| (self.visit)(Ok(StoredStop { turn, case: None })));
        }
        match value {
            Value::Array(items) if items.iter().any(is_item) || items.is_empty() => {
                items.into_iter().zip(1..).try_for_each(|(item, number)| self.value(item, Place::Item(number)))
            }
            _ if is_record(&value) => match self.transcript.get_or_insert_default().push(&value.to_string()) {
                Ok(()) => ControlFlow::Continue(()),
                Err(error) => self.reject(place, error.to_string()),
            },
            _ if value.get("messages").is_some() => match serde_path_to_error::deserialize::<_, Case>(value) {
                Ok(case) => (self.visit)(Ok(StoredStop { turn: case.to_turn(), case: Some(case) })),
                Err(error) => self.reject(place, format!("not a valid case: {error}")),
            },
            _ => self.reject(
                place,
                "expected a case with `id` and `messages`, an OpenCode export or a Claude Code record".to_owned(),
            ),
        }
    }

    fn reject(&mut self, place: Place, cause: String) -> ControlFlow<()> {
        (self.visit)(Err(BadItem { place, cause }))?;
        self.bad_items += 1;
        if self.bad_items < MAX_BAD_ITEMS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// The messages and parts inside a broken document must not pass for lines of their own.
fn is_whole_item(line: &str) -> bool {
    let json = line.trim().trim_end_matches(',');
    json.starts_with('{') && json.ends_with('}') && syntax::parse(json).is_ok_and(|value| is_item(&value))
}

fn is_item(value: &Value) -> bool {
    value.get("messages").is_some() || is_record(value)
}

fn is_record(value: &Value) -> bool {
    const KEYS: [&str; 5] = ["message", "uuid", "sessionId", "messageId", "leafUuid"];
    value["type"].is_string() && KEYS.iter().any(|key| value.get(key).is_some())
}
