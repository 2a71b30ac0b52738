//! An order for the terminal, with the clock and the terminals played by hand.

use std::rc::Rc;

use async_trait::async_trait;
use followthrough_opencode::Plugin;
use followthrough_runtime::{Feature, Result, Runtime, ToolSpec};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Asker;

#[async_trait(?Send)]
impl Feature for Asker {
    fn tools(&self) -> Vec<ToolSpec> {
        vec![ToolSpec { name: "ask", description: "Asks", input: json!({}) }]
    }

    async fn call_tool(&self, runtime: &Rc<Runtime>, session: &str, _: &str, _: &Value) -> Result<String> {
        Ok(json!(runtime.host.ask_terminal(session, json!("order")).await?).to_string())
    }
}

struct Stage {
    plugin: Plugin,
    told: Vec<Value>,
    timer: Value,
    result: Value,
    _home: TempDir,
}

impl Stage {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let setup = json!({ "major": 2, "directory": home.path(), "environment": { "HOME": home.path() }, "argv": [], "isMainThread": true });
        let plugin = Plugin::new(&setup.to_string(), |_| vec![Rc::new(Asker)]).unwrap();
        let mut stage = Self { plugin, told: Vec::new(), timer: Value::Null, result: Value::Null, _home: home };
        stage.send(json!({ "type": "hook", "id": 1, "name": "tool", "data": { "sessionID": "s", "name": "ask" } }));
        stage
    }

    fn send(&mut self, message: Value) {
        for output in serde_json::from_str::<Vec<Value>>(&self.plugin.send(&message.to_string()).unwrap()).unwrap() {
            match output["method"].as_str() {
                Some("tellTerminals") => self.told.push(output["input"].clone()),
                Some("sleep") => self.timer = output["id"].clone(),
                _ if output["type"] == "done" && output["id"] == 1 => self.result = output["value"].clone(),
                _ => {}
            }
        }
    }

    fn tick(&mut self, seconds: u32) {
        (0..seconds).for_each(|_| self.send(json!({ "type": "result", "id": self.timer })));
    }

    fn report(&mut self, kind: &str, terminal: &str) {
        let data = json!({ "kind": kind, "ticket": self.told[0]["ticket"], "terminal": terminal, "value": terminal });
        self.send(json!({ "type": "hook", "id": 2, "name": "terminal", "data": data }));
    }

    fn kinds(&self) -> Vec<&str> {
        self.told.iter().map(|message| message["kind"].as_str().unwrap()).collect()
    }
}

#[test]
fn an_editor_that_is_open_for_an_hour_is_one_editor_in_one_terminal() {
    let mut stage = Stage::new();
    stage.report("claim", "first");
    stage.report("claim", "second");
    for _ in 0..1800 {
        stage.tick(2);
        stage.report("alive", "first");
    }
    assert_eq!(
        (stage.kinds(), &stage.told[1]["terminal"], &stage.result),
        (vec!["offer", "open"], &json!("first"), &Value::Null)
    );
    stage.report("done", "first");
    assert_eq!((stage.kinds()[2], &stage.result["text"]), ("close", &json!("\"first\"")));
}

#[test]
fn a_claim_that_comes_too_late_opens_nothing() {
    let mut stage = Stage::new();
    stage.tick(3);
    stage.report("claim", "late");
    assert_eq!((stage.kinds(), &stage.result["text"]), (vec!["offer", "offer", "offer", "close"], &json!("null")));
}

#[test]
fn a_terminal_that_falls_silent_fails_the_call() {
    let mut stage = Stage::new();
    stage.report("claim", "first");
    stage.tick(15);
    assert!(stage.result["throw"].as_str().unwrap().contains("terminal has closed"));
}

#[test]
fn an_interrupt_closes_the_editor() {
    let mut stage = Stage::new();
    stage.report("claim", "first");
    let data = json!({ "type": "session.execution.interrupted", "data": { "sessionID": "s" } });
    stage.send(json!({ "type": "hook", "id": 2, "name": "event", "data": data }));
    assert_eq!(stage.kinds(), ["offer", "open", "close"]);
}
