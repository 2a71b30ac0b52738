//! `/tts` and the `tts` tool, which keep their choices in tts.json.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use followthrough_runtime::config::{SpeechMode, SpeechOptions, tts_file};
use followthrough_runtime::{Environment, Error, Result, Workspace, files, now};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::json;

use super::SPEECH_JOB;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    On(SpeechMode),
    Off,
    Toggle,
    Status,
}

impl Action {
    pub fn parse(word: &str) -> Option<Self> {
        Some(match word.trim().to_lowercase().as_str() {
            "on" | "enable" | "short" => Self::On(SpeechMode::Short),
            "long" => Self::On(SpeechMode::Long),
            "off" | "disable" | "mute" => Self::Off,
            "toggle" => Self::Toggle,
            "status" => Self::Status,
            _ => return None,
        })
    }

    /// Returns one sentence on how speech stands afterwards.
    pub fn carry_out(self, workspace: &Workspace) -> Result<String> {
        let (is_on, mode) = match self {
            Self::Status => return Ok(status(workspace)),
            Self::On(mode) => (true, Some(mode)),
            Self::Off => (false, None),
            Self::Toggle => (!is_audible(&workspace.current_config().options.speech), None),
        };
        let saved = save(&tts_file(&workspace.environment), is_on, mode);
        // Also when the choice could not be saved.
        if !is_on {
            StopSignal::send(&workspace.environment);
            if let Err(error) = workspace.store.cancel_jobs(SPEECH_JOB, None) {
                tracing::warn!("waiting speech was not dropped: {error}");
            }
        }
        saved.map(|()| status(workspace))
    }
}

pub(super) fn is_audible(options: &SpeechOptions) -> bool {
    options.enabled && !options.is_muted
}

fn status(workspace: &Workspace) -> String {
    let config = workspace.current_config();
    let options = &config.options.speech;
    let mode = name(options.mode);
    let file = tts_file(&workspace.environment).to_string_lossy().into_owned();
    match config.notices.iter().find(|notice| notice.starts_with(&file)) {
        Some(notice) => format!("Speech is off, because {notice}"),
        None if workspace.environment.is_on("TTS_DISABLED") => "Speech is off, because TTS_DISABLED is set.".to_owned(),
        None if !options.enabled => "Speech is off, because the `speech` option is.".to_owned(),
        None if options.is_muted => format!("Speech is off (its mode is {mode})."),
        None => format!("Speech is on, in {mode} mode."),
    }
}

fn name(mode: SpeechMode) -> &'static str {
    match mode {
        SpeechMode::Short => "short",
        SpeechMode::Long => "long",
    }
}

fn save(path: &Path, is_on: bool, mode: Option<SpeechMode>) -> Result<()> {
    // A link into someone's dotfiles stays a link.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let refusal =
        |cause: String| Error::Usage(format!("The choice is not saved. Mend {} first: {cause}", path.display()));
    let text = files::read_text(path).map_err(|error| refusal(error.to_string()))?;
    let text = edited(&text.unwrap_or_default(), is_on, mode).map_err(refusal)?;
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let permissions = fs::metadata(path).map(|metadata| metadata.permissions());
        files::rewrite(path, &text)?;
        permissions.map_or(Ok(()), |permissions| fs::set_permissions(path, permissions))
    };
    write().map_err(|error| refusal(error.to_string()))
}

/// Keeps the other keys, the comments and the layout.
fn edited(text: &str, is_on: bool, mode: Option<SpeechMode>) -> Result<String, String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let object = root.object_value_or_create().ok_or("it holds no object")?;
    let mode = mode.map(|mode| ("mode", CstInputValue::from(name(mode))));
    for (key, value) in [("enabled", is_on.into())].into_iter().chain(mode) {
        // Of a doubled key, readers take the last.
        match object.properties().into_iter().rfind(|property| property.decoded_name().as_deref() == Some(key)) {
            Some(property) => property.set_value(value),
            None => drop(object.append(key, value)),
        }
    }
    Ok(root.to_string())
}

/// A file whose change silences every process. The speech plugin that we replace watches the same one.
pub(super) struct StopSignal {
    path: PathBuf,
    seen: Option<SystemTime>,
}

impl StopSignal {
    pub fn watch(environment: &Environment) -> Self {
        let path = Self::path(environment);
        Self { seen: modified(&path), path }
    }

    pub fn has_come(&self) -> bool {
        modified(&self.path).is_some_and(|time| Some(time) != self.seen)
    }

    fn send(environment: &Environment) {
        let signal = json!({ "timestamp": now(), "triggeredBy": std::process::id() });
        if let Err(error) = files::replace(&Self::path(environment), &signal.to_string()) {
            tracing::warn!("the signal to stop speaking was not sent: {error}");
        }
    }

    fn path(environment: &Environment) -> PathBuf {
        tts_file(environment).with_file_name("tts_stop_signal")
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;
    use tempfile::TempDir;

    use super::*;

    fn workspace(home: &TempDir, options: &Value) -> Workspace {
        let environment = Environment::new([("HOME".to_owned(), home.path().to_string_lossy().into_owned())]);
        fs::create_dir_all(home.path().join(".config/opencode")).unwrap();
        Workspace::open(environment, home.path().into(), options)
    }

    fn run(workspace: &Workspace, word: &str) -> String {
        Action::parse(word).unwrap().carry_out(workspace).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn every_form_wins_over_the_options() {
        let home = TempDir::new().unwrap();
        let workspace = workspace(&home, &json!({ "speech": { "mode": "long" } }));
        let [short, long] = ["Speech is on, in short mode.", "Speech is on, in long mode."];
        let steps = [
            ("status", long),
            ("toggle", "Speech is off (its mode is long)."),
            ("toggle", long),
            ("ON", short),
            ("mute", "Speech is off (its mode is short)."),
            ("long", long),
            ("disable", "Speech is off (its mode is long)."),
            ("enable", short),
        ];
        for (word, expected) in steps {
            assert_eq!(run(&workspace, word), expected, "{word}");
        }
    }

    #[test]
    fn the_rest_of_the_file_is_kept() {
        let home = TempDir::new().unwrap();
        let workspace = workspace(&home, &Value::Null);
        let (file, real) = (tts_file(&workspace.environment), home.path().join("dotfiles.json"));
        let content = |enabled| format!("{{\r\n  // Mine\r\n  \"telegram\": {{ \"uuid\": \"u\" }},\r\n{enabled}}}");
        fs::write(&real, format!("\u{feff}{}", content(""))).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(&real, &file).unwrap();
        #[cfg(not(unix))]
        let real = fs::rename(real, &file).map(|()| file).unwrap();
        assert!(run(&workspace, "toggle").starts_with("Speech is off"));
        assert_eq!(fs::read_to_string(real).unwrap(), format!("\u{feff}{}", content("  \"enabled\": false,\r\n")));
    }

    #[test]
    fn a_broken_file_is_never_overwritten_yet_sound_stops() {
        let home = TempDir::new().unwrap();
        let workspace = workspace(&home, &json!({ "speech": true }));
        let (file, signal) = (tts_file(&workspace.environment), StopSignal::watch(&workspace.environment));
        assert!(!signal.has_come());
        for broken in [r#"{"telegram": {"uuid": "u""#, "[1]"] {
            fs::write(&file, broken).unwrap();
            assert!(run(&workspace, "off").contains("tts.json first"));
            assert!(run(&workspace, "status").starts_with("Speech is off, because"));
            assert_eq!(fs::read_to_string(&file).unwrap(), broken);
        }
        assert!(signal.has_come());
    }
}
