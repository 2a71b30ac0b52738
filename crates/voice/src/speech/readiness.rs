//! Whether speech would work, found out with no sound, download or paid call.

use std::path::Path;

use followthrough_addon::Format;
use followthrough_model::Backend;
use followthrough_runtime::Environment;
use followthrough_runtime::config::{SpeechEngine, SpeechOptions};

use super::voices::{DEFAULT_VOICE, chain, piper_voice};
use super::{Attempt, Fault, Request, Voices};
use crate::engines::{self, PythonVoice, openai};
use crate::models;

/// How far the first engine could be tried.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Readiness {
    /// The named voice made a word.
    Proven(String),
    /// The named voice comes at its first use.
    NotDownloaded(String),
    /// The named Python engine is there. Starting it may download gigabytes.
    Installed(&'static str),
    /// Its options are whole, and it has yet to be reached.
    Endpoint(Backend),
}

/// The engine that is tried first.
pub fn first_engine(options: &SpeechOptions, environment: &Environment) -> SpeechEngine {
    let request = Request { text: String::new(), options: options.clone(), may_fall_back: false };
    chain(&request, environment).pop().unwrap_or(options.engine)
}

/// Never for a host's process, as it loads the voice.
pub fn readiness(options: &SpeechOptions, environment: &Environment, directory: &Path) -> Result<Readiness, Fault> {
    let request = Request { may_fall_back: false, ..Request::plain("Ready.".to_owned(), options.clone(), directory) };
    let options = &request.options;
    let installed = |voice| Ok(Readiness::Installed(engines::check_installed(environment, voice)?.name()));
    let name = match first_engine(options, environment) {
        SpeechEngine::Coqui => return installed(PythonVoice::Coqui(&options.coqui)),
        SpeechEngine::Chatterbox => return installed(PythonVoice::Chatterbox(&options.chatterbox)),
        SpeechEngine::OpenAi => return Ok(Readiness::Endpoint(openai::backend(environment, &options.openai)?)),
        SpeechEngine::Os => "the system's voice".to_owned(),
        SpeechEngine::Auto | SpeechEngine::Piper => {
            let name = format!("the voice {}", options.voice.as_deref().unwrap_or(DEFAULT_VOICE));
            if !piper_voice(options, environment)?.is_ready() {
                models::check_online(environment, &name)?;
                return Ok(Readiness::NotDownloaded(name));
            }
            name
        }
    };
    Voices::default().synthesize(&request, Format::Wav, &mut Attempt::new(environment, |_| {}, &|| false))?;
    Ok(Readiness::Proven(name))
}
