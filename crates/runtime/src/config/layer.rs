//! Lays one source of options over the rest, key by key, so that a wrong key costs only itself.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::options::{GateOptions, GatePreset};
use super::{Options, schema};

const MAX_NOTICES_FOR_A_SOURCE: usize = 10;
/// An object whose keys are the provider's, so it is one value to us.
pub(super) const FREE_FORM: &str = "/advisor/options";

/// What became of a source's keys.
#[derive(Default)]
pub(super) struct Applied {
    /// Each names a key and its fix.
    pub faults: Vec<String>,
    /// Keys that `allows` turned down.
    pub withheld: Vec<String>,
    /// Keys that now have the source's value.
    pub taken: Vec<String>,
}

/// `allows` sees the options before and after each key.
pub(super) fn apply(options: &mut Options, source: &Value, allows: impl Fn(&Options, &Options) -> bool) -> Applied {
    let mut applied = Applied::default();
    let Some(fields) = source.as_object() else {
        applied
            .faults
            .extend((!source.is_null()).then(|| "the options must be an object, as in {\"judge\": true}".into()));
        return applied;
    };
    let mut leaves = Vec::new();
    collect_leaves(fields, &json!(options), "", &mut leaves);
    let endpoint = options.judge.endpoint.clone();
    for (pointer, value) in leaves {
        let key = pointer[1..].replace('/', ".");
        match with_key(options, &pointer, &value) {
            Some(changed) if changed == *options => applied.taken.push(key),
            Some(changed) if allows(options, &changed) => {
                *options = changed;
                applied.taken.push(key);
            }
            Some(_) => applied.withheld.push(key),
            None if applied.faults.len() < MAX_NOTICES_FOR_A_SOURCE => applied.faults.push(schema::fault(&key, &value)),
            None => break,
        }
    }
    let now = &options.judge.endpoint;
    if *now != endpoint && now.url.is_some() != now.model.is_some() {
        applied.faults.push("`judge.endpoint` needs both `url` and `model`.".to_owned());
    }
    applied
}

/// Descends as far as `shape`, the full options, has objects, expanding shorthands on the way.
fn collect_leaves(fields: &Map<String, Value>, shape: &Value, parent: &str, leaves: &mut Vec<(String, Value)>) {
    for (name, value) in fields.iter().filter(|(name, _)| *name != "$schema") {
        let pointer = format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"));
        match expanded(&pointer, value, &shape[name]) {
            Value::Object(inner) if shape[name].is_object() && pointer != FREE_FORM => {
                collect_leaves(&inner, &shape[name], &pointer, leaves)
            }
            value => leaves.push((pointer, value)),
        }
    }
}

fn expanded(pointer: &str, value: &Value, shape: &Value) -> Value {
    // `whisper.enabled` concerns voice replies alone, so choosing a model must not turn it on.
    let is_feature = pointer.rfind('/') == Some(0) && pointer != "/whisper" && shape["enabled"].is_boolean();
    match value {
        Value::Bool(enabled) if is_feature => json!({ "enabled": enabled }),
        // Whoever sets a feature's options wants the feature, unless they say otherwise.
        Value::Object(fields) if is_feature && pointer != "/judge" && !fields.contains_key("enabled") => {
            Value::Object(fields.clone().into_iter().chain([("enabled".to_owned(), true.into())]).collect())
        }
        Value::String(_) if pointer == "/judge/gates" => {
            GatePreset::deserialize(value).map_or_else(|_| value.clone(), |preset| json!(GateOptions::from(preset)))
        }
        // Some tools save every number with a fraction.
        Value::Number(number) => {
            number.to_string().trim_end_matches(".0").parse::<u64>().map_or_else(|_| value.clone(), Value::from)
        }
        Value::String(_) if shape.is_array() => json!([value]),
        _ => value.clone(),
    }
}

fn with_key(options: &Options, pointer: &str, value: &Value) -> Option<Options> {
    let mut all = json!(options);
    let slot = all.pointer_mut(pointer).filter(|slot| !slot.is_object() || pointer == FREE_FORM)?;
    *slot = value.clone();
    Options::deserialize(all).ok().filter(Options::is_within_limits)
}
