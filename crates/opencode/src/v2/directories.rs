//! Sessions in other directories. One process serves them all, and terminals can join it unless it is private.

use std::path::Path;

use async_trait::async_trait;
use followthrough_runtime::directories::{Directories, Handover, Launch};
use followthrough_runtime::{Environment, Host, Result, Workspace};
use serde_json::json;

use super::{OpenCode2, model_with_variant};
use crate::sessions::{local_address, program};
use crate::{text, without_nulls};

const PASSWORD_VARIABLES: [&str; 2] = ["OPENCODE_PASSWORD", "OPENCODE_SERVER_PASSWORD"];
/// What tells one terminal from another.
const TERMINAL_VARIABLES: [&str; 5] = ["TMUX", "TMUX_PANE", "ZELLIJ", "ZELLIJ_SESSION_NAME", "SSH_CONNECTION"];

#[async_trait(?Send)]
impl Directories for OpenCode2 {
    async fn start_session(&self, workspace: &Workspace, handover: Handover<'_>) -> Result<Launch> {
        let Handover { directory, title, task, origin } = handover;
        let model = model_with_variant(origin.speaker.model.as_deref(), origin.speaker.variant.as_deref());
        let agent = &origin.speaker.agent;
        let request = json!({ "location": { "directory": directory }, "title": title, "agent": agent, "model": model });
        let created = self.link.call("session.create", without_nulls(request)).await?;
        let session = text(&created["id"]);
        let launch = self.launch(workspace, Some(session));
        if self.is_private {
            return Ok(launch.with_task("--prompt", task));
        }
        if let Some(task) = task {
            self.link.call("session.prompt", json!({ "sessionID": session, "text": task })).await?;
        }
        Ok(launch)
    }

    async fn open(&self, workspace: &Workspace, _directory: &Path, session: Option<&str>) -> Result<Launch> {
        // The terminal would make a session of any id that it is given.
        if let Some(session) = session {
            self.info(session).await?;
        }
        Ok(self.launch(workspace, session))
    }

    /// The service has the environment of whichever client started it, so the terminal itself is asked.
    async fn terminal(&self, workspace: &Workspace, session: &str) -> Environment {
        if !self.is_private {
            let answer = self.terminals.variables(session, &TERMINAL_VARIABLES).await.unwrap_or_default();
            if answer.is_object() || is_service(&self.argv) {
                let variables = TERMINAL_VARIABLES.map(|name| (name.to_owned(), text(&answer[name]).to_owned()));
                return workspace.environment.with(variables);
            }
        }
        workspace.environment.clone()
    }

    async fn announce(&self, workspace: &Workspace, session: &str) -> Result<()> {
        self.sessions.announce(&workspace.environment, self.name(), session, async |id| self.info(id).await).await
    }

    fn withdraw(&self) {
        self.sessions.announced.take();
    }
}

impl OpenCode2 {
    fn launch(&self, workspace: &Workspace, session: Option<&str>) -> Launch {
        let (environment, options) = (&workspace.environment, &workspace.config.options.worktree);
        let program = program(environment);
        if self.is_private {
            return Launch::new([program, "--standalone"]).with_session("--session", session);
        }
        if is_service(&self.argv) {
            return Launch { joins_server: true, ..Launch::new([program]).with_session("--session", session) };
        }
        let Some(url) = stated_address(&self.argv).or_else(|| options.server(environment)) else {
            let caveat =
                "This server's address is unknown. For a terminal, start it with --port or set worktree.serverUrl.";
            let session = session.map(str::to_owned);
            return Launch { session, caveat: Some(caveat.to_owned()), joins_server: true, ..Launch::default() };
        };
        let password = PASSWORD_VARIABLES.iter().find_map(|name| environment.get(name));
        let password = password.or(options.server_password.as_deref()).map(str::to_owned);
        let launch = Launch::new([program, "--server", &url]).with_session("--session", session);
        Launch { password: password.map(|password| (PASSWORD_VARIABLES[0], password)), joins_server: true, ..launch }
    }
}

fn is_service(arguments: &[String]) -> bool {
    arguments.iter().any(|argument| argument == "--service")
}

/// The host does not tell a plugin where it listens, but its command line may.
fn stated_address(arguments: &[String]) -> Option<String> {
    let words = || arguments.iter().flat_map(|argument| argument.splitn(2, '='));
    let value = |flag: &str| words().skip_while(|word| *word != flag).nth(1);
    let port = value("--port")?.parse::<u16>().ok().filter(|port| *port != 0)?;
    Some(local_address(&match value("--hostname").unwrap_or("127.0.0.1") {
        name if name.contains(':') && !name.starts_with('[') => format!("http://[{name}]:{port}"),
        name => format!("http://{name}:{port}"),
    }))
}
