//! The config of the plugins that we replace, translated to our options.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Config, Options, SpeechMode};
use crate::{Environment, files, project};

/// The lowest layer in Claude Code. `REFLECTION_CC_MODEL` is no part of it, but the adapter's default: a list of models
/// that is meant for OpenCode must not hide it.
pub(crate) fn claude_code_base(environment: &Environment) -> Config {
    const MAX_ATTEMPTS: &str = "REFLECTION_CC_MAX_ATTEMPTS";
    let mut config = Config::default();
    if let Some(text) = environment.get(MAX_ATTEMPTS) {
        let attempts = text.trim().parse::<u32>().map_or_else(|_| json!(text), Value::from);
        config.apply(MAX_ATTEMPTS, &json!({ "judge": { "maxAttempts": attempts } }));
    }
    config
}

/// The lowest layer elsewhere: the reminders plugin's object in OpenCode's own files. Those are trusted because they can
/// load any plugin, which is not so in Claude Code.
pub fn opencode_base(environment: &Environment, directory: &Path) -> Config {
    let in_folder = |folder: PathBuf| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name));
    let mut parents: Vec<_> = project::up_to_root(directory).collect();
    parents.reverse();
    let of_project = parents.into_iter().flat_map(|parent| [parent.to_owned(), parent.join(".opencode")]);
    let paths = in_folder(environment.config_home().join("opencode"))
        .into_iter()
        .chain(environment.get("OPENCODE_CONFIG").map(PathBuf::from))
        .chain(of_project.flat_map(in_folder));
    let mut config = Config::default();
    for path in paths {
        // What else is wrong with the file is the host's to report.
        let text = files::read_text(&path).ok().flatten().filter(|text| text.contains("reminders"));
        if let Some(file) = text.and_then(|text| parse_object(&text).ok()).filter(|file| !file["reminders"].is_null()) {
            config.apply(&path.to_string_lossy(), &json!({ "reminders": section("reminders", &file["reminders"]) }));
        }
    }
    config
}

/// Those plugins read `~/.config` whatever `XDG_CONFIG_HOME` says.
fn file(environment: &Environment, name: &str) -> PathBuf {
    let [beside_opencode, at_home] =
        [environment.config_home(), environment.home().join(".config")].map(|base| base.join("opencode").join(name));
    if !beside_opencode.exists() && at_home.exists() { at_home } else { beside_opencode }
}

pub(super) fn reflection_file(environment: &Environment) -> PathBuf {
    file(environment, "reflection.yaml")
}

/// The speech plugin's config, which is also where `/tts` keeps its choices.
pub fn tts_file(environment: &Environment) -> PathBuf {
    file(environment, "tts.json")
}

fn parse_tts(text: &str) -> Result<Value, String> {
    let file = parse_object(text)?;
    let mut source = json!({ "speech": section("speech", &file), "whisper": section("whisper", &file["whisper"]) });
    if file["telegram"].is_object() {
        source["telegram"] = telegram_section(&file["telegram"]);
    }
    Ok(source)
}

/// The lowest source of the UUID. It turns nothing on.
pub(super) fn read_telegram_uuid(config: &mut Config, environment: &Environment) {
    const UUID: &str = "TELEGRAM_NOTIFICATION_UUID";
    if let Some(uuid) = environment.get(UUID) {
        config.apply_variable(UUID, "telegram", "uuid", uuid.into());
    }
}

/// Lays telegram.json over the options. It is the newer home of those keys, so its switch replaces that of tts.json.
pub(super) fn read_telegram_file(config: &mut Config, environment: &Environment) {
    let path = file(environment, "telegram.json");
    if let Some((_, file)) = config.read(&path, parse_object) {
        config.options.telegram.enabled = false;
        let source = json!({ "telegram": telegram_section(&file), "whisper": section("whisper", &file["whisper"]) });
        config.apply(&path.to_string_lossy(), &source);
    }
}

/// Unlike ours, those files turn Telegram on only by saying so.
fn telegram_section(value: &Value) -> Value {
    let mut telegram = section("telegram", value);
    if let Some(fields) = telegram.as_object_mut() {
        fields.entry("enabled").or_insert(false.into());
    }
    telegram
}

