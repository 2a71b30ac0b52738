//! Our side of the private folder through which we and `wrapper.sh` talk.
//!
//! Each side holds a named pipe open for writing, so the other learns of its death, however that came. Whoever creates
//! the file `claim` first decides whether the wrapper runs, so a launcher that is late opens no second editor.

use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::files;
use tempfile::TempDir;

use super::quote;
use crate::draft::private_folder;
use crate::run::{Exit, Job, QUESTION, Report};

const MAX_COMPLAINT_CHARACTERS: usize = 200;

pub(super) struct Link {
    folder: TempDir,
    reports: File,
    orders: File,
    unread: Vec<u8>,
}

impl Link {
    pub fn create(job: &Job) -> io::Result<Self> {
        let folder = private_folder(job.environment, "plan-done-")?;
        let reports = named_pipe(&folder.path().join("reports"), OpenOptions::new().read(true))?;
        // Reading too, so that it opens with nobody at the other end.
        let orders = named_pipe(&folder.path().join("orders"), OpenOptions::new().read(true).write(true))?;
        let mut settings = vec![
            format!("link={}", quote(folder.path())),
            format!("directory={}", quote(job.directory)),
            format!("question={}", quote(QUESTION)),
            // The wrapper's own tools must be found, whatever the user's `PATH` is.
            format!("export PATH={}:/usr/bin:/bin", quote(job.environment.get("PATH").unwrap_or("/usr/local/bin"))),
        ];
        match job.edit {
            Some((editor, draft)) => {
                fs::write(folder.path().join("original"), &draft.original)?;
                let arguments: Vec<_> = editor.arguments.iter().map(quote).collect();
                settings.push(format!("plan={} is_graphical={}", quote(&draft.path), editor.is_graphical));
                settings.push(format!("set -- {} {}", quote(&editor.program), arguments.join(" ")));
            }
            None => settings.push("plan=".into()),
        }
        fs::write(folder.path().join("wrapper.sh"), settings.join("\n") + "\n" + include_str!("wrapper.sh"))?;
        Ok(Self { folder, reports, orders, unread: Vec::new() })
    }

    /// What a shell runs to become the wrapper.
    pub fn script(&self) -> String {
        format!(". {}", quote(self.path("wrapper.sh")))
    }

    pub fn errors_path(&self) -> PathBuf {
        self.path("errors")
    }

    pub fn complaint(&self) -> Option<String> {
        let errors = files::read_text(&self.errors_path()).ok()??;
        let line = errors.lines().map(str::trim).rfind(|line| !line.is_empty())?;
        Some(line.chars().filter(|character| !character.is_control()).take(MAX_COMPLAINT_CHARACTERS).collect())
    }

    /// A folder that is gone can no longer be claimed, so only the pipe is left to tell.
    pub fn is_claimed(&self) -> bool {
        self.path("claim").exists() || !self.folder.path().exists()
    }

    /// Returns false when the wrapper was first.
    pub fn revoke(&self) -> bool {
        !File::create_new(self.path("claim")).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
    }

    /// Whether no wrapper runs.
    pub fn is_deserted(&mut self) -> bool {
        !self.reports.read_to_end(&mut self.unread).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    /// Once it is claimed. The wrapper waits for an order after each report, so there is one at a time.
    pub fn report(&mut self) -> Option<Report> {
        let is_deserted = self.is_deserted();
        if !self.unread.ends_with(b"\n") {
            return is_deserted.then_some(Report::Gone);
        }
        let unread = std::mem::take(&mut self.unread);
        Some(match String::from_utf8_lossy(&unread).trim() {
            "approved" => Report::Approved,
            code => code.parse().map_or(Report::Gone, |code| {
                let (open_for, complaint) = (self.open_for().unwrap_or_default(), self.complaint().unwrap_or_default());
                Report::Exited(Exit { code, open_for, complaint })
            }),
        })
    }

    pub fn order(&mut self, order: &str) {
        let _ = self.orders.write_all(format!("{order}\n").as_bytes());
    }

    pub fn leave_to_wrapper(&mut self) {
        self.folder.disable_cleanup(true);
    }

    /// By the files' times, since we may have been polled late.
    fn open_for(&self) -> Option<Duration> {
        let time = |name| fs::metadata(self.path(name)).and_then(|metadata| metadata.modified()).ok();
        time("closed")?.duration_since(time("opened")?).ok()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

#[expect(unsafe_code, reason = "rustix has no mkfifo on macOS")]
fn named_pipe(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` ends in a NUL and outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    options.custom_flags(libc::O_NONBLOCK).open(path)
}
