//! A project's reminder files: `.opencode/reminders/<project id>/<id>.json`.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use followthrough_runtime::{Error, Result, files};
use serde::de::IgnoredAny;

use crate::lock::Lock;
use crate::record::{Record, Status};

const FOLDER: &str = ".opencode/reminders";
pub const MAX_FILES: usize = 5000;

/// With links resolved, so that a file has one name whoever asks. At most one more than [`MAX_FILES`].
pub fn paths(directory: &Path) -> Vec<PathBuf> {
    let root = directory.join(FOLDER);
    // A cloned repository could point a link anywhere.
    let is_plain = root.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    let Some(root) = is_plain.then(|| root.canonicalize().ok()).flatten() else { return Vec::new() };
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries(root).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let is_record = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let records = folders.flat_map(|folder| entries(folder.path()));
    let records = records.filter(|entry| entry.file_name().to_str().is_some_and(is_record));
    records.map(|entry| entry.path()).take(MAX_FILES + 1).collect()
}

/// `None` for one that is gone or cancelled. The error for a damaged one is a sentence for the user.
pub fn read(path: &Path) -> Result<Option<Record>> {
    let text = if path.is_symlink() { Err(io::Error::other("it is a link")) } else { files::read_text(path) };
    let id = path.file_stem().unwrap_or_default().to_string_lossy();
    let parsed =
        text.map_err(|error| error.to_string()).and_then(|text| text.map(|text| Record::parse(&text, &id)).transpose());
    let record = parsed.map_err(|cause| {
        Error::Usage(format!("The reminder in {} does not run until it is mended or deleted: {cause}.", path.display()))
    })?;
    Ok(record.filter(|record| record.status != Status::Cancelled))
}

/// Where a new record goes, with its folders made.
pub fn place(directory: &Path, record: &Record) -> Result<PathBuf> {
    let (root, folder) = (directory.join(FOLDER), directory.join(FOLDER).join(&record.project));
    let made = fs::create_dir_all(root.parent().unwrap_or(directory))
        .and_then(|()| files::create_ignored_folder(&root))
        .and_then(|()| fs::create_dir_all(&folder))
        .and_then(|()| if folder.is_symlink() { Err(io::Error::other("it is a link")) } else { folder.canonicalize() });
    Ok(made.map_err(Error::file(folder))?.join(format!("{}.json", record.id)))
}

/// It is on the disk when this returns, so that a power cut cannot bring an occurrence back.
pub fn write(path: &Path, record: &Record) -> Result<()> {
    let (text, folder) = (serde_json::to_string_pretty(record)?, path.parent().unwrap_or(path));
    let has_comments = |before: String| before.contains('/') && serde_json::from_str::<IgnoredAny>(&before).is_err();
    // The reminders plugin reads plain JSON only, so a user's comments cannot stay.
    if files::read_optional(path).is_some_and(has_comments) {
        fs::copy(path, files::unused_backup_path(path)).map_err(Error::file(path))?;
    }
    let written = files::draft(path, text.as_bytes()).and_then(|file| {
        file.as_file().sync_all()?;
        file.persist(path).map_err(io::Error::from)
    });
    written.map_err(Error::file(path))?;
    // Not every system can open a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file(path)(error)),
        _ => Ok(()),
    }
}

/// For any change to the file.
pub fn lock(path: &Path) -> Result<Lock> {
    Lock::take(path.with_extension("mutation.lock"))
}

/// For one occurrence. The reminders plugin holds it for the whole of a turn.
pub fn lease(path: &Path, due: i64) -> Result<Lock> {
    Lock::take(path.with_extension(format!("{due}.lease")))
}
