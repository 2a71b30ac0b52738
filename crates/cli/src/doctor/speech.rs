//! The sound device, the voice and Whisper. Nothing is played or downloaded.

use followthrough_addon::{AudioAddon, Error as AddonError};
use followthrough_model::list_models;
use followthrough_runtime::config::{Options, SpeechEngine};
use followthrough_runtime::secrets;
use followthrough_voice::transcription::{self, Settings};
use followthrough_voice::{speech, speech::Readiness};
use serde_json::Value;

use super::finding::Finding;
use super::scene::{Scene, View};

const ANY_RATE: u32 = 22_050;

fn speaks(options: &Options) -> bool {
    options.speech.enabled && !options.speech.is_muted
}

fn sends_voice_notes(options: &Options) -> bool {
    options.telegram.enabled && options.telegram.send_voice
}

fn hears_voice_notes(options: &Options) -> bool {
    options.telegram.enabled && options.telegram.receive_replies && options.whisper.enabled != Some(false)
}

/// The system's voice plays without our library.
fn plays_through_us(view: &&View) -> bool {
    speaks(view.options()) && view.options().speech.engine != SpeechEngine::Os
}

pub(super) fn needs_audio_addon(scene: &Scene) -> bool {
    scene.views.iter().any(|view| plays_through_us(&view))
}

pub(super) fn needs_voice_addon(scene: &Scene) -> bool {
    scene.views.iter().map(View::options).any(|options| {
        (speaks(options) && speech::first_engine(&options.speech, &scene.environment) == SpeechEngine::Piper)
            || sends_voice_notes(options)
            || (hears_voice_notes(options) && options.whisper.server_url.is_none() && options.whisper.port.is_none())
    })
}

pub(super) fn check_audio(scene: &Scene) -> Vec<Finding> {
    let Some((view, installation)) = scene.views.iter().find(plays_through_us).zip(scene.environment.installation())
    else {
        let is_spoken = scene.views.iter().any(|view| speaks(view.options()));
        return vec![Finding::off(if is_spoken { "The system's voice plays by itself." } else { "" })];
    };
    let fault = match AudioAddon::open(&installation.libraries).and_then(|audio| audio.start(ANY_RATE)) {
        Ok(_) => return vec![Finding::ok("The sound device opens.")],
        Err(error @ AddonError::NoSoundCard(_)) => {
            Finding::of_error(error, "").with_fix("Connect one, or start the sound server.")
        }
        Err(error) => Finding::of_error(error, "Restart the sound server."),
    };
    vec![fault.or_else(format!("To do without speech, {}.", scene.edit(view, "speech.enabled", "false")))]
}

pub(super) fn check_voice(scene: &Scene) -> Vec<Finding> {
    let is_used = |options: &&Options| speaks(options) || sends_voice_notes(options);
    let voices = scene.distinct(|view| Some(view.options()).filter(is_used).map(|options| &options.speech));
    if voices.is_empty() {
        let is_muted = scene.views.iter().any(|view| view.options().speech.enabled);
        return vec![Finding::off(if is_muted { "Muted, by `/tts off` or TTS_DISABLED." } else { "" })];
    }
    voices.into_iter().map(|(view, _)| voice(scene, view).unwrap_or_else(|fault| fault)).collect()
}

fn voice(scene: &Scene, view: &View) -> Result<Finding, Finding> {
    let options = &view.options().speech;
    let key = if options.engine == SpeechEngine::Auto { "speech.voice" } else { "speech.engine" };
    let fix = format!("Correct the options under `speech` in {}.", scene.place_of(view, key));
    let readiness = speech::readiness(options, &scene.environment, &scene.directory);
    Ok(match readiness.map_err(|fault| Finding::of_error(fault, &fix))? {
        Readiness::Proven(voice) => Finding::ok(format!("{voice} works.")),
        Readiness::Installed(engine) => {
            Finding::ok(format!("{engine} is installed. `followthrough say Ready` tries it."))
        }
        Readiness::NotDownloaded(voice) => Finding::note(format!("{voice} will be downloaded at its first use."))
            .with_fix("To get it now, run `followthrough say Ready --out ready.wav`."),
        Readiness::Endpoint(backend) => {
            let server = secrets::bare_address(options.openai.url.as_deref().unwrap_or_default());
            let place = scene.place_of(view, "speech.openai.url");
            let fix = format!("Start the server, or correct `speech.openai` in {place}.");
            let listed = scene.reach(&server, list_models(&backend, 2 * scene.patience))?;
            listed.map_err(|error| Finding::of_error(error, fix))?;
            Finding::ok(format!("Reached {server}. `followthrough say Ready` tries it."))
        }
    })
}

pub(super) fn check_whisper(scene: &Scene) -> Vec<Finding> {
    let used = scene.distinct(|view| hears_voice_notes(view.options()).then_some(&view.options().whisper));
    if used.is_empty() {
        return vec![Finding::off("")];
    }
    used.into_iter().map(|(view, _)| whisper(scene, view)).collect()
}

fn whisper(scene: &Scene, view: &View) -> Finding {
    use transcription::Readiness;
    let settings = Settings::new(&scene.workspace(view), &Value::Null);
    let first_use = |what: String| {
        Finding::note(format!("{what} at the first voice reply."))
            .with_fix("To do that now, run `followthrough transcribe FILE` on any recording.")
    };
    match settings.and_then(|settings| transcription::readiness(&settings, &scene.environment, scene.patience)) {
        Ok(Readiness::Loads(model)) => Finding::ok(format!("{model} loads.")),
        Ok(Readiness::ServerAnswers(address)) => Finding::ok(format!("Reached the server at {address}.")),
        Ok(Readiness::NotDownloaded(model)) => first_use(format!("{model} will be downloaded")),
        Ok(Readiness::NotConverted(model)) => first_use(format!("{model} will be converted")),
        Err(error) => {
            let place = scene.place_of(view, "whisper.model");
            Finding::of_error(error, format!("Correct the options under `whisper` in {place}."))
                .or_else(format!("To do without voice replies, {}.", scene.edit(view, "whisper.enabled", "false")))
        }
    }
}
