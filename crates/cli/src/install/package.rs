//! The running package, and how each host can find it again tomorrow.

use std::path::{Path, PathBuf};
use std::{fs, io};

use followthrough_runtime::config::parse_jsonc;
use followthrough_runtime::{Environment, files};

use super::document::unwritten;
use crate::Failure;
use crate::hosts::PACKAGE;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) struct Package {
    folder: PathBuf,
    libraries: PathBuf,
    /// In the cache of a package runner, Claude Code gets a copy here. It cannot be given a package's name.
    pub copy: Option<PathBuf>,
}

impl Package {
    pub fn running(environment: &Environment) -> Result<Self, Failure> {
        let found = environment.installation().and_then(|it| Some((it.folder.parent()?, it.libraries.clone())));
        let (folder, libraries) = found.ok_or_else(|| Failure::Message("cannot tell where this package is".into()))?;
        Ok(Self { folder: folder.to_owned(), libraries, copy: is_cached(folder).then(|| copy_folder(environment)) })
    }

    pub fn for_opencode(&self) -> String {
        if self.copy.is_some() { format!("{PACKAGE}@{VERSION}") } else { self.folder.to_string_lossy().into_owned() }
    }

    pub fn for_claude_code(&self) -> &Path {
        self.copy.as_ref().unwrap_or(&self.folder)
    }

    /// What the user types to run us.
    pub fn command(&self) -> String {
        if self.copy.is_some() { format!("npx {PACKAGE}") } else { "followthrough".to_owned() }
    }

    /// Where a copy of this release has yet to go.
    pub fn missing_copy(&self) -> Option<&Path> {
        let manifest = |copy: &Path| parse_jsonc(&files::read_optional(&copy.join("package.json"))?).ok();
        self.copy.as_deref().filter(|copy| manifest(copy).is_none_or(|manifest| manifest["version"] != VERSION))
    }

    /// Made aside and then moved in, as a running session may call its hooks at any time.
    pub fn copy_to(&self, copy: &Path) -> Result<(), Failure> {
        let make = || {
            let parent = copy.parent().unwrap_or(copy);
            fs::create_dir_all(parent)?;
            let aside = tempfile::tempdir_in(parent)?;
            let new = aside.path().join("new");
            copy_tree(&self.folder, &new, |path| !path.ends_with("node_modules"))?;
            copy_tree(&self.libraries, &new.join("dist"), |path| path.extension().is_some_and(|end| end == "node"))?;
            if copy.exists() {
                fs::rename(copy, aside.path().join("old"))?;
            }
            fs::rename(new, copy)
        };
        make().map_err(|error| unwritten(copy, &error))
    }
}

pub(super) fn copy_folder(environment: &Environment) -> PathBuf {
    environment.data_home().join("followthrough").join("claude-code-plugin")
}

/// The folders of npx, `pnpm dlx`, `yarn dlx` and bunx, which are cleared without notice.
fn is_cached(folder: &Path) -> bool {
    let is_cache = |name: &str| matches!(name, "_npx" | "dlx") || name.starts_with("bunx-") || name.starts_with("dlx-");
    let names = || folder.iter().filter_map(|name| name.to_str());
    names().any(is_cache) && names().any(|name| name == "node_modules")
}

fn copy_tree(from: &Path, to: &Path, is_wanted: fn(&Path) -> bool) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let entry = entry?;
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        match (is_wanted(&source), entry.file_type()?.is_dir()) {
            (false, _) => {}
            (true, true) => copy_tree(&source, &target, is_wanted)?,
            (true, false) => drop(fs::copy(source, target)?),
        }
    }
    Ok(())
}
