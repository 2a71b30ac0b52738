//! Reading and writing files in places that we do not control.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_transcript::text::{self, Form};
use tempfile::NamedTempFile;

/// The most that we read of a config, rules or manifest file.
pub const MAX_TEXT_BYTES: u64 = 1 << 20;
const DRAFT_PREFIX: &str = ".followthrough-draft-";
/// A draft lives for an instant, so the writer of one this old was killed.
const DRAFT_LIFETIME: Duration = Duration::from_secs(3600);

/// A text file in any usual encoding, or `None` when there is no such file. Its lines end in `\n` or `\r\n`.
pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    let Some(bytes) = read_bytes(path)? else { return Ok(None) };
    let text = text::decode(&bytes);
    // UTF-16 without a mark has a NUL early. Further on, one is what a crash has left, and spoils only its line.
    if text.chars().take(4).any(|character| character == '\0') {
        return Err(io::Error::other("it is not text in UTF-8, or in UTF-16 with a byte order mark"));
    }
    Ok(Some(text::without_bare_returns(&text).into_owned()))
}

/// As [`read_text`], for words that go to a model.
pub fn read_prose(path: &Path) -> io::Result<Option<String>> {
    Ok(read_text(path)?.as_deref().map(text::prose))
}

/// What [`read_text`] decodes.
pub fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        other => other?,
    };
    // Opening a pipe or a device could block the host for good.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_TEXT_BYTES {
        return Err(io::Error::other("it is larger than the limit of 1 MiB"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// As [`read_text`], for files whose absence and damage are alike to us.
pub fn read_optional(path: &Path) -> Option<String> {
    read_text(path).inspect_err(|error| tracing::warn!("{} is ignored: {error}", path.display())).ok()?
}

/// Readers see the old content or the new, and a link in the file's place is replaced rather than followed.
pub fn replace(path: &Path, content: &str) -> io::Result<()> {
    replace_bytes(path, content.as_bytes())
}

/// As [`replace`], for a user's file, which keeps its encoding. One that cannot keep it is copied first.
pub fn rewrite(path: &Path, content: &str) -> io::Result<()> {
    let before = read_bytes(path)?.unwrap_or_default();
    let Some(bytes) = Form::of(&before).and_then(|(form, _)| form.encode(content)) else {
        replace_bytes(&unused_backup_path(path), &before)?;
        return replace(path, content);
    };
    replace_bytes(path, &bytes)
}

fn replace_bytes(path: &Path, content: &[u8]) -> io::Result<()> {
    draft(path, content)?.persist(path)?;
    Ok(())
}

/// The file appears whole or not at all, and never in the place of another.
pub fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    draft(path, content)?.persist_noclobber(path)?;
    Ok(())
}

/// An owner-only file beside `path`, to be moved there. Those that killed writers have left are cleared away.
pub fn draft(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) && age() > Some(DRAFT_LIFETIME) {
            let _ = fs::remove_file(entry.path());
        }
    }
    let mut file = NamedTempFile::with_prefix_in(DRAFT_PREFIX, folder)?;
    // Through the plain file, whose errors do not name the draft.
    file.as_file_mut().write_all(content)?;
    Ok(file)
}

/// `<name>.bak`, or else `<name>.2.bak` and so on: no earlier copy is lost.
pub fn unused_backup_path(path: &Path) -> PathBuf {
    let (mut copy, mut number) = (path.with_added_extension("bak"), 1);
    while copy.symlink_metadata().is_ok() {
        number += 1;
        copy = path.with_added_extension(format!("{number}.bak"));
    }
    copy
}

/// Appends in one write. A file over `limit` is first moved to `<name>.old`, so the two stay within twice that.
pub fn append_capped(path: &Path, content: &[u8], limit: u64) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(metadata) if metadata.len() > limit => fs::rename(path, path.with_added_extension("old"))?,
        _ => {}
    }
    OpenOptions::new().create(true).append(true).open(path)?.write_all(content)
}

/// Opens a file to read and append. A new one is for its owner alone.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    // Opening a pipe could block the host for good.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// Appends in one write to a file that a user may have saved as UTF-16, or whose last line may be torn.
pub fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let (mut file, mut start, mut end) = (open_to_append(path)?, Vec::new(), Vec::new());
    (&file).take(2).read_to_end(&mut start)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(2)))?;
    (&file).take(2).read_to_end(&mut end)?;
    let lead = if end.is_empty() || end.ends_with(&text::encode_like(&start, "\n")) { "" } else { "\n" };
    file.write_all(&text::encode_like(&start, &format!("{lead}{line}\n")))
}

/// Creates a directory that only its owner can enter, as it will hold pieces of conversations.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Whether this user may write to a file or in a folder, found out without trying.
pub fn check_writable(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?);
    #[cfg(not(unix))]
    return match fs::metadata(path)? {
        file if file.is_file() && file.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
        _ => Ok(()),
    };
}

/// The room that is left on a path's disk, where that can be told.
#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix is asked"))]
pub fn free_bytes(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return rustix::fs::statvfs(path)
        .ok()
        .filter(|it| it.f_blocks > 0)
        .map(|it| it.f_bavail.saturating_mul(it.f_frsize));
    #[cfg(not(unix))]
    return None;
}

/// Creates a folder in a project, which git will not see.
pub fn create_ignored_folder(folder: &Path) -> io::Result<()> {
    match fs::symlink_metadata(folder) {
        // A cloned repository could point a link anywhere.
        Ok(metadata) if !metadata.is_dir() => return Err(io::Error::other("it is not a plain folder")),
        Ok(_) => {}
        Err(_) => fs::create_dir(folder)?,
    }
    let ignore = folder.join(".gitignore");
    if ignore.exists() { Ok(()) } else { replace(&ignore, "*\n") }
}

/// Removes the oldest of our files in a folder once there are more than `limit`.
pub fn prune(folder: &Path, limit: usize, is_ours: fn(&str) -> bool) -> io::Result<()> {
    let listing = fs::read_dir(folder)?.flatten();
    let mut ours: Vec<_> = listing.filter(|entry| entry.file_name().to_str().is_some_and(is_ours)).collect();
    // In batches, so that most calls look at no modification time.
    if ours.len() > limit {
        ours.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
        ours.iter().take(ours.len() - limit * 3 / 4).try_for_each(|entry| fs::remove_file(entry.path()))?;
    }
    Ok(())
}
