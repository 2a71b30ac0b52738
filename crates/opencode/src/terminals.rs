//! Talking to our TUI half, of which there may be several or none, here or on other machines.
//!
//! An order is offered to all. Those that show the session claim it, the first gets it, and it reports each second
//! until it is done.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::{Error, Result, Runtime, now};
use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::link::Link;
use crate::text;

const TICK: Duration = Duration::from_secs(1);
const OFFERS: u32 = 3;
/// Counted in ticks and not by the clock, which a sleeping laptop moves on.
const SILENT_TICKS: u32 = 15;

pub(crate) struct Terminals {
    link: Rc<Link>,
    waiting: RefCell<HashMap<String, UnboundedSender<Value>>>,
    serial: Cell<u64>,
}

/// Tells the terminal to let go of an order, however the wait for it ends.
struct Ticket<'a> {
    terminals: &'a Terminals,
    id: String,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.terminals.waiting.borrow_mut().remove(&self.id);
        self.terminals.tell(json!({ "kind": "close", "ticket": self.id }));
    }
}

impl Terminals {
    pub fn new(link: Rc<Link>) -> Self {
        Self { link, waiting: RefCell::default(), serial: Cell::default() }
    }

    pub fn tell(&self, message: Value) {
        self.link.notify("tellTerminals", message);
    }

    fn ticket(&self, session: &str) -> (Ticket<'_>, UnboundedReceiver<Value>) {
        self.serial.update(|serial| serial + 1);
        let (id, (sender, reports)) = (format!("{session}-{}-{}", now(), self.serial.get()), unbounded());
        self.waiting.borrow_mut().insert(id.clone(), sender);
        (Ticket { terminals: self, id }, reports)
    }

    /// The values that these variables have in a terminal that shows the session.
    pub async fn variables(&self, session: &str, names: &[&str]) -> Option<Value> {
        let (ticket, mut reports) = self.ticket(session);
        self.tell(json!({ "kind": "variables", "ticket": ticket.id, "session": session, "names": names }));
        Some(self.link.within(TICK * OFFERS, reports.next()).await??["value"].take())
    }

    pub async fn ask(&self, session: &str, order: Value) -> Result<Option<Value>> {
        let (ticket, mut reports) = self.ticket(session);
        let mut offers = 0..OFFERS;
        let claim = loop {
            if offers.next().is_none() {
                return Ok(None);
            }
            self.tell(json!({ "kind": "offer", "ticket": ticket.id, "session": session }));
            if let Some(claim) = self.link.within(TICK, reports.next()).await.flatten() {
                break claim;
            }
        };
        self.tell(json!({ "kind": "open", "ticket": ticket.id, "terminal": claim["terminal"], "order": order }));
        let mut silent_ticks = 0;
        while silent_ticks < SILENT_TICKS {
            match self.link.within(TICK, reports.next()).await.flatten() {
                Some(mut report) if report["kind"] == "done" => return Ok(Some(report["value"].take())),
                Some(_) => silent_ticks = 0,
                None => silent_ticks += 1,
            }
        }
        Err(Error::Host("The terminal has closed, or has stopped answering.".into()))
    }

    pub async fn hear(&self, runtime: &Rc<Runtime>, message: Value) -> Result<()> {
        if message["kind"] == "watch" {
            let session = text(&message["session"]);
            let panels = runtime.panels(session).await?;
            self.tell(json!({ "kind": "panels", "session": session, "panels": panels }));
        } else if let Some(waiter) = self.waiting.borrow().get(text(&message["ticket"])) {
            let _ = waiter.unbounded_send(message.clone());
        }
        Ok(())
    }
}
