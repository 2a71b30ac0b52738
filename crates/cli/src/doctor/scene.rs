//! What every check starts from: the hosts, and the options as each of them reads them here.

use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::config::{Config, Options, PLUGIN_OPTIONS, PROJECT_FILE, Setting, user_file};
use followthrough_runtime::store::Store;
use followthrough_runtime::{Environment, Workspace};
use serde_json::Value;

use super::finding::Finding;
use crate::Terminal;
use crate::hosts::{self, Host, Kind, Plugin};

/// Comes before the path of the host's file, in the source of a plugin option.
pub(super) const IN_ENTRY: &str = "the plugin's options in ";

pub(super) struct Scene {
    pub environment: Environment,
    pub directory: PathBuf,
    pub hosts: Vec<Host>,
    /// Never empty.
    pub views: Vec<View>,
    /// For one server.
    pub patience: Duration,
    pub asks_model: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    Host(Kind),
    /// Stands in while no host loads us.
    CommandLine,
}

/// The options as one program reads them.
pub(super) struct View {
    pub reader: Reader,
    pub config: Config,
    pub settings: Vec<Setting>,
    plugin_options: Value,
}

impl Scene {
    pub fn survey(terminal: &Terminal, patience: Duration, asks_model: bool) -> Self {
        let (environment, directory) = (terminal.environment.clone(), terminal.directory.clone());
        let mut hosts = hosts::find(&environment, &directory);
        // A desktop app or an editor's extension puts no program on the PATH.
        for family in [&[Kind::OpenCode1, Kind::OpenCode2][..], &[Kind::ClaudeCode]] {
            if hosts.iter().all(|host| !family.contains(&host.kind)) {
                let mut configured = family.iter().map(|kind| Host::inspect(*kind, &environment, &directory));
                hosts.extend(configured.find(Host::is_loaded));
            }
        }
        let loaded = hosts.iter().filter_map(|host| Some((Reader::Host(host.kind), Some(host.entry()?))));
        let mut readers: Vec<_> = loaded.collect();
        if readers.is_empty() {
            readers.push((Reader::CommandLine, None));
        }
        let views = readers.into_iter().map(|(reader, entry)| View::of(reader, entry, terminal)).collect();
        Self { environment, directory, hosts, views, patience, asks_model }
    }

    pub fn workspace(&self, view: &View) -> Workspace {
        view.reader.open(&self.environment, &self.directory, &view.plugin_options)
    }

    pub fn store(&self) -> Store {
        Store::read_only(self.environment.state_directory())
    }

    /// What `pick` finds in the options, once for all the views that agree on it.
    pub fn distinct<'a, T: PartialEq>(&'a self, pick: impl Fn(&'a View) -> Option<T>) -> Vec<(&'a View, T)> {
        let mut found: Vec<(&View, T)> = Vec::new();
        for view in &self.views {
            let new = pick(view).filter(|item| found.iter().all(|(_, known)| known != item));
            found.extend(new.map(|item| (view, item)));
        }
        found
    }

    /// The place in which a change of this key would count.
    pub fn place_of(&self, view: &View, key: &str) -> String {
        let overrides_the_user = |source: &&str| source.starts_with(IN_ENTRY) || source.ends_with(PROJECT_FILE);
        let source = view.source_of(key).filter(overrides_the_user);
        source.map_or_else(|| user_file(&self.environment).display().to_string(), str::to_owned)
    }

    /// As in "set `speech.enabled` to false in ...".
    pub fn edit(&self, view: &View, key: &str, value: &str) -> String {
        format!("set `{key}` to {value} in {}", self.place_of(view, key))
    }

    /// A path as a word of a shell command.
    pub fn word(&self, path: &Path) -> String {
        let (start, rest) = path.strip_prefix(self.environment.home()).map_or(("", path), |rest| ("~/", rest));
        let rest = rest.to_string_lossy();
        let is_plain = rest.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
        format!("{start}{}", if is_plain { rest.clone() } else { shlex::try_quote(&rest).unwrap_or(rest.clone()) })
    }

    /// The outcome of a talk with a server, or the fault that it took too long.
    pub fn reach<T>(&self, server: &str, talk: impl Future<Output = T>) -> Result<T, Finding> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime =
            runtime.map_err(|error| Finding::fault(format!("cannot use the network: {error}"), "Try again."))?;
        let outcome = runtime.block_on(async { tokio::time::timeout(self.patience, talk).await });
        // A name lookup that hangs must not be waited for.
        runtime.shutdown_background();
        outcome.map_err(|_| {
            Finding::fault(
                format!("{server} did not answer within {} s.", self.patience.as_secs()),
                "Check the connection and any proxy. On a slow line, run `followthrough doctor --timeout 60`.",
            )
        })
    }
}

impl View {
    fn of(reader: Reader, entry: Option<&Plugin>, terminal: &Terminal) -> Self {
        let plugin_options = entry.map(|entry| entry.options.clone()).unwrap_or_default();
        let mut config = reader.open(&terminal.environment, &terminal.directory, &plugin_options).config;
        let mut settings = config.settings();
        // A host does not tell its plugin which file the options are from.
        if let Some(entry) = entry {
            let exact = format!("{IN_ENTRY}{}", entry.origin.display());
            let sources = settings.iter_mut().filter_map(|setting| setting.source.as_mut());
            sources.chain(&mut config.notices).for_each(|text| *text = text.replace(PLUGIN_OPTIONS, &exact));
        }
        Self { reader, config, settings, plugin_options }
    }

    pub fn options(&self) -> &Options {
        &self.config.options
    }

    pub fn source_of(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|setting| setting.key == key)?.source.as_deref()
    }
}

impl Reader {
    fn open(self, environment: &Environment, directory: &Path, options: &Value) -> Workspace {
        Workspace::inspect(environment.clone(), directory.to_owned(), options, self == Self::Host(Kind::ClaudeCode))
    }

    pub fn name(self) -> String {
        match self {
            Self::Host(kind) => kind.to_string(),
            Self::CommandLine => "the command line".to_owned(),
        }
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Host(Kind::OpenCode1) => "opencode-1",
            Self::Host(Kind::OpenCode2) => "opencode-2",
            Self::Host(Kind::ClaudeCode) => "claude-code",
            Self::CommandLine => "command-line",
        }
    }
}