/// The worktree plugin has no switch, so its file turns the feature on by being there.
pub(super) fn read_worktree_file(config: &mut Config, environment: &Environment) {
    let path = file(environment, "worktree.json");
    if let Some((_, file)) = config.read(&path, parse_object) {
        config.apply(&path.to_string_lossy(), &json!({ "worktree": section("worktree", &file) }));
    }
}

fn parse_object(text: &str) -> Result<Value, String> {
    match super::parse_jsonc(text)? {
        Value::Null => Ok(json!({})),
        Value::Object(fields) => Ok(without_blanks(fields).into()),
        _ => Err(r#"expected an object, as in {"enabled": true}"#.to_owned()),
    }
}

/// Other programs keep keys of their own in those files, so the keys that we do not know are left out.
fn section(name: &str, value: &Value) -> Value {
    if value.is_null() { json!({}) } else { known_keys(value, &json!(Options::default())[name]) }
}

fn known_keys(value: &Value, shape: &Value) -> Value {
    let (Some(fields), Some(known)) = (value.as_object(), shape.as_object()) else { return value.clone() };
    fields.iter().filter_map(|(name, inner)| Some((name.clone(), known_keys(inner, known.get(name)?)))).collect()
}

/// Whether tts.json says "off" at this moment.
pub fn is_tts_off(environment: &Environment) -> bool {
    SpeechSwitch::read(&mut Config::default(), environment).is_muted
}

/// What `/tts` has chosen, which no other config overrides.
#[derive(Default)]
pub(super) struct SpeechSwitch {
    is_muted: bool,
    mode: Option<SpeechMode>,
}

impl SpeechSwitch {
    /// Lays tts.json over the options. It turns the feature on even when it says "off", or there would be no `/tts on`.
    pub fn read(config: &mut Config, environment: &Environment) -> Self {
        let path = tts_file(environment);
        if !path.exists() {
            return Self::default();
        }
        let source = config.read(&path, parse_tts).map(|(_, source)| source);
        source.iter().for_each(|source| config.apply(&path.to_string_lossy(), source));
        // A file that cannot be read may have said "off", and so it stays.
        let is_muted = !std::mem::replace(&mut config.options.speech.enabled, true);
        config.sources.insert("speech.enabled".to_owned(), path.to_string_lossy().into_owned());
        Self { is_muted, mode: source.and_then(|source| SpeechMode::deserialize(&source["speech"]["mode"]).ok()) }
    }

    /// Comes after every other source, with that plugin's variables.
    pub fn impose(self, config: &mut Config, environment: &Environment) {
        const ENGINE: &str = "TTS_ENGINE";
        if let Some(engine) = environment.get(ENGINE) {
            config.apply_variable(ENGINE, "speech", "engine", engine.trim().into());
        }
        if self.mode.is_some() {
            config.sources.insert("speech.mode".to_owned(), tts_file(environment).to_string_lossy().into_owned());
        }
        let speech = &mut config.options.speech;
        speech.is_muted = self.is_muted || environment.is_on("TTS_DISABLED");
        speech.mode = self.mode.unwrap_or(speech.mode);
    }
}

pub(super) fn parse_reflection(text: &str) -> Result<Value, String> {
    let first_line = |error: serde_saphyr::Error| error.to_string().lines().next().unwrap_or_default().to_owned();
    // YAML forbids indenting with tabs, but that plugin's own reader allows it.
    match serde_saphyr::from_str::<Value>(&text.replace('\t', "  ")).map_err(first_line)? {
        Value::Null => Ok(Value::Null),
        Value::Object(fields) => {
            let known = fields.into_iter().filter(|(name, _)| matches!(name.as_str(), "models" | "routing"));
            Ok(json!({ "judge": without_blanks(known) }))
        }
        _ => Err("expected keys such as `models:`".to_owned()),
    }
}

/// That plugin's sample file leaves unused keys empty.
fn without_blanks(fields: impl IntoIterator<Item = (String, Value)>) -> Map<String, Value> {
    let filled = fields.into_iter().filter(|(_, value)| !value.is_null() && value != "");
    filled
        .map(|(name, value)| match value {
            Value::Object(inner) => (name, Value::Object(without_blanks(inner))),
            other => (name, other),
        })
        .collect()
}
