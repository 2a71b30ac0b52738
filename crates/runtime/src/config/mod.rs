//! Options in layers: the originals' files, the user's file, the project's file, then the host's plugin options.

mod layer;
mod options;
mod originals;
mod provenance;
pub mod schema;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use followthrough_transcript::text;
pub use options::*;
pub(crate) use originals::claude_code_base;
pub use originals::{is_tts_off, opencode_base, tts_file};
pub use provenance::Setting;
use serde_json::{Value, json};

use crate::store::Store;
use crate::{Environment, files, project};

pub const PROJECT_FILE: &str = ".followthrough.jsonc";
/// The source of what the host passes to the plugin.
pub const PLUGIN_OPTIONS: &str = "the plugin's options in opencode.json";
/// Ends the notice about keys that are right, and wait for trust.
pub const AWAITS_TRUST: &str = "will count once you have read the file and run `followthrough trust`.";

#[derive(Debug, Clone, Default)]
pub struct Config {
    pub options: Options,
    /// What was ignored, each with its file, key and fix.
    pub notices: Vec<String>,
    /// The source that last set each key.
    sources: BTreeMap<String, String>,
}

impl From<Options> for Config {
    fn from(options: Options) -> Self {
        Self { options, ..Self::default() }
    }
}

/// A project's config file as it stands now.
pub struct ProjectFile {
    pub path: PathBuf,
    pub text: String,
}

impl ProjectFile {
    /// The nearest one, from `directory` up to the repository's root.
    pub fn find(directory: &Path) -> Option<PathBuf> {
        let path = project::up_to_root(directory).map(|parent| parent.join(PROJECT_FILE)).find(|path| path.exists())?;
        // The folder is resolved but not the file, or a link could borrow another project's trust.
        Some(path.parent()?.canonicalize().ok()?.join(PROJECT_FILE))
    }

    /// What trust is tied to. It outlasts a checkout that converts the line ends.
    pub fn digest(&self) -> String {
        crate::text::sha256(text::unix_lines(&self.text).as_bytes())
    }
}

pub fn user_file(environment: &Environment) -> PathBuf {
    environment.config_home().join("followthrough/config.jsonc")
}

pub(crate) fn load(
    mut config: Config,
    environment: &Environment,
    directory: &Path,
    plugin_options: &Value,
    store: &Store,
) -> Config {
    let reflection = originals::reflection_file(environment);
    if let Some((_, source)) = config.read(&reflection, originals::parse_reflection) {
        config.apply(&reflection.to_string_lossy(), &source);
    }
    originals::read_telegram_uuid(&mut config, environment);
    let speech_switch = originals::SpeechSwitch::read(&mut config, environment);
    originals::read_telegram_file(&mut config, environment);
    originals::read_worktree_file(&mut config, environment);
    let user = user_file(environment);
    if let Some((_, source)) = config.read(&user, parse_jsonc) {
        config.apply(&user.to_string_lossy(), &source);
    }
    if let Some(path) = ProjectFile::find(directory)
        && let Some((text, source)) = config.read(&path, parse_jsonc)
    {
        config.apply_project(&ProjectFile { path, text }, &source, store);
    }
    config.apply(PLUGIN_OPTIONS, plugin_options);
    variables::impose(&mut config, environment);
    speech_switch.impose(&mut config, environment);
    config.options.telegram.is_muted = environment.is_on("TELEGRAM_DISABLED");
    config
}

pub fn parse_jsonc(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default()).map_err(|error| error.to_string())
}

impl Config {
    /// Lays trusted options over the present ones. `origin` names them in notices.
    pub fn apply(&mut self, origin: &str, source: &Value) {
        let applied = layer::apply(&mut self.options, source, |_, _| true);
        self.report(origin, applied);
    }

    /// Sets one key of a feature, which stays on or off as it was.
    fn apply_variable(&mut self, name: &str, feature: &str, key: &str, value: Value) {
        let mut fields = json!({ "enabled": json!(self.options)[feature]["enabled"] });
        fields[key] = value;
        let mut applied = layer::apply(&mut self.options, &json!({ feature: fields }), |_, _| true);
        applied.taken.retain(|taken| *taken == format!("{feature}.{key}"));
        self.report(name, applied);
    }

    fn apply_project(&mut self, file: &ProjectFile, source: &Value, store: &Store) {
        let allows = |before: &Options, after: &Options| {
            after.is_no_louder_than(before) || store.is_trusted(file).unwrap_or_default()
        };
        let mut applied = layer::apply(&mut self.options, source, allows);
        if !applied.withheld.is_empty() {
            let keys = applied.withheld.join("`, `");
            applied.faults.push(format!("`{keys}` {AWAITS_TRUST}"));
        }
        self.report(&file.path.to_string_lossy(), applied);
    }

    fn read(&mut self, path: &Path, parse: fn(&str) -> Result<Value, String>) -> Option<(String, Value)> {
        let text = files::read_text(path).map_err(|error| error.to_string()).transpose()?;
        let parsed = text.and_then(|text| parse(&text).map(|source| (text, source)));
        let notice = |cause| format!("{} is ignored until it is mended: {cause}", path.display());
        parsed.map_err(|cause| self.notices.push(notice(cause))).ok()
    }

    fn report(&mut self, origin: &str, applied: layer::Applied) {
        self.sources.extend(applied.taken.into_iter().map(|key| (key, origin.to_owned())));
        self.notices.extend(applied.faults.into_iter().map(|fault| format!("In {origin}: {fault}")));
    }
}
