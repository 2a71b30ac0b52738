//! The file that `/plan-review` opens.

use std::fs;
use std::path::{Path, PathBuf};

use followthrough_runtime::{Error, Result, Workspace, files};

const MAX_LISTED: usize = 10;

/// Its path as the user would write it, and its text. With none stated, it is the newest in `docs/plans`.
pub(crate) fn read(workspace: &Workspace, stated: &str) -> Result<(String, String)> {
    let path = if stated.is_empty() { newest_plan(&workspace.directory)? } else { resolve(workspace, stated) };
    let name = path.strip_prefix(&workspace.directory).unwrap_or(&path).display().to_string();
    match files::read_text(&path).map_err(Error::file(&name))? {
        Some(text) if text.trim().is_empty() => Err(Error::Usage(format!("{name} is empty. Write the plan first."))),
        Some(text) => Ok((name, text)),
        None => {
            Err(Error::Usage(format!("There is no file {name}. Give its path from {}.", workspace.directory.display())))
        }
    }
}

/// People quote a path with spaces, and the hosts' file pickers put `@` before one.
fn resolve(workspace: &Workspace, stated: &str) -> PathBuf {
    let bare = stated.trim_start_matches('@').trim_matches(['"', '\'']);
    Some(workspace.resolve(stated)).filter(|path| path.exists()).unwrap_or_else(|| workspace.resolve(bare))
}

fn newest_plan(directory: &Path) -> Result<PathBuf> {
    if let Some(path) = newest_first(&directory.join("docs/plans")).into_iter().next() {
        return Ok(path);
    }
    let here = newest_first(directory);
    let names: Vec<_> = here.iter().take(MAX_LISTED).filter_map(|path| path.file_name()?.to_str()).collect();
    let hint = if names.is_empty() { String::new() } else { format!(" Markdown files here: {}.", names.join(", ")) };
    Err(Error::Usage(format!("No plan is waiting, and docs/plans has none. Usage: /plan-review <file>.{hint}")))
}

fn newest_first(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut plans: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "md") && path.is_file()).collect();
    plans.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok()));
    plans
}
