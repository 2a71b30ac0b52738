//! A prompt that a timer sent. It is a request of its own, but nobody typed it.

use crate::{Step, Turn};

const OPENING: &str = "[Followthrough: automatic ";

/// Sent as a heading, a paragraph of rules for the agent, and the prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reminder<'a> {
    pub id: &'a str,
    /// Names the occurrence, in milliseconds since 1970.
    pub due: i64,
    /// A routine check, which is not judged.
    pub is_monitor: bool,
    pub prompt: &'a str,
}

impl<'a> Reminder<'a> {
    /// `rules` must hold no blank line.
    pub fn worded(&self, rules: &str) -> String {
        let kind = if self.is_monitor { "monitor" } else { "reminder" };
        let due = jiff::Timestamp::from_millisecond(self.due).unwrap_or_default();
        format!("{OPENING}{kind} {}, due {due}]\n{rules}\n\n{}", self.id, self.prompt)
    }

    pub fn read(text: &'a str) -> Option<Self> {
        let (heading, rest) = text.strip_prefix(OPENING)?.split_once("]\n")?;
        let (kind, name) = heading.split_once(' ').filter(|(kind, _)| matches!(*kind, "reminder" | "monitor"))?;
        let (id, due) = name.split_once(", due ")?;
        let due = due.parse::<jiff::Timestamp>().ok()?.as_millisecond();
        Some(Self { id, due, is_monitor: kind == "monitor", prompt: rest.split_once("\n\n")?.1 })
    }
}

impl Turn {
    /// The reminder that made the current request.
    pub fn reminder(&self) -> Option<Reminder<'_>> {
        match self.steps.get(self.request_index()?.checked_sub(1)?)? {
            Step::Notice(text) => Reminder::read(text).filter(|reminder| Some(reminder.prompt) == self.request()),
            _ => None,
        }
    }

    pub fn is_monitor(&self) -> bool {
        self.reminder().is_some_and(|reminder| reminder.is_monitor)
    }

    /// Turns each reminder into a notice, so that a person's "continue" still points back to their own words. The
    /// current one is followed by its bare prompt, as the request.
    pub(crate) fn set_reminders_apart(&mut self) {
        let Some(request) = self.request_index() else { return };
        let current = self.request().and_then(Reminder::read);
        let current = current.filter(|reminder| !(reminder.is_monitor && has_other_work(self.since_request())));
        let prompt = current.map(|reminder| reminder.prompt.to_owned());
        for step in &mut self.steps {
            match step {
                Step::Human(text) if Reminder::read(text).is_some() => *step = Step::Notice(std::mem::take(text)),
                _ => {}
            }
        }
        if let Some(prompt) = prompt {
            self.steps.insert(request + 1, Step::Human(prompt));
        }
    }
}

/// Whether something not of its own woke the agent after its reply, such as the end of a job that the user had asked for.
fn has_other_work(steps: &[Step]) -> bool {
    let steps: Vec<_> = steps.iter().filter(|step| !matches!(step, Step::FilesChanged(_))).collect();
    let is_own = |notice: &str| {
        let is_named = |job: &String| notice.contains(job);
        steps.iter().any(|step| matches!(step, Step::Tool(call) if call.child_id.as_ref().is_some_and(is_named)))
    };
    steps.windows(2).any(|pair| matches!(pair, [Step::Assistant(_), Step::Notice(notice)] if !is_own(notice)))
}
