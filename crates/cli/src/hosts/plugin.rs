//! Tells Followthrough and the plugins that it replaces by their names.

use std::path::{Path, PathBuf};

use followthrough_runtime::config::parse_jsonc;
use followthrough_runtime::files;
use percent_encoding::percent_decode_str;
use serde_json::Value;

pub const PACKAGE: &str = "opencode-followthrough";

/// Each feature's key, with the names of its original's packages, folders and files. `opencode-` is left off.
const ORIGINALS: [(&str, &[&str]); 11] = [
    ("judge", &["reflection", "reflection-3", "reflection-cc", "supervisor", "agents-supervisor"]),
    ("speech", &["tts"]),
    ("telegram", &["telegram"]),
    ("index", &["session-index"]),
    ("selfImprove", &["session-self-improve"]),
    ("turnCheck", &["turn-check"]),
    ("overhelm", &["overhelm"]),
    ("advisor", &["advisor"]),
    ("planReview", &["plan-review", "plan-review-tui"]),
    ("reminders", &["reminders"]),
    ("worktree", &["worktree"]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Original {
    pub name: &'static str,
    /// The key of the option that replaces it.
    pub feature: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    Followthrough,
    Original(Original),
}

/// How a host comes to load a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// A config file or a variable lists it.
    Entry,
    /// The terminal's config file lists it.
    TerminalEntry,
    /// It lies in a folder from which the host loads everything.
    PluginFolder,
    /// A hand-written hook of Claude Code runs it.
    Hook,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plugin {
    pub identity: Identity,
    pub route: Route,
    /// The config file, the plugin folder, or `$NAME` of a variable.
    pub origin: PathBuf,
    /// As it is written there.
    pub spec: String,
    /// What the spec points at, which may be gone. A package of a registry has none.
    pub path: Option<PathBuf>,
    /// What an entry of OpenCode passes to it, which may hold secrets.
    pub options: Value,
}

impl Plugin {
    pub(super) fn recognise(route: Route, origin: &Path, spec: &str, base: &Path) -> Option<Self> {
        let (identity, path) = (identify(spec, base)?, local_path(spec, base));
        Some(Self { identity, route, origin: origin.to_owned(), spec: spec.to_owned(), path, options: Value::Null })
    }

    /// How to stop the host from loading it.
    pub fn removal(&self) -> String {
        let (spec, origin) = (&self.spec, self.origin.display());
        match self.route {
            Route::Entry | Route::TerminalEntry => format!("Remove \"{spec}\" from {origin}"),
            Route::PluginFolder => format!("Move {spec} out of its folder"),
            Route::Hook => format!("Remove the hook \"{spec}\" from {origin}"),
        }
    }
}

/// `spec` is a package with or without a version, a URL, or a path, which may be relative to `base`.
pub fn identify(spec: &str, base: &Path) -> Option<Identity> {
    let Some(path) = local_path(spec, base) else {
        let is_url = spec.split('@').next().is_some_and(|start| start.contains(':') || start == "git");
        let name = if is_url { spec.split('#').next()?.rsplit('/').next()? } else { without_version(spec) };
        return by_name(name);
    };
    // Followthrough's checkout can have any name, and an entry may point at a file in it.
    let folders = path.ancestors().take(if path.is_file() { 3 } else { 1 });
    let stated = folders.filter_map(package_name).next();
    if stated.as_deref() == Some(PACKAGE) {
        return Some(Identity::Followthrough);
    }
    let of_file = by_name(path.file_name()?.to_str()?);
    match stated.filter(|_| path.is_dir()) {
        Some(name) => by_name(&name).or(of_file.filter(|identity| *identity != Identity::Followthrough)),
        None => of_file,
    }
}

/// Whether `spec` is a path that leads to `folder`.
pub fn is_same_place(spec: &str, base: &Path, folder: &Path) -> bool {
    let real = local_path(spec, base).and_then(|path| path.canonicalize().ok());
    real.is_some() && real == folder.canonicalize().ok()
}

fn without_version(spec: &str) -> &str {
    spec.match_indices('@').find(|(at, _)| *at > 0).map_or(spec, |(at, _)| &spec[..at])
}

fn local_path(spec: &str, base: &Path) -> Option<PathBuf> {
    if let Some(rest) = spec.strip_prefix("file://") {
        let decoded = percent_decode_str(rest).decode_utf8_lossy();
        return Some(if cfg!(windows) { decoded.trim_start_matches('/') } else { &decoded }.into());
    }
    let stated = spec.strip_prefix("file:");
    stated.or((spec.starts_with('.') || Path::new(spec).is_absolute()).then_some(spec)).map(|path| base.join(path))
}

fn package_name(folder: &Path) -> Option<String> {
    ["package.json", ".claude-plugin/plugin.json"].into_iter().find_map(|manifest| {
        let text = files::read_text(&folder.join(manifest)).ok()??;
        parse_jsonc(&text).ok()?["name"].as_str().map(str::to_owned)
    })
}

pub(super) fn by_name(name: &str) -> Option<Identity> {
    let name = name.strip_prefix("@stefanobalocco/").unwrap_or(name);
    let name = match name.rsplit_once('.') {
        Some((stem, "ts" | "js" | "mjs" | "git")) => stem,
        Some((stem, "tgz")) => stem.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-')),
        _ => name,
    };
    let name = name.strip_prefix("opencode-").unwrap_or(name);
    if name == "followthrough" {
        return Some(Identity::Followthrough);
    }
    let (feature, names) = ORIGINALS.into_iter().find(|(_, names)| names.contains(&name))?;
    Some(Identity::Original(Original { name: names.first()?, feature }))
}
