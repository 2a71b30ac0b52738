//! One config file, edited in memory, and the change that puts it on disk.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use followthrough_runtime::{files, secrets};
use followthrough_transcript::text::{self, Form};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};

use crate::{Failure, printable};

const MAX_LINKS: usize = 40;

pub(super) struct Document {
    pub path: PathBuf,
    /// What the edits start from. `None` is no file.
    source: Option<Vec<u8>>,
    form: Form,
    root: CstRootNode,
    source_text: String,
    source_keys: Vec<String>,
}

impl Document {
    pub fn open(path: PathBuf, syntax: &ParseOptions) -> Result<Self, Failure> {
        let source = read(&path)?;
        Self::parse(path, source, syntax)
    }

    pub fn parse(path: PathBuf, source: Option<Vec<u8>>, syntax: &ParseOptions) -> Result<Self, Failure> {
        let (form, source_text) = Form::of(source.as_deref().unwrap_or_default())
            .ok_or_else(|| unusable(&path, "it is not text in UTF-8, or in UTF-16 with a byte order mark"))?;
        let root = CstRootNode::parse(&source_text, syntax).map_err(|error| unusable(&path, error))?;
        if root.value().is_some() && root.object_value().is_none() {
            return Err(unusable(&path, "it must hold an object"));
        }
        let source_keys = keys(&root);
        Ok(Self { path, source, form, root, source_text, source_keys })
    }

    pub fn exists(&self) -> bool {
        self.source.is_some()
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// A file may hold nothing, or only comments.
    pub fn object(&self) -> Option<CstObject> {
        self.root.object_value()
    }

    pub fn object_or_create(&self) -> CstObject {
        self.root.object_value_or_set()
    }

    pub fn added_keys(&self) -> impl Iterator<Item = String> {
        keys(&self.root).into_iter().filter(|key| !self.source_keys.contains(key))
    }

    /// The edited file, saved as the source was.
    pub fn bytes(&self) -> Result<Option<Vec<u8>>, Failure> {
        let text = self.root.to_string();
        if text == self.source_text {
            return Ok(self.source.clone());
        }
        let bytes = self.form.encode(&text);
        bytes.map(Some).ok_or_else(|| unusable(&self.path, "its encoding cannot hold our path, so save it as UTF-8"))
    }

    pub fn change(&self) -> Result<Option<Change>, Failure> {
        Change::new(&self.path, self.source.clone(), self.bytes()?)
    }
}

fn keys(root: &CstRootNode) -> Vec<String> {
    root.object_value().iter().flat_map(CstObject::properties).filter_map(|key| key.decoded_name()).collect()
}

pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, Failure> {
    files::read_bytes(path).map_err(|error| unusable(path, error))
}

pub(super) fn unusable(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Message(format!("cannot edit {}: {cause}", path.display()))
}

/// `None` is no file.
pub(super) struct Change {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl Change {
    pub fn new(path: &Path, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Result<Option<Self>, Failure> {
        if before == after {
            return Ok(None);
        }
        // A rename would get past the mode, against the will of whoever set it.
        if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(unusable(path, "it is read-only"));
        }
        Ok(Some(Self { path: path.to_owned(), before, after }))
    }

    /// Safe to show: the lines around an edit may hold a key.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|bytes| {
            secrets::redact(&text::unix_lines(&text::decode(bytes.as_deref().unwrap_or_default()))).into_owned()
        });
        let [old, new] = [&self.before, &self.after]
            .map(|bytes| if bytes.is_some() { self.path.to_string_lossy() } else { "(no file)".into() });
        let changes = similar::TextDiff::from_lines(&before, &after);
        let mut hunks = changes.unified_diff();
        printable(&format!("--- {old}\n+++ {new}\n{}", hunks.context_radius(1).missing_newline_hint(false)))
    }

    /// A host may have saved the file while a question waited.
    pub fn check(&self) -> Result<(), Failure> {
        match read(&self.path)? == self.before {
            true => Ok(()),
            false => Err(unusable(&self.path, "it has just changed, so run this command again")),
        }
    }

    /// A copy beside the file, with its mode.
    pub fn back_up(&self) -> Result<Option<PathBuf>, Failure> {
        let Some(bytes) = &self.before else { return Ok(None) };
        let backup = files::unused_backup_path(&self.path);
        write(&backup, bytes, self.path.metadata().ok()).map_err(|error| unwritten(&backup, &error))?;
        Ok(Some(backup))
    }

    /// A link stays a link, and its target changes.
    pub fn apply(&self) -> Result<(), Failure> {
        let links =
            std::iter::successors(Some(self.path.clone()), |path| Some(path.parent()?.join(path.read_link().ok()?)));
        let target = links.take(MAX_LINKS).last().unwrap_or_default();
        let done = match &self.after {
            Some(bytes) => write(&target, bytes, target.metadata().ok()),
            None => fs::remove_file(&target),
        };
        done.map_err(|error| unwritten(&self.path, &error))
    }
}

pub(super) fn unwritten(path: &Path, error: &io::Error) -> Failure {
    Failure::Message(format!("cannot write {}: {error}", path.display()))
}

/// All or nothing, even across a power cut. With no file to be `like`, the new one is for its owner alone.
pub(super) fn write(path: &Path, bytes: &[u8], like: Option<Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    files::create_private_directory(folder)?;
    let file = files::draft(path, bytes)?;
    if let Some(metadata) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and only under sudo is there a need to.
            let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
