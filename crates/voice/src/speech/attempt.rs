use followthrough_addon::{AudioAddon, Error as AddonError, VoiceAddon};
use followthrough_runtime::Environment;
use followthrough_runtime::config::SpeechEngine;

use super::{Fault, IsCancelled};
use crate::models::Progress;

/// One request on its way through the engines: what it may use, and how it went.
pub struct Attempt<'a> {
    pub(super) environment: &'a Environment,
    pub(super) progress: Box<dyn FnMut(Progress) + 'a>,
    pub(super) is_cancelled: IsCancelled<'a>,
    /// The last engine that made any sound.
    pub(super) engine: Option<SpeechEngine>,
    /// Why the first engine gave way to another.
    pub(super) first_fault: Option<String>,
    /// Why the voice does not suit the text.
    pub(super) advice: Option<&'static str>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        environment: &'a Environment,
        progress: impl FnMut(Progress) + 'a,
        is_cancelled: IsCancelled<'a>,
    ) -> Self {
        Self { environment, progress: Box::new(progress), is_cancelled, engine: None, first_fault: None, advice: None }
    }

    /// For the user, when another engine stood in, or the voice does not suit the text.
    pub fn setback(&self) -> Option<String> {
        let stand_in = if self.engine? == SpeechEngine::Os { "system's" } else { "built-in" };
        let change = self.first_fault.as_ref().map(|fault| format!("The {stand_in} voice stood in: {fault}"));
        let advice = self.advice.filter(|_| self.engine == Some(SpeechEngine::Piper)).map(str::to_owned);
        change.into_iter().chain(advice).reduce(|change, advice| format!("{change}\n{advice}"))
    }

    /// Tries each engine once, until one gets through or the fault is not an engine's.
    pub(super) fn through<T>(
        &mut self,
        engines: Vec<SpeechEngine>,
        mut work: impl FnMut(&mut Self, SpeechEngine) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut faults = Vec::new();
        for engine in engines {
            match work(self, engine) {
                Err(Fault::Engine(fault)) => {
                    self.first_fault.get_or_insert_with(|| fault.clone());
                    faults.push(fault.trim_end_matches('.').to_owned());
                }
                result => return result,
            }
        }
        faults.dedup();
        Err(Fault::Engine(format!("{}.", faults.join(". Then: "))))
    }

    pub(super) fn voice_addon(&self) -> Result<VoiceAddon, AddonError> {
        VoiceAddon::open(self.package_folder()?)
    }

    pub(super) fn audio_addon(&self) -> Result<AudioAddon, AddonError> {
        AudioAddon::open(self.package_folder()?)
    }

    fn package_folder(&self) -> Result<&std::path::Path, AddonError> {
        let folder = self.environment.installation().map(|installation| installation.libraries.as_path());
        folder.ok_or_else(|| AddonError::Missing("The package's folder".into()))
    }
}
