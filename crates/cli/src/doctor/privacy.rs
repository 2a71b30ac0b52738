//! Makes text fit for a bug report: no secret, no home folder, and nothing that steers a terminal.

use followthrough_runtime::secrets;
use serde_json::Value;

use super::scene::Scene;
use crate::printable;

/// A shorter value is as likely to be a word of ours.
const SHORTEST_SECRET: usize = 8;

pub(super) struct Privacy {
    /// Those that we know by value, since not all have a shape that tells.
    secrets: Vec<String>,
    home: String,
}

impl Privacy {
    pub fn of(scene: &Scene) -> Self {
        let variables = scene.environment.variables().filter(|(name, _)| secrets::names_a_secret(name));
        let mut known: Vec<&str> = variables.map(|(_, value)| value.trim()).collect();
        for options in scene.views.iter().map(|view| view.options()) {
            let telegram = &options.telegram;
            let stated = [&telegram.bot_token, &telegram.uuid, &telegram.supabase_anon_key];
            known.extend(stated.into_iter().flatten().map(|secret| secret.expose()));
            known.extend(options.worktree.server_password.as_deref());
            let names = [&options.judge.endpoint.api_key_env, &options.speech.openai.api_key_env];
            known.extend(names.into_iter().flatten().filter_map(|name| scene.environment.get(name)).map(str::trim));
        }
        let secrets = known.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).map(str::to_owned).collect();
        Self { secrets, home: scene.environment.home().to_string_lossy().trim_end_matches(['/', '\\']).to_owned() }
    }

    pub fn text(&self, text: &str) -> String {
        let text = self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[redacted]"));
        printable(&self.without_home(&secrets::redact(&text)))
    }

    pub fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            other => other.clone(),
        }
    }

    fn without_home(&self, text: &str) -> String {
        let is_in_a_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let (mut shown, mut end) = (String::new(), 0);
        for (start, home) in text.match_indices(&self.home).filter(|_| !self.home.is_empty()) {
            if !text[..start].ends_with(is_in_a_name) && !text[start + home.len()..].starts_with(is_in_a_name) {
                shown.extend([&text[end..start], "~"]);
                end = start + home.len();
            }
        }
        shown + &text[end..]
    }
}
