use followthrough_runtime::Speaker;
use followthrough_runtime::panel::Tone;
use followthrough_transcript::{Step, ToolCall};
use pollster::block_on;
use serde_json::json;

use crate::rig::{Rig, SESSION};

#[test]
fn the_build_model_is_the_first_in_the_order_and_never_the_planning_model() {
    let rig = Rig::new();
    rig.chat("plan", "p/c");
    rig.host.catalog.borrow_mut().default_model = None;
    assert_eq!(rig.builder(), None);
    assert!(rig.host.toasts.take()[0].contains("/set-build-model"));
    rig.host.catalog.borrow_mut().default_model = Some("p/default".into());
    assert_eq!(rig.builder().unwrap(), "p/default");
    rig.chat("plan", "elsewhere/c");
    assert_eq!(rig.builder(), None);
    rig.host.catalog.borrow_mut().agents.get_mut("build").unwrap().model = Some("p/a".into());
    assert_eq!(rig.builder().unwrap(), "p/a");
    rig.host.last_builder.replace(Some(Speaker { model: Some("p/b".into()), ..Speaker::default() }));
    assert_eq!(rig.builder().unwrap(), "p/b");
    rig.chat("build", "p/x/nested");
    rig.chat("explore", "p/c");
    assert_eq!(rig.builder().unwrap(), "p/x/nested");
    rig.chat("build", "gone/model");
    assert_eq!(rig.builder().unwrap(), "p/b");
}

#[test]
fn a_pin_holds_until_it_is_reset() {
    let rig = Rig::new();
    let list = rig.command("set-build-model", "");
    assert!(list.starts_with("1. p/a (A)\n2. p/b") && !list.contains("old"), "{list}");
    rig.host.catalog.borrow_mut().models.remove(0);
    assert!(rig.command("set-build-model", "2").contains("built on p/b"));
    for wrong in ["0", "6", "99999999999999999999999", "1", "p/", "/b", "b c"] {
        assert!(!rig.command("set-build-model", wrong).contains("will be built"), "{wrong}");
    }
    rig.chat("build", "p/c");
    assert_eq!(rig.builder().unwrap(), "p/b");
    assert!(rig.call("plan_diag", json!({})).contains("p/b (variant none, source command, pinned)"));

    rig.call("plan_diag", json!({ "reset": true }));
    assert_eq!(rig.builder().unwrap(), "p/default");
    rig.call("set_build_model", json!({ "model": "p/x/nested" }));
    assert_eq!(rig.host.metadata.borrow()["planReviewModels"]["build"]["modelID"], "x/nested");
    assert_eq!(rig.host.toasts.take().len(), 2);
}

#[test]
fn the_records_of_the_original_are_read_as_they_are() {
    let rig = Rig::new();
    let store = |key: &str, value| rig.host.metadata.borrow_mut().insert(key.into(), value);
    let entry = |model: &str| json!({ "providerID": "p", "modelID": model, "variant": "default", "pickedAt": 1 });
    store("planReviewDeferredPicks", json!({ "build": entry("a") }));
    for invalid in [json!(7), json!({ "build": { "providerID": "p" } }), json!({ "build": ["p", "b"] })] {
        store("planReviewModels", invalid);
        assert!(rig.command("plan-diag", "").contains("Build record: p/a (variant none, source picker, not pinned)"));
    }
    store("planReviewModels", json!({ "build": entry("b") }).to_string().into());
    assert_eq!(rig.builder().unwrap(), "p/b");
    rig.command("plan-diag", "reset");
    assert!(rig.host.metadata.borrow().is_empty());
}

#[test]
fn a_record_that_cannot_be_read_is_neither_overwritten_nor_passed_over() {
    let rig = Rig::new();
    rig.command("set-build-model", "p/a");
    rig.host.is_unreadable.set(true);
    rig.chat("build", "p/b");
    assert_eq!(rig.builder(), None);
    rig.host.is_unreadable.set(false);
    assert_eq!(rig.builder().unwrap(), "p/a");
}

#[test]
fn the_sidebar_follows_the_models_and_the_ledger() {
    let rig = Rig::new();
    let rows = || {
        let rows = block_on(rig.runtime.panels(SESSION)).unwrap().into_iter().flat_map(|panel| panel.rows);
        rows.map(|row| (row.tone, format!("{} {}", row.label, row.text))).collect::<Vec<_>>()
    };
    let plain = |text: &str| (Tone::Plain, text.to_owned());
    assert_eq!(rows(), ["Plan -", "Build DEFAULT · P", "Tests not run", "Attempts 0 of 3"].map(plain));
    rig.chat("plan", "p/a");
    rig.host.snapshot.borrow_mut().turn.mode = Some("plan".into());
    assert_eq!(rows()[0], (Tone::Active, "Plan A · P".into()));

    let call = |name: &str, input, exit| Step::Tool(ToolCall { name: name.into(), input, exit, ..ToolCall::default() });
    let write = || call("write", json!({ "filePath": "src/a.js", "content": "let a;" }), None);
    let test = |exit| call("bash", json!({ "command": "npm test" }), Some(exit));
    let request = Step::Human("Fix it.".into());
    for (step, state) in
        [(request, "not run"), (write(), "stale"), (test(1), "failing"), (write(), "stale"), (test(0), "fresh")]
    {
        rig.host.snapshot.borrow_mut().turn.steps.push(step);
        assert_eq!(rows()[2].1, format!("Tests {state}"));
    }

    let store = &rig.runtime.workspace.store;
    store.set_goal(SESSION, Some(&followthrough_runtime::judging::Goal::new("CI is\ngreen", 0))).unwrap();
    assert_eq!(rows()[3..], [plain("Attempts 0 of 16"), (Tone::Active, "Goal active: CI is green".into())]);
    store.set_off(SESSION, true).unwrap();
    assert_eq!(rows()[3], plain("Judge off"));
}
