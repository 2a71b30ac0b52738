//! What is written to the phone, as Markdown.

use std::path::Path;

use followthrough_runtime::text::shortened;
use followthrough_runtime::{Conclusion, Standing, secrets};

/// About five messages.
const MAX_ANSWER_CHARACTERS: usize = 20_000;
const MAX_SPOKEN_CHARACTERS: usize = 1000;
const MAX_HEADLINE_CHARACTERS: usize = 1000;
const MAX_NAME_CHARACTERS: usize = 80;
/// Of a longer answer only the two ends are searched for secrets, which bounds the host's time.
const MAX_READ_BYTES: usize = 400_000;

pub fn heading(directory: &Path, session: &str) -> String {
    format!("**{}** · {}", project(directory), name(session))
}

pub fn project(directory: &Path) -> String {
    name(directory.file_name().unwrap_or_default().to_string_lossy().trim())
}

fn name(text: &str) -> String {
    escaped(&shortened(&secrets::redact(text), MAX_NAME_CHARACTERS))
}

/// The verdict and the answer.
pub fn stop(conclusion: &Conclusion) -> String {
    let sign = match conclusion.standing {
        Standing::Finished if conclusion.is_confirmed => "✅",
        Standing::Finished => "💬",
        Standing::NeedsUser => "❓",
        Standing::Unfinished => "⚠️",
        Standing::Failed => "❌",
    };
    format!("{sign} {}\n\n{}", escaped(&verdict(conclusion)), abridged(&conclusion.reply))
}

/// An answer that the judge disputes is left out, since it may well claim the opposite.
pub fn spoken(conclusion: &Conclusion) -> String {
    match conclusion.standing {
        Standing::Finished | Standing::NeedsUser => shortened(&abridged(&conclusion.reply), MAX_SPOKEN_CHARACTERS),
        Standing::Unfinished | Standing::Failed => verdict(conclusion),
    }
}

fn verdict(conclusion: &Conclusion) -> String {
    let usual = if conclusion.standing == Standing::NeedsUser { "Needs you." } else { "The turn has ended." };
    shortened(&secrets::redact(conclusion.headline.as_deref().unwrap_or(usual)), MAX_HEADLINE_CHARACTERS)
}

/// Keeps the end too, which is where a question stands.
fn abridged(answer: &str) -> String {
    let half = MAX_READ_BYTES / 2;
    let answer = if answer.len() > MAX_READ_BYTES {
        let (head, tail) = (answer.floor_char_boundary(half), answer.ceil_char_boundary(answer.len() - half));
        format!("{}\n{}", &answer[..head], &answer[tail..])
    } else {
        answer.to_owned()
    };
    let characters: Vec<char> = secrets::redact(&answer).chars().collect();
    if characters.len() <= MAX_ANSWER_CHARACTERS {
        return String::from_iter(characters);
    }
    let head = String::from_iter(&characters[..MAX_ANSWER_CHARACTERS * 9 / 10]);
    let tail = String::from_iter(&characters[characters.len() - MAX_ANSWER_CHARACTERS / 10..]);
    format!("{head}\n\n[… The middle is on your computer.]\n\n{tail}")
}

/// Text that must stay as it is, whatever markup it resembles.
pub fn escaped(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_letter = |index: Option<usize>| index.and_then(|it| characters.get(it)).is_some_and(|c| c.is_alphanumeric());
    let mut result = String::new();
    for (index, &character) in characters.iter().enumerate() {
        // A relay may show each backslash, so none is spent inside a word such as a session's id.
        let is_in_word = character == '_' && is_letter(index.checked_sub(1)) && is_letter(Some(index + 1));
        if "\\`*_~[<&#|".contains(character) && !is_in_word {
            result.push('\\');
        }
        result.push(character);
    }
    result
}

/// Such as "3 minutes ago".
pub fn ago(time: i64, now: i64) -> String {
    let (count, unit) = match (now - time).max(0) / 1000 {
        seconds @ ..120 => (seconds, "seconds"),
        seconds @ ..7200 => (seconds / 60, "minutes"),
        seconds @ ..172_800 => (seconds / 3600, "hours"),
        seconds => (seconds / 86_400, "days"),
    };
    if count < 2 { "just now".to_owned() } else { format!("{count} {unit} ago") }
}
