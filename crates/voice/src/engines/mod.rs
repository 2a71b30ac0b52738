//! Speech engines outside our process: Coqui and Chatterbox in Python, the system's voice, and speech endpoints.
//!
//! Every call blocks, and returns [`EngineError::Cancelled`] soon after `is_cancelled` says so.

mod child;
mod install;
pub mod openai;
pub mod os;
mod sidecar;

use std::io;
use std::time::Duration;

pub use install::{PythonEngine, install, is_installed};
pub(crate) use sidecar::check_installed;
pub use sidecar::{PythonVoice, Sidecars};

pub const MAX_TEXT_CHARACTERS: usize = 10_000;
const MAX_AUDIO_BYTES: u64 = 64 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("speech was cancelled")]
    Cancelled,
    /// Trying again cannot help until the user has done what it says.
    #[error("{0}")]
    Unusable(String),
    #[error("{engine} did not finish within {} s; try a shorter text or a faster engine", limit.as_secs())]
    TimedOut { engine: &'static str, limit: Duration },
    #[error("{engine} failed: {cause}")]
    Failed { engine: &'static str, cause: String },
}

type Result<T> = std::result::Result<T, EngineError>;

impl EngineError {
    fn failed(engine: &'static str, cause: impl ToString) -> Self {
        Self::Failed { engine, cause: one_line(&cause.to_string()) }
    }

    fn of_io(engine: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::failed(engine, error)
    }
}

/// Another program's words, made short and free of secrets and control characters.
fn one_line(text: &str) -> String {
    followthrough_http::excerpt(&followthrough_runtime::secrets::redact(text), None)
}

fn check_text(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        Err(EngineError::Unusable("there is no text to speak".to_owned()))
    } else if text.chars().nth(MAX_TEXT_CHARACTERS).is_some() {
        Err(EngineError::Unusable(format!("the text is over {MAX_TEXT_CHARACTERS} characters; speak it in parts")))
    } else {
        Ok(())
    }
}

fn is_wav(bytes: &[u8]) -> bool {
    bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WAVE")
}

fn read_wav(engine: &'static str, path: &std::path::Path) -> Result<Vec<u8>> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_AUDIO_BYTES) {
        return Err(EngineError::failed(engine, format!("its audio is larger than {} MiB", MAX_AUDIO_BYTES >> 20)));
    }
    let wav = std::fs::read(path).ok().filter(|bytes| is_wav(bytes));
    wav.ok_or_else(|| EngineError::failed(engine, "it wrote no WAV file"))
}
