//! What a check has found.

use serde::Serialize;

/// How the errors of our features begin their advice.
const ADVICE: [&str; 17] = [
    "check ",
    "connect ",
    "copy ",
    "delete ",
    "did you mean ",
    "get ",
    "if a newer ",
    "in a virtual ",
    "install ",
    "reinstall ",
    "remove ",
    "restore ",
    "run ",
    "set ",
    "try ",
    "unset ",
    "use ",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Ok,
    Off,
    /// Worth knowing, though nothing is broken.
    Note,
    Fault,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) struct Finding {
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    pub fn ok(message: impl AsRef<str>) -> Self {
        Self { status: Status::Ok, message: sentence(message.as_ref()), fix: None }
    }

    pub fn off(message: impl AsRef<str>) -> Self {
        Self { status: Status::Off, ..Self::ok(message) }
    }

    pub fn note(message: impl AsRef<str>) -> Self {
        Self { status: Status::Note, ..Self::ok(message) }
    }

    pub fn fault(message: impl AsRef<str>, fix: impl AsRef<str>) -> Self {
        Self { status: Status::Fault, ..Self::ok(message) }.with_fix(fix)
    }

    /// A feature's own error, which as a rule ends in its fix. `fix` is for one that does not.
    pub fn of_error(error: impl ToString, fix: impl AsRef<str>) -> Self {
        let words = error.to_string();
        let (cause, advice) = split_advice(&words).unwrap_or((&words, fix.as_ref()));
        Self::fault(cause, advice)
    }

    pub fn with_fix(self, fix: impl AsRef<str>) -> Self {
        Self { fix: Some(sentence(fix.as_ref())), ..self }
    }

    /// Adds another way out.
    pub fn or_else(self, way: impl AsRef<str>) -> Self {
        let fix = format!("{} {}", self.fix.as_deref().unwrap_or_default(), sentence(way.as_ref()));
        self.with_fix(fix)
    }
}

fn split_advice(words: &str) -> Option<(&str, &str)> {
    let lowered = words.to_ascii_lowercase();
    let is_advice = |rest: &str| ADVICE.iter().any(|opening| rest.starts_with(opening));
    let mut ends = lowered.match_indices(['.', ';']).map(|(end, _)| end);
    let end = ends.find(|end| lowered[end + 1..].strip_prefix(' ').is_some_and(is_advice))?;
    Some((&words[..end], &words[end + 2..]))
}

/// On one line, with a capital and a full stop.
fn sentence(words: &str) -> String {
    let mut text = words.trim().replace(['\r', '\n', '\t'], " ");
    if text.split(' ').next().is_some_and(|first| first.bytes().all(|byte| byte.is_ascii_lowercase())) {
        text.get_mut(..1).map(str::make_ascii_uppercase);
    }
    if text.is_empty() || text.ends_with(['.', '?']) { text } else { text + "." }
}

/// As in `1.2 MB`.
pub(super) fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
