//! The advisor on the runtime's scripted host, and its shell on real git.
#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

mod briefings;
mod profile;
#[cfg(unix)]
mod read_only;
#[path = "../../../runtime/tests/runtime/rig.rs"]
#[expect(dead_code, reason = "the runtime's own tests use the rest")]
mod rig;
mod streaks;

use std::cell::RefCell;
use std::rc::Rc;

use followthrough_runtime::{Host, Runtime, judging};
use followthrough_transcript::Step;
use rig::{Home, Rig, SESSION};
use serde_json::{Value, json};

const ADVICE: &str = "1. Read the error.";

fn rig(options: Value) -> Rig {
    let rig = Rig::in_home(Home::new(), &json!({ "advisor": options }), |options| {
        [judging::feature(options), followthrough_advisor::feature(options)].into_iter().flatten().collect()
    });
    rig.host.snapshot.borrow_mut().speaker.model = Some("mock/main".into());
    rig.will_answer([ADVICE; 10]);
    rig
}

impl Rig {
    /// The result appears once the clock has moved far enough.
    fn begin<T: 'static>(&self, work: impl AsyncFnOnce(Rc<Runtime>) -> T + 'static) -> Rc<RefCell<Option<T>>> {
        let (result, runtime) = (Rc::new(RefCell::new(None)), Rc::clone(&self.runtime));
        let slot = Rc::clone(&result);
        self.host.spawn(Box::pin(async move { drop(slot.replace(Some(work(runtime).await))) }));
        self.advance(0);
        result
    }

    fn begin_consulting(&self, session: &'static str) -> Rc<RefCell<Option<String>>> {
        self.begin(async move |runtime| runtime.call_tool(session, "advisor", &json!({})).await.unwrap())
    }

    /// The tool's result, and what the model was last asked.
    fn consult_after(&self, steps: Vec<Step>) -> (String, String) {
        self.host.snapshot.borrow_mut().turn.steps.extend(steps);
        let result = self.begin_consulting(SESSION);
        self.wait(10);
        (result.take().unwrap(), self.host.asked.borrow().last().cloned().unwrap_or_default().1)
    }
}
