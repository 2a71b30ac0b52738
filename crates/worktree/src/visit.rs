//! `followthrough worktree [branch]`: a worktree for as long as a program runs in it.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use followthrough_runtime::directories::presence::{Occupant, Presence};
use followthrough_runtime::text::counted;
use followthrough_runtime::{Error, Result};

use crate::creation::{self, Base};
use crate::wording::{echoed, shown};
use crate::{Repository, links, names, removal, risks};

const OCCUPANT: &str = "`followthrough worktree`";

/// Returns the program's exit code. What happens is told on `notices`.
pub async fn run(
    repository: &Repository<'_>,
    branch: Option<&str>,
    program: &[String],
    notices: &mut dyn Write,
) -> Result<u8> {
    let mut tell = |text: &str| drop(writeln!(notices, "{text}").and_then(|()| notices.flush()));
    let branch = match branch.map(|stated| (stated, names::mended(stated))) {
        Some((stated, mended)) if mended.is_empty() => names::check(stated).map(|()| mended)?,
        Some((_, mended)) => mended,
        None => names::default_branch(),
    };
    if let Some(worktree) = repository.on_branch(&branch).filter(|worktree| !worktree.main && !worktree.missing) {
        tell(&format!("Using the worktree {}, which stays afterwards.", shown(&worktree.path)));
        return occupy(repository, &worktree.path, program);
    }
    if repository.git.read(&repository.common, &["remote", "get-url", "origin"]).answer().await?.is_some() {
        tell("Fetching origin.");
        // In the foreground, as it may ask for a passphrase.
        let fetched = in_foreground(repository.git.command(&repository.origin, &["fetch", "--quiet", "origin"]));
        if !fetched.is_ok_and(|status| status.success()) {
            tell("The fetch failed, so the branch starts from what was fetched before.");
        }
    }
    let created = creation::create(repository, &branch, Base::Remote).await?;
    tell(&created.to_string());
    for name in links::NAMES {
        match links::make(repository, &created.path, name).await {
            Ok(true) => tell(&format!("Linked {name}.")),
            Ok(false) => {}
            Err(error) => tell(&format!("{name} is not linked: {error}")),
        }
    }
    let code = occupy(repository, &created.path, program);
    let fate = clean_up(repository, &created).await;
    tell(&fate.unwrap_or_else(|error| error.to_string()));
    code
}

fn occupy(repository: &Repository, directory: &Path, program: &[String]) -> Result<u8> {
    let environment = repository.git.environment;
    let occupant = Occupant { host: OCCUPANT.to_owned(), session: None, root: None, directory: directory.to_owned() };
    let _presence = Presence::new(environment, &occupant).inspect_err(|error| tracing::warn!("{error}"));
    let (name, arguments) = program.split_first().map_or(("opencode", &[][..]), |(name, rest)| (name, rest));
    // npm installs a batch file on Windows, which only the shell finds.
    let mut command = environment.command(if cfg!(windows) { "cmd" } else { name });
    if cfg!(windows) {
        command.args(["/d", "/c", name]);
    }
    command.args(arguments).current_dir(directory).env("PWD", directory);
    let status = in_foreground(command).map_err(|error| {
        Error::Usage(format!(
            "{} did not start: {error}. Name a program after `--`, as in `followthrough worktree -- claude`.",
            echoed(name)
        ))
    })?;
    #[cfg(unix)]
    let code = status.code().or_else(|| Some(128 + std::os::unix::process::ExitStatusExt::signal(&status)?));
    #[cfg(not(unix))]
    let code = status.code();
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}

/// Says what became of the worktree.
async fn clean_up(before: &Repository<'_>, created: &creation::Created) -> Result<String> {
    let (repository, path, branch) =
        (Repository::open(before.git, &before.origin).await?, shown(&created.path), &created.branch);
    let Ok(worktree) = repository.find("", &created.path) else { return Ok(format!("{path} is gone already.")) };
    let own = removal::removable(&repository, worktree)?;
    let mut risks = risks::assess(&repository, worktree, &own).await?;
    let has_branch = repository.has(&format!("refs/heads/{branch}")).await?;
    // The program may have switched to another branch.
    let other = worktree.branch.as_ref().filter(|name| *name != branch && worktree.head.is_some());
    for name in has_branch.then_some(branch).into_iter().chain(other) {
        let (commits, stashes) = (repository.own_commits(name).await?, repository.stashes(name).await?);
        risks
            .findings
            .extend((commits > 0).then(|| format!("{} on {name}, not pushed or merged", counted(commits, "commit"))));
        risks.findings.extend((stashes > 0).then(|| format!("stashed work from {name}")));
    }
    if !risks.findings.is_empty() {
        let findings = risks.findings.join("\n- ");
        return Ok(format!(
            "Kept {path}, because it holds:\n- {findings}\nTo remove it later, use `followthrough worktree delete`."
        ));
    }
    removal::remove_clean(&repository, worktree, &risks).await?;
    let delete = repository.git.change(&repository.common, &["branch", "-D", "--", branch]);
    let is_deleted = has_branch && created.start.is_some() && delete.answer().await?.is_some();
    Ok(if is_deleted { format!("Removed {path} and branch {branch}.") } else { format!("Removed {path}.") })
}

/// Ctrl-C reaches the child too, which decides what it means.
#[cfg(unix)]
fn in_foreground(mut command: Command) -> io::Result<ExitStatus> {
    use std::os::fd::{AsFd, BorrowedFd};
    // Unlike an ignored signal, a handler is not inherited.
    extern "C" fn carry_on(_signal: libc::c_int) {}
    #[expect(unsafe_code, reason = "no safe interface replaces Node's handler")]
    // SAFETY: the handler does nothing, and the default action runs no code of this process.
    let handle = |action| [libc::SIGINT, libc::SIGQUIT].map(|signal| unsafe { libc::signal(signal, action) });

    // Node marks its own streams to be closed on exec, so the child gets copies.
    let copy = |stream: BorrowedFd| stream.try_clone_to_owned().map(Stdio::from);
    command.stdin(copy(io::stdin().as_fd())?).stdout(copy(io::stdout().as_fd())?).stderr(copy(io::stderr().as_fd())?);
    handle(carry_on as extern "C" fn(libc::c_int) as libc::sighandler_t);
    let status = command.status();
    handle(libc::SIG_DFL);
    status
}

#[cfg(not(unix))]
fn in_foreground(mut command: Command) -> io::Result<ExitStatus> {
    command.stdin(Stdio::inherit()).status()
}
