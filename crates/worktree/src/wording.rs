//! Small pieces of the texts for people and models.

use std::path::Path;

const MAX_NAMED: usize = 20;
const MAX_ECHOED_CHARACTERS: usize = 300;

/// On one line, and in quotes if that took escapes.
pub fn shown(path: impl AsRef<Path>) -> String {
    let text = path.as_ref().to_string_lossy();
    if text.contains(char::is_control) { format!("{text:?}") } else { text.into_owned() }
}

/// Input that is turned down, which may be of any length.
pub fn echoed(text: &str) -> String {
    format!("{:?}", text.chars().take(MAX_ECHOED_CHARACTERS).collect::<String>())
}

pub fn listed(names: &[String]) -> String {
    let first = names[..names.len().min(MAX_NAMED)].join(", ");
    match names.len().saturating_sub(MAX_NAMED) {
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}

pub fn short(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

/// In UTC, and fit for the name of a branch or a folder.
pub fn timestamp() -> String {
    jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string()
}
