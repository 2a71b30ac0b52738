//! What a host can do beyond the project's own directory.

pub mod presence;

use std::path::Path;

use async_trait::async_trait;

use crate::{Environment, Result, Snapshot, Workspace};

#[async_trait(?Send)]
pub trait Directories {
    /// Makes a session in another directory. Only a server that terminals can share runs its task at once: elsewhere
    /// nobody could answer its questions, so the task goes with the launch.
    async fn start_session(&self, workspace: &Workspace, handover: Handover<'_>) -> Result<Launch>;

    /// How a terminal opens `directory`, on `session` if one is named.
    async fn open(&self, workspace: &Workspace, directory: &Path, session: Option<&str>) -> Result<Launch>;

    /// The environment of the terminal in which the user watches `session`.
    async fn terminal(&self, workspace: &Workspace, _session: &str) -> Environment {
        workspace.environment.clone()
    }

    /// Shows other processes that the session is at work, until it stops. See [`presence`].
    async fn announce(&self, _workspace: &Workspace, _session: &str) -> Result<()> {
        Ok(())
    }

    /// Takes every announcement back, as we will not hear of their ends.
    fn withdraw(&self) {}
}

#[derive(Clone, Copy)]
pub struct Handover<'a> {
    pub directory: &'a Path,
    pub title: &'a str,
    pub task: Option<&'a str>,
    /// The session that hands over, whose agent, model and variant are kept.
    pub origin: &'a Snapshot,
}

/// How the host is started in a terminal.
#[derive(Clone, Default)]
pub struct Launch {
    /// The program and its arguments. Empty when the host's address is unknown.
    pub command: Vec<String>,
    /// A task that starts with the command, as its last argument.
    pub task: Option<String>,
    /// The variable that takes a server's password, and that password.
    pub password: Option<(&'static str, String)>,
    pub session: Option<String>,
    /// Whether the terminal joins a running server, rather than running sessions itself.
    pub joins_server: bool,
    /// Something that did not go as the user has set it up.
    pub caveat: Option<String>,
}

impl Launch {
    pub fn new<'a>(command: impl IntoIterator<Item = &'a str>) -> Self {
        Self { command: command.into_iter().map(str::to_owned).collect(), ..Self::default() }
    }

    /// Adds the flag, if it has a value.
    pub fn with(mut self, flag: &str, value: Option<&str>) -> Self {
        self.command.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value.to_owned()]));
        self
    }

    pub fn with_session(self, flag: &str, session: Option<&str>) -> Self {
        Self { session: session.map(str::to_owned), ..self.with(flag, session) }
    }

    /// Comes after every other argument.
    pub fn with_task(mut self, flag: &str, task: Option<&str>) -> Self {
        self.command.extend(task.map(|_| flag.to_owned()));
        Self { task: task.map(str::to_owned), ..self }
    }
}
