//! The three native libraries. The main one has loaded, or this would not run.

use followthrough_addon::{AudioAddon, VoiceAddon};

use super::finding::Finding;
use super::scene::Scene;
use super::speech;

pub(super) fn check(scene: &Scene) -> Vec<Finding> {
    let Some(installation) = scene.environment.installation() else {
        return vec![Finding::note("Not checked, since this does not run from the package.")];
    };
    let libraries = [
        ("voice", VoiceAddon::open(&installation.libraries).err(), speech::needs_voice_addon(scene)),
        ("audio", AudioAddon::open(&installation.libraries).err(), speech::needs_audio_addon(scene)),
    ];
    let (mut loaded, mut spare, mut faults) = (vec!["main"], Vec::new(), Vec::new());
    for (name, error, is_needed) in libraries {
        match error {
            None => loaded.push(name),
            Some(error) if is_needed => faults.push(Finding::of_error(error, "Reinstall Followthrough.")),
            Some(_) => spare.push(name),
        }
    }
    let mut message = format!("Loaded: {}.", loaded.join(", "));
    if !spare.is_empty() {
        message += &format!(" Unavailable, and needed by nothing that is on: {}.", spare.join(", "));
    }
    [Finding::ok(message)].into_iter().chain(faults).collect()
}
