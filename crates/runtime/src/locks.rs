//! A process shows that it lives by holding a lock on a file, which the system frees when it dies.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

/// In doubt it is, so that nothing is taken from the living.
pub(crate) fn is_held(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}
