//! Where each OpenCode looks for plugins.

use std::path::{Path, PathBuf};

use followthrough_runtime::{Environment, project};
use serde_json::Value;

use super::{Host, Kind, Plugin, Route, listing};

pub const CONFIG_FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// OpenCode 1 reads it in its default folder, before the other two.
pub const OLD_CONFIG_FILE: &str = "config.json";
pub const TERMINAL_FILES: [&str; 2] = ["tui.json", "tui.jsonc"];
/// At its first start, OpenCode 2 fills it from `tui.json`.
pub const TERMINAL_FILE_2: &str = "cli.json";
/// OpenCode 1 knows only the first.
pub const LISTS: [&str; 2] = ["plugin", "plugins"];

pub fn default_folder(environment: &Environment) -> PathBuf {
    environment.config_home().join("opencode")
}

/// The user's config folder. OpenCode 1 reads the default one as well.
pub fn user_folder(environment: &Environment) -> PathBuf {
    let stated = environment.get("OPENCODE_CONFIG_DIR").and_then(|folder| std::path::absolute(folder).ok());
    stated.unwrap_or_else(|| default_folder(environment))
}

/// An entry is `spec`, `[spec, options]` or `{package, options}`.
pub fn spec_of(entry: &Value) -> Option<&str> {
    entry.as_str().or_else(|| entry[0].as_str()).or_else(|| entry["package"].as_str())
}

pub(super) fn inspect(host: &mut Host, environment: &Environment, directory: &Path) {
    let is_first = host.kind == Kind::OpenCode1;
    let global = if is_first { default_folder(environment) } else { user_folder(environment) };
    let mut parents: Vec<_> =
        if is_first { project::up_to_root(directory).collect() } else { directory.ancestors().collect() };
    parents.reverse();
    if environment.is_on("OPENCODE_DISABLE_PROJECT_CONFIG") {
        parents.clear();
    }
    let mut folders = vec![global.clone()];
    folders.extend(parents.iter().map(|parent| parent.join(".opencode")));
    if is_first {
        folders.extend([environment.home().join(".opencode"), user_folder(environment)]);
        read_merged(host, &global);
    }
    folders.push(system_folder(environment));
    let places = || folders.iter().map(PathBuf::as_path).chain(parents.iter().copied());
    let stated = |name| environment.get(name).map(|file| directory.join(file));

    for file in places().flat_map(|folder| CONFIG_FILES.map(|name| folder.join(name))).chain(stated("OPENCODE_CONFIG"))
    {
        read(host, Route::Entry, &file);
    }
    if let Some(Ok(config)) = environment.get("OPENCODE_CONFIG_CONTENT").map(|text| host.kind.parse(text)) {
        note_entries(host, Route::Entry, Path::new("$OPENCODE_CONFIG_CONTENT"), &config, directory);
    }
    if is_first {
        let files = places().flat_map(|folder| TERMINAL_FILES.map(|name| folder.join(name)));
        files.chain(stated("OPENCODE_TUI_CONFIG")).for_each(|file| read(host, Route::TerminalEntry, &file));
    } else {
        read(host, Route::TerminalEntry, &global.join(TERMINAL_FILE_2));
    }
    for (index, folder) in folders.iter().enumerate() {
        if !folders[..index].contains(folder) {
            LISTS.into_iter().for_each(|name| note_files(host, &folder.join(name)));
        }
    }
}

fn system_folder(environment: &Environment) -> PathBuf {
    let parent = match std::env::consts::OS {
        "macos" => "/Library/Application Support",
        "windows" => environment.get("ProgramData").unwrap_or(r"C:\ProgramData"),
        _ => "/etc",
    };
    Path::new(parent).join("opencode")
}

/// In OpenCode 1's default folder, a later file's list replaces an earlier one's. Elsewhere they add up.
fn read_merged(host: &mut Host, folder: &Path) {
    let files = [OLD_CONFIG_FILE].into_iter().chain(CONFIG_FILES).map(|name| folder.join(name));
    let configs: Vec<_> = files.map(|file| (host.read(&file), file)).collect();
    if let Some((config, file)) = configs.iter().rfind(|(config, _)| config["plugin"].is_array()) {
        note_entries(host, Route::Entry, file, config, folder);
    }
}

fn read(host: &mut Host, route: Route, file: &Path) {
    if host.files.iter().all(|known| known != file) {
        let config = host.read(file);
        note_entries(host, route, file, &config, file.parent().unwrap_or(file));
    }
}

fn note_entries(host: &mut Host, route: Route, origin: &Path, config: &Value, base: &Path) {
    let lists = if host.kind == Kind::OpenCode1 { &LISTS[..1] } else { &LISTS };
    for entry in lists.iter().filter_map(|list| config[list].as_array()).flatten() {
        let Some(spec) = spec_of(entry) else { continue };
        let options = entry.get(1).unwrap_or(&entry["options"]).clone();
        // OpenCode 2 takes `-id` as an order to leave that plugin out.
        match spec.strip_prefix('-').filter(|_| host.kind == Kind::OpenCode2) {
            Some(id) => host.plugins.retain(|plugin| Some(plugin.identity) != super::plugin::by_name(id)),
            None => {
                host.plugins.extend(Plugin::recognise(route, origin, spec, base).map(|it| Plugin { options, ..it }))
            }
        }
    }
}

fn note_files(host: &mut Host, folder: &Path) {
    for path in listing(folder) {
        let is_script = path.is_file() && path.extension().is_some_and(|end| end == "ts" || end == "js");
        if is_script || (host.kind == Kind::OpenCode2 && path.is_dir()) {
            host.note(Route::PluginFolder, folder, &path.to_string_lossy(), folder);
        }
    }
}
