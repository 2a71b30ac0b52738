//! Runs the editor and the question as our own children. The launchers all need `sh`, so there are none here.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use followthrough_runtime::Environment;

use crate::run::{Exit, Job, QUESTION, Report};

pub(crate) enum Launcher {}

impl Launcher {
    pub fn name(&self) -> &'static str {
        match *self {}
    }
}

pub(crate) fn launchers(_: &Environment, _: &Path) -> Vec<Launcher> {
    Vec::new()
}

pub(crate) struct Terminal {
    input: File,
    output: File,
}

impl Terminal {
    pub fn open() -> Option<Self> {
        let open = |name| OpenOptions::new().read(true).write(true).open(name).ok();
        Some(Self { input: open("CONIN$")?, output: open("CONOUT$")? })
    }

    fn attach(&self, command: &mut Command) -> io::Result<()> {
        command.stdin(self.input.try_clone()?).stdout(self.output.try_clone()?).stderr(self.output.try_clone()?);
        Ok(())
    }
}

pub(crate) struct Run {
    child: Child,
    launched: Instant,
    /// For after the editor, where there is a terminal.
    question: Option<Command>,
    is_asking: bool,
    is_graphical: bool,
}

impl Run {
    pub fn in_pane(_: &Job, launcher: &Launcher) -> io::Result<Self> {
        match *launcher {}
    }

    pub fn detached(job: &Job) -> io::Result<Self> {
        Self::start(job, command(job).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()), None)
    }

    pub fn on_terminal(job: &Job, terminal: Terminal) -> io::Result<Self> {
        let (mut first, mut question) = (command(job), question(job.environment));
        terminal.attach(&mut first)?;
        terminal.attach(&mut question)?;
        Self::start(job, &mut first, Some(question))
    }

    fn start(job: &Job, command: &mut Command, question: Option<Command>) -> io::Result<Self> {
        let is_graphical = job.edit.is_some_and(|(editor, _)| editor.is_graphical);
        let child = command.current_dir(job.directory).spawn()?;
        Ok(Self { child, launched: Instant::now(), question, is_asking: job.edit.is_none(), is_graphical })
    }

    pub fn poll(&mut self) -> Option<Report> {
        Some(match self.child.try_wait().transpose()?.map(|status| status.code()) {
            Ok(Some(APPROVED)) if self.is_asking => Report::Approved,
            Ok(Some(code)) if !self.is_asking => {
                Report::Exited(Exit { code, open_for: self.launched.elapsed(), complaint: String::new() })
            }
            _ => Report::Gone,
        })
    }

    /// If the question cannot start, the editor's status is read again, which is no yes.
    pub fn ask(&mut self) {
        self.is_asking = true;
        if let Some(Ok(child)) = self.question.as_mut().map(Command::spawn) {
            self.child = child;
        }
    }

    /// Nothing here waits for an order.
    pub fn dismiss(&mut self) {}

    pub fn has_closed(&mut self) -> bool {
        true
    }

    /// Returns whether the draft is the caller's to tidy. A window may hold other files, so it stays, and its draft too.
    pub fn abandon(mut self) -> bool {
        !self.is_graphical && self.child.kill().is_ok()
    }
}

/// A status that PowerShell does not give by itself.
const APPROVED: i32 = 42;

fn command(job: &Job) -> Command {
    let Some((editor, draft)) = job.edit else { return question(job.environment) };
    let mut command = job.environment.command(&editor.program);
    command.args(&editor.arguments).arg(&draft.path);
    command
}

fn question(environment: &Environment) -> Command {
    let script = format!(
        "$Host.UI.RawUI.FlushInputBuffer(); Write-Host -NoNewline '{QUESTION} '; \
         if ([Console]::ReadLine() -match '^ *y(es)? *$') {{ exit {APPROVED} }}"
    );
    let mut command = environment.command("powershell");
    command.args(["-NoProfile", "-Command", &script]);
    command
}
