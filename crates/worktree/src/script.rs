//! A [`Launch`] as a line for a shell. Its password and its task are read from files that only the user can open.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::directories::Launch;
use followthrough_runtime::{Environment, Error, Result, files};

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// A multiplexer starts programs in its own environment. These decide which sessions and config a host finds.
const CARRIED_VARIABLES: [&str; 9] = [
    "PATH",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_DB",
    "CLAUDE_CONFIG_DIR",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    Posix,
    PowerShell,
}

impl Shell {
    pub const NATIVE: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    fn quote(self, word: &str) -> String {
        match self {
            Self::Posix => shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned(),
            // It takes typographic quotes for plain ones.
            Self::PowerShell => {
                let doubled =
                    word.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
                format!("'{}'", doubled.collect::<String>())
            }
        }
    }

    fn content_of(self, file: &Path) -> String {
        let file = self.quote(&file.to_string_lossy());
        match self {
            Self::Posix => format!("\"$(cat {file})\""),
            Self::PowerShell => format!("(Get-Content -Raw -Encoding UTF8 -LiteralPath {file})"),
        }
    }
}

pub struct Script {
    /// What the user would type.
    pub line: String,
    folder: PathBuf,
}

impl Script {
    pub fn new(environment: &Environment, shell: Shell, directory: &Path, launch: &Launch) -> Result<Self> {
        let store = environment.state_directory().join("terminals");
        prune(&store);
        let folder =
            files::create_private_directory(&store).and_then(|()| tempfile::TempDir::with_prefix_in("", &store));
        let mut script = Self { line: String::new(), folder: folder.map_err(Error::file(&store))?.keep() };
        let stored = |name, content: &str| script.write(name, content).map(|file| shell.content_of(&file));

        let mut words: Vec<String> = launch.command.iter().map(|word| shell.quote(word)).collect();
        words.extend(launch.task.as_ref().map(|task| stored("task", task)).transpose()?);
        let setting = match (&launch.password, shell) {
            (Some((name, password)), Shell::Posix) => format!("{name}={} ", stored("password", password)?),
            (Some((name, password)), Shell::PowerShell) => format!("$env:{name} = {}; ", stored("password", password)?),
            (None, _) => String::new(),
        };
        let (directory, command) = (shell.quote(&directory.to_string_lossy()), words.join(" "));
        script.line = match shell {
            Shell::Posix => format!("cd {directory} && {setting}{command}"),
            Shell::PowerShell => {
                format!("Set-Location -LiteralPath {directory} -ErrorAction Stop; {setting}& {command}")
            }
        };
        Ok(script)
    }

    /// The line as a program for a new window, which stays open to show a failure. macOS knows it by its extension.
    pub fn save(&self, environment: &Environment) -> Result<PathBuf> {
        let carried = CARRIED_VARIABLES.map(|name| match environment.get(name) {
            Some(value) => format!("export {name}={}\n", Shell::Posix.quote(value)),
            None => format!("unset {name}\n"),
        });
        let pause = r#"{ printf '\nIt ended with code %s. Press Enter to close. ' "$?"; read -r _; }"#;
        self.write("open.command", &format!("#!/bin/sh\n{}{} || {pause}\n", carried.concat(), self.line))
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> Result<PathBuf> {
        let (path, mut options) = (self.folder.join(name), fs::OpenOptions::new());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if content.starts_with("#!") { 0o700 } else { 0o600 });
        let written: io::Result<()> = options
            .write(true)
            .create(true)
            .truncate(true)
            .open(&path)
            .and_then(|mut file| file.write_all(content.as_bytes()));
        written.map_err(Error::file(&path)).map(|()| path)
    }
}

fn prune(store: &Path) {
    for entry in fs::read_dir(store).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
