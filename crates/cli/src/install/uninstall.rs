//! `followthrough uninstall`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use followthrough_runtime::config::user_file;
use followthrough_runtime::{Environment, files};
use followthrough_transcript::text;
use jsonc_parser::ParseOptions;

use super::document::{self, Change, Document};
use super::receipt::{Receipt, Record};
use super::{Common, Family, claude_code, features, opencode, package, report};
use crate::config_file::property;
use crate::hosts::opencode::{CONFIG_FILES, OLD_CONFIG_FILE, TERMINAL_FILE_2, TERMINAL_FILES, default_folder};
use crate::hosts::{self, Host, Kind};
use crate::{Failure, Terminal};

pub(crate) const EXAMPLES: &str = "Examples:
  followthrough uninstall --dry-run
  followthrough uninstall --yes --host claude-code";

struct Undoing {
    change: Change,
    /// The file becomes what it was before `install`, so nothing is lost that would need a backup.
    is_exact: bool,
}

/// A file that cannot be edited does not hold up the others.
pub(crate) fn run(common: &Common, terminal: &mut Terminal) -> Result<(), Failure> {
    common.asks()?;
    let environment = terminal.environment.clone();
    let mut receipt = Receipt::load(&environment);
    let (mut undoings, mut failures, mut settled) = (Vec::new(), Vec::new(), Vec::new());
    for path in candidates(common, &receipt, &environment) {
        match undo(&path, &receipt) {
            Ok(Some(undoing)) => undoings.push(undoing),
            Ok(None) => settled.push(path),
            Err(failure) if may_name_us(&path, &receipt) => failures.push(failure.to_string()),
            Err(_) => {}
        }
    }
    let copy = Some(package::copy_folder(&environment)).filter(|it| common.covers(Family::ClaudeCode) && it.exists());
    let note = copy.as_ref().map(|copy| format!("The package's copy in {} goes.", copy.display()));
    let changes: Vec<_> = undoings.iter().map(|undoing| &undoing.change).collect();
    let has_work = !changes.is_empty() || copy.is_some();
    if !has_work && failures.is_empty() {
        writeln!(terminal.out, "There is nothing to undo.")?;
    }
    let goes_ahead = if has_work { common.agrees(&changes, note, terminal)? } else { !common.dry_run };
    if !goes_ahead {
        return outcome(&failures);
    }

    for undoing in &undoings {
        match apply(undoing, receipt.files.get(&undoing.change.path), terminal) {
            Ok(()) => settled.push(undoing.change.path.clone()),
            Err(failure) => failures.push(failure.to_string()),
        }
    }
    receipt.files.retain(|path, _| !settled.contains(path));
    receipt.save(&environment)?;
    // Settings that could not be edited may still point at it.
    if let Some(copy) = copy.filter(|_| failures.is_empty()) {
        fs::remove_dir_all(&copy).map_err(|error| document::unwritten(&copy, &error))?;
        writeln!(terminal.out, "Removed {}", copy.display())?;
    }
    warn_of_leftovers(common, terminal);
    outcome(&failures)?;
    if has_work {
        writeln!(terminal.out, "\nFollowthrough is uninstalled. Restart your agent.")?;
    }
    say_what_stays(terminal)
}

fn outcome(failures: &[String]) -> Result<(), Failure> {
    if failures.is_empty() { Ok(()) } else { Err(Failure::Message(failures.join("\n"))) }
}

/// The user's files of each host, which may have been edited by hand, and all that `install` has touched.
fn candidates(common: &Common, receipt: &Receipt, environment: &Environment) -> BTreeSet<PathBuf> {
    let names = || CONFIG_FILES.into_iter().chain(TERMINAL_FILES).chain([OLD_CONFIG_FILE, TERMINAL_FILE_2]);
    let folders = [default_folder(environment), Family::Opencode.folder(environment)];
    let mut paths: BTreeSet<_> = folders.iter().flat_map(|folder| names().map(|name| folder.join(name))).collect();
    paths.insert(hosts::claude_code::user_settings(environment));
    paths.extend(receipt.files.keys().cloned());
    paths.retain(|path| match path.file_name().and_then(|name| name.to_str()) {
        Some("settings.json") => common.covers(Family::ClaudeCode),
        Some(name) if names().any(|known| known == name) => common.covers(Family::Opencode),
        // The other host still has the features.
        _ => common.host.is_none(),
    });
    paths
}

