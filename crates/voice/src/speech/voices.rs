//! The engines behind one door, in the order in which they are tried.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use followthrough_addon::{Error as AddonError, Format, Sound, Synthesis, VoiceAddon};
use followthrough_runtime::Environment;
use followthrough_runtime::config::{SpeechEngine, SpeechOptions};

use super::player::{self, Floor};
use super::switch::StopSignal;
use super::{Attempt, Fault, Request, prose, script, wav};
use crate::engines::{self, PythonEngine, PythonVoice, Sidecars, openai, os};
use crate::models::{self, PiperVoice};

pub(super) const DEFAULT_VOICE: &str = "en_US-ljspeech-medium";
const USUAL_RATE: u32 = 22_050;
/// How long the built-in voice stays in memory without use.
const PIPER_WARM_FOR: Duration = Duration::from_secs(5 * 60);
/// Longer, as a Python engine takes up to a minute to load.
const SIDECAR_WARM_FOR: Duration = Duration::from_secs(30 * 60);
/// Cancelling a sidecar costs its loaded model, so it may first end the sentence that nobody will hear.
const SIDECAR_GRACE: Duration = Duration::from_secs(5);

type Sink<'a> = &'a mut dyn FnMut(Sound) -> Result<(), Fault>;

/// For the command line and the worker. Never for a host's process, which a model could crash.
#[derive(Default)]
pub struct Voices {
    sidecars: Mutex<Sidecars>,
    piper: Mutex<Option<(VoiceAddon, Instant)>>,
}

impl Voices {
    /// Plays the text once any other voice has ended, and returns when it has been heard. A mute cancels it.
    pub fn speak(&self, request: &Request, attempt: &mut Attempt) -> Result<(), Fault> {
        let (environment, is_given_up) = (attempt.environment, attempt.is_cancelled);
        let stop = StopSignal::watch(environment);
        let is_cancelled = || is_given_up() || stop.has_come();
        let mut floor = Floor::new(environment);
        // An engine that stands in goes on where the last one stopped.
        let mut rest = request.text.clone();
        attempt.through(chain(request, environment), |attempt, engine| {
            if engine != SpeechEngine::Os {
                if self.is_slow_to_start(engine, &request.options, environment) {
                    try_device(attempt)?;
                }
                let audio = attempt.audio_addon().map_err(Fault::of_output)?;
                let make = |sink: Sink| self.render(engine, &request.options, &mut rest, attempt, &is_cancelled, sink);
                return player::play(&audio, &mut floor, &is_cancelled, make);
            }
            floor.take(&is_cancelled)?;
            attempt.engine = Some(engine);
            Ok(os::speak(environment, &request.options.os, &rest, &is_cancelled)?)
        })
    }

    /// The text as a file's bytes. [`Format::OggOpus`] makes a voice note.
    pub fn synthesize(&self, request: &Request, format: Format, attempt: &mut Attempt) -> Result<Vec<u8>, Fault> {
        let encoder = match attempt.voice_addon() {
            Err(error) if format != Format::Wav => return Err(Fault::Output(error.to_string())),
            addon => addon.ok(),
        };
        let is_cancelled = attempt.is_cancelled;
        let sound = attempt.through(chain(request, attempt.environment), |attempt, engine| {
            let mut whole = Sound { rate: USUAL_RATE, samples: Vec::new() };
            self.render(engine, &request.options, &mut request.text.clone(), attempt, is_cancelled, &mut |sound| {
                if sound.rate != whole.rate && !whole.samples.is_empty() {
                    return Err(Fault::Engine(format!("{} changed its sample rate part-way", engine.name())));
                }
                whole.rate = sound.rate;
                whole.samples.extend(sound.samples);
                Ok(())
            })?;
            Ok(whole)
        })?;
        match encoder {
            Some(addon) => addon.encode(&sound, format).map_err(Fault::of_output),
            None => wav::encode(&sound).map_err(|error| Fault::Output(error.to_string())),
        }
    }

    /// Spares the worker of a machine without sound a voice that it would load and keep.
    pub(super) fn check_output(&self, request: &Request, attempt: &Attempt) -> Result<(), Fault> {
        if request.options.engine == SpeechEngine::Os || self.tend() {
            return Ok(());
        }
        try_device(attempt)
    }

    /// Whether a download or the loading of a Python engine would come before the first sound.
    fn is_slow_to_start(&self, engine: SpeechEngine, options: &SpeechOptions, environment: &Environment) -> bool {
        match engine {
            SpeechEngine::Auto | SpeechEngine::Piper => {
                piper_voice(options, environment).is_ok_and(|it| !it.is_ready())
            }
            SpeechEngine::Coqui | SpeechEngine::Chatterbox => self.sidecars.try_lock().is_ok_and(|it| !it.is_warm()),
            SpeechEngine::OpenAi | SpeechEngine::Os => false,
        }
    }

    /// Frees what has been idle for long. Returns whether anything is still warm.
    pub fn tend(&self) -> bool {
        let mut piper = locked(&self.piper);
        if let Some((addon, _)) = piper.take_if(|(_, used_at)| used_at.elapsed() > PIPER_WARM_FOR) {
            addon.release();
        }
        let mut sidecars = match self.sidecars.try_lock() {
            Ok(sidecars) => sidecars,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return true,
        };
        sidecars.free_if_idle(SIDECAR_WARM_FOR);
        piper.is_some() || sidecars.is_warm()
    }

