//! A user's text file, written back as it was saved: same encoding, line ends and permissions.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use followthrough_runtime::files;
use followthrough_runtime::text::sha256;
use followthrough_transcript::text::Form;

pub struct Document {
    pub path: PathBuf,
    /// `None` while there is no such file.
    pub text: Option<String>,
    stored: Option<Vec<u8>>,
    form: Form,
}

impl Document {
    pub fn open(path: &Path) -> io::Result<Self> {
        let stored = files::read_bytes(path)?;
        let (form, text) = Form::of(stored.as_deref().unwrap_or_default())
            .filter(|(_, text)| !text.contains('\0'))
            .ok_or_else(|| io::Error::other("its text is damaged; save it as UTF-8"))?;
        Ok(Self { path: path.to_owned(), text: stored.is_some().then_some(text), stored, form })
    }

    /// Of what is on disk. `None` for no file.
    pub fn digest(&self) -> Option<String> {
        self.stored.as_ref().map(sha256)
    }

    pub fn bytes(&self) -> io::Result<Vec<u8>> {
        self.form
            .encode(self.text.as_deref().unwrap_or_default())
            .ok_or_else(|| io::Error::other("its encoding lacks some of the new characters; save it as UTF-8"))
    }

    /// Copies what is on disk, and returns where to.
    pub fn back_up(&self) -> io::Result<Option<PathBuf>> {
        let Some(stored) = &self.stored else { return Ok(None) };
        let copy = files::unused_backup_path(&self.path);
        self.staged(stored)?.persist_noclobber(&copy)?;
        Ok(Some(copy))
    }

    pub fn save(&mut self) -> io::Result<()> {
        let bytes = self.bytes()?;
        let file = self.staged(&bytes)?;
        if self.stored.is_some() { file.persist(&self.path) } else { file.persist_noclobber(&self.path) }?;
        self.stored = Some(bytes);
        Ok(())
    }

    fn staged(&self, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
        let folder = self.path.parent().ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if bytes.starts_with(b"#!") {
            0o755
        } else {
            0o644
        }));
        let mut file = builder.tempfile_in(folder)?;
        if self.stored.is_some() {
            let permissions = fs::metadata(&self.path)?.permissions();
            if permissions.readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            file.as_file().set_permissions(permissions)?;
        }
        file.write_all(bytes)?;
        Ok(file)
    }
}
