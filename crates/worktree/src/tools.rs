//! The five tools.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use followthrough_runtime::directories::{Directories, Handover, Launch};
use followthrough_runtime::{
    Error, Event, EventKind, Feature, Result, Runtime, Snapshot, ToolSpec, arguments, secrets,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::creation::{self, Base};
use crate::removal::{self, Wishes};
use crate::repository::real;
use crate::script::{Script, Shell};
use crate::wording::{echoed, shown};
use crate::{Git, Repository, activity, status, terminal};

/// A task may have to fit on a command line.
const MAX_TASK_CHARACTERS: usize = 30_000;
const MAX_SESSION_ID_BYTES: usize = 128;
/// A new session has these tools too, so tasks could multiply.
const MAX_WORKTREES_AT_WORK: usize = 16;
const CATCH_UP_PAUSES_MS: [u64; 11] = [0, 200, 200, 200, 200, 200, 200, 200, 200, 200, 200];
/// It also keeps a task from being read as a flag or a slash command.
const TASK_OPENING: &str = "Another session's agent has handed over this task:";

pub struct Worktrees;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Create {
    branch: String,
    base: Option<String>,
    task: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Status {
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Delete {
    path: String,
    #[serde(default)]
    force: bool,
    #[serde(default)]
    delete_branch: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Attach {
    path: String,
    session: Option<String>,
}

#[async_trait(?Send)]
impl Feature for Worktrees {
    fn tools(&self) -> Vec<ToolSpec> {
        let (text, flag) = (json!({ "type": "string" }), json!({ "type": "boolean" }));
        vec![
            ToolSpec::new(
                "worktree_create",
                "Add a git worktree on a new branch, with its own session and terminal. That session does the task, if any. Empty base: the default branch.",
                json!({ "branch": text, "base": text, "task": text }),
                &["branch"],
            ),
            ToolSpec::new("worktree_list", "List the git worktrees.", json!({}), &[]),
            ToolSpec::new(
                "worktree_status",
                "A git worktree's branch, changes, ahead/behind and sessions at work. Empty path: this one.",
                json!({ "path": text }),
                &[],
            ),
            ToolSpec::new(
                "worktree_delete",
                "Remove a git worktree. Refuses if work would be lost; force sets it aside instead. deleteBranch: only if merged.",
                json!({ "path": text, "force": flag, "deleteBranch": flag }),
                &["path"],
            ),
            ToolSpec::new(
                "worktree_attach",
                "Open a terminal for the user on a worktree, and on a session id if given.",
                json!({ "path": text, "session": text }),
                &["path"],
            ),
        ]
    }

    fn events(&self) -> &[EventKind] {
        &[EventKind::Busy]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, session: &str, _busy: &Event) -> Result<Option<String>> {
        directories(runtime)?.announce(&runtime.workspace, session).await.map(|()| None)
    }

    /// Only waits for the project to be unloaded, which drops it.
    async fn run(&self, runtime: &Rc<Runtime>) {
        let _withdrawal = runtime.host.directories().map(Withdrawal);
        std::future::pending::<()>().await;
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, name: &str, input: &Value) -> Result<String> {
        let git = Git { environment: &runtime.workspace.environment, host: Some(&*runtime.host) };
        let call = ToolCall { runtime, session, git };
        match name {
            "worktree_create" => call.create(arguments::read(input)?).await,
            "worktree_status" => call.status(arguments::read(input)?).await,
            "worktree_delete" => call.delete(arguments::read(input)?).await,
            "worktree_attach" => call.attach(arguments::read(input)?).await,
            _ => Ok(call.repository().await?.listing()),
        }
    }
}

struct Withdrawal<'a>(&'a dyn Directories);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.withdraw();
    }
}

fn directories(runtime: &Runtime) -> Result<&dyn Directories> {
    runtime.host.directories().ok_or_else(|| Error::Host("This host has no sessions in other directories.".to_owned()))
}

struct ToolCall<'a> {
    runtime: &'a Runtime,
    session: &'a str,
    git: Git<'a>,
}

