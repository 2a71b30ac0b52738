//! Each option with the source of its value, in a form that is safe to show.

use serde::Serialize;
use serde_json::{Value, json};

use super::Config;
use super::layer::FREE_FORM;
use crate::secrets;

/// Keys whose whole value is hidden: secrets, people, and what we cannot see into.
const PRIVATE_KEYS: [&str; 6] = [
    "telegram.botToken",
    "telegram.uuid",
    "telegram.supabaseAnonKey",
    "telegram.allowedUsers",
    "worktree.serverPassword",
    "advisor.options",
];
const HIDDEN: &str = "[redacted]";

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// With dots, as in `judge.maxAttempts`.
    pub key: String,
    pub value: Value,
    /// A file's path, a variable's name or [`PLUGIN_OPTIONS`](super::PLUGIN_OPTIONS). Absent for a default.
    pub source: Option<String>,
}

impl Config {
    /// Every option, in the order of the keys.
    pub fn settings(&self) -> Vec<Setting> {
        let mut settings = Vec::new();
        self.collect_settings("", &json!(self.options), &mut settings);
        settings.sort_by(|a, b| a.key.cmp(&b.key));
        settings
    }

    fn collect_settings(&self, pointer: &str, value: &Value, settings: &mut Vec<Setting>) {
        if let Some(fields) = value.as_object().filter(|_| pointer != FREE_FORM) {
            return fields
                .iter()
                .for_each(|(name, it)| self.collect_settings(&format!("{pointer}/{name}"), it, settings));
        }
        let key = pointer[1..].replace('/', ".");
        let source = self.sources.get(&key).cloned();
        let is_hidden = PRIVATE_KEYS.contains(&key.as_str()) && source.is_some() && !value.is_null();
        settings.push(Setting { value: if is_hidden { HIDDEN.into() } else { masked(&key, value) }, key, source });
    }
}

fn masked(key: &str, value: &Value) -> Value {
    // The key itself may have been pasted in place of its variable's name.
    let is_usual_name = |name: &str| name.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    match value {
        Value::Array(items) => items.iter().map(|item| masked(key, item)).collect(),
        Value::String(name) if key.ends_with(".apiKeyEnv") && !is_usual_name(name) => HIDDEN.into(),
        Value::String(url) if key.to_ascii_lowercase().ends_with("url") => secrets::bare_address(url).into(),
        Value::String(text) => secrets::redact(text).into(),
        other => other.clone(),
    }
}
