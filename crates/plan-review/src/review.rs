//! Getting a plan before the user: in the terminal that shows the session, or else from this process.

use std::time::Duration;

use followthrough_editor::{MAX_PLAN_BYTES, Outcome, Progress, Review};
use followthrough_runtime::{Error, Level, Result, Runtime};
use serde_json::json;

use crate::PlanReview;
use crate::ruling::{self, Ruling};
use crate::terminal::Order;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Frees the session for another review, however this one ends.
struct Opened<'a>(&'a PlanReview, &'a str);

impl Drop for Opened<'_> {
    fn drop(&mut self) {
        self.0.under_review.borrow_mut().remove(self.1);
    }
}

impl PlanReview {
    pub(crate) async fn review(&self, runtime: &Runtime, session: &str, plan: &str) -> Result<Ruling> {
        let outcome = self.open(runtime, session, plan, !self.options.approve_unchanged).await?;
        Ok(outcome.map_or(Ruling::Unseen, |outcome| Ruling::of(plan, outcome)))
    }

    /// For a host that asks for approval itself. `None` lets it ask.
    pub(crate) async fn before_host_approval(&self, runtime: &Runtime, session: &str, plan: &str) -> Option<String> {
        const RESUBMIT: &str = "propose the plan again";
        let opened = self.open(runtime, session, plan, false).await;
        match Ruling::of(plan, opened.unwrap_or_else(|error| Some(Outcome::Failed(error.to_string())))?) {
            // The host would ask about the plan as it was.
            Ruling::Revise(diff) | Ruling::Approved(Some(diff)) => Some(ruling::revision(&diff, RESUBMIT)),
            Ruling::Rejected(edits) => Some(ruling::rejection(edits.as_deref())),
            Ruling::Failed(cause) => {
                runtime.toast_once(Level::Warning, cause);
                None
            }
            Ruling::Approved(None) | Ruling::Undecided | Ruling::Unseen => None,
        }
    }

    /// `None` with nobody at a terminal.
    async fn open(&self, runtime: &Runtime, session: &str, plan: &str, confirms: bool) -> Result<Option<Outcome>> {
        if plan.len() > MAX_PLAN_BYTES {
            return Err(Error::Usage(format!("The plan is over {} MiB. Shorten it.", MAX_PLAN_BYTES >> 20)));
        }
        if !self.under_review.borrow_mut().insert(session.to_owned()) {
            return Err(Error::Usage(
                "A plan of this session is already open in the editor. Wait for that review.".into(),
            ));
        }
        let _opened = Opened(self, session);
        let order = Order { plan: plan.to_owned(), confirms, directory: runtime.workspace.directory.clone() };
        let outcome = match runtime.host.ask_terminal(session, json!(order)).await {
            Ok(Some(outcome)) => serde_json::from_value(outcome)?,
            Ok(None) if runtime.host.is_at_terminal() => open_here(runtime, &order).await,
            Ok(None) => return Ok(None),
            Err(error) => Outcome::Failed(error.to_string()),
        };
        // Whatever a terminal reports, silence approves only where the user has opted for that.
        Ok(Some(if confirms && outcome == Outcome::Unchanged { Outcome::Declined } else { outcome }))
    }
}

async fn open_here(runtime: &Runtime, order: &Order) -> Outcome {
    let mut review = Review::start(&runtime.workspace.environment, &order.directory, &order.plan, order.confirms);
    loop {
        match review.poll() {
            Progress::Waiting => runtime.host.sleep(POLL_INTERVAL).await,
            Progress::Done(outcome) => return outcome,
            Progress::NeedsTerminal => {
                let fix = match runtime.host.agents() {
                    Some(_) => {
                        "List Followthrough under \"plugin\" in tui.json and keep this session in view, or use tmux."
                    }
                    None => "Use tmux or another multiplexer, or set VISUAL to an editor with a window of its own.",
                };
                return Outcome::Failed(format!("There is no pane or window for the plan review. {fix}"));
            }
        }
    }
}
