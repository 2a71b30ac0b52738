//! Recordings become text: with a local Whisper model, or on a Whisper server that the user runs.

pub mod media;
mod readiness;
mod server;
mod service;
mod settings;

use std::time::{Duration, Instant};

pub use followthrough_addon::Transcript;
use followthrough_addon::{self as addon, Transcription, VoiceAddon};
use followthrough_runtime::Environment;
use followthrough_runtime::store::Store;
pub use readiness::{Readiness, readiness};
use server::Server;
pub use service::{TranscriptionService, start_call};
pub use settings::Settings;

use crate::models::{self, Progress};

const LAST_LANGUAGE: &str = "whisper.lastLanguage";
/// How long a model stays in memory without use.
const WARM_FOR: Duration = Duration::from_secs(5 * 60);

pub type Result<T> = std::result::Result<T, Error>;

/// Worded for users.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Message(String),
    #[error(transparent)]
    Model(#[from] models::Error),
    #[error(transparent)]
    Addon(#[from] addon::Error),
    #[error(transparent)]
    Runtime(#[from] followthrough_runtime::Error),
}

/// For the command line and the worker. Never for a host's process, which a model could crash.
pub struct Transcriber {
    store: Store,
    warm: Option<(VoiceAddon, Instant)>,
}

impl Transcriber {
    /// Opens and loads nothing yet.
    pub fn new(environment: &Environment) -> Self {
        Self { store: Store::new(environment.state_directory()), warm: None }
    }

    pub fn transcribe(
        &mut self,
        environment: &Environment,
        settings: &Settings,
        media: &[u8],
        progress: impl FnMut(Progress),
        is_cancelled: impl Fn() -> bool + Sync,
    ) -> Result<Transcript> {
        media::check_size("The recording", media.len() as u64)?;
        if let Some(server) = Server::choose(settings, &is_cancelled)? {
            return server.transcribe(settings, media);
        }
        let addon = open_addon(environment)?;
        let model = models::whisper(environment, &settings.model, settings.models_folder.as_deref())?;
        if !model.is_ready() {
            addon.check_media(media)?;
            model.fetch(environment, &addon, progress, &is_cancelled)?;
        }

        let transcription = settings.for_model(model.file, self.store.setting(LAST_LANGUAGE).unwrap_or_default());
        let outcome = addon.transcribe(&transcription, media, &is_cancelled);
        self.warm = Some((addon, Instant::now()));
        let transcript = outcome.map_err(|error| explain(environment, &transcription, error))?;
        self.remember_language(&transcription, &transcript);
        Ok(transcript)
    }

    /// Frees a model that has been idle for long. Returns whether one is still warm.
    pub fn tend(&mut self) -> bool {
        if let Some((addon, _)) = self.warm.take_if(|(_, used_at)| used_at.elapsed() > WARM_FOR) {
            addon.release();
        }
        self.warm.is_some()
    }

    fn remember_language(&self, asked: &Transcription, heard: &Transcript) {
        let is_news = asked.language.is_none() && heard.language.is_some() && heard.language != asked.likely_language;
        if is_news && let Err(error) = self.store.set_setting(LAST_LANGUAGE, &heard.language) {
            tracing::warn!("the language is not remembered: {error}");
        }
    }
}

fn open_addon(environment: &Environment) -> Result<VoiceAddon> {
    let installation = environment.installation();
    let installation = installation.ok_or_else(|| Error::Message("Whisper runs only from the package.".into()))?;
    Ok(VoiceAddon::open(&installation.libraries)?)
}

fn explain(environment: &Environment, transcription: &Transcription, error: addon::Error) -> Error {
    match error {
        addon::Error::BadModel(cause) => Error::Message(models::with_fix(environment, &transcription.model, &cause)),
        other => other.into(),
    }
}
