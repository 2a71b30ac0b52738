//! The JSON Schema of the options, which also words the fix for a wrong one.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::Options;

const MAX_SHOWN_CHARACTERS: usize = 60;

pub fn generate() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<Options>().to_value();
    schema["properties"]["$schema"] = json!({ "type": "string", "description": "Where editors find this schema." });
    schema
}

/// Says what is wrong with a key that was refused, and how to mend it.
pub(super) fn fault(key: &str, value: &Value) -> String {
    let root = generate();
    let mut schema = &root;
    for name in key.split('.') {
        let Some(known) = properties(schema) else { break };
        match known.get(name) {
            Some(inner) => schema = inner,
            None => return format!("`{}` is not an option. {}", shortened(key), alternatives(name, known)),
        }
    }
    let description = schema["description"].as_str().unwrap_or_default();
    let accepted = description.split_once(": ").map_or(description, |(_, accepted)| accepted);
    match shown(key, value) {
        Some(value) => format!("`{key}` cannot be {value}. Use {accepted}"),
        None => format!("`{key}` has a wrong value. Use {accepted}"),
    }
}

/// A damaged secret has no shape to be known by, and may sit under any of Telegram's keys.
fn shown(key: &str, value: &Value) -> Option<String> {
    const TOO_SHORT_FOR_A_SECRET: usize = 16;
    let text = value.to_string();
    let is_safe = match key {
        "telegram.botToken" | "telegram.uuid" | "telegram.supabaseAnonKey" => false,
        "worktree.serverPassword" => false,
        _ => !key.starts_with("telegram") || text.len() <= TOO_SHORT_FOR_A_SECRET,
    };
    is_safe.then(|| shortened(&text))
}

fn properties(schema: &Value) -> Option<&Map<String, Value>> {
    let variants = schema["anyOf"].as_array().into_iter().flatten();
    [schema].into_iter().chain(variants).find_map(|variant| variant["properties"].as_object())
}

fn alternatives(name: &str, known: &Map<String, Value>) -> String {
    let names = || known.keys().map(String::as_str).filter(|name| *name != "$schema");
    let wanted = shortened(name).to_lowercase();
    let distance = |other: &str| strsim::damerau_levenshtein(&wanted, &other.to_lowercase());
    match names().min_by_key(|other| distance(other)).filter(|nearest| distance(nearest) <= 2) {
        Some(nearest) => format!("Did you mean `{nearest}`?"),
        None => format!("Remove it, or use one of: {}.", names().collect::<Vec<_>>().join(", ")),
    }
}

fn shortened(text: &str) -> String {
    crate::text::shortened(&crate::secrets::redact(text), MAX_SHOWN_CHARACTERS)
}
