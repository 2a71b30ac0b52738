use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WhisperOptions {
    /// Whether voice replies from Telegram are transcribed, as they are by default: true or false. Nothing else depends on it.
    pub enabled: Option<bool>,
    /// The model, by default "base": a name such as "tiny", "small.en" or "large-v3", or the path of a ggml file or a snapshot.
    pub model: Option<String>,
    /// Where the model runs, by default "auto": "auto", "cpu" or "cuda".
    pub device: Option<WhisperDevice>,
    /// The spoken language, by default detected: a code such as "en" or "de", or "auto".
    pub language: Option<String>,
    /// Threads for the model, by default 1: a whole number from 1 to 256.
    #[schemars(range(min = 1, max = 256))]
    pub threads: Option<u16>,
    /// Where models are looked for before any is downloaded: the path of a folder.
    pub models_folder: Option<String>,
    /// The port of a local Whisper server, which is used while it runs: a whole number from 1 to 65535.
    #[schemars(range(min = 1))]
    pub port: Option<u16>,
    /// A Whisper server to use in place of the built-in one: text such as "http://127.0.0.1:8787".
    pub server_url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WhisperDevice {
    Auto,
    Cpu,
    Cuda,
}

impl WhisperOptions {
    pub(super) fn is_within_limits(&self) -> bool {
        self.threads.is_none_or(|threads| (1..=256).contains(&threads))
            && self.port != Some(0)
            && self.server_url.as_deref().is_none_or(super::is_web_address)
    }
}
