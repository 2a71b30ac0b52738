//! Edits the user's config.jsonc, and keeps its other keys, comments and layout.

use std::path::{Path, PathBuf};
use std::{fs, io};

use followthrough_runtime::config::user_file;
use followthrough_runtime::{Environment, files};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};

use crate::Failure;

pub(crate) struct ConfigFile {
    pub path: PathBuf,
    pub options: CstObject,
    root: CstRootNode,
}

impl ConfigFile {
    /// Fails on a file that could not be edited without loss.
    pub fn open(environment: &Environment) -> Result<Self, Failure> {
        let path = user_file(environment);
        // A link into someone's dotfiles stays a link.
        let path = path.canonicalize().unwrap_or(path);
        match parse(&path) {
            Ok((root, options)) => Ok(Self { path, options, root }),
            Err(cause) => Err(Failure::Message(format!("nothing is changed. Mend {} first: {cause}", path.display()))),
        }
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    /// Copies the file as it is on disk, if there is one, to a name of its own beside it.
    pub fn back_up(&self) -> Result<Option<PathBuf>, Failure> {
        let backup = files::unused_backup_path(&self.path);
        match fs::read(&self.path).and_then(|bytes| files::create(&backup, &bytes)) {
            Ok(()) => Ok(Some(backup)),
            Err(_) if !self.path.exists() => Ok(None),
            Err(error) => {
                Err(Failure::Message(format!("nothing is changed: cannot write {}: {error}", backup.display())))
            }
        }
    }

    /// Only its owner can read the file afterwards, as it may hold a token.
    pub fn save(&self) -> Result<(), Failure> {
        let write = || {
            // A rename would get past the mode, against the will of whoever set it.
            if self.path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
                let is_unchanged = files::read_text(&self.path)? == Some(self.text());
                return if is_unchanged { Ok(()) } else { Err(io::Error::other("it is read-only")) };
            }
            self.path.parent().map_or(Ok(()), files::create_private_directory)?;
            files::rewrite(&self.path, &self.text())
        };
        write().map_err(|error| Failure::Message(format!("cannot write {}: {error}", self.path.display())))
    }
}

fn parse(path: &Path) -> Result<(CstRootNode, CstObject), String> {
    let text = files::read_text(path).map_err(|error| error.to_string())?.unwrap_or_default();
    let root = CstRootNode::parse(&text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let options = root.object_value_or_create().ok_or("it holds no object")?;
    Ok((root, options))
}

/// The object under a key. It takes the place of any other value.
pub(crate) fn section(object: &CstObject, name: &str) -> CstObject {
    property(object, name).map_or_else(|| object.object_value_or_set(name), |property| property.object_value_or_set())
}

pub(crate) fn set(object: &CstObject, name: &str, value: CstInputValue) {
    match property(object, name) {
        Some(property) => property.set_value(value),
        None => drop(object.append(name, value)),
    }
}

/// Of a doubled key, readers take the last.
pub(crate) fn property(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_only_file_is_not_replaced() {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment::new([("HOME".to_owned(), home.path().display().to_string())]);
        let file = ConfigFile::open(&environment).unwrap();
        set(&file.options, "speech", true.into());
        file.save().unwrap();
        let (before, mut mode) = (file.text(), file.path.metadata().unwrap().permissions());
        mode.set_readonly(true);
        fs::set_permissions(&file.path, mode).unwrap();

        file.save().unwrap();
        set(&file.options, "speech", false.into());
        assert!(file.save().unwrap_err().to_string().ends_with("it is read-only"));
        assert_eq!(fs::read_to_string(&file.path).unwrap(), before);
    }
}
