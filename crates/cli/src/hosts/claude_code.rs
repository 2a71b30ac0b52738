//! Where Claude Code looks for plugins and hooks.

use std::path::{Path, PathBuf};

use followthrough_runtime::Environment;
use serde_json::Value;

use super::plugin::by_name;
use super::{Host, Identity, Plugin, Route, listing};

/// Folders that load as with `--plugin-dir`. It counts in the `env` of a settings file too.
pub const FOLDERS_VARIABLE: &str = "CLAUDE_CODE_PLUGIN_DIRS";
/// The first release that reads it.
pub const FOLDERS_SINCE: [u32; 3] = [2, 1, 280];
/// The features whose originals ran on this host. Others' plugins there share names with the rest.
const FEATURES: [&str; 4] = ["judge", "selfImprove", "turnCheck", "overhelm"];

pub fn user_folder(environment: &Environment) -> PathBuf {
    let stated = environment.get("CLAUDE_CONFIG_DIR").and_then(|folder| std::path::absolute(folder).ok());
    stated.unwrap_or_else(|| environment.home().join(".claude"))
}

pub fn user_settings(environment: &Environment) -> PathBuf {
    user_folder(environment).join("settings.json")
}

/// A key of `enabledPlugins` is `plugin@marketplace`.
pub fn identify_key(key: &str) -> Option<Identity> {
    by_name(key.split('@').next()?)
}

pub(super) fn inspect(host: &mut Host, environment: &Environment, directory: &Path) {
    let (user, project) = (user_folder(environment), directory.join(".claude"));
    let mut files =
        vec![user_settings(environment), project.join("settings.json"), project.join("settings.local.json")];
    files.push(system_folder().join("managed-settings.json"));
    files.dedup();
    let mut folders =
        environment.get(FOLDERS_VARIABLE).map(|list| (PathBuf::from(format!("${FOLDERS_VARIABLE}")), list.to_owned()));
    let mut switched_off = Vec::new();
    for file in files {
        let settings = host.read(&file);
        if let Some(list) = settings["env"][FOLDERS_VARIABLE].as_str() {
            folders = Some((file.clone(), list.to_owned()));
        }
        for (key, is_enabled) in settings["enabledPlugins"].as_object().into_iter().flatten() {
            host.plugins.retain(|plugin| plugin.spec != *key);
            switched_off.retain(|off| off != key);
            match is_enabled {
                Value::Bool(false) => switched_off.push(key.clone()),
                // These only switch a plugin that a folder supplies.
                _ if key.ends_with("@inline") || key.ends_with("@skills-dir") => {}
                _ => host.plugins.extend(identify_key(key).map(|identity| named(identity, Route::Entry, &file, key))),
            }
        }
        note_hooks(host, &file, &settings);
    }
    if let Some((origin, list)) = folders {
        for folder in std::env::split_paths(&list) {
            host.note(Route::Entry, &origin, &folder.to_string_lossy(), directory);
        }
    }
    let skills = user.join("skills");
    for folder in listing(&skills).into_iter().filter(|folder| folder.join(".claude-plugin").is_dir()) {
        host.note(Route::PluginFolder, &skills, &folder.to_string_lossy(), &skills);
    }
    host.plugins.retain(|plugin| {
        let suffix = if plugin.route == Route::PluginFolder { "@skills-dir" } else { "@inline" };
        let switches_it = |key: &String| key.ends_with(suffix) && identify_key(key) == Some(plugin.identity);
        let is_off = plugin.path.is_some() && switched_off.iter().any(switches_it);
        !is_off && !matches!(plugin.identity, Identity::Original(original) if !FEATURES.contains(&original.feature))
    });
}

fn system_folder() -> &'static Path {
    Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    })
}

fn named(identity: Identity, route: Route, origin: &Path, spec: &str) -> Plugin {
    Plugin { identity, route, origin: origin.to_owned(), spec: spec.to_owned(), path: None, options: Value::Null }
}

/// One hook stands for all that a file has of the same plugin.
fn note_hooks(host: &mut Host, file: &Path, settings: &Value) {
    let groups = settings["hooks"].as_object().into_iter().flatten().filter_map(|(_, groups)| groups.as_array());
    let mut noted = Vec::new();
    for hook in groups.flatten().filter_map(|group| group["hooks"].as_array()).flatten() {
        let words = [&hook["command"]].into_iter().chain(hook["args"].as_array().into_iter().flatten());
        let line = words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
        if let Some(identity) = identify_hook(&line).filter(|identity| !noted.contains(identity)) {
            noted.push(identity);
            host.plugins.push(named(identity, Route::Hook, file, &line));
        }
    }
}

fn identify_hook(line: &str) -> Option<Identity> {
    if line.contains(" hook claude-code") && (line.contains("followthrough") || line.contains("bin.cjs")) {
        return Some(Identity::Followthrough);
    }
    let names = line.split(['/', '\\', ' ', '"', '\'']).map(|name| name.replace("reflect.mjs", "reflection"));
    names.filter_map(|name| by_name(&name)).find(|identity| *identity != Identity::Followthrough)
}