impl ToolCall<'_> {
    async fn repository(&self) -> Result<Repository<'_>> {
        Repository::open(self.git, &self.runtime.workspace.directory).await
    }

    async fn directory(&self, stated: &str) -> Result<PathBuf> {
        Repository::directory(self.git, &self.runtime.workspace, stated).await
    }

    async fn status(&self, Status { path }: Status) -> Result<String> {
        let repository = Repository::open(self.git, &self.directory(path.as_deref().unwrap_or(".")).await?).await?;
        Ok(serde_json::to_string(&status::read(&repository, Some(self.session)).await?)?)
    }

    async fn delete(&self, Delete { path, force, delete_branch }: Delete) -> Result<String> {
        let (repository, workspace) = (self.repository().await?, &self.runtime.workspace);
        let worktree = repository.find(&path, &workspace.resolve(&path))?;
        if !worktree.main && repository.holding(&workspace.directory) == Some(worktree) {
            let path = shown(&worktree.path);
            return Err(Error::Usage(format!(
                "{path} is not removed: this session runs in it. Remove it from another worktree."
            )));
        }
        Ok(removal::remove(&repository, worktree, Wishes { force, delete_branch }).await?.to_string())
    }

    async fn create(&self, Create { branch, base, task }: Create) -> Result<String> {
        let repository = self.repository().await?;
        let task = task.map(|task| self.checked_task(&repository, &task)).transpose()?;
        // The first reply is what names the model.
        let has_model = |snapshot: &Snapshot| snapshot.speaker.model.is_some();
        let origin = self.runtime.host.snapshot_when(self.session, &CATCH_UP_PAUSES_MS, has_model).await;
        // Without the agent, a task from plan mode would run with every permission.
        let origin = if task.is_some() { origin? } else { origin.unwrap_or_default() };
        let base = base.as_deref().map_or(Base::Local, |base| Base::Stated(base.trim()));
        let created = creation::create(&repository, branch.trim(), base).await?;

        let handover =
            Handover { directory: &created.path, title: &created.branch, task: task.as_deref(), origin: &origin };
        let launch = directories(self.runtime)?.start_session(&self.runtime.workspace, handover).await;
        let mut launch =
            launch.map_err(|error| Error::Host(format!("{created}\nIts session did not start: {error}")))?;
        let mut lines = vec![created.to_string()];
        lines.extend(launch.session.as_ref().map(|session| format!("Session: {session}")));
        if let Some(waiting) = &mut launch.task {
            lines.push("The task starts when its terminal opens.".to_owned());
            let cleaned = secrets::redact(waiting).into_owned();
            if std::mem::replace(waiting, cleaned) != *waiting {
                lines.push(
                    "What looks like a secret is removed from the task, as it goes on a command line.".to_owned(),
                );
            }
        } else if task.is_some() {
            lines.push("That session has started on the task.".to_owned());
        }
        lines.push(
            self.show(&created.path, &launch).await.unwrap_or_else(|error| format!("No terminal was opened: {error}")),
        );
        Ok(lines.join("\n"))
    }

    fn checked_task(&self, repository: &Repository, task: &str) -> Result<String> {
        if task.chars().count() > MAX_TASK_CHARACTERS {
            return Err(Error::Usage(format!(
                "Shorten `task` to {MAX_TASK_CHARACTERS} characters, or put it in a file and name that."
            )));
        }
        let occupants = activity::everywhere(self.git.environment);
        let at_work: HashSet<_> =
            occupants.iter().filter_map(|one| Some(&repository.holding(&one.directory)?.path)).collect();
        if at_work.len() >= MAX_WORKTREES_AT_WORK {
            return Err(Error::Usage(format!(
                "Sessions are at work in {MAX_WORKTREES_AT_WORK} worktrees, which is the limit. Wait for one to stop."
            )));
        }
        Ok(format!("{TASK_OPENING}\n\n{}", task.trim().replace('\0', "")))
    }

    async fn attach(&self, Attach { path, session }: Attach) -> Result<String> {
        let directory = real(&self.directory(&path).await?);
        let session = session.as_deref().map(str::trim);
        let unusable = |cause: &str| {
            let id = echoed(session.unwrap_or_default());
            Error::Usage(format!(
                "Session {id} cannot be opened: {}. Correct `session`, or leave it out.",
                cause.trim_end_matches('.')
            ))
        };
        let is_id = |id: &str| {
            id.len() <= MAX_SESSION_ID_BYTES
                && !id.starts_with('-')
                && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        if !session.is_none_or(is_id) {
            return Err(unusable("that is not a session's id"));
        }
        let launch = directories(self.runtime)?.open(&self.runtime.workspace, &directory, session).await;
        let launch = launch.map_err(|error| unusable(&error.to_string()))?;
        let is_at_work =
            || activity::everywhere(self.git.environment).iter().any(|one| activity::root_of(one) == session);
        if session.is_some() && !launch.joins_server && is_at_work() {
            return Err(unusable("it is at work in another process, and two cannot run one session"));
        }
        self.show(&directory, &launch).await
    }

    /// Opens a terminal, or else says how to.
    async fn show(&self, directory: &Path, launch: &Launch) -> Result<String> {
        let mut lines: Vec<String> = launch.caveat.iter().cloned().collect();
        if !launch.command.is_empty() {
            let environment = directories(self.runtime)?.terminal(&self.runtime.workspace, self.session).await;
            let script = Script::new(&environment, Shell::NATIVE, directory, launch)?;
            match terminal::open(Git { environment: &environment, ..self.git }, &script, directory).await? {
                Ok(place) => lines.push(format!("Opened {place}.")),
                Err(faults) => {
                    lines.extend(faults);
                    lines.push(format!(
                        "No terminal was opened. Give the user this command to run in one:\n{}",
                        script.line
                    ));
                }
            }
        }
        Ok(lines.join("\n"))
    }
}
