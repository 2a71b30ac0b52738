//! Lends our controlling terminal to another process group, as a shell does to a job.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::unix::fs::OpenOptionsExt;
use std::ptr;

use rustix::process::{Pid, Signal, getpgrp, kill_current_process_group};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetpgrp, tcsetattr, tcsetpgrp};

/// Leaves the alternate screen without moving the cursor, shows the cursor, and ends mouse, focus and paste reports.
const PLAIN_SCREEN: &str = "\x1b[?1047l\x1b[m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?1004l\x1b[?2004l\r\n";

/// Dropping it takes the terminal back, in the modes that it had.
pub(crate) struct Terminal {
    device: File,
    modes: Termios,
    is_lent: bool,
}

impl Terminal {
    /// A background job has no terminal to lend.
    pub fn open() -> Option<Self> {
        let device = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open("/dev/tty").ok()?;
        let modes = tcgetattr(&device).ok()?;
        (tcgetpgrp(&device).ok()? == getpgrp()).then_some(Self { device, modes, is_lent: false })
    }

    pub(super) fn lend(&mut self, group: Pid) -> io::Result<()> {
        tcsetpgrp(&self.device, group)?;
        self.is_lent = true;
        Ok(())
    }

    /// After an editor that could not do so itself.
    pub(super) fn reset_screen(&mut self) {
        from_background(|| drop(self.device.write_all(PLAIN_SCREEN.as_bytes())));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.is_lent {
            from_background(|| {
                let _ = tcsetpgrp(&self.device, getpgrp());
                let _ = tcsetattr(&self.device, OptionalActions::Now, &self.modes);
            });
            // Only the foreground job hears of a change in size.
            let _ = kill_current_process_group(Signal::WINCH);
        }
    }
}

/// The system stops a background job that changes its terminal, unless the calling thread blocks SIGTTOU.
#[expect(unsafe_code, reason = "rustix has no signal masks")]
fn from_background(action: impl FnOnce()) {
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: sigemptyset fills `blocked`, and pthread_sigmask fills `before`, ahead of any read of them.
    unsafe {
        libc::sigemptyset(blocked.as_mut_ptr());
        libc::sigaddset(blocked.as_mut_ptr(), libc::SIGTTOU);
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
    }
    action();
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
}
