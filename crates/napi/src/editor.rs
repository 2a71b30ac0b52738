use followthrough_plan_review::TerminalReview;
use napi_derive::napi;

use crate::{Variables, environment, guarded};

/// A plan that is open in the editor of this process's terminal.
#[napi]
pub struct PlanEditor {
    review: Option<TerminalReview>,
}

#[napi]
impl PlanEditor {
    #[napi(constructor)]
    pub fn new(order: String, variables: Variables) -> napi::Result<Self> {
        guarded(|| TerminalReview::start(environment(variables), &order)).map(|review| Self { review: Some(review) })
    }

    #[napi(catch_unwind)]
    pub fn poll(&mut self) -> Option<String> {
        self.review.as_mut().map(|review| review.poll().to_string())
    }

    #[napi(catch_unwind)]
    pub fn take_screen(&mut self) {
        self.review.iter_mut().for_each(TerminalReview::take_screen);
    }

    #[napi]
    pub fn abandon(&mut self) -> napi::Result<Option<String>> {
        guarded(|| self.review.take().map_or(Ok(None), TerminalReview::abandon))
    }
}
