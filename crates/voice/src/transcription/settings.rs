//! The `whisper` options, completed by the original server's variables and our defaults.

use std::path::{Path, PathBuf};

use followthrough_addon::Transcription;
use followthrough_runtime::Workspace;
use followthrough_runtime::config::{Config, WhisperDevice};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Error, Result};
use crate::models;

const DEFAULT_MODEL: &str = "base";

/// Holds no relative path, so it means the same in the worker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub(super) model: String,
    pub(super) models_folder: Option<PathBuf>,
    pub(super) language: Option<String>,
    pub(super) threads: usize,
    pub(super) use_gpu: bool,
    /// Must answer.
    pub(super) server: Option<String>,
    /// Used if it answers. The original starts one on this port when needed, so its config does not mean that one runs.
    pub(super) optional_server: Option<String>,
}

impl Settings {
    /// `overrides` has the keys of the `whisper` option, and a wrong one is an error. A null is no override.
    pub fn new(workspace: &Workspace, overrides: &Value) -> Result<Self> {
        let Workspace { environment, directory, config, .. } = workspace;
        let mut overrides = overrides.as_object().cloned().unwrap_or_default();
        overrides.retain(|_, value| !value.is_null());
        let mut config = Config::from(config.options.clone());
        config.apply("the options given", &json!({ "whisper": overrides }));
        if let Some(fault) = config.notices.into_iter().next() {
            return Err(Error::Message(fault));
        }

        let options = config.options.whisper;
        let variable = |name| environment.get(name).map(str::trim);
        let model = filled(&options.model).or(variable("WHISPER_DEFAULT_MODEL")).unwrap_or(DEFAULT_MODEL);
        // The original creates this folder when it needs it, so it may not exist.
        let originals_folder = variable("WHISPER_MODELS_DIR").map(|folder| anchored(directory, folder));
        let folder = filled(&options.models_folder).map(|folder| anchored(directory, folder));
        let port = options.port.or_else(|| variable("WHISPER_PORT")?.parse().ok());
        let is_path = !models::is_whisper_name(model) && directory.join(model).exists();
        Ok(Self {
            model: if is_path { directory.join(model).to_string_lossy().into_owned() } else { model.to_owned() },
            models_folder: folder.or(originals_folder.filter(|folder| folder.is_dir())),
            language: filled(&options.language).filter(|code| !code.eq_ignore_ascii_case("auto")).map(str::to_owned),
            threads: options.threads.map_or(1, usize::from),
            use_gpu: options.device.map_or(variable("WHISPER_DEVICE") != Some("cpu"), |it| it != WhisperDevice::Cpu),
            server: options.server_url,
            optional_server: port.map(|port| format!("http://127.0.0.1:{port}")),
        })
    }

    pub(super) fn for_model(&self, model: PathBuf, likely_language: Option<String>) -> Transcription {
        let language = self.language.clone();
        Transcription { model, language, likely_language, threads: self.threads, use_gpu: self.use_gpu }
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn anchored(directory: &Path, path: &str) -> PathBuf {
    if Path::new(path).starts_with("~") { path.into() } else { directory.join(path) }
}

#[cfg(test)]
mod tests {
    use followthrough_runtime::Environment;

    use super::*;

    fn workspace(home: &Path, variables: &[(&str, &str)], whisper: Value) -> Workspace {
        let home_variable = [("HOME", home.to_str().unwrap())];
        let variables = variables.iter().chain(&home_variable).map(|&(name, value)| (name.into(), value.into()));
        Workspace::open(Environment::new(variables), home.into(), &json!({ "whisper": whisper }))
    }

    #[test]
    fn overrides_beat_options_which_beat_the_originals_variables() {
        let home = tempfile::tempdir().unwrap();
        let variables = [("WHISPER_DEFAULT_MODEL", "small"), ("WHISPER_DEVICE", "cpu"), ("WHISPER_PORT", "9000")];
        let settle = |variables, whisper, overrides| {
            let settings = Settings::new(&workspace(home.path(), variables, whisper), &overrides).unwrap();
            (settings.model, settings.use_gpu, settings.optional_server.unwrap_or_default())
        };
        assert_eq!(settle(&[], json!({}), Value::Null), ("base".into(), true, String::new()));
        assert_eq!(settle(&variables, json!({}), Value::Null), ("small".into(), false, "http://127.0.0.1:9000".into()));
        let options = json!({ "model": "medium", "device": "cuda", "port": 8787 });
        let expected = |model: &str| (model.into(), true, "http://127.0.0.1:8787".into());
        assert_eq!(settle(&variables, options.clone(), json!({ "model": null })), expected("medium"));
        assert_eq!(settle(&variables, options, json!({ "model": "tiny" })), expected("tiny"));
    }

    #[test]
    fn auto_undoes_a_configured_language() {
        let home = tempfile::tempdir().unwrap();
        let workspace = workspace(home.path(), &[], json!({ "language": "de" }));
        assert_eq!(Settings::new(&workspace, &Value::Null).unwrap().language.as_deref(), Some("de"));
        assert_eq!(Settings::new(&workspace, &json!({ "language": "auto" })).unwrap().language, None);
    }

    #[test]
    fn choosing_a_model_does_not_turn_voice_replies_on() {
        let home = tempfile::tempdir().unwrap();
        let mut config = workspace(home.path(), &[], json!({ "enabled": false })).config;
        config.apply("a later layer", &json!({ "whisper": { "model": "tiny" } }));
        assert_eq!((config.options.whisper.enabled, config.notices), (Some(false), Vec::new()));
    }
}
