//! `followthrough worktree`.

use followthrough_runtime::{Error, Workspace};
use followthrough_worktree::removal::{self, Wishes};
use followthrough_worktree::{Git, Repository, status, visit};

use crate::{Failure, Terminal, printable};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// The branch to work on [default: worktree-<time>]
    branch: Option<String>,
    /// The program to run there, with its arguments [default: opencode]
    #[arg(last = true)]
    program: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List this repository's worktrees
    #[command(after_help = "Example:\n  followthrough worktree list")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a worktree's branch, changes and sessions at work
    #[command(after_help = "Example:\n  followthrough worktree status fix/login")]
    Status {
        /// A directory, or a worktree's branch
        #[arg(default_value = ".")]
        path: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a worktree, unless work would be lost
    #[command(after_help = "Example:\n  followthrough worktree delete fix/login --delete-branch")]
    Delete {
        /// The worktree's path or branch
        path: String,
        /// Move a worktree that holds work aside, into the repository's git directory
        #[arg(long)]
        force: bool,
        /// Delete its branch too, if that is merged
        #[arg(long)]
        delete_branch: bool,
    },
}

pub(crate) fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<u8, Failure> {
    let workspace = terminal.workspace();
    let executor = tokio::runtime::Builder::new_current_thread().build()?;
    let git = Git { environment: &workspace.environment, host: None };
    executor.block_on(async {
        let Some(action) = arguments.action else {
            let repository = Repository::open(git, &workspace.directory).await?;
            return Ok(visit::run(&repository, arguments.branch.as_deref(), &arguments.program, terminal.err).await?);
        };
        writeln!(terminal.out, "{}", printable(&answer(action, git, &workspace).await?))?;
        Ok(terminal.out.flush().map(|()| 0)?)
    })
}

async fn answer(action: Action, git: Git<'_>, workspace: &Workspace) -> Result<String, Error> {
    let here = Repository::open(git, &workspace.directory);
    Ok(match action {
        Action::List { json: true } => serde_json::to_string(here.await?.worktrees())?,
        Action::List { json: false } => here.await?.listing(),
        Action::Status { path, json } => {
            let repository = Repository::open(git, &Repository::directory(git, workspace, &path).await?).await?;
            let status = status::read(&repository, None).await?;
            if json { serde_json::to_string(&status)? } else { status.to_string() }
        }
        Action::Delete { path, force, delete_branch } => {
            let repository = here.await?;
            let worktree = repository.find(&path, &workspace.resolve(&path))?;
            removal::remove(&repository, worktree, Wishes { force, delete_branch }).await?.to_string()
        }
    })
}
