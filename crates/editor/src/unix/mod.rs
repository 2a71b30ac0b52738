//! Runs the editor and the question inside `wrapper.sh`, wherever a launcher puts that.

mod launcher;
mod link;
mod process;
mod terminal;

use std::fs::File;
use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

pub(crate) use launcher::{Launcher, launchers};
use link::Link;
use process::Group;
use rustix::process::Signal;
pub(crate) use terminal::Terminal;

use crate::run::{Job, Report};

/// For a launcher that neither fails nor starts the wrapper. Once that runs, there is no limit.
const LAUNCH_TIME: Duration = Duration::from_secs(15);

/// One attempt in one place.
pub(crate) struct Run {
    link: Link,
    /// The launcher, or else the wrapper itself.
    group: Group,
    /// Whether the group's leader stays for as long as the wrapper does.
    blocks: bool,
    launched: Instant,
    terminal: Option<Terminal>,
    /// Whether an editor may have left the screen in its own modes.
    is_screen_taken: bool,
}

impl Run {
    pub fn in_pane(job: &Job, launcher: &Launcher) -> io::Result<Self> {
        let link = Link::create(job)?;
        let line = launcher.line(&link.script());
        Self::in_session(job, link, &line, launcher.blocks())
    }

    pub fn detached(job: &Job) -> io::Result<Self> {
        let link = Link::create(job)?;
        let line = link.script();
        Self::in_session(job, link, &line, true)
    }

    pub fn on_terminal(job: &Job, mut terminal: Terminal) -> io::Result<Self> {
        let link = Link::create(job)?;
        // It waits for its stdin to close, which is after it has become the foreground job.
        let line = format!("read -r _; exec <>/dev/tty >&0 2>&0; {}", link.script());
        let mut group = Group::beside_us(process::shell(job, &line).stdin(Stdio::piped()))?;
        terminal.lend(group.id()).inspect_err(|_| group.kill())?;
        group.close_input();
        let is_screen_taken = job.edit.is_some();
        Ok(Self { link, group, blocks: true, launched: Instant::now(), terminal: Some(terminal), is_screen_taken })
    }

    fn in_session(job: &Job, link: Link, line: &str, blocks: bool) -> io::Result<Self> {
        let errors = File::create(link.errors_path())?;
        let group = Group::in_new_session(process::shell(job, line).stderr(errors))?;
        Ok(Self { link, group, blocks, launched: Instant::now(), terminal: None, is_screen_taken: false })
    }

    pub fn poll(&mut self) -> Option<Report> {
        if self.terminal.is_some() {
            // No shell knows of this job, so after Ctrl-Z nobody else could bring it back.
            self.group.resume_if_stopped();
        }
        let status = self.group.status();
        if self.link.is_claimed() {
            let report = self.link.report();
            self.is_screen_taken &= !matches!(&report, Some(Report::Exited(exit)) if exit.signal().is_none());
            return report;
        }
        let reason = match status {
            Some(status) if self.blocks || !status.success() => format!("it ended with {status}"),
            _ if self.launched.elapsed() > LAUNCH_TIME => format!("nothing started in {} s", LAUNCH_TIME.as_secs()),
            _ => return None,
        };
        self.call_off().then(|| Report::NotStarted(self.link.complaint().unwrap_or(reason)))
    }

    /// After the editor has exited.
    pub fn ask(&mut self) {
        self.link.order("ask");
    }

    /// Lets the wrapper end, and leaves the draft to the caller.
    pub fn dismiss(&mut self) {
        self.link.order("leave");
    }

    pub fn has_closed(&mut self) -> bool {
        self.link.is_deserted() && self.group.status().is_some()
    }

    /// Returns whether the draft is the caller's to tidy. Otherwise the wrapper does that, once its editor has ended.
    pub fn abandon(mut self) -> bool {
        if self.terminal.is_some() || self.call_off() || self.link.is_deserted() {
            return true;
        }
        self.link.leave_to_wrapper();
        false
    }

    /// Makes sure that the wrapper never starts, unless it already has.
    fn call_off(&mut self) -> bool {
        let is_called_off = self.link.revoke();
        if is_called_off {
            self.group.signal(Signal::TERM);
        }
        is_called_off
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let Some(terminal) = &mut self.terminal else { return };
        // The caller draws as soon as we return, so an editor gets no time to write anything more.
        self.group.kill();
        if self.is_screen_taken {
            terminal.reset_screen();
        }
    }
}

/// As one word of a shell.
fn quote(word: impl AsRef<std::ffi::OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}
