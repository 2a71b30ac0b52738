//! Whether a recording would become text, found out with no download.

use std::time::Duration;

use followthrough_addon::{Format, Sound};
use followthrough_runtime::Environment;

use super::server::Server;
use super::{Result, Settings, explain, open_addon};
use crate::models;

/// Each holds a model's name, or a server's address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Readiness {
    Loads(String),
    NotDownloaded(String),
    /// The user's own weights, which are converted at their first use.
    NotConverted(String),
    ServerAnswers(String),
}

/// Never for a host's process, as it loads the model.
pub fn readiness(settings: &Settings, environment: &Environment, patience: Duration) -> Result<Readiness> {
    if let Some(server) = Server::choose(settings, &|| false)? {
        return server.reach(patience).map(Readiness::ServerAnswers);
    }
    let (addon, name) = (open_addon(environment)?, format!("Whisper {}", settings.model));
    let model = models::whisper(environment, &settings.model, settings.models_folder.as_deref())?;
    if model.awaits_conversion() {
        return Ok(Readiness::NotConverted(name));
    }
    if !model.is_ready() {
        models::check_online(environment, &name)?;
        return Ok(Readiness::NotDownloaded(name));
    }
    // Silence loads the model, and spares it any work.
    let silence = addon.encode(&Sound { rate: 16_000, samples: vec![0.0; 16_000] }, Format::Wav)?;
    let transcription = settings.for_model(model.file, None);
    let outcome = addon.transcribe(&transcription, &silence, || false);
    addon.release();
    outcome.map(|_| Readiness::Loads(name)).map_err(|error| explain(environment, &transcription, error))
}
