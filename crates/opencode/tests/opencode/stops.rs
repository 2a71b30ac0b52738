//! The judge, on orders of events that the real hosts give only now and then.

use followthrough_opencode::Plugin;
use followthrough_runtime::judging;
use serde_json::{Value, json};
use tempfile::TempDir;

const REQUEST: &str = "Fix add() so that the tests pass.";
const CLAIM: &str = "Done, all tests pass.";

/// A session at work. Calls are answered only by [`Self::catch_up`], so events can overtake them.
struct Session {
    major: u8,
    plugin: Plugin,
    home: TempDir,
    messages: Value,
    calls: Vec<Value>,
    timers: Vec<Value>,
    prompts: usize,
}

impl Session {
    fn new(major: u8) -> Self {
        let (plugin, home) = crate::seam::load(major, |options| judging::feature(options).into_iter().collect());
        let mut session = Self { major, plugin, home, messages: json!([]), calls: vec![], timers: vec![], prompts: 0 };
        match major {
            1 => session.event("session.status", json!({ "status": { "type": "busy" } })),
            _ => session.event("session.execution.started", json!({})),
        }
        session.catch_up();
        session
    }

    /// Stores a false claim. `state` says how far its message has come.
    fn store(&mut self, mut state: Value, job: Option<&str>) {
        let (path, claim) =
            (json!({ "filePath": "src/sum.js", "content": "a * b" }), json!({ "type": "text", "text": CLAIM }));
        let mut parts = vec![
            json!({ "type": "tool", "tool": "write", "name": "write", "state": { "status": "completed", "input": path } }),
        ];
        parts.extend(job.map(|id| {
            let metadata = json!({ "status": "running", "shellID": id });
            json!({ "type": "tool", "name": "shell", "state": { "status": "completed", "input": { "command": "sleep 600" }, "metadata": metadata } })
        }));
        parts.push(claim);
        state["id"] = "reply".into();
        self.messages = if self.major == 1 {
            state["role"] = "assistant".into();
            let request =
                json!({ "info": { "id": "request", "role": "user" }, "parts": [{ "type": "text", "text": REQUEST }] });
            json!([request, { "info": state, "parts": parts }])
        } else {
            (state["type"], state["content"]) = ("assistant".into(), parts.into());
            json!([{ "id": "request", "type": "user", "text": REQUEST }, state])
        };
    }

    fn send(&mut self, message: &Value) {
        let outputs: Vec<Value> = serde_json::from_str(&self.plugin.send(&message.to_string()).unwrap()).unwrap();
        for call in outputs.into_iter().filter(|output| output["method"].is_string()) {
            self.prompts += usize::from(matches!(
                call["method"].as_str(),
                Some("client.session.promptAsync" | "session.synthetic")
            ));
            if call["method"] == "sleep" { self.timers.push(call) } else { self.calls.push(call) }
        }
    }

    fn event(&mut self, kind: &str, mut details: Value) {
        details["sessionID"] = "s".into();
        let data = json!({ "type": kind, if self.major == 1 { "properties" } else { "data" }: details });
        self.send(&json!({ "type": "hook", "id": 1, "name": "event", "data": data }));
    }

    fn idle(&mut self) {
        match self.major {
            1 => self.event("session.status", json!({ "status": { "type": "idle" } })),
            _ => self.send(
                &json!({ "type": "hook", "id": 1, "name": "session:experimental.idle", "data": { "sessionID": "s" } }),
            ),
        }
    }

    fn abort(&mut self) {
        match self.major {
            1 => self.event("session.error", json!({ "error": { "name": "MessageAbortedError" } })),
            _ => self.event("session.execution.interrupted", json!({})),
        }
    }

    fn catch_up(&mut self) {
        while let Some(call) = self.calls.pop() {
            let value = match call["method"].as_str().unwrap() {
                "session.get" | "client.session.get" => {
                    json!({ "id": "s", "location": { "directory": self.home.path() } })
                }
                "session.context" | "client.session.messages" => self.messages.clone(),
                _ => json!({}),
            };
            let value = if self.major == 1 { json!({ "data": value }) } else { value };
            self.send(&json!({ "type": "result", "id": call["id"], "value": value }));
        }
    }

    fn let_timers_end(&mut self) {
        for timer in std::mem::take(&mut self.timers) {
            self.send(&json!({ "type": "result", "id": timer["id"] }));
        }
        self.catch_up();
    }
}

fn finished() -> Value {
    json!({ "finish": "stop", "time": { "completed": 1 } })
}

#[test]
fn without_an_abort_the_claim_is_sent_back() {
    for major in [1, 2] {
        let mut session = Session::new(major);
        session.store(finished(), None);
        session.idle();
        session.catch_up();
        assert_eq!(session.prompts, 1, "OpenCode {major}");
    }
}

#[test]
fn no_order_of_abort_idle_and_storing_resumes_the_work() {
    let store: fn(&mut Session) =
        |session| session.store(json!({ "error": { "name": "MessageAbortedError", "type": "aborted" } }), None);
    let moves = [store, Session::abort, Session::idle];
    for major in [1, 2] {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            for delays in 0..8 {
                let mut session = Session::new(major);
                session.store(json!({}), None);
                for (place, index) in order.into_iter().enumerate() {
                    moves[index](&mut session);
                    if delays & (1 << place) != 0 {
                        session.catch_up();
                        session.let_timers_end();
                    }
                }
                session.idle();
                session.catch_up();
                session.let_timers_end();
                assert_eq!(session.prompts, 0, "OpenCode {major}, order {order:?}, delays {delays:03b}");
            }
        }
    }
}

#[test]
fn an_abort_that_the_finished_reply_does_not_show_still_counts() {
    for moves in [[Session::abort, Session::idle], [Session::idle, Session::abort], [Session::idle, Session::idle]] {
        let mut session = Session::new(1);
        session.store(finished(), None);
        moves.iter().for_each(|make| make(&mut session));
        session.catch_up();
        session.let_timers_end();
        assert_eq!(session.prompts, 0);
    }
}

#[test]
fn a_job_that_dies_without_waking_its_session_has_the_stop_judged_once() {
    let mut session = Session::new(2);
    session.event("shell.created", json!({ "info": { "id": "job" } }));
    session.store(finished(), Some("job"));
    session.idle();
    session.catch_up();
    session.event("session.execution.succeeded", json!({}));
    session.catch_up();
    session.let_timers_end();
    let records = |session: &Session| session.plugin.workspace().store.recent_records("s").unwrap().len();
    assert_eq!(records(&session), 0);

    (0..2).for_each(|_| session.event("shell.exited", json!({ "id": "job" })));
    assert_eq!(session.timers.len(), 1);
    session.let_timers_end();
    assert_eq!(records(&session), 1);
}
