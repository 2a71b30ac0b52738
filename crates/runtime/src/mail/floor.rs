//! Whose turn it is to speak, in a session that its host shows as idle.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use super::Content;

/// From a message until its turn starts, the session looks free.
const START_PATIENCE: Duration = Duration::from_secs(5);
/// Who presses Esc is about to say something, so reminders wait this long for it.
const PAUSE_AFTER_ESC: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holder {
    /// It has been sent a message.
    Agent,
    /// They have pressed Esc, and may also speak by letter.
    User,
}

/// For each session, who holds the floor and until when.
#[derive(Default)]
pub(crate) struct Floor(RefCell<HashMap<String, (Holder, i64)>>);

impl Floor {
    pub fn give(&self, session: &str, holder: Holder, now: i64) {
        let patience = if holder == Holder::Agent { START_PATIENCE } else { PAUSE_AFTER_ESC };
        let end = now.saturating_add(i64::try_from(patience.as_millis()).unwrap_or(i64::MAX));
        let mut held = self.0.borrow_mut();
        held.retain(|_, (_, end)| *end > now);
        held.insert(session.to_owned(), (holder, end));
    }

    pub fn take_from_agent(&self, session: &str) {
        self.0.borrow_mut().retain(|held, (holder, _)| held != session || *holder == Holder::User);
    }

    pub fn is_open_to(&self, session: &str, content: &Content, now: i64) -> bool {
        let held = self.0.borrow();
        held.get(session).is_none_or(|&(holder, end)| end <= now || (holder == Holder::User && !content.is_reminder()))
    }
}
