//! A scratch folder with stand-in programs, and reviews that run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use followthrough_editor::{Outcome, Progress, Review};
use followthrough_runtime::Environment;
use tempfile::TempDir;

pub const PLAN: &str = "# Plan\n\n1. Add a cache\n2. Test it\n";
/// Lines for a stand-in editor.
pub const APPENDS: &str = r#"for plan; do :; done; echo '3. Ship it' >>"$plan""#;
pub const READS: &str = "sleep 1.2";
pub const STAYS: &str = r#"echo $$ >"$HOME/editor.pid"; exec sleep 600"#;
/// For a stand-in launcher: runs its last argument as `sh -c` would.
pub const RUNS_PANE: &str = r#"for script; do :; done; sh -c "$script""#;

pub fn edited() -> Outcome {
    Outcome::Edited(format!("{PLAN}3. Ship it\n"))
}

pub fn until<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(90), "timed out waiting for {what}");
        sleep(Duration::from_millis(25));
    }
}

/// The first progress that is not waiting.
pub fn settle(review: &mut Review) -> Progress {
    until("the review", || Some(review.poll()).filter(|progress| *progress != Progress::Waiting))
}

pub fn finish(mut review: Review) -> Outcome {
    match settle(&mut review) {
        Progress::Done(outcome) => outcome,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn failure(outcome: Outcome, cause: &str) -> String {
    match outcome {
        Outcome::Failed(reason) if reason.contains(cause) => reason,
        other => panic!("expected a failure with {cause:?}, got {other:?}"),
    }
}

pub fn kept_file(reason: &str) -> &Path {
    Path::new(reason.split_once("kept in ").unwrap().1.trim_end_matches('.'))
}

pub fn signal(name: &str, target: &str) {
    assert!(Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, target]).status().unwrap().success());
}

pub struct Desk {
    pub root: TempDir,
    /// Its name has all that a shell could trip on.
    pub home: PathBuf,
    pub environment: Environment,
}

impl Desk {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap().join(r#"it's "my" $(home) `x`; #{é}"#);
        for folder in ["bin", "tmp"] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        let at = |name| home.join(name).display().to_string();
        let variables = [("HOME", home.display().to_string()), ("TMPDIR", at("tmp")), ("PATH", at("bin"))];
        let environment = Environment::new(variables.map(|(name, value)| (name.into(), value)));
        Self { root, home, environment }
    }

    /// With an editor made of these lines, in a stand-in for WezTerm.
    pub fn with_editor(lines: &str) -> Self {
        let mut desk = Self::new();
        desk.set(&[("EDITOR", "edit"), ("WEZTERM_PANE", "7")]).program("edit", lines).program("wezterm", RUNS_PANE);
        desk
    }

    pub fn set(&mut self, variables: &[(&str, &str)]) -> &mut Self {
        self.environment = self.environment.with(variables.iter().map(|&(name, value)| (name.into(), value.into())));
        self
    }

    /// It records its arguments, then runs the lines.
    pub fn program(&mut self, name: &str, lines: &str) -> &mut Self {
        let record = r#"PATH=$PATH:/usr/bin:/bin; (IFS='|'; printf '%s\n' "${0##*/}|$*") >>"$HOME/calls""#;
        // Written by a child: a file that this process has open while another test forks cannot be run.
        let mut write = Command::new("sh");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n%s\n' "$1" "$2" >"$0" && chmod +x "$0""#]);
        assert!(write.arg(self.home.join("bin").join(name)).args([record, lines]).status().unwrap().success());
        self
    }

    pub fn start(&self, confirms: bool) -> Review {
        Review::start(&self.environment, &self.home, PLAN, confirms)
    }

    pub fn review(&self) -> Outcome {
        finish(self.start(false))
    }

    pub fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.home.join("calls")).unwrap_or_default().lines().map(String::from).collect()
    }

    pub fn programs_called(&self) -> Vec<String> {
        self.calls().iter().map(|call| call.split('|').next().unwrap().into()).collect()
    }

    pub fn wait_for(&self, name: &str) -> String {
        let read = || fs::read_to_string(self.home.join(name)).ok().filter(|text| text.ends_with('\n'));
        until(name, read).trim().into()
    }

    pub fn wait_for_end_of(&self, pid: &str) {
        until("the process to end", || {
            let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
            matches!(state.trim_ascii(), [] | [b'Z', ..]).then_some(())
        });
    }

    pub fn temporary_files(&self) -> Vec<PathBuf> {
        let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let ours = list(&self.home.join("tmp")).filter(|path| path.to_string_lossy().contains("/tmp/plan-"));
        ours.flat_map(|folder| list(&folder).chain([folder]).collect::<Vec<_>>()).collect()
    }

    pub fn wait_until_tidy(&self) {
        until("the temporary files to go", || self.temporary_files().is_empty().then_some(()));
    }

    /// Waits until one file is left, in its folder, and reads it.
    pub fn kept_text(&self) -> String {
        until("one file to be left", || match &self.temporary_files()[..] {
            [file, _] => fs::read_to_string(file).ok(),
            _ => None,
        })
    }
}
