use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Environment;
use crate::config::{self, Config};
use crate::store::Store;

/// One project directory, with the config that applies to it and the user's state.
pub struct Workspace {
    pub environment: Environment,
    pub directory: PathBuf,
    pub config: Config,
    pub store: Store,
    /// The reflection plugin has other variables and files on that host.
    pub is_in_claude_code: bool,
    /// May hold secrets.
    pub plugin_options: Value,
}

impl Workspace {
    /// Never fails: faults in the config become its notices, and the database opens at first use.
    pub fn open(environment: Environment, directory: PathBuf, plugin_options: &Value) -> Self {
        Self::load(Store::new, environment, directory, plugin_options, false)
    }

    pub fn open_in_claude_code(environment: Environment, directory: PathBuf) -> Self {
        Self::load(Store::new, environment, directory, &Value::Null, true)
    }

    /// As a host would open it, but with a store that makes and changes nothing.
    pub fn inspect(environment: Environment, directory: PathBuf, options: &Value, is_in_claude_code: bool) -> Self {
        Self::load(Store::read_only, environment, directory, options, is_in_claude_code)
    }

    fn load(
        store: fn(PathBuf) -> Store,
        environment: Environment,
        directory: PathBuf,
        plugin_options: &Value,
        is_in_claude_code: bool,
    ) -> Self {
        let (store, plugin_options) = (store(environment.state_directory()), plugin_options.clone());
        let bare = Self { environment, directory, config: Config::default(), store, is_in_claude_code, plugin_options };
        Self { config: bare.current_config(), ..bare }
    }

    /// A path as the user wrote it: absolute, under `~`, or relative to the project.
    pub fn resolve(&self, stated: &str) -> PathBuf {
        let under_home = Path::new(stated).strip_prefix("~");
        under_home.map_or_else(|_| self.directory.join(stated), |rest| self.environment.home().join(rest))
    }

    /// The config as its files stand now, where `config` is as they stood at the start.
    pub fn current_config(&self) -> Config {
        let base = if self.is_in_claude_code {
            config::claude_code_base(&self.environment)
        } else {
            config::opencode_base(&self.environment, &self.directory)
        };
        config::load(base, &self.environment, &self.directory, &self.plugin_options, &self.store)
    }
}
