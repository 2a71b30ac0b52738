//! Runs git.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use followthrough_runtime::process::{self, Captured};
use followthrough_runtime::{Environment, Error, Host, Result, secrets};

use crate::wording::shown;

const READING_LIMIT: Duration = Duration::from_secs(120);
const CHANGING_LIMIT: Duration = Duration::from_secs(900);
const MAX_COMPLAINT_BYTES: usize = 1500;
/// A host that was started from a git hook has these, and they would send us to its repository.
const LOCATING_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_CONFIG",
];

#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub environment: &'a Environment,
    /// Without one, waiting blocks the thread, and every future is ready at once.
    pub host: Option<&'a dyn Host>,
}

/// One run of git.
pub(crate) struct Call<'a> {
    git: Git<'a>,
    command: Command,
    limit: Duration,
    settings: usize,
}

impl<'a> Git<'a> {
    /// Takes no optional lock, starts no hook or monitor, and fetches nothing for a partial clone.
    pub(crate) fn read(self, directory: &Path, arguments: &[&str]) -> Call<'a> {
        let call = Call { limit: READING_LIMIT, ..self.change(directory, arguments) };
        let call = call.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        call.set("core.hooksPath", "/dev/null")
    }

    /// Runs hooks and filters, as the user's own git would.
    pub(crate) fn change(self, directory: &Path, arguments: &[&str]) -> Call<'a> {
        let settings = self.environment.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
        let call = Call { git: self, command: self.command(directory, arguments), limit: CHANGING_LIMIT, settings };
        call.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0").set("core.fsmonitor", "")
    }

    pub(crate) fn command(self, directory: &Path, arguments: &[&str]) -> Command {
        let mut command = self.environment.command("git");
        command.arg("-C").arg(directory).args(arguments);
        for name in LOCATING_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    pub(crate) async fn capture(self, command: Command, limit: Duration) -> std::io::Result<Captured> {
        let pause = async |duration| match self.host {
            Some(host) => host.sleep(duration).await,
            None => std::thread::sleep(duration),
        };
        process::capture(command, limit, pause).await
    }
}

impl Call<'_> {
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Overrides a config key. Unlike `-c`, this takes a key with `=` in it.
    pub fn set(self, key: &str, value: &str) -> Self {
        let number = self.settings;
        let call = self.env(&format!("GIT_CONFIG_KEY_{number}"), key).env(&format!("GIT_CONFIG_VALUE_{number}"), value);
        Self { settings: number + 1, ..call.env("GIT_CONFIG_COUNT", (number + 1).to_string()) }
    }

    /// What it printed, less the last newline. A failure is an error in git's words.
    pub async fn text(self) -> Result<String> {
        self.outcome().await?.map_err(Error::Usage)
    }

    /// `None` when git says no.
    pub async fn answer(self) -> Result<Option<String>> {
        Ok(self.outcome().await?.ok())
    }

    /// Its output or its complaint. The outer error means that git did not run to its end.
    pub async fn outcome(self) -> Result<Result<String, String>> {
        let verb = self.command.get_args().nth(2).map(shown).unwrap_or_default();
        let captured = self.git.capture(self.command, self.limit).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::Usage("git was not found. Install it, or put it on the PATH.".to_owned()),
            _ => Error::Usage(format!("git {verb} failed: {error}.")),
        })?;
        let text = String::from_utf8_lossy(&captured.stdout);
        match captured.exit {
            Some(0) => Ok(Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())),
            Some(_) => Ok(Err(format!("git {verb} failed: {}", complaint(&captured)))),
            None => Err(Error::Usage(format!("git {verb} was ended by a signal."))),
        }
    }
}

pub(crate) fn complaint(captured: &Captured) -> String {
    match secrets::redact(captured.stderr.trim()) {
        words if words.is_empty() => format!("exit code {}", captured.exit.unwrap_or(-1)),
        words => words[words.ceil_char_boundary(words.len().saturating_sub(MAX_COMPLAINT_BYTES))..].to_owned(),
    }
}
