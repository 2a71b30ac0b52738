use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChatterboxOptions, CoquiOptions, OpenAiOptions, OsOptions};
use crate::secrets;

const MAX_NAME_CHARACTERS: usize = 4096;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SpeechOptions {
    /// Whether results are spoken: true or false.
    pub enabled: bool,
    /// What makes the sound: "auto", "piper", "coqui", "chatterbox", "os" or "openai".
    pub engine: SpeechEngine,
    /// How much of a reply is read: "short" for its first sentence, or "long" for up to 1000 characters.
    pub mode: SpeechMode,
    /// The built-in engine's voice, by default "en_US-ljspeech-medium": a Piper name such as "en_US-john-medium", or the path of an .onnx file.
    #[schemars(length(min = 1, max = 4096))]
    pub voice: Option<String>,
    /// The speaker, for a Piper voice that has several: a name such as "p226".
    #[schemars(length(min = 1, max = 4096))]
    pub speaker: Option<String>,
    /// The built-in engine's pace, where 1 is the voice's own: a number from 0.5 to 3.
    #[schemars(range(min = 0.5, max = 3))]
    pub speed: f64,
    /// A folder to look in for Piper voices before any download: a path that is absolute or starts with "~/".
    #[schemars(length(min = 1, max = 4096))]
    pub models_folder: Option<String>,
    /// How speech waits for the judge: an object.
    pub reflection: VerdictWait,
    /// The Coqui engine: an object.
    pub coqui: CoquiOptions,
    /// The Chatterbox engine: an object.
    pub chatterbox: ChatterboxOptions,
    /// The system's voice: an object.
    pub os: OsOptions,
    /// An OpenAI-compatible speech endpoint: an object.
    pub openai: OpenAiOptions,
    /// Set by `/tts off`, which leaves the feature on so that `/tts on` can undo it.
    #[serde(skip)]
    pub is_muted: bool,
}

impl Default for SpeechOptions {
    fn default() -> Self {
        Self {
            enabled: false,
            engine: SpeechEngine::Auto,
            mode: SpeechMode::Short,
            voice: None,
            speaker: None,
            speed: 1.0,
            models_folder: None,
            reflection: VerdictWait::default(),
            coqui: CoquiOptions::default(),
            chatterbox: ChatterboxOptions::default(),
            os: OsOptions::default(),
            openai: OpenAiOptions::default(),
            is_muted: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SpeechEngine {
    Auto,
    Piper,
    Coqui,
    Chatterbox,
    Os,
    OpenAi,
}

impl SpeechEngine {
    pub const ALL: [Self; 6] = [Self::Auto, Self::Piper, Self::Coqui, Self::Chatterbox, Self::Os, Self::OpenAi];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Piper => "piper",
            Self::Coqui => "coqui",
            Self::Chatterbox => "chatterbox",
            Self::Os => "os",
            Self::OpenAi => "openai",
        }
    }
}

/// In order of length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SpeechMode {
    Short,
    Long,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct VerdictWait {
    /// Whether only a stop that stands is announced, after its verdict: true or false.
    pub wait_for_verdict: bool,
}

impl Default for VerdictWait {
    fn default() -> Self {
        Self { wait_for_verdict: true }
    }
}

impl SpeechOptions {
    pub fn is_within_limits(&self) -> bool {
        let is_name = |name: &String| !name.trim().is_empty() && name.chars().count() <= MAX_NAME_CHARACTERS;
        [&self.voice, &self.speaker, &self.models_folder].into_iter().flatten().all(is_name)
            && (0.5..=3.0).contains(&self.speed)
            && self.coqui.is_within_limits()
            && self.chatterbox.is_within_limits()
            && self.os.is_within_limits()
            && self.openai.is_within_limits()
            // These options travel to the worker through the database.
            && self.openai.url.as_deref().is_none_or(|url| secrets::redact(url) == url)
    }

    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        let quietest = Self {
            enabled: self.enabled && before.enabled,
            mode: self.mode.min(before.mode),
            reflection: VerdictWait {
                wait_for_verdict: self.reflection.wait_for_verdict || before.reflection.wait_for_verdict,
            },
            ..before.clone()
        };
        *self == quietest
    }
}
