//! What both versions have in common about agents.

use std::time::Duration;

use followthrough_runtime::Speaker;
use followthrough_transcript::opencode::Entry;
use serde_json::{Map, Value};

use crate::{items, text};

/// In a message's metadata, says that we sent it on the user's approval. It counts as their request.
pub(crate) const HAND_OVER_KEY: &str = "followthroughHandOver";
/// Until the new turn is seen to run, a command's reply would be posted into it.
pub(crate) const START_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) fn last_speaker_as(entries: Vec<Entry>, agent: &str) -> Option<Speaker> {
    let mut speakers = entries.into_iter().rev().filter_map(|entry| entry.speaker);
    let speaker = speakers.find(|speaker| speaker.agent.as_deref() == Some(agent))?;
    Some(Speaker { variant: variant_name(&speaker.variant.into()), ..speaker })
}

/// The hosts replace a session's metadata whole.
pub(crate) fn changed_metadata(info: &Value, changes: &[(&str, Value)]) -> Map<String, Value> {
    let mut metadata = info["metadata"].as_object().cloned().unwrap_or_default();
    for (key, value) in changes {
        match value {
            Value::Null => metadata.remove(*key),
            _ => metadata.insert((*key).to_owned(), value.clone()),
        };
    }
    metadata
}

/// The tools whose last rule by name denies every use. `keys` name a rule's tool, pattern and effect.
pub(crate) fn denied_tools(rules: &Value, [tool, pattern, effect]: [&str; 3]) -> Vec<String> {
    let mut denied: Vec<String> = Vec::new();
    for rule in items(rules).iter().filter(|rule| rule[tool] != "*") {
        denied.retain(|name| name != text(&rule[tool]));
        denied.extend((rule[pattern] == "*" && rule[effect] == "deny").then(|| text(&rule[tool]).to_owned()));
    }
    denied
}

/// `provider/model`, from a reference with the host's name for the second half.
pub(crate) fn model_name(reference: &Value, id_key: &str) -> Option<String> {
    Some(format!("{}/{}", reference["providerID"].as_str()?, reference[id_key].as_str()?))
}

pub(crate) fn variant_name(variant: &Value) -> Option<String> {
    variant.as_str().filter(|name| !name.is_empty() && *name != "default").map(str::to_owned)
}
