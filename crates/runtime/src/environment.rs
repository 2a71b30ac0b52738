use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

/// Environment variables, passed in so that tests and hosts can supply their own.
#[derive(Clone, Default)]
pub struct Environment {
    variables: HashMap<String, String>,
    installation: Option<Installation>,
}

/// Where the running code is, so that it can be started again as the worker.
#[derive(Debug, Clone)]
pub struct Installation {
    /// Node, or the host's own executable.
    pub interpreter: PathBuf,
    /// Holds the entries.
    pub folder: PathBuf,
    /// Holds the addon and the voice and audio libraries: `folder` after a build, or else the platform's package.
    pub libraries: PathBuf,
}

impl Environment {
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut variables: HashMap<_, _> = variables.into_iter().map(|(name, value)| (key(&name), value)).collect();
        // It makes OpenCode's executable act as Bun, which no child of ours but the worker may inherit.
        variables.remove("BUN_BE_BUN");
        // The entries pass these beside the real variables.
        let [interpreter, folder, libraries] = ["interpreter", "folder", "libraries"]
            .map(|name| variables.remove(&key(&format!("followthrough:{name}"))).map(PathBuf::from));
        let installation = interpreter.zip(folder).map(|(interpreter, folder)| Installation {
            interpreter,
            libraries: libraries.unwrap_or_else(|| folder.clone()),
            folder,
        });
        Self { variables, installation }
    }

    pub fn installation(&self) -> Option<&Installation> {
        self.installation.as_ref()
    }

    /// The same installation, with some variables replaced. An empty value unsets one.
    pub fn with(&self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut changed = self.clone();
        changed.variables.extend(variables.into_iter().map(|(name, value)| (key(&name), value)));
        changed.variables.retain(|_, value| !value.is_empty());
        changed
    }

    /// A command that gets these variables and no others.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables);
        command
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(&key(name)).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        matches!(self.get(name), Some("1" | "true"))
    }

    pub fn variables(&self) -> impl Iterator<Item = (&String, &String)> {
        self.variables.iter()
    }

    pub fn home(&self) -> PathBuf {
        // As the hosts choose it: a shell on Windows may set HOME to another place.
        let names = if cfg!(windows) { ["USERPROFILE", "HOME"] } else { ["HOME", "USERPROFILE"] };
        let stated = names.into_iter().find_map(|name| self.get(name)).map(PathBuf::from);
        stated.or_else(std::env::home_dir).unwrap_or_else(std::env::temp_dir)
    }

    pub fn config_home(&self) -> PathBuf {
        self.xdg("XDG_CONFIG_HOME", ".config")
    }

    pub fn cache_home(&self) -> PathBuf {
        self.xdg("XDG_CACHE_HOME", ".cache")
    }

    pub fn data_home(&self) -> PathBuf {
        self.xdg("XDG_DATA_HOME", ".local/share")
    }

    /// Holds Claude Code's settings and transcripts.
    pub fn claude_directory(&self) -> PathBuf {
        self.get("CLAUDE_CONFIG_DIR").map_or_else(|| self.home().join(".claude"), PathBuf::from)
    }

    /// Holds the state database, the log and local cases.
    pub fn state_directory(&self) -> PathBuf {
        self.xdg("XDG_STATE_HOME", ".local/state").join("followthrough")
    }

    fn xdg(&self, name: &str, fallback: &str) -> PathBuf {
        let stated = self.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        stated.unwrap_or_else(|| self.home().join(fallback))
    }
}

/// Windows ignores the case of a name, and spells some as `Path`.
fn key(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}
