//! Tells what a person typed from everything else that the host stores in the user's role.

use super::record::Event;
use crate::FEEDBACK_MARKER;

/// Opens a message that the user sent from elsewhere. The letter's mark and a bracket end the line.
pub const LETTER_OPENING: &str = "[Followthrough relays a message that the user sent from another device, id ";
/// As [`LETTER_OPENING`], for a reminder.
pub const REMINDER_OPENING: &str = "[Followthrough relays a scheduled prompt, id ";

/// Gives away the host's own messages in records that name no sender.
const HOST_OPENINGS: [&str; 7] = [
    "<task-notification>",
    "<teammate-message",
    "<system-reminder>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-notification>",
    "<user-prompt-submit-hook>",
];

/// The host and editors put such elements in front of a prompt.
const CONTEXT_TAGS: [&str; 3] = ["system-reminder", "ide_opened_file", "ide_selection"];

#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    Human,
    Host,
    /// The host, in a message hidden from the user.
    Meta,
    Unstated,
}

impl Sender {
    pub fn named(origin: Option<&str>) -> Self {
        match origin {
            Some("human") => Self::Human,
            None | Some("sdk") => Self::Unstated,
            Some(_) => Self::Host,
        }
    }
}

pub fn classify(blocks: Vec<String>, sender: Sender) -> Option<Event> {
    if blocks.is_empty() {
        return None;
    }
    let whole = blocks.join("\n");
    let text = without_leading_context(&whole);
    let opens_with = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    Some(match sender {
        Sender::Human if !opens_with(&["<command-"]) => Event::Prompt(text.to_owned()),
        _ if is_hook_feedback(text, sender) => match letter_in(text) {
            Some(letter) => Event::Prompt(letter.to_owned()),
            None => from_hook(whole),
        },
        _ if opens_with(&["<local-command-caveat>", "Caveat: The messages below were generated"]) => return None,
        _ if opens_with(&["<local-command-"]) => command_output(text)?,
        _ if opens_with(&["[Request interrupted by user"]) => Event::Interrupt,
        Sender::Meta => Event::Meta(whole),
        Sender::Host => Event::Notice(whole),
        Sender::Unstated if opens_with(&HOST_OPENINGS) => Event::Notice(whole),
        Sender::Human | Sender::Unstated => match element(text, "command-name") {
            Some(name) if opens_with(&["<command-"]) => {
                let arguments = element(text, "command-args").unwrap_or_default();
                Event::Command(format!("{name} {arguments}").trim_end().to_owned())
            }
            _ => Event::Prompt(text.to_owned()),
        },
    })
}

fn is_hook_feedback(text: &str, sender: Sender) -> bool {
    match sender {
        Sender::Meta => text.lines().next().is_some_and(|line| line.ends_with(" hook feedback:")),
        // A hook that wakes an idle session arrives as a notification.
        Sender::Host => element(text, "summary") == Some("Stop hook feedback"),
        Sender::Human | Sender::Unstated => false,
    }
}

/// The user's words or a reminder, if this notification is our wake-up with a letter.
pub fn letter_in(notification: &str) -> Option<&str> {
    let (head, body) = notification.strip_prefix("<task-notification>")?.split_once("<system-reminder>")?;
    let (first_line, letter) = body.trim_start().split_once('\n')?;
    let is_ours = element(head, "summary") == Some("Stop hook feedback")
        && [LETTER_OPENING, REMINDER_OPENING].iter().any(|opening| first_line.contains(opening));
    is_ours.then(|| letter.rsplit_once("</system-reminder>").map_or(letter, |(letter, _)| letter).trim())
}

/// A person's words in the prompt that a hook is given, which may be the host's own message instead.
pub fn typed_in(prompt: &str) -> Option<&str> {
    let text = without_leading_context(prompt);
    letter_in(prompt).or_else(|| (!HOST_OPENINGS.iter().any(|opening| text.starts_with(opening))).then_some(text))
}

/// What a hook told the model: ours from the marker on, or another hook's.
pub fn from_hook(text: String) -> Event {
    match text.find(FEEDBACK_MARKER) {
        Some(start) => Event::Feedback(text[start..].to_owned()),
        None => Event::Notice(text),
    }
}

pub fn command_output(text: &str) -> Option<Event> {
    let output = element(text, "local-command-stdout").or_else(|| element(text, "local-command-stderr"))?;
    Some(Event::CommandOutput(output.to_owned()))
}

/// The text of the first `<tag>` element. The host's markup is not XML: nothing inside is escaped.
pub fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// Leaves a message that is nothing but context as it is.
fn without_leading_context(whole: &str) -> &str {
    let mut text = whole.trim();
    while let Some(rest) = CONTEXT_TAGS.iter().find_map(|tag| {
        text.strip_prefix('<')?.strip_prefix(tag)?.split_once(&format!("</{tag}>")).map(|(_, rest)| rest)
    }) {
        text = rest.trim_start();
    }
    if text.is_empty() { whole.trim() } else { text }
}
