//! Children that lead a process group, so that no signal of theirs or the terminal's reaches the host.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use followthrough_runtime::process::reap;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, setsid, waitid};

use crate::run::Job;

pub(super) fn shell(job: &Job, line: &str) -> Command {
    let mut command = job.environment.command("/bin/sh");
    command.args(["-c", line]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if job.directory.is_dir() {
        command.current_dir(job.directory);
    }
    command
}

pub(super) struct Group {
    id: Pid,
    /// Absent only while it is dropped.
    leader: Option<Child>,
}

impl Group {
    /// It shares our terminal.
    pub fn beside_us(command: &mut Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(Self::led_by)
    }

    /// It has no terminal, so it can neither draw on ours nor be stopped for trying.
    #[expect(unsafe_code, reason = "the standard library has no stable setsid")]
    pub fn in_new_session(command: &mut Command) -> io::Result<Self> {
        // SAFETY: setsid is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) }.spawn().map(Self::led_by)
    }

    fn led_by(leader: Child) -> Self {
        Self { id: Pid::from_child(&leader), leader: Some(leader) }
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    pub fn close_input(&mut self) {
        drop(self.leader.as_mut().and_then(|leader| leader.stdin.take()));
    }

    /// The leader's, once it has ended.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.leader.as_mut()?.try_wait().ok()?
    }

    /// Only while the leader lives, as the group's number may be another's afterwards.
    pub fn signal(&mut self, signal: Signal) {
        if self.status().is_none() {
            let _ = kill_process_group(self.id, signal);
        }
    }

    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.leader.as_mut().map(Child::wait);
    }

    pub fn resume_if_stopped(&mut self) {
        if let Ok(Some(_)) = waitid(WaitId::Pid(self.id), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG) {
            self.signal(Signal::CONT);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        reap(self.leader.take());
    }
}
