//! Our entry in Claude Code's settings.
//!
//! A plugin folder brings hooks, tools, commands and skills at once. A marketplace cannot be added by settings alone.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};

use followthrough_runtime::Environment;
use jsonc_parser::cst::CstObject;

use super::document::{Document, unusable};
use super::receipt::Receipt;
use crate::Failure;
use crate::config_file::{property, section, set};
use crate::hosts::claude_code::{FOLDERS_VARIABLE, identify_key, user_settings};
use crate::hosts::{Identity, Kind};

pub(super) fn add(folder: &Path, receipt: &Receipt, environment: &Environment) -> Result<Document, Failure> {
    // Comments are kept, with a warning that this host does not read them.
    let document = Document::open(user_settings(environment), &Kind::OpenCode1.syntax())?;
    let settings = document.object_or_create();
    if property(&settings, "env").is_some_and(|variables| variables.object_value().is_none()) {
        return Err(unusable(&document.path, "`env` must be an object"));
    }
    let variables = section(&settings, "env");
    // The setting hides the shell's variable, so that one's folders move in.
    let stated = stated_folders(&variables);
    let mut folders = split(stated.as_deref().or(environment.get(FOLDERS_VARIABLE)).unwrap_or_default());
    folders.retain(|known| known == folder || !receipt.is_ours(&known.to_string_lossy(), document.folder()));
    if folders.iter().all(|known| known != folder) {
        folders.push(folder.to_owned());
    }
    let list = join(&folders).ok_or_else(|| {
        Failure::Message(format!("Claude Code cannot load {}, as its path has a list separator", folder.display()))
    })?;
    if stated.as_ref() != Some(&list) {
        set(&variables, FOLDERS_VARIABLE, list.into());
    }
    remove_switches(&settings);
    Ok(document)
}

pub(super) fn remove(document: &Document, receipt: &Receipt) {
    let Some(settings) = document.object() else { return };
    remove_switches(&settings);
    let Some(variables) = property(&settings, "env").and_then(|variables| variables.object_value()) else { return };
    let folders = split(&stated_folders(&variables).unwrap_or_default());
    let (ours, others): (Vec<_>, Vec<_>) =
        folders.into_iter().partition(|folder| receipt.is_ours(&folder.to_string_lossy(), document.folder()));
    match (property(&variables, FOLDERS_VARIABLE).filter(|_| !ours.is_empty()), join(&others)) {
        (Some(list), Some(rest)) if !others.is_empty() => list.set_value(rest.into()),
        (Some(list), _) => list.remove(),
        (None, _) => {}
    }
}

/// They load another copy from a marketplace, or keep this one off.
fn remove_switches(settings: &CstObject) {
    let switches = property(settings, "enabledPlugins").and_then(|switches| switches.object_value());
    for switch in switches.iter().flat_map(CstObject::properties) {
        if switch.decoded_name().as_deref().and_then(identify_key) == Some(Identity::Followthrough) {
            switch.remove();
        }
    }
}

fn stated_folders(variables: &CstObject) -> Option<String> {
    property(variables, FOLDERS_VARIABLE)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn split(list: &str) -> Vec<PathBuf> {
    split_paths(list).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

fn join(folders: &[PathBuf]) -> Option<String> {
    join_paths(folders).ok()?.into_string().ok()
}
