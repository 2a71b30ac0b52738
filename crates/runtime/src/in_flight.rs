//! Work that is under way for a session, and that ends when the session moves on.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{AbortHandle, AbortRegistration, Abortable};

use crate::runtime::contained;
use crate::{Result, Runtime};

#[derive(Default)]
pub(crate) struct InFlight {
    entries: RefCell<Vec<Entry>>,
    next_ticket: Cell<u64>,
}

struct Entry {
    ticket: u64,
    session: String,
    work: Work,
    handle: AbortHandle,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Work {
    Decision,
    /// Lasts from a stop until every feature has had its say on it.
    Stop,
    Timer,
    /// Goes on when the user types, as the agent still waits for its result.
    ToolCall,
}

/// Takes its entry off the list, however the work ends.
pub(crate) struct Ticket {
    pub runtime: Rc<Runtime>,
    number: u64,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.runtime.in_flight.entries.borrow_mut().retain(|entry| entry.ticket != self.number);
    }
}

impl Runtime {
    /// Runs work about a stop, unless the session moves on first: by input, new work, an interrupt or "off".
    pub async fn unless_superseded<T>(self: &Rc<Self>, session: &str, work: impl Future<Output = T>) -> Option<T> {
        let (registration, _ticket) = self.enrol(session, Work::Decision);
        Abortable::new(work, registration).await.ok()
    }

    /// Starts `work` after a delay, unless the session moves on between now and then.
    pub fn later(
        self: &Rc<Self>,
        session: &str,
        delay: Duration,
        work: impl AsyncFnOnce(&Rc<Self>, &str) -> Result<()> + 'static,
    ) {
        let ((registration, ticket), session) = (self.enrol(session, Work::Timer), session.to_owned());
        self.host.spawn(Box::pin(async move {
            let runtime = &ticket.runtime;
            if Abortable::new(runtime.host.sleep(delay), registration).await.is_ok()
                && let Err(error) = contained(work(runtime, &session)).await
            {
                tracing::warn!("a timer for {session} failed: {error}");
            }
        }));
    }

    pub(crate) fn enrol(self: &Rc<Self>, session: &str, work: Work) -> (AbortRegistration, Ticket) {
        let (handle, registration) = AbortHandle::new_pair();
        let number = self.in_flight.next_ticket.replace(self.in_flight.next_ticket.get() + 1);
        self.in_flight.entries.borrow_mut().push(Entry { ticket: number, session: session.to_owned(), work, handle });
        (registration, Ticket { runtime: Rc::clone(self), number })
    }

    /// Whether anything is in flight for the session, such as a verdict that a prompt would discard.
    pub fn is_occupied_with(&self, session: &str) -> bool {
        self.in_flight.entries.borrow().iter().any(|entry| entry.session == session)
    }

    /// Whether the session's last stop is still being judged or announced.
    pub fn is_at_stop(&self, session: &str) -> bool {
        self.in_flight.entries.borrow().iter().any(|entry| entry.session == session && entry.work == Work::Stop)
    }

    /// Discards every verdict and nudge in flight for the session.
    pub fn supersede(&self, session: &str) {
        self.abort(session, |work| work != Work::ToolCall);
    }

    /// Cancels what [`Self::later`] has yet to start for the session.
    pub(crate) fn cancel_timers(&self, session: &str) {
        self.abort(session, |work| work == Work::Timer);
    }

    pub(crate) fn abort(&self, session: &str, is_concerned: impl Fn(Work) -> bool) {
        let in_flight = self.in_flight.entries.borrow();
        let of_session = in_flight.iter().filter(|entry| entry.session == session && !session.is_empty());
        of_session.filter(|entry| is_concerned(entry.work)).for_each(|entry| entry.handle.abort());
    }

    pub fn supersede_all(&self) {
        self.in_flight.entries.borrow().iter().for_each(|entry| entry.handle.abort());
    }
}
