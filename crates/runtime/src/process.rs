//! Runs a program without a thread of our own, and leaves no process behind.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{Host, Workspace};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const KEPT_OUTPUT_BYTES: u64 = 16 << 10;
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_CAPTURED_BYTES: u64 = 64 << 20;

static STRAGGLERS: Mutex<Vec<Child>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub struct Finished {
    /// Absent when a signal ended it.
    pub exit: Option<i32>,
    /// The end of what it printed on both streams.
    pub output: String,
}

/// Runs `line` in the project directory. Past the time or output limit, or when dropped, its process group is killed.
pub async fn run(host: &dyn Host, workspace: &Workspace, line: &str, limit: Duration) -> io::Result<Finished> {
    let mut output = tempfile::tempfile()?;
    let mut command = shell(line);
    command.current_dir(&workspace.directory).env_clear().envs(workspace.environment.variables());
    // CI keeps test runners out of watch mode.
    command.env("CI", "true").env("NO_COLOR", "1");
    let mut group = Group(command.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?);
    let started = host.now();
    loop {
        if let Some(status) = group.0.try_wait()? {
            return Ok(Finished { exit: status.code(), output: tail(&mut output)? });
        }
        if u128::from(host.now().abs_diff(started)) >= limit.as_millis() {
            return Err(io::Error::other(format!("it did not finish within {} s", limit.as_secs())));
        }
        if output.metadata()?.len() > MAX_OUTPUT_BYTES {
            return Err(io::Error::other("it printed more than 256 MiB"));
        }
        host.sleep(POLL_INTERVAL).await;
    }
}

/// All that a program printed.
#[derive(Debug)]
pub struct Captured {
    /// Absent when a signal ended it.
    pub exit: Option<i32>,
    pub stdout: Vec<u8>,
    /// Its end alone.
    pub stderr: String,
}

/// Runs `command` with no input, and waits through `pause`. Past the time or output limit, or when dropped, its process
/// group is asked to end rather than killed, which lets git remove its locks.
pub async fn capture(mut command: Command, limit: Duration, pause: impl AsyncFn(Duration)) -> io::Result<Captured> {
    reap(None);
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    without_window(&mut command);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (mut running, started) = (Dismissible(Some(command.spawn()?)), Instant::now());
    let status = loop {
        // Most programs are done within milliseconds.
        pause((started.elapsed() / 4).clamp(Duration::from_millis(2), POLL_INTERVAL)).await;
        let status = running.0.as_mut().map(Child::try_wait).transpose()?.flatten();
        if stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_CAPTURED_BYTES {
            return Err(io::Error::other("it printed more than 64 MiB"));
        }
        match status {
            Some(status) => break status,
            None if started.elapsed() < limit => {}
            None => return Err(io::Error::other(format!("it did not finish within {} s", limit.as_secs()))),
        }
    };
    let mut bytes = Vec::new();
    stdout.rewind()?;
    stdout.take(MAX_CAPTURED_BYTES).read_to_end(&mut bytes)?;
    Ok(Captured { exit: status.code(), stdout: bytes, stderr: tail(&mut stderr)? })
}

/// Collects the children that have ended. To wait for one would block the host, so the rest are left to a later call.
pub fn reap(child: Option<Child>) {
    let mut stragglers = STRAGGLERS.lock().unwrap_or_else(PoisonError::into_inner);
    stragglers.extend(child);
    stragglers.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
}

/// Where that cannot be told, a process counts as running.
pub fn is_running(pid: u32) -> bool {
    #[cfg(unix)]
    if let Some(pid) = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw) {
        return rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH);
    }
    pid != 0
}

/// On Linux, when a process started, which tells it from a later one with its id. A zombie's is empty.
pub fn start_time(pid: u32) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    if fields.next()? == "Z" { Some(String::new()) } else { fields.nth(18).map(str::to_owned) }
}

#[cfg(unix)]
fn shell(line: &str) -> Command {
    // We hold the other end of its stdin. If we die without cleaning up, that closes, and the watcher kills the group.
    const WATCHED: &str = r#"exec 3<&0 </dev/null; { read -r _ <&3; kill -s KILL 0; } & exec /bin/sh -c "$1" 3<&-"#;
    let mut command = Command::new("/bin/sh");
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.args(["-c", WATCHED, "sh", line]).stdin(Stdio::piped());
    command
}

#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(
        without_window(&mut command).stdin(Stdio::null()).args(["/d", "/s", "/c"]),
        format!("\"{line}\""),
    );
    command
}

/// Otherwise a host that has no console would open one for each child.
#[cfg(windows)]
fn without_window(command: &mut Command) -> &mut Command {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW)
}

/// Windows has no group to signal, and killing `cmd` alone would leave the test runner going.
#[cfg(windows)]
fn kill_tree(child: &mut Child) {
    if matches!(child.try_wait(), Ok(None)) {
        let mut command = Command::new("taskkill");
        let _ = without_window(&mut command).args(["/t", "/f", "/pid", &child.id().to_string()]).output();
    }
}

fn tail(file: &mut File) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(KEPT_OUTPUT_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(KEPT_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.0),
            rustix::process::Signal::KILL,
        );
        #[cfg(windows)]
        kill_tree(&mut self.0);
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Dismissible(Option<Child>);

impl Drop for Dismissible {
    fn drop(&mut self) {
        let Some(child) = &mut self.0 else { return };
        if matches!(child.try_wait(), Ok(None)) {
            #[cfg(unix)]
            for signal in [rustix::process::Signal::TERM, rustix::process::Signal::CONT] {
                let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), signal);
            }
            #[cfg(windows)]
            kill_tree(child);
            reap(self.0.take());
        }
    }
}
