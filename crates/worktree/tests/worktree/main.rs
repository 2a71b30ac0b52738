//! Worktrees of scratch repositories, with the real git.
#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

mod creation;
mod removal;
mod status;
mod terminals;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use followthrough_runtime::directories::presence::{Occupant, Presence};
use followthrough_runtime::{Environment, Result};
use followthrough_worktree::creation::{Base, Created};
use followthrough_worktree::removal::{Removed, Wishes};
use followthrough_worktree::status::Status;
use followthrough_worktree::{Git, Repository};
use futures_util::FutureExt;

const CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n";

/// A home with one repository.
struct Scratch {
    _folder: tempfile::TempDir,
    home: PathBuf,
    main: PathBuf,
    environment: Environment,
}

/// With no host, nothing waits.
fn now<T>(work: impl Future<Output = T>) -> T {
    work.now_or_never().unwrap()
}

impl Scratch {
    fn new() -> Self {
        let scratch = Self::empty("my\nproject 'é'");
        scratch.sh(
            &scratch.main,
            "echo one > a; printf '.env\\nnode_modules/\\ntarget\\n' > .gitignore; git add -A; git commit -qm Start",
        );
        scratch
    }

    fn empty(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let path = std::env::var("PATH").unwrap();
        let variables = [("HOME", home.to_str().unwrap()), ("PATH", &path), ("GIT_CONFIG_NOSYSTEM", "1")];
        let environment = Environment::new(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let scratch = Self { _folder: folder, main: home.join(name), home, environment };
        fs::write(scratch.home.join(".gitconfig"), CONFIG).unwrap();
        fs::create_dir(&scratch.main).unwrap();
        scratch.sh(&scratch.main, "git init -qb main");
        scratch
    }

    fn with_origin() -> Self {
        let scratch = Self::new();
        scratch.sh(
            &scratch.main,
            "git init -q --bare -b main ~/origin; git remote add origin ~/origin; git push -qu origin main",
        );
        scratch
    }

    fn sh(&self, directory: &Path, script: &str) -> String {
        let output = self.environment.command("sh").args(["-ec", script]).current_dir(directory).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.home.join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    fn open(&self, directory: &Path) -> Result<Repository<'_>> {
        now(Repository::open(Git { environment: &self.environment, host: None }, directory))
    }

    fn create(&self, branch: &str, base: Base) -> Result<Created> {
        now(followthrough_worktree::creation::create(&self.open(&self.main)?, branch, base))
    }

    /// A new worktree, in which `script` has run.
    fn worktree(&self, branch: &str, script: &str) -> PathBuf {
        let path = self.create(branch, Base::Local).unwrap().path;
        self.sh(&path, script);
        path
    }

    fn status(&self, directory: &Path) -> Result<Status> {
        now(followthrough_worktree::status::read(&self.open(directory)?, Some("asker")))
    }

    fn remove(&self, path: &Path, wishes: Wishes) -> Result<Removed> {
        let repository = self.open(&self.main)?;
        now(followthrough_worktree::removal::remove(&repository, repository.find("", path)?, wishes))
    }

    fn occupy(&self, directory: &Path, session: &str, root: Option<&str>) -> Presence {
        let (session, root) = (Some(session.to_owned()), root.map(str::to_owned));
        let occupant = Occupant { host: "opencode-2".to_owned(), session, root, directory: directory.to_owned() };
        Presence::new(&self.environment, &occupant).unwrap()
    }
}

#[track_caller]
fn says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text}");
}
