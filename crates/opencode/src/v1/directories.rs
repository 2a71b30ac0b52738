//! Sessions in other directories. The terminal UI has no server that a second terminal could join.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_runtime::directories::presence::{Occupant, Presence};
use followthrough_runtime::directories::{Directories, Handover, Launch};
use followthrough_runtime::{Error, Host, Result, Workspace};
use serde_json::{Value, json};

use super::{OpenCode1, message_body};
use crate::sessions::{local_address, program};
use crate::{items, text, without_nulls};

/// What the host states when it does not listen.
const PLACEHOLDER_URL: &str = "http://localhost:4096/";
const PASSWORD_VARIABLE: &str = "OPENCODE_SERVER_PASSWORD";
const HEALTH_LIMIT: Duration = Duration::from_secs(5);
const CALL_LIMIT: Duration = Duration::from_secs(60);
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

struct Server {
    url: String,
    user: String,
    password: Option<String>,
    is_own: bool,
}

#[async_trait(?Send)]
impl Directories for OpenCode1 {
    async fn start_session(&self, workspace: &Workspace, handover: Handover<'_>) -> Result<Launch> {
        let Handover { directory, title, task, origin } = handover;
        let server = match self.server(workspace).await {
            Ok(server) => server,
            // `--prompt` starts a session of its own. The variant is the one last chosen for that model.
            Err(caveat) => {
                let launch = alone(workspace, caveat).with("--agent", origin.speaker.agent.as_deref());
                return Ok(launch.with("--model", origin.speaker.model.as_deref()).with_task("--prompt", task));
            }
        };
        let request = json!({ "query": { "directory": directory }, "body": { "title": title } });
        let created = self.call_on(&server, "post", "/session", request, CALL_LIMIT).await?;
        let session = text(&created["id"]);
        if let Some(task) = task {
            let body = message_body(&origin.speaker, json!({ "type": "text", "text": task }));
            let request = json!({ "query": { "directory": directory }, "body": body });
            self.call_on(&server, "post", &format!("/session/{session}/prompt_async"), request, CALL_LIMIT).await?;
            if server.is_own {
                self.watch(workspace, session, directory).unwrap_or_else(|error| tracing::warn!("{error}"));
            }
        }
        Ok(attached(workspace, server, directory, Some(session)))
    }

    async fn open(&self, workspace: &Workspace, directory: &Path, session: Option<&str>) -> Result<Launch> {
        if let Some(session) = session {
            self.info(session).await?;
        }
        Ok(match self.server(workspace).await {
            Ok(server) => attached(workspace, server, directory, session),
            Err(caveat) => alone(workspace, caveat).with_session("--session", session),
        })
    }

    async fn announce(&self, workspace: &Workspace, session: &str) -> Result<()> {
        let info = async |id: &str| self.info(id).await;
        self.sessions.announce(&workspace.environment, self.name(), session, info).await
    }

    fn withdraw(&self) {
        self.sessions.announced.take();
    }
}

impl OpenCode1 {
    /// Our own, or else the one that the user has named. The error says why that one is of no use.
    async fn server(&self, workspace: &Workspace) -> Result<Server, Option<String>> {
        let (environment, options) = (&workspace.environment, &workspace.config.options.worktree);
        let user = environment.get("OPENCODE_SERVER_USERNAME").unwrap_or("opencode").to_owned();
        let password = environment.get(PASSWORD_VARIABLE).map(str::to_owned);
        let own = self.link.call("ownServer", Value::Null).await.unwrap_or_default();
        let is_serving = items(&own["argv"]).iter().any(|argument| argument == "serve" || argument == "web");
        if let Some(url) = own["url"].as_str().filter(|url| is_serving || *url != PLACEHOLDER_URL)
            && self.headless.is_none()
        {
            return Ok(Server { url: local_address(url), user, password, is_own: true });
        }
        let url = options.server(environment).ok_or(None)?;
        let server = Server { url, user, password: options.server_password.clone().or(password), is_own: false };
        match self.call_on(&server, "get", "/global/health", json!({}), HEALTH_LIMIT).await {
            Ok(health) if health["healthy"] == true => Ok(server),
            Ok(_) => Err(Some(format!("{} is not used: it is no OpenCode 1 server.", server.url))),
            Err(error) => Err(Some(format!("The server at {} is not used: {error}.", server.url))),
        }
    }

    async fn call_on(
        &self,
        server: &Server,
        verb: &str,
        path: &str,
        mut request: Value,
        limit: Duration,
    ) -> Result<Value> {
        (request["method"], request["url"]) = (verb.to_uppercase().into(), path.into());
        let call = if server.is_own {
            self.client.call("client._client.request", request)
        } else {
            request["server"] =
                without_nulls(json!({ "url": server.url, "user": server.user, "password": server.password }));
            self.client.call("otherServer", request)
        };
        let late = || Err(Error::Host(format!("it did not answer within {} s", limit.as_secs())));
        self.link.within(limit, call).await.unwrap_or_else(late)
    }

    /// Announces the session's first turn, as that directory may not load us, and its events do not come here.
    fn watch(&self, workspace: &Workspace, session: &str, directory: &Path) -> Result<()> {
        let (host, id) = (self.name().to_owned(), session.to_owned());
        let occupant = Occupant { host, session: Some(id.clone()), root: None, directory: directory.to_owned() };
        let (client, announced) = (self.client.clone(), self.sessions.announced.clone());
        announced.borrow_mut().insert(id.clone(), Presence::new(&workspace.environment, &occupant)?);
        self.link.spawn(Box::pin(async move {
            let request = json!({ "query": { "directory": occupant.directory } });
            // The session looks idle until its turn has started.
            let mut patience = 10_u8;
            while patience > 0 && announced.borrow().contains_key(&id) && occupant.directory.exists() {
                let statuses = client.call("client.session.status", request.clone()).await.unwrap_or_default();
                let is_busy = statuses[&id]["type"].as_str().is_some_and(|status| status != "idle");
                patience = if is_busy { 1 } else { patience - 1 };
                if patience > 0 {
                    client.link.sleep(WATCH_INTERVAL).await;
                }
            }
            announced.borrow_mut().remove(&id);
        }));
        Ok(())
    }
}

fn alone(workspace: &Workspace, caveat: Option<String>) -> Launch {
    Launch { caveat, ..Launch::new([program(&workspace.environment)]) }
}

fn attached(workspace: &Workspace, server: Server, directory: &Path, session: Option<&str>) -> Launch {
    let launch = Launch::new([program(&workspace.environment), "attach", &server.url])
        .with("--dir", directory.to_str())
        .with("--username", Some(server.user.as_str()).filter(|user| *user != "opencode"))
        .with_session("--session", session);
    Launch { password: server.password.map(|password| (PASSWORD_VARIABLE, password)), joins_server: true, ..launch }
}
