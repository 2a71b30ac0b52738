//! Enrols the files that we did not write, such as those of the reminders plugin.
//!
//! Anything could have put one in the project. It counts as the user's if it names a session that this host has for this
//! project, which a stranger cannot guess, and did not come through git. Even then the user is told.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::{Error, Result, Runtime, mail, process};

use crate::clock::{MINUTE, SECOND};
use crate::course::State;
use crate::desk::Desk;
use crate::entry::Entry;
use crate::record::{CLAUDE_PROJECT, is_plain_name};

const GIT_PATIENCE: Duration = Duration::from_secs(10);
const MAX_LOOKUP_SPACING: i64 = 10 * MINUTE;

#[derive(Default)]
pub struct Adoption {
    /// When each session was first and last found not to be ours. A lookup may just have failed, so it is repeated, at
    /// doubling intervals.
    strangers: HashMap<String, (i64, i64)>,
    /// Files that the user has been told are held.
    refused: Vec<PathBuf>,
}

impl Adoption {
    pub async fn sweep(&mut self, runtime: &Runtime) -> Result<()> {
        let workspace = &runtime.workspace;
        for entry in Desk::of(workspace).list([workspace.directory.clone()])?.entries {
            if entry.record.project != CLAUDE_PROJECT
                && (entry.enrolment.is_some() || !self.refused.contains(&entry.path))
            {
                self.consider(runtime, &entry).await?;
            }
        }
        Ok(())
    }

    async fn consider(&mut self, runtime: &Runtime, entry: &Entry) -> Result<()> {
        let (desk, address) = (Desk::of(&runtime.workspace), runtime.address(entry.session()));
        let options = &runtime.workspace.config.options.reminders;
        if let Some(enrolment) = &entry.enrolment {
            // The two OpenCodes share sessions, so one takes over while the other is closed.
            let is_vacant = enrolment.address != address
                && enrolment.letter.is_none()
                && !mail::takes_reminders(desk.environment, desk.store, &enrolment.address)?;
            if is_vacant && entry.is_enrolled() && self.is_ours(runtime, entry).await {
                desk.book().enrol(&entry.path, &entry.record, &address, options)?;
            }
            return Ok(());
        }
        if !self.is_ours(runtime, entry).await {
            return Ok(());
        }
        let (title, prompt) = (entry.record.title(), entry.prompt_line());
        let held = |cause: &str| {
            let command = format!("followthrough reminders resume {}", entry.id());
            format!("Reminder {title} is held, because {cause}. If it is yours, run `{command}`.")
        };
        let notice = if is_tracked(runtime, entry).await? {
            self.refused.push(entry.path.clone());
            held("git tracks its file")
        } else if desk.book().of_session(entry.session())?.len() >= options.max_reminders_per_project as usize {
            self.refused.push(entry.path.clone());
            held("its session has too many (max_reminders_per_project)")
        } else {
            desk.book().enrol(&entry.path, &entry.record, &address, options)?;
            if entry.record.state() == State::Paused {
                return Ok(());
            }
            format!("Reminder {title} was found in this project, and will send: {prompt}")
        };
        desk.book().add_notice(&entry.path, &address, &notice, runtime.host.now())
    }

    async fn is_ours(&mut self, runtime: &Runtime, entry: &Entry) -> bool {
        let now = runtime.host.now();
        let earlier = self.strangers.get(entry.session()).copied();
        if earlier.is_some_and(|(first, last)| now - last < (last - first).clamp(SECOND, MAX_LOOKUP_SPACING)) {
            return false;
        }
        let is_ours = runtime.host.snapshot(entry.session()).await.is_ok_and(|snapshot| {
            // Every directory outside a repository has that id.
            let project = snapshot.turn.project_id.filter(|id| id != "global");
            snapshot.turn.directory.is_some_and(|directory| Path::new(&directory) == runtime.workspace.directory)
                || project.as_ref() == Some(&entry.record.project)
        });
        if !is_ours {
            self.strangers.insert(entry.session().to_owned(), (earlier.map_or(now, |(first, _)| first), now));
        }
        is_ours
    }
}

/// Git is asked from within the folder, which may belong to a submodule. A folder with an odd name counts as tracked.
async fn is_tracked(runtime: &Runtime, entry: &Entry) -> Result<bool> {
    let folder = entry.path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
    let (Some(folder), id) = (folder.filter(|name| is_plain_name(name)), entry.id()) else { return Ok(true) };
    let line =
        format!("git -C .opencode/reminders/{folder} -c core.fsmonitor=false ls-files --error-unmatch -- {id}.json");
    let finished = process::run(&*runtime.host, &runtime.workspace, &line, GIT_PATIENCE).await;
    Ok(finished.map_err(Error::file(&entry.path))?.exit == Some(0))
}