    /// Hands over the sound of `rest` piece by piece, and leaves in it what has not been made.
    fn render(
        &self,
        engine: SpeechEngine,
        options: &SpeechOptions,
        rest: &mut String,
        attempt: &mut Attempt,
        is_cancelled: &dyn Fn() -> bool,
        sink: Sink,
    ) -> Result<(), Fault> {
        let (environment, addon) = (attempt.environment, attempt.voice_addon());
        let decoded = |media: Vec<u8>| decode(&addon, &media);
        let by_sentence = || prose::sentences(rest).into_iter().map(str::to_owned).collect();
        // Without a server, each piece would load the model anew.
        let for_sidecar = |is_server| if is_server { by_sentence() } else { vec![rest.clone()] };
        let by_sidecar = |voice, piece: &str| decoded(self.ask_sidecar(environment, voice, piece, is_cancelled)?);
        type Make<'a> = Box<dyn Fn(&str) -> Result<Sound, Fault> + 'a>;
        let (pieces, make): (Vec<String>, Make) = match engine {
            SpeechEngine::Auto | SpeechEngine::Piper => {
                let addon = addon.clone().map_err(Fault::of_engine)?;
                let synthesis = piper_synthesis(options, attempt, is_cancelled)?;
                let abridged = script::abridged(rest, &synthesis.config);
                attempt.advice = abridged.is_some().then_some(script::ADVICE);
                let pieces = addon.pieces(abridged.as_ref().unwrap_or(rest)).map_err(Fault::of_engine)?;
                (pieces, Box::new(move |piece| self.ask_piper(environment, &addon, &synthesis, piece)))
            }
            SpeechEngine::Coqui => (
                for_sidecar(options.coqui.server_mode),
                Box::new(|piece| by_sidecar(PythonVoice::Coqui(&options.coqui), piece)),
            ),
            SpeechEngine::Chatterbox => (
                for_sidecar(options.chatterbox.server_mode),
                Box::new(|piece| by_sidecar(PythonVoice::Chatterbox(&options.chatterbox), piece)),
            ),
            SpeechEngine::OpenAi => {
                let ask = |piece: &str| decoded(openai::synthesize(environment, &options.openai, piece, is_cancelled)?);
                (by_sentence(), Box::new(ask))
            }
            SpeechEngine::Os => {
                let ask = |piece: &str| decoded(os::synthesize(environment, &options.os, piece, is_cancelled)?);
                (vec![rest.clone()], Box::new(ask))
            }
        };
        for (index, piece) in pieces.iter().enumerate() {
            if is_cancelled() {
                return Err(Fault::Cancelled);
            }
            sink(make(piece)?)?;
            (attempt.engine, *rest) = (Some(engine), pieces[index + 1..].join(" "));
        }
        Ok(())
    }

    fn ask_piper(
        &self,
        environment: &Environment,
        addon: &VoiceAddon,
        synthesis: &Synthesis,
        piece: &str,
    ) -> Result<Sound, Fault> {
        let sound = addon.synthesize(synthesis, piece);
        *locked(&self.piper) = Some((addon.clone(), Instant::now()));
        sound.map_err(|error| match error {
            AddonError::BadModel(cause) => Fault::Engine(models::with_fix(environment, &synthesis.model, &cause)),
            other => Fault::of_engine(other),
        })
    }

    fn ask_sidecar(
        &self,
        environment: &Environment,
        voice: PythonVoice,
        piece: &str,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>, Fault> {
        let cancelled_at = OnceLock::new();
        let is_overdue = || is_cancelled() && cancelled_at.get_or_init(Instant::now).elapsed() > SIDECAR_GRACE;
        Ok(locked(&self.sidecars).synthesize(environment, voice, piece, &is_overdue)?)
    }
}

pub(super) fn chain(request: &Request, environment: &Environment) -> Vec<SpeechEngine> {
    let options = &request.options;
    let mut engines = match options.engine {
        // Whoever names a Piper voice wants Piper.
        SpeechEngine::Auto if options.voice.is_none() && engines::is_installed(environment, PythonEngine::Coqui) => {
            vec![SpeechEngine::Coqui, SpeechEngine::Piper]
        }
        SpeechEngine::Auto => vec![SpeechEngine::Piper],
        engine => vec![engine],
    };
    engines.push(SpeechEngine::Os);
    engines.dedup();
    engines.truncate(if request.may_fall_back { engines.len() } else { 1 });
    engines
}

/// Fails only where no engine could be heard.
fn try_device(attempt: &Attempt) -> Result<(), Fault> {
    match attempt.audio_addon().and_then(|audio| audio.start(USUAL_RATE)).map_err(Fault::of_output) {
        Err(fault @ Fault::Output(_)) => Err(fault),
        _ => Ok(()),
    }
}

pub(super) fn piper_voice(options: &SpeechOptions, environment: &Environment) -> models::Result<PiperVoice> {
    let (name, folder) = (options.voice.as_deref().unwrap_or(DEFAULT_VOICE), options.models_folder.as_deref());
    models::piper_voice(environment, name, folder.map(Path::new))
}

fn piper_synthesis(
    options: &SpeechOptions,
    attempt: &mut Attempt,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Synthesis, Fault> {
    let voice = piper_voice(options, attempt.environment)?;
    voice.fetch(attempt.environment, &mut attempt.progress, is_cancelled)?;
    Ok(Synthesis {
        model: voice.model,
        config: voice.config,
        speaker: options.speaker.clone(),
        speed: options.speed as f32,
        espeak: espeak(attempt.environment),
    })
}

fn espeak(environment: &Environment) -> Option<PathBuf> {
    let name = format!("espeak-ng{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::split_paths(environment.get("PATH")?);
    folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name)).find(|program| program.is_file())
}

fn decode(addon: &Result<VoiceAddon, AddonError>, media: &[u8]) -> Result<Sound, Fault> {
    match addon {
        Ok(addon) => addon.decode(media),
        Err(absence) => wav::decode(media).map_err(|_| absence.clone()),
    }
    .map_err(Fault::of_engine)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
