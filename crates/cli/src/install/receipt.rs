//! What `install` did to each file, so that `uninstall` can undo just that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use followthrough_runtime::text::sha256;
use followthrough_runtime::{Environment, files};
use serde::{Deserialize, Serialize};

use super::document::{self, Change};
use crate::Failure;
use crate::hosts::{Identity, identify};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Receipt {
    /// How the hosts were told to load us. A folder that has gone since can be known by nothing else.
    pub specs: BTreeSet<String>,
    pub files: BTreeMap<PathBuf, Record>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Record {
    /// The digest of the file as we left it.
    written: String,
    /// The file as it was before that. With none, we made it.
    pub backup: Option<Backup>,
    pub added_keys: BTreeSet<String>,
    pub switches: BTreeMap<String, Switch>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Backup {
    pub path: PathBuf,
    digest: String,
}

/// A feature that we turned on or off. `before` is absent when the file did not say.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Switch {
    pub before: Option<bool>,
    pub after: bool,
}

impl Receipt {
    /// Without a readable one, our entries are still found by name.
    pub fn load(environment: &Environment) -> Self {
        files::read_optional(&path(environment)).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub fn is_ours(&self, spec: &str, base: &Path) -> bool {
        self.specs.contains(spec) || identify(spec, base) == Some(Identity::Followthrough)
    }

    pub fn save(&self, environment: &Environment) -> Result<(), Failure> {
        let path = path(environment);
        let saved = match self.files.is_empty() {
            true if !path.exists() => Ok(()),
            true => std::fs::remove_file(&path),
            false => {
                serde_json::to_vec_pretty(self).map_err(Into::into).and_then(|json| document::write(&path, &json, None))
            }
        };
        saved.map_err(|error| document::unwritten(&path, &error))
    }
}

impl Record {
    /// The file before our edits, if nobody has touched it or its backup since. The inner `None` is no file.
    pub fn original(&self, current: Option<&[u8]>) -> Option<Option<Vec<u8>>> {
        current.filter(|bytes| sha256(bytes) == self.written)?;
        let Some(backup) = &self.backup else { return Some(None) };
        document::read(&backup.path).ok()?.filter(|bytes| sha256(bytes) == backup.digest).map(Some)
    }

    /// Makes a backup, unless all that is new since the last one is ours. Returns the new one.
    pub fn prepare(&mut self, change: &Change) -> Result<Option<&Path>, Failure> {
        let needs_backup = self.original(change.before.as_deref()).is_none();
        if needs_backup {
            let digest = sha256(change.before.as_deref().unwrap_or_default());
            self.backup = change.back_up()?.map(|path| Backup { path, digest });
        }
        self.written = sha256(change.after.as_deref().unwrap_or_default());
        Ok(self.backup.as_ref().filter(|_| needs_backup).map(|backup| backup.path.as_path()))
    }
}

fn path(environment: &Environment) -> PathBuf {
    environment.state_directory().join("install.json")
}