fn undo(path: &Path, receipt: &Receipt) -> Result<Option<Undoing>, Failure> {
    let (current, record) = (document::read(path)?, receipt.files.get(path).cloned().unwrap_or_default());
    let original = record.original(current.as_deref());
    let start = original.clone().unwrap_or_else(|| current.clone());
    // Even a backup may name us: after a set-up by hand, or an edit between two installs.
    let document = Document::parse(path.to_owned(), start, &ParseOptions::default())?;
    opencode::remove(&document, receipt);
    claude_code::remove(&document, receipt);
    features::turn_back(&document, &record.switches);
    let added = record.added_keys.iter().filter_map(|key| property(&document.object()?, key));
    for key in added {
        let value = key.value().map(|value| value.to_string().replace(char::is_whitespace, ""));
        if matches!(value.as_deref(), Some("[]" | "{}")) {
            key.remove();
        }
    }
    let after = document.bytes()?;
    let is_exact = original.as_ref() == Some(&after);
    Ok(Change::new(path, current, after)?.map(|change| Undoing { change, is_exact }))
}

/// A broken file that has nothing to do with us is no failure of ours.
fn may_name_us(path: &Path, receipt: &Receipt) -> bool {
    let names_us = |bytes: Vec<u8>| text::decode(&bytes).contains("followthrough");
    receipt.files.contains_key(path) || files::read_bytes(path).ok().flatten().is_some_and(names_us)
}

fn apply(undoing: &Undoing, record: Option<&Record>, terminal: &mut Terminal) -> Result<(), Failure> {
    let Undoing { change, is_exact } = undoing;
    change.check()?;
    let backup = if *is_exact { None } else { change.back_up()? };
    change.apply()?;
    if let Some(spent) = record.and_then(|record| record.backup.as_ref()).filter(|_| *is_exact) {
        let _ = fs::remove_file(&spent.path);
    }
    let verb = match (&change.after, is_exact) {
        (None, _) => "Removed",
        (Some(_), true) => "Restored",
        (Some(_), false) => "Edited",
    };
    report(verb, change, backup.as_deref(), terminal);
    Ok(())
}

/// Projects' files, hooks and plugin folders are not ours to change.
fn warn_of_leftovers(common: &Common, terminal: &mut Terminal) {
    let kinds = [Kind::OpenCode1, Kind::OpenCode2, Kind::ClaudeCode].into_iter();
    let hosts = kinds.filter(|kind| common.covers(Family::of(*kind)));
    let hosts: Vec<_> = hosts.map(|kind| Host::inspect(kind, &terminal.environment, &terminal.directory)).collect();
    for removal in hosts.iter().flat_map(Host::ours).map(hosts::Plugin::removal).collect::<BTreeSet<_>>() {
        terminal.complain(&format!("warning: Followthrough is still loaded. {removal}."));
    }
}

fn say_what_stays(terminal: &mut Terminal) -> Result<(), Failure> {
    let environment = &terminal.environment;
    let places = [
        (user_file(environment), "your options"),
        (environment.state_directory(), "verdicts, goals, Telegram's pairings and the log"),
        (environment.cache_home().join("followthrough"), "speech models and the search index"),
    ];
    writeln!(terminal.out, "Your data stays until you delete it:")?;
    for (place, content) in places.iter().filter(|(place, _)| place.exists()) {
        writeln!(terminal.out, "  {}: {content}", place.display())?;
    }
    Ok(writeln!(terminal.out, "  .reflection/ and .tts/ in your projects: records of verdicts and speech")?)
}
