//! Claude Code keeps `<project>/<session>.jsonl`, and `<project>/<session>/subagents/**/agent-<id>.jsonl` beside it.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::UNIX_EPOCH;

use followthrough_runtime::text::shortened;
use followthrough_runtime::{files, secrets};
use followthrough_transcript::claude_code::{ReadError, past};
use serde_json::Value;

use crate::problem::Skipped;
use crate::{Host, Listing, Message, Problem, Session, Stop, revision_of};

const AGENT_PREFIX: &str = "agent-";
const MAX_FOLDER_DEPTH: usize = 6;
const TITLE_CHARACTERS: usize = 80;

pub fn list(folder: &Path, is_wanted: &mut dyn FnMut(&str, u64) -> bool, listing: &mut Listing) {
    Walk { is_wanted, listing }.folder(folder, "", 0);
}

pub fn for_each_message(
    session: &Session,
    skipped: &mut Skipped,
    visit: &mut dyn FnMut(Message) -> ControlFlow<()>,
) -> Result<(), Problem> {
    let read = past::for_each_message(&session.path, |line| skipped.add(line.place, line.cause), visit);
    read.map_err(|error| problem(&session.path, error))
}

pub fn for_each_stop(
    session: &Session,
    skipped: &mut Skipped,
    visit: &mut dyn FnMut(Stop) -> ControlFlow<()>,
) -> Result<(), Problem> {
    let read = past::for_each_stop(&session.path, |line| skipped.add(line.place, line.cause), visit);
    read.map_err(|error| problem(&session.path, error))
}

struct Walk<'a> {
    is_wanted: &'a mut dyn FnMut(&str, u64) -> bool,
    listing: &'a mut Listing,
}

impl Walk<'_> {
    /// A key is a transcript's path within the source, without its extension.
    fn folder(&mut self, folder: &Path, prefix: &str, depth: usize) {
        let entries = match fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
            Ok(entries) => entries,
            Err(error) if depth > 0 && error.kind() == ErrorKind::NotFound => return,
            Err(error) => return self.listing.problems.push(Problem::new(folder, error)),
        };
        for entry in entries {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let metadata = || if is_link { entry.path().metadata() } else { entry.metadata() };
            match name.strip_suffix(".jsonl").filter(|_| depth == 1 || name.starts_with(AGENT_PREFIX)) {
                Some(stem) => match metadata() {
                    Ok(metadata) => self.transcript(&entry, format!("{prefix}{stem}"), &metadata),
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    Err(error) => self.listing.problems.push(Problem::new(entry.path(), error)),
                },
                None if depth == MAX_FOLDER_DEPTH || (depth == 2 && name != "subagents") => {}
                None if entry.file_type().is_ok_and(|kind| kind.is_dir()) || (is_link && entry.path().is_dir()) => {
                    self.folder(&entry.path(), &format!("{prefix}{name}/"), depth + 1);
                }
                None => {}
            }
        }
    }

    fn transcript(&mut self, entry: &fs::DirEntry, key: String, metadata: &Metadata) {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let revision = revision_of((metadata.len(), modified));
        if !(self.is_wanted)(&key, revision) {
            return;
        }
        let path = entry.path();
        let outline = match past::outline(&path) {
            Ok(Some(outline)) => outline,
            Ok(None) => return,
            Err(error) => return self.listing.problems.push(problem(&path, error)),
        };
        let modified = modified.and_then(|time| i64::try_from(time.as_millis()).ok());
        let updated = outline.updated.or(modified).unwrap_or_default();
        let (id, parent) = identity(&key, outline.session);
        let title = outline.title.or_else(|| parent.as_ref().and_then(|_| stated_task(&path)));
        let directory = outline.directory.unwrap_or_default();
        self.listing.sessions.push(Session {
            key,
            id,
            host: Host::ClaudeCode,
            title: title.or_else(|| outline.first_prompt.as_deref().map(opening)).unwrap_or_default(),
            path,
            project: directory.clone(),
            directory,
            parent,
            created: outline.created.unwrap_or(updated),
            updated,
            is_archived: false,
            revision,
        });
    }
}

/// The id and the parent. Subagents' own ids repeat from session to session.
fn identity(key: &str, stated_session: Option<String>) -> (String, Option<String>) {
    let segments: Vec<&str> = key.split('/').collect();
    let name = segments.last().copied().unwrap_or_default();
    let parent = match segments[..] {
        [_, session, _, ..] => Some(session.to_owned()),
        // Older releases keep subagents beside the sessions.
        _ => stated_session.filter(|_| name.starts_with(AGENT_PREFIX)),
    };
    (parent.as_ref().map_or_else(|| name.to_owned(), |parent| format!("{parent}/{name}")), parent)
}

fn stated_task(transcript: &Path) -> Option<String> {
    let notes = files::read_text(&transcript.with_extension("meta.json")).ok()??;
    serde_json::from_str::<Value>(&notes).ok()?["description"].as_str().map(opening)
}

/// Secrets go first, because one that is cut short is no longer recognised.
fn opening(prompt: &str) -> String {
    let words = secrets::redact(prompt).split_whitespace().take(TITLE_CHARACTERS).collect::<Vec<_>>().join(" ");
    shortened(&words, TITLE_CHARACTERS)
}

fn problem(path: &Path, error: ReadError) -> Problem {
    match error {
        ReadError::Io { source, .. } => Problem::new(path, source),
        ReadError::Missing(_) => Problem::new(path, "it no longer exists"),
        ReadError::NotAFile(_) => Problem::new(path, "it is not a regular file"),
        ReadError::Empty(_) | ReadError::Torn(_) | ReadError::NoMessages(_) => {
            Problem::new(path, "it holds no Claude Code messages that can be read")
        }
    }
}
