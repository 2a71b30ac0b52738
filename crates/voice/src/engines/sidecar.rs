//! Coqui and Chatterbox, each in a Python child that ends when we do.
//!
//! Requests and replies are files in a private folder, which nothing that a library prints can corrupt. A line on the
//! child's stdin says that a request is there, and the end of its stdin says that we are gone.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use followthrough_runtime::config::{ChatterboxOptions, CoquiModel, CoquiOptions};
use followthrough_runtime::{Environment, files};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::child::Child;
use super::install::find_python;
use super::{EngineError, PythonEngine, Result, check_text, read_wav};

const SCRIPTS: [(&str, &str); 4] = [
    ("sidecar.py", include_str!("python/sidecar.py")),
    ("refusal.py", include_str!("python/refusal.py")),
    ("coqui_voice.py", include_str!("python/coqui_voice.py")),
    ("chatterbox_voice.py", include_str!("python/chatterbox_voice.py")),
];
const MAX_CLIP_BYTES: u64 = 64 << 20;

/// An engine with its options.
#[derive(Debug, Clone, Copy)]
pub enum PythonVoice<'a> {
    Coqui(&'a CoquiOptions),
    Chatterbox(&'a ChatterboxOptions),
}

/// Holds at most one server, as a loaded model takes gigabytes. Dropping this ends it.
pub struct Sidecars {
    server: Option<Sidecar>,
    load_limit: Duration,
    speak_limit: Duration,
}

impl Default for Sidecars {
    fn default() -> Self {
        // The first load downloads the model.
        Self::with_limits(Duration::from_secs(600), Duration::from_secs(300))
    }
}

impl Sidecars {
    /// With other time limits for loading a model and for each utterance.
    pub fn with_limits(load_limit: Duration, speak_limit: Duration) -> Self {
        Self { server: None, load_limit, speak_limit }
    }

    /// The text as a WAV file's bytes. Cancelling ends a server that speaks, as nothing else stops a model at work.
    /// One that is loading goes on, since Coqui cannot resume a download, and the next text would start the wait anew.
    pub fn synthesize(
        &mut self,
        environment: &Environment,
        voice: PythonVoice<'_>,
        text: &str,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>> {
        check_text(text)?;
        let launch = Launch::of(environment, voice)?;
        self.server.take_if(|server| server.launch != launch);
        let start = || Sidecar::start(environment, &launch);
        if launch.is_server {
            let was_warm = self.server.as_ref().is_some_and(|server| server.is_loaded);
            let outcome = self.server.take().map_or_else(start, Ok).and_then(|mut server| {
                if let Err(error) = server.await_model(self.load_limit, is_cancelled) {
                    self.server = matches!(error, EngineError::Cancelled).then_some(server);
                    return Err(error);
                }
                let outcome = server.speak(text, self.speak_limit, is_cancelled);
                self.server = matches!(outcome, Ok(_) | Err(EngineError::Unusable(_))).then_some(server);
                outcome
            });
            match outcome {
                Err(error @ EngineError::Failed { .. }) => tracing::warn!("{error}; trying a one-shot process"),
                // A new process that ran out of time would only do so again.
                Err(error @ EngineError::TimedOut { .. }) if was_warm => tracing::warn!("{error}; trying once more"),
                outcome => return outcome,
            }
        }
        let mut one_shot = start()?;
        one_shot.await_model(self.load_limit, is_cancelled)?;
        one_shot.speak(text, self.speak_limit, is_cancelled)
    }

    /// Whether a server holds a model, or is loading one.
    pub fn is_warm(&self) -> bool {
        self.server.is_some()
    }

    /// Ends a server that has not spoken for `idle`, or has died.
    pub fn free_if_idle(&mut self, idle: Duration) {
        let has_died = |server: &mut Sidecar| !matches!(server.child.process.try_wait(), Ok(None));
        self.server.take_if(|server| server.last_used.elapsed() >= idle || has_died(server));
    }
}

/// Looks for the engine and its clip, and starts nothing.
pub(crate) fn check_installed(environment: &Environment, voice: PythonVoice<'_>) -> Result<PythonEngine> {
    Launch::of(environment, voice).map(|launch| launch.engine)
}

/// All that a server was started with. When any of it changes, the server is replaced.
#[derive(Clone, PartialEq)]
struct Launch {
    engine: PythonEngine,
    python: PathBuf,
    is_server: bool,
    settings: Value,
}

impl Launch {
    fn of(environment: &Environment, voice: PythonVoice<'_>) -> Result<Self> {
        let (engine, is_server, clip, mut settings) = match voice {
            PythonVoice::Coqui(options) => {
                let can_clone = matches!(options.model, CoquiModel::XttsV2 | CoquiModel::Bark | CoquiModel::Tortoise);
                let clip = options.voice_ref.as_deref().filter(|_| can_clone);
                (PythonEngine::Coqui, options.server_mode, clip, json!(options))
            }
            PythonVoice::Chatterbox(options) => {
                (PythonEngine::Chatterbox, options.server_mode, options.voice_ref.as_deref(), json!(options))
            }
        };
        let python = find_python(environment, engine).ok_or_else(|| {
            let (name, key) = (engine.name(), engine.key());
            EngineError::Unusable(format!("{name} is not installed; run `followthrough say --install {key}`"))
        })?;
        let clip = clip.map(|clip| find_clip(environment, engine, clip)).transpose()?;
        settings["engine"] = json!(engine.key());
        settings["voiceRef"] = json!(clip.as_deref().map(Path::to_string_lossy));
        settings["voices"] = json!(environment.config_home().join("followthrough/voices").to_string_lossy());
        Ok(Self { engine, python, is_server, settings })
    }
}

fn find_clip(environment: &Environment, engine: PythonEngine, stated: &str) -> Result<PathBuf> {
    let home = environment.home();
    let path = match stated.strip_prefix("~/") {
        Some(rest) => home.join(rest),
        // An absolute path replaces the folder, which is where the original keeps clips.
        None => home.join(".local/lib/tts").join(engine.key()).join("voices").join(stated),
    };
    let fault = match path.metadata() {
        Ok(file) if !file.is_file() || file.len() == 0 => "is not a recording".to_owned(),
        Ok(file) if file.len() > MAX_CLIP_BYTES => format!("is larger than {} MiB", MAX_CLIP_BYTES >> 20),
        Ok(_) => return Ok(path),
        Err(error) => format!("cannot be read ({error})"),
    };
    let (path, key) = (path.display(), engine.key());
    Err(EngineError::Unusable(format!("{path} {fault}; set `speech.{key}.voiceRef` to the full path of a short clip")))
}

struct Sidecar {
    // Before `folder`, so that it has ended when the folder is removed.
    child: Child,
    folder: TempDir,
    launch: Launch,
    is_loaded: bool,
    last_used: Instant,
}

#[derive(Deserialize)]
#[serde(tag = "outcome", content = "message", rename_all = "lowercase")]
enum Reply {
    Done(String),
    Refused(String),
    Failed(String),
}

impl Sidecar {
    fn start(environment: &Environment, launch: &Launch) -> Result<Self> {
        let mut sidecar = Self::spawn(environment, launch).map_err(|error| {
            EngineError::failed(launch.engine.name(), format!("cannot start {}: {error}", launch.python.display()))
        })?;
        sidecar.ask(&json!({ "load": launch.settings })).map(|()| sidecar)
    }

    fn await_model(&mut self, limit: Duration, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        if !self.is_loaded {
            let device = self.await_reply(limit, is_cancelled)?;
            tracing::info!("{} is loaded on {device}", self.child.name);
            self.is_loaded = true;
        }
        Ok(())
    }

    fn spawn(environment: &Environment, launch: &Launch) -> io::Result<Self> {
        let parent = launch.engine.folder(environment);
        files::create_private_directory(&parent)?;
        let folder = tempfile::Builder::new().prefix("run-").tempdir_in(parent)?;
        for (name, source) in SCRIPTS {
            fs::write(folder.path().join(name), source)?;
        }
        let mut command = environment.command(&launch.python);
        // -E keeps another project's PYTHONPATH out of the engine's environment.
        command.args(["-E", "-u", "-X", "utf8", "sidecar.py"]).arg(folder.path()).current_dir(folder.path());
        command.env("PYTORCH_ENABLE_MPS_FALLBACK", "1").env("HF_HUB_DISABLE_TELEMETRY", "1");
        let child = Child::spawn(launch.engine.name(), command.stdin(Stdio::piped()))?;
        Ok(Self { child, folder, launch: launch.clone(), is_loaded: false, last_used: Instant::now() })
    }

    fn speak(&mut self, text: &str, limit: Duration, is_cancelled: &dyn Fn() -> bool) -> Result<Vec<u8>> {
        let output = self.folder.path().join("speech.wav");
        self.ask(&json!({ "speak": text }))?;
        self.await_reply(limit, is_cancelled)?;
        let wav = read_wav(self.child.name, &output);
        let _ = fs::remove_file(output);
        self.last_used = Instant::now();
        wav
    }

    fn ask(&mut self, request: &Value) -> Result<()> {
        let name = self.child.name;
        fs::write(self.folder.path().join("request.json"), request.to_string()).map_err(EngineError::of_io(name))?;
        // If the child has died, the wait for its reply says why.
        let _ = self.child.process.stdin.as_mut().map(|stdin| stdin.write_all(b"\n"));
        Ok(())
    }

    fn await_reply(&mut self, limit: Duration, is_cancelled: &dyn Fn() -> bool) -> Result<String> {
        let (name, reply_path) = (self.child.name, self.folder.path().join("reply.json"));
        let reply = self.child.wait_for(limit, is_cancelled, |_, _| fs::read(&reply_path).ok())?;
        fs::remove_file(reply_path).map_err(EngineError::of_io(name))?;
        self.child.forget_output();
        match serde_json::from_slice(&reply).map_err(|error| EngineError::failed(name, error))? {
            Reply::Done(device) => Ok(device),
            Reply::Refused(advice) => Err(EngineError::Unusable(advice)),
            Reply::Failed(cause) => Err(EngineError::failed(name, cause)),
        }
    }
}
