//! The file that the user edits.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use followthrough_runtime::Environment;
use tempfile::TempDir;

use crate::text::read_plan;

/// It has a private folder to itself, so that the editor's swap and backup files are private too.
pub(crate) struct Draft {
    folder: PathBuf,
    pub path: PathBuf,
    pub original: String,
}

impl Draft {
    pub fn create(environment: &Environment, original: String) -> io::Result<Self> {
        let folder = private_folder(environment, "plan-review-")?;
        let path = folder.path().join(folder.path().file_name().unwrap_or_default()).with_extension("md");
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(&path)?.write_all(original.as_bytes())?;
        Ok(Self { folder: folder.keep(), path, original })
    }

    pub fn read(&self) -> io::Result<String> {
        // Opening a pipe would block.
        if !fs::metadata(&self.path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        read_plan(File::open(&self.path)?)
    }

    /// What cannot be read may be the user's work too.
    pub fn has_edits(&self) -> bool {
        self.read().map_or_else(|_| self.path.exists(), |text| text != self.original)
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }

    /// Leaves what a dying editor has put beside the file, which holds the text that was not saved.
    pub fn remove_unless_edited(&self) {
        if !self.has_edits() {
            let _ = fs::remove_file(&self.path);
            let _ = fs::remove_dir(&self.folder);
        }
    }
}

pub(crate) fn private_folder(environment: &Environment, prefix: &str) -> io::Result<TempDir> {
    let stated = environment.get("TMPDIR").map(Path::new).filter(|path| path.is_absolute());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(stated.map_or_else(std::env::temp_dir, Path::to_owned))
}
