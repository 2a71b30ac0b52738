//! What the user's edits mean, and how the agent is told.

use followthrough_editor::{Outcome, diff};

#[derive(Debug, PartialEq)]
pub enum Ruling {
    /// With the user's edits, if they made any.
    Approved(Option<String>),
    Revise(String),
    Rejected(Option<String>),
    /// The user left the plan as it was, and did not approve it.
    Undecided,
    /// Nobody is at a terminal.
    Unseen,
    Failed(String),
}

#[derive(PartialEq)]
enum Stamp {
    Approved,
    Rejected,
}

impl Ruling {
    pub fn of(plan: &str, outcome: Outcome) -> Self {
        match outcome {
            Outcome::Confirmed | Outcome::Unchanged => Self::Approved(None),
            Outcome::Declined => Self::Undecided,
            Outcome::Failed(cause) => Self::Failed(cause),
            Outcome::Edited(text) if text.trim().is_empty() => Self::Rejected(None),
            Outcome::Edited(text) => {
                let edits = |rest: &str| (!is_same(plan, rest) && !rest.trim().is_empty()).then(|| diff(plan, rest));
                match stamp(&text) {
                    // A word that the agent wrote itself decides nothing.
                    Some((Stamp::Approved, rest)) if !rest.trim().is_empty() && !has_stamp(plan) => {
                        Self::Approved(edits(rest))
                    }
                    Some((Stamp::Rejected, rest)) if !has_stamp(plan) => Self::Rejected(edits(rest)),
                    _ => Self::Revise(diff(plan, &text)),
                }
            }
        }
    }
}

/// A first line of one word, and the text after it.
fn stamp(text: &str) -> Option<(Stamp, &str)> {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    let stamp = match line.trim().trim_end_matches(['.', '!']).to_lowercase().as_str() {
        "approve" | "approved" => Stamp::Approved,
        "reject" | "rejected" => Stamp::Rejected,
        _ => return None,
    };
    Some((stamp, rest.trim_start_matches('\n')))
}

/// On any line, since deleting those above it would bring it to the top.
fn has_stamp(plan: &str) -> bool {
    plan.split(['\n', '\r']).any(|line| stamp(line).is_some())
}

fn is_same(one: &str, other: &str) -> bool {
    diff(one.trim(), other.trim()).is_empty()
}

/// The diff, with what its lines mean.
pub(crate) fn explained(diff: &str) -> String {
    let longest_run = diff.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!(
        "A line with + is one that they added, and may be a remark to you. A line with - is one that they removed.\n\n\
         {fence}diff\n{}\n{fence}",
        diff.trim_end_matches('\n')
    )
}

/// `resubmit` says how the plan comes before the user again.
pub(crate) fn revision(diff: &str, resubmit: &str) -> String {
    format!(
        "The user edited the plan, and has not approved it. {}\n\nWork every change in, then {resubmit}.",
        explained(diff)
    )
}

pub(crate) fn rejection(edits: Option<&str>) -> String {
    let edits = edits.map(|diff| format!(" They also edited it. {}\n\n", explained(diff))).unwrap_or(" ".into());
    format!("The user rejected the plan.{edits}Do not carry it out or submit it again. Ask what they want instead.")
}
