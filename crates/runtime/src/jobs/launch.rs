//! Starting our own code again, detached.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Environment, Error, Installation, Result};

impl Installation {
    /// Starts our command line in a process that outlives this one.
    pub fn launch(&self, environment: &Environment, arguments: &[&str], input: Stdio) -> Result<()> {
        launch(self, environment, arguments, input).map_err(Error::file(&self.interpreter))
    }
}

fn launch(installation: &Installation, environment: &Environment, arguments: &[&str], input: Stdio) -> io::Result<()> {
    let Installation { interpreter, folder, .. } = installation;
    let script = folder.join("bin.cjs");
    // An upgrade may have removed either, and a detached process could not tell us.
    interpreter.metadata().and(script.metadata())?;
    let mut command = detached(environment, interpreter);
    // Not in the project, where Bun would read `.env` and run what `bunfig.toml` names.
    command.arg(script).args(arguments).current_dir(folder).env("BUN_BE_BUN", "1").env_remove("NODE_OPTIONS");
    let mut child = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    if cfg!(unix) { child.wait().map(drop) } else { Ok(()) }
}

/// The shell ends at once, so the program is no child of the host's, which would never reap it.
/// A background job gets no stdin unless that is passed by another descriptor.
#[cfg(unix)]
fn detached(environment: &Environment, program: &Path) -> Command {
    let mut command = environment.command("/bin/sh");
    std::os::unix::process::CommandExt::process_group(&mut command, 0)
        .args(["-c", r#"exec 3<&0; "$@" <&3 3<&- &"#, "sh"])
        .arg(program);
    command
}

#[cfg(windows)]
fn detached(environment: &Environment, program: &Path) -> Command {
    const NEW_PROCESS_GROUP_WITHOUT_WINDOW: u32 = 0x0800_0200;
    let mut command = environment.command(program);
    std::os::windows::process::CommandExt::creation_flags(&mut command, NEW_PROCESS_GROUP_WITHOUT_WINDOW);
    command
}
