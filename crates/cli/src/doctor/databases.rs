//! Our state database, worker and search index, and the hosts' histories.

use std::path::Path;

use followthrough_history::{History, Host, Source};
use followthrough_runtime::jobs::seat;
use followthrough_runtime::store::{Condition, Store};
use followthrough_runtime::{files, log};
use followthrough_search::Index;

use super::finding::{Finding, counted, size};
use super::scene::Scene;

/// Less than this is gone within a day's work.
const LEAST_FREE_BYTES: u64 = 5_000_000;
const MAX_PROBLEMS_SHOWN: usize = 3;

pub(super) fn check_state(scene: &Scene) -> Vec<Finding> {
    let store = scene.store();
    let path = store.path();
    if let Some(fault) = unwritable(scene, &path, "XDG_STATE_HOME") {
        return vec![fault];
    }
    let Ok(file) = path.metadata() else {
        return vec![Finding::ok(format!("{} will be made at its first use.", path.display()))];
    };
    let mut findings = vec![match store.condition() {
        Ok(Condition::Sound { version }) => {
            let remark = match version.cmp(&Store::VERSION) {
                std::cmp::Ordering::Less => ", to be upgraded at its next use",
                std::cmp::Ordering::Equal => "",
                std::cmp::Ordering::Greater => ", from a newer release, which this one can share",
            };
            Finding::ok(format!("{} is sound: {}, format {version}{remark}.", path.display(), size(file.len())))
        }
        Ok(Condition::Damaged(cause)) => {
            Finding::fault(format!("{} is damaged: {cause}", path.display()), set_aside(scene))
        }
        Err(error) => Finding::fault(
            format!("{} cannot be read: {error}", path.display()),
            format!("End any other program that has it open. If this stays: {}", set_aside(scene)),
        ),
    }];
    let log = log::path(&scene.environment);
    if let Ok(file) = log.metadata() {
        findings.push(Finding::ok(format!("The log is {} ({}).", log.display(), size(file.len()))));
    }
    findings
}

/// The worker leaves when its lock does.
fn set_aside(scene: &Scene) -> String {
    let folder = scene.word(&scene.environment.state_directory());
    let steps = match cfg!(windows) {
        true => format!("move state.db* and worker.lock out of {folder}"),
        false => format!("run `cd {folder} && mv state.db* \"$(mktemp -d damaged.XXXX)\" && rm -f worker.lock`"),
    };
    format!("Quit the hosts, and {steps}. Goals, trust and Telegram pairings then start afresh.")
}

/// Looks at the database with its side files, or else at the nearest folder in which it would be made.
fn unwritable(scene: &Scene, database: &Path, variable: &str) -> Option<Finding> {
    let folder = database.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok())?;
    let elsewhere = format!("or set {variable} to another folder");
    if !folder.is_dir() {
        let fix = format!("Run `mv {0} {0}.old`, {elsewhere}.", scene.word(folder));
        return Some(Finding::fault(format!("{} is in the way: it is not a folder.", folder.display()), fix));
    }
    let files = ["db", "db-wal", "db-shm"].map(|extension| database.with_extension(extension));
    for path in [folder].into_iter().chain(files.iter().map(AsRef::as_ref)).filter(|path| path.exists()) {
        if let Err(error) = files::check_writable(path) {
            let fix = match error.kind() {
                std::io::ErrorKind::PermissionDenied if cfg!(unix) => {
                    format!("Run `chmod u+rwX {}`. If another user owns it, take it over with chown", scene.word(path))
                }
                _ => "Make it writable".to_owned(),
            };
            let message = format!("{} cannot be written: {error}", path.display());
            return Some(Finding::fault(message, format!("{fix}, {elsewhere}.")));
        }
    }
    let free = files::free_bytes(folder).filter(|free| *free < LEAST_FREE_BYTES)?;
    let message = format!("The disk of {} has only {} free.", folder.display(), size(free));
    Some(Finding::fault(message, format!("Make room, {elsewhere}.")))
}

pub(super) fn check_worker(scene: &Scene) -> Vec<Finding> {
    vec![match seat::is_taken(&scene.environment) {
        Ok(true) => Finding::ok("Running."),
        Ok(false) => Finding::ok("Not running. It starts when there is work for it."),
        Err(error) => {
            let lock = scene.word(&scene.environment.state_directory().join("worker.lock"));
            Finding::fault(format!("It cannot take its lock: {error}"), format!("Run `rm -rf {lock}`."))
        }
    }]
}

/// Its content is not checked, since a damaged index is made again by the search that meets the damage.
pub(super) fn check_search(scene: &Scene) -> Vec<Finding> {
    let index = Index::new(&scene.environment, &[]);
    let (path, is_on) = (index.path(), scene.views.iter().any(|view| view.options().sessions.enabled));
    if !is_on && !path.exists() {
        return vec![Finding::off("")];
    }
    vec![unwritable(scene, path, "XDG_CACHE_HOME").unwrap_or_else(|| match path.metadata() {
        Ok(file) => Finding::ok(format!("{} holds {}.", path.display(), size(file.len()))),
        Err(_) => Finding::ok(format!("{} will be made at the first search.", path.display())),
    })]
}

pub(super) fn check_history(scene: &Scene) -> Vec<Finding> {
    let findings: Vec<_> = Source::discover(&scene.environment).into_iter().flat_map(of_source).collect();
    if findings.is_empty() { vec![Finding::ok("No host has stored a session yet.")] } else { findings }
}

fn of_source(source: Source) -> Vec<Finding> {
    let (Source { host, path }, mut sessions) = (source.clone(), 0);
    let listing = History::of(vec![source]).sessions_if(|_, _| {
        sessions += 1;
        false
    });
    let fix = match host {
        Host::OpenCode => "Make it readable, or set OPENCODE_DB to the file that `opencode db path` shows.",
        Host::ClaudeCode => "Make it a readable folder, or set CLAUDE_CONFIG_DIR to the one that Claude Code uses.",
    };
    let shown = listing.problems.iter().take(MAX_PROBLEMS_SHOWN);
    if sessions == 0 && !listing.problems.is_empty() {
        return shown.map(|problem| Finding::of_error(problem, fix)).collect();
    }
    let mut findings =
        vec![Finding::ok(format!("{} holds {}.", path.display(), counted(sessions, "session", "sessions")))];
    // A transcript's own path would name the user's project.
    findings.extend(
        shown.map(|problem| Finding::note(format!("Part of {} is skipped: {}", path.display(), problem.cause))),
    );
    findings
}
