//! The hosts on this machine, and the plugins that their config loads.

pub mod claude_code;
pub mod opencode;
mod plugin;
mod program;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use followthrough_runtime::{Environment, files};
use jsonc_parser::ParseOptions;
pub use plugin::{Identity, Original, PACKAGE, Plugin, Route, identify, is_same_place};
pub use program::Program;
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    OpenCode1,
    OpenCode2,
    ClaudeCode,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::OpenCode1 => "OpenCode 1",
            Self::OpenCode2 => "OpenCode 2",
            Self::ClaudeCode => "Claude Code",
        })
    }
}

/// A config file that its host cannot read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub file: PathBuf,
    pub cause: String,
}

/// A host as it would start in one directory.
#[derive(Debug, Clone)]
pub struct Host {
    pub kind: Kind,
    pub program: Option<Program>,
    /// The config files that exist, in the order in which the host reads them.
    pub files: Vec<PathBuf>,
    /// Followthrough and the originals. Other plugins are left out.
    pub plugins: Vec<Plugin>,
    pub faults: Vec<Fault>,
}

/// Each host that has a program here. It starts them, to ask for their versions.
pub fn find(environment: &Environment, directory: &Path) -> Vec<Host> {
    let inspect = |(kind, program)| Host { program: Some(program), ..Host::inspect(kind, environment, directory) };
    program::find(environment, directory).into_iter().map(inspect).collect()
}

impl Host {
    /// Reads the config alone, so it needs no program.
    pub fn inspect(kind: Kind, environment: &Environment, directory: &Path) -> Self {
        let mut host = Self { kind, program: None, files: Vec::new(), plugins: Vec::new(), faults: Vec::new() };
        match kind {
            Kind::OpenCode1 | Kind::OpenCode2 => opencode::inspect(&mut host, environment, directory),
            Kind::ClaudeCode => claude_code::inspect(&mut host, environment, directory),
        }
        host
    }

    /// Every place that loads Followthrough, or its terminal half.
    pub fn ours(&self) -> impl Iterator<Item = &Plugin> {
        self.plugins.iter().filter(|plugin| plugin.identity == Identity::Followthrough)
    }

    pub fn is_loaded(&self) -> bool {
        self.entry().is_some()
    }

    /// The place that loads Followthrough. Of several, the last that is read.
    pub fn entry(&self) -> Option<&Plugin> {
        self.ours().filter(|plugin| plugin.route != Route::TerminalEntry).last()
    }

    /// OpenCode 1 needs a second entry, in `tui.json`.
    pub fn lacks_terminal_half(&self) -> bool {
        self.kind == Kind::OpenCode1 && !self.ours().any(|plugin| plugin.route == Route::TerminalEntry)
    }

    /// Says so if Claude Code predates the setting that `install` writes.
    pub fn too_old_for_folders(&self) -> Option<String> {
        let is_old = |program: &Program| program.is_older_than(claude_code::FOLDERS_SINCE);
        let release = claude_code::FOLDERS_SINCE.map(|number| number.to_string()).join(".");
        (self.kind == Kind::ClaudeCode && self.program.as_ref().is_some_and(is_old))
            .then(|| format!("Claude Code loads Followthrough only from {release} on."))
    }

    pub fn originals(&self) -> impl Iterator<Item = (Original, &Plugin)> {
        self.plugins.iter().filter_map(|plugin| match plugin.identity {
            Identity::Original(original) => Some((original, plugin)),
            Identity::Followthrough => None,
        })
    }

    /// Notes the file, and its fault if it has one. What is missing or faulty reads as null.
    fn read(&mut self, file: &Path) -> Value {
        let Some(text) = files::read_text(file).transpose() else { return Value::Null };
        self.files.push(file.to_owned());
        let parsed = text.map_err(|error| error.to_string()).and_then(|text| self.kind.parse(&text));
        let is_wide = |bytes: Vec<u8>| matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
        if self.kind != Kind::ClaudeCode && files::read_bytes(file).ok().flatten().is_some_and(is_wide) {
            let cause = "OpenCode does not read UTF-16, so save it as UTF-8".to_owned();
            self.faults.push(Fault { file: file.to_owned(), cause });
        }
        parsed.map_err(|cause| self.faults.push(Fault { file: file.to_owned(), cause })).unwrap_or_default()
    }

    fn note(&mut self, route: Route, origin: &Path, spec: &str, base: &Path) {
        self.plugins.extend(Plugin::recognise(route, origin, spec, base));
    }
}

impl Kind {
    /// As strict as the host, which loads nothing from a file that it cannot parse.
    pub fn syntax(self) -> ParseOptions {
        ParseOptions {
            allow_comments: self != Self::ClaudeCode,
            allow_trailing_commas: self != Self::ClaudeCode,
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        }
    }

    fn parse(self, text: &str) -> Result<Value, String> {
        jsonc_parser::parse_to_serde_value(text, &self.syntax()).map_err(|error| error.to_string())
    }
}

/// What a folder holds, in a stable order.
fn listing(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
