//! The features' switches in the user's config.jsonc.

use std::collections::BTreeMap;

use clap::builder::PossibleValuesParser;
use followthrough_runtime::config::{Options, schema};
use jsonc_parser::cst::{CstObject, CstObjectProp};
use serde_json::json;

use super::document::Document;
use super::receipt::Switch;
use crate::config_file::{property, set};
use crate::{Failure, asking};

/// In the order in which they are offered.
const NAMES: [&str; 12] = [
    "judge",
    "speech",
    "telegram",
    "advisor",
    "planReview",
    "reminders",
    "worktree",
    "sessions",
    "index",
    "selfImprove",
    "turnCheck",
    "overhelm",
];

pub(super) fn parser() -> PossibleValuesParser {
    PossibleValuesParser::new(NAMES)
}

pub(super) fn enabled(options: &Options) -> Vec<&'static str> {
    let options = json!(options);
    NAMES.into_iter().filter(|name| options[name]["enabled"] == true).collect()
}

/// Asks which more to turn on.
pub(super) fn offer(enabled: &[&str]) -> Result<Vec<String>, Failure> {
    let schema = json!(schema::generate());
    let mut question = "\nFeatures:\n".to_owned();
    for (index, name) in NAMES.iter().enumerate() {
        let description = schema["properties"][name]["description"].as_str().unwrap_or_default();
        let summary = description.rsplit_once(": ").map_or(description, |(summary, _)| summary);
        let state = if enabled.contains(name) { "on" } else { "" };
        question += &format!("{:>4}  {name:<12} {state:<3} {summary}\n", index + 1);
    }
    loop {
        question += "Which more do you want? Type numbers or names, or Enter for none: ";
        let answer = asking::line(&question)?.ok_or_else(super::declined)?;
        let words = answer.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        match words.map(|word| named(word).map(str::to_owned).ok_or(word)).collect() {
            Ok(chosen) => return Ok(chosen),
            Err(word) => question = format!("There is no feature {word:?}. "),
        }
    }
}

fn named(word: &str) -> Option<&'static str> {
    let by_number = word.parse::<usize>().ok().and_then(|number| NAMES.get(number.checked_sub(1)?));
    by_number.or_else(|| NAMES.iter().find(|name| name.eq_ignore_ascii_case(word))).copied()
}

/// Keeps a feature's other options. Returns what was done, if anything.
pub(super) fn turn(document: &Document, name: &str, is_on: bool) -> Option<Switch> {
    let (object, key) = place(&document.object_or_create(), name);
    let before = stated(&object, key).map(|(_, is_on)| is_on);
    // An object of options turns its feature on.
    if before.or((key != name).then_some(true)) == Some(is_on) {
        return None;
    }
    set(&object, key, is_on.into());
    Some(Switch { before, after: is_on })
}

/// A switch that the user has changed since, or has given options, is theirs.
pub(super) fn turn_back(document: &Document, switches: &BTreeMap<String, Switch>) {
    let Some(options) = document.object() else { return };
    for (name, switch) in switches {
        let (object, key) = place(&options, name);
        let Some((flag, _)) = stated(&object, key).filter(|(_, is_on)| *is_on == switch.after) else { continue };
        match switch.before {
            Some(before) => flag.set_value(before.into()),
            None if key == name || !switch.after => flag.remove(),
            None => {}
        }
    }
}

/// The object and the key that hold a feature's switch.
fn place<'a>(options: &CstObject, name: &'a str) -> (CstObject, &'a str) {
    let own = property(options, name).and_then(|feature| feature.object_value());
    own.map_or_else(|| (options.clone(), name), |own| (own, "enabled"))
}

fn stated(object: &CstObject, key: &str) -> Option<(CstObjectProp, bool)> {
    let flag = property(object, key)?;
    let is_on = flag.value()?.as_boolean_lit()?.value();
    Some((flag, is_on))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_feature_of_the_options_is_offered() {
        let mut keys: Vec<_> = json!(Options::default()).as_object().unwrap().keys().cloned().collect();
        keys.retain(|key| !NAMES.contains(&key.as_str()));
        assert_eq!(keys, ["whisper"]);
        assert_eq!(enabled(&Options::default()), ["judge"]);
    }
}
