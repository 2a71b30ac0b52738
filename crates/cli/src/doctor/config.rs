//! What the options turn on, and what was ignored in them.

use std::path::Path;

use followthrough_runtime::config::AWAITS_TRUST;

use super::finding::Finding;
use super::scene::{IN_ENTRY, Scene, View};

const SECRET_KEYS: [&str; 3] = ["telegram.botToken", "telegram.uuid", "worktree.serverPassword"];

pub(super) fn check(scene: &Scene) -> Vec<Finding> {
    let is_agreed = scene.distinct(|view| Some(features_on(view))).len() == 1;
    let mut findings = Vec::new();
    for view in &scene.views {
        let scope = if is_agreed { String::new() } else { format!(" in {}", view.reader.name()) };
        findings.push(Finding::ok(format!("On{scope}: {}.", features_on(view))));
        findings.extend(view.config.notices.iter().map(|notice| of_notice(notice)));
        let holders = SECRET_KEYS.iter().filter_map(|key| view.source_of(key));
        let holders = holders.map(|source| Path::new(source.trim_start_matches(IN_ENTRY)));
        findings.extend(holders.filter(|path| path.is_absolute() && is_open_to_others(path)).map(|path| {
            Finding::note(format!("{} holds a secret, and other users may read it.", path.display()))
                .with_fix(format!("Run `chmod 600 {}`.", scene.word(path)))
        }));
    }
    findings
}

fn features_on(view: &View) -> String {
    let on = view.settings.iter().filter(|setting| setting.value == true);
    let names = on.filter_map(|setting| setting.key.strip_suffix(".enabled"));
    let features: Vec<_> = names.filter(|name| !name.contains('.') && *name != "whisper").collect();
    if features.is_empty() { "nothing".to_owned() } else { features.join(", ") }
}

/// A cloned project's file that nobody has trusted is meant to be held back.
fn of_notice(notice: &str) -> Finding {
    match notice.strip_suffix(AWAITS_TRUST) {
        Some(keys) => Finding::note(format!("{keys}will not count until the file is trusted."))
            .with_fix("Read the file, and run `followthrough trust`."),
        None => Finding::of_error(notice, "Edit the file at that place, or move it away to go on without it."),
    }
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let allows = |path: &Path, bit: u32| path.metadata().is_ok_and(|it| it.mode() & bit != 0);
    allows(path, 0o004) && path.ancestors().skip(1).all(|folder| allows(folder, 0o001))
}

#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> bool {
    false
}
