//! Whisper models: a ready ggml file where there is one, else OpenAI's own weights, converted.

use std::fs;
use std::path::{Path, PathBuf};

use followthrough_addon::VoiceAddon;
use followthrough_runtime::Environment;
use ring::digest::{SHA256, digest};

use super::download::{MAX_TEXT_BYTES, hex};
use super::{Error, Fetch, Progress, Result, cache, expand_home, places, publish};

const NAMES: [&str; 11] = [
    "tiny",
    "tiny.en",
    "base",
    "base.en",
    "small",
    "small.en",
    "medium",
    "medium.en",
    "large-v2",
    "large-v3",
    "large-v3-turbo",
];
const GGML_REPOSITORY: &str = "ggerganov/whisper.cpp";
const TEXT_FILES: [&str; 2] = ["config.json", "vocab.json"];
const WEIGHTS: &str = "model.safetensors";
const SHARD_INDEX: &str = "model.safetensors.index.json";
const MAX_MODEL_BYTES: u64 = 8_000_000_000;

/// A model that was looked for, and may not be there yet.
#[derive(Debug)]
pub struct WhisperModel {
    /// The ggml file.
    pub file: PathBuf,
    name: String,
    source: Source,
}

#[derive(Debug)]
enum Source {
    UsersFile,
    UsersSnapshot(PathBuf),
    Hub,
}

/// `model` is a name such as `base`, or the path of a ggml file or of an `openai/whisper-*` snapshot. `folder` is only
/// read.
pub fn whisper(environment: &Environment, model: &str, folder: Option<&Path>) -> Result<WhisperModel> {
    let found = |(file, source)| Ok(WhisperModel { file, name: model.to_owned(), source });
    let from_snapshot = |path: PathBuf| found((converted_file(environment, &path), Source::UsersSnapshot(path)));
    if !is_whisper_name(model) {
        return match expand_home(environment, Path::new(model)) {
            path if path.is_file() => found((path, Source::UsersFile)),
            path if weights(&path).is_some() => from_snapshot(path),
            _ => Err(Error::Unknown(format!(
                "\"{model:.300}\" is no Whisper model. Use one of {}, or the path of a ggml file or of a folder \
                 with {WEIGHTS}.",
                NAMES.join(", ")
            ))),
        };
    }
    let (ggml_files, ggml_places) = (ggml_files(model), places(environment, folder, GGML_REPOSITORY)?);
    let mut candidates = ggml_files.iter().flat_map(|file| ggml_places.iter().map(move |place| place.join(file)));
    if let Some(file) = candidates.find(|file| file.is_file()) {
        return found((file, Source::UsersFile));
    }
    match places(environment, folder, &repository(model))?.into_iter().find(|place| weights(place).is_some()) {
        Some(snapshot) => from_snapshot(snapshot),
        None => found((cache(environment).join("whisper").join(format!("ggml-{model}.bin")), Source::Hub)),
    }
}

pub(crate) fn is_whisper_name(model: &str) -> bool {
    NAMES.contains(&model)
}

impl WhisperModel {
    pub fn is_ready(&self) -> bool {
        self.file.is_file()
    }

    pub(crate) fn awaits_conversion(&self) -> bool {
        matches!(self.source, Source::UsersSnapshot(_)) && !self.is_ready()
    }

    /// Downloads or converts the model, unless it is ready.
    pub fn fetch(
        &self,
        environment: &Environment,
        addon: &VoiceAddon,
        mut progress: impl FnMut(Progress),
        is_cancelled: impl Fn() -> bool,
    ) -> Result<()> {
        let name = &format!("Whisper {}", self.name);
        let mut fetch = Fetch { environment, name, progress: &mut progress, is_cancelled: &is_cancelled };
        let make = |fetch: &mut Fetch, staging: &Path| match &self.source {
            Source::UsersSnapshot(snapshot) => self.convert(fetch, addon, snapshot, staging),
            _ => self.download(fetch, addon, staging),
        };
        match self.source {
            Source::UsersFile => Ok(()),
            _ => fetch.once(&self.file, || self.is_ready(), make),
        }
    }

    fn download(&self, fetch: &mut Fetch, addon: &VoiceAddon, staging: &Path) -> Result<()> {
        for file in ggml_files(&self.name) {
            match fetch.download(GGML_REPOSITORY, &file, MAX_MODEL_BYTES, staging) {
                Err(Error::NotServed { .. }) => {}
                result => return publish(&result?, &self.file),
            }
        }
        let repository = repository(&self.name);
        for file in TEXT_FILES {
            fetch.download(&repository, file, MAX_TEXT_BYTES, staging)?;
        }
        fetch.download(&repository, WEIGHTS, MAX_MODEL_BYTES, staging)?;
        self.convert(fetch, addon, staging, staging)
    }

    /// By way of `staging`, where the leavings of a killed process are cleared up later.
    fn convert(&self, fetch: &mut Fetch, addon: &VoiceAddon, snapshot: &Path, staging: &Path) -> Result<()> {
        (fetch.progress)(Progress::Converting { name: fetch.name });
        let staged = staging.join("converted.bin");
        addon.convert_whisper(snapshot, &staged)?;
        publish(&staged, &self.file)
    }
}

fn repository(model: &str) -> String {
    format!("openai/whisper-{model}")
}

/// The best first: 8-bit weights are as accurate as 16-bit ones, at half the size.
fn ggml_files(model: &str) -> [String; 2] {
    ["-q8_0", ""].map(|format| format!("ggml-{model}{format}.bin"))
}

fn weights(snapshot: &Path) -> Option<fs::Metadata> {
    [WEIGHTS, SHARD_INDEX].iter().find_map(|file| snapshot.join(file).metadata().ok().filter(fs::Metadata::is_file))
}

/// A snapshot of the user's is converted once, and again when its weights change.
fn converted_file(environment: &Environment, snapshot: &Path) -> PathBuf {
    let version = weights(snapshot).map(|metadata| (metadata.len(), metadata.modified().ok()));
    let identity = format!("{:?}", (snapshot.canonicalize().ok(), version));
    let key = hex(&digest(&SHA256, identity.as_bytes()).as_ref()[..8]);
    cache(environment).join("whisper").join(format!("converted-{key}.bin"))
}
