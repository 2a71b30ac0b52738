use std::fs;

use followthrough_editor::Outcome;
use followthrough_runtime::Event;
use futures_util::FutureExt;
use pollster::block_on;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::rig::{PLAN, Rig, SESSION};

fn edited(text: impl Into<String>) -> Outcome {
    Outcome::Edited(text.into())
}

#[test]
fn only_an_explicit_act_approves() {
    let rig = Rig::new();
    for (outcome, told) in [
        (Outcome::Declined, "did not approve"),
        (Outcome::Unchanged, "did not approve"),
        (Outcome::Failed("The editor crashed.".into()), "not approved. The editor crashed."),
        (edited(" \n"), "rejected the plan"),
        (edited(format!("Rejected.\n{PLAN}Too risky.\n")), "+Too risky."),
        (edited(format!("{PLAN}APPROVED\n")), "has not approved"),
        (edited(format!("Approved if you add tests\n{PLAN}")), "has not approved"),
        (edited("APPROVED\n"), "has not approved"),
    ] {
        let result = rig.review(PLAN, outcome);
        assert!(result.contains(told) && !rig.is_handed_over(), "{result}");
    }
    assert!(rig.call("plan_review", json!({ "plan": PLAN })).starts_with("Nobody is at a terminal"));
    assert!(!rig.is_handed_over());
    assert!(rig.review(PLAN, Outcome::Confirmed).contains("build agent, on p/default"));
    assert!(rig.is_handed_over());
}

#[test]
fn closing_the_editor_approves_for_those_who_opt_for_it() {
    let rig = Rig::with(json!({ "approveUnchanged": true }));
    assert!(rig.review(PLAN, Outcome::Unchanged).starts_with("The user approved the plan."));
    assert_eq!(rig.host.orders.borrow()[0]["confirms"], false);
}

#[test]
fn a_first_line_approves_with_edits_unless_the_agent_wrote_it() {
    let rig = Rig::new();
    for planted in [format!("APPROVED\n{PLAN}"), format!("Title\r\n approved \r\n{PLAN}")] {
        assert!(rig.review(&planted, edited(format!("approved\n{PLAN}3. Test.\n"))).contains("has not approved"));
    }
    assert!(!rig.is_handed_over());
    let result = rig.review(PLAN, edited(format!("\napproved\n\n{PLAN}3. Test with ```sh.\n")));
    assert!(result.contains("with edits") && result.contains("````diff") && !result.contains("+approved"), "{result}");
    assert!(rig.review(PLAN, edited(format!("APPROVE\n{PLAN}"))).starts_with("The user approved the plan. "));
}

#[test]
fn an_approval_that_cannot_switch_tells_both_what_to_do() {
    let rig = Rig::new();
    rig.host.refuses_hand_over.set(true);
    assert!(rig.review(PLAN, Outcome::Confirmed).contains("Change nothing yet"));
    assert!(rig.host.toasts.take()[0].contains("the switch failed: no such session. Switch to the build agent"));
    let rig = Rig::with(json!({ "buildAgent": "maker" }));
    assert!(rig.review(PLAN, Outcome::Confirmed).contains("no agent named maker"));
    assert!(!rig.is_handed_over());
}

#[test]
fn bad_calls_open_no_editor() {
    let rig = Rig::new();
    for (input, told) in [
        (json!({}), "`plan` is required"),
        (json!({ "plan": ["a"] }), "Change `plan`"),
        (json!({ "plan": "a", "file": "b" }), "Remove the unknown field `file`"),
        (json!("a"), "must be a JSON object"),
        (json!({ "plan": "a".repeat((1 << 20) + 1) }), "over 1 MiB"),
    ] {
        let result = rig.call("plan_review", input);
        assert!(result.contains(told), "{result}");
    }
    rig.host.snapshot.borrow_mut().turn.is_child = true;
    assert!(rig.review(PLAN, Outcome::Confirmed).starts_with("Only the plan agent"));
    rig.host.snapshot.borrow_mut().turn.is_child = false;
    rig.host.snapshot.borrow_mut().speaker.agent = Some("build".into());
    assert!(rig.review(PLAN, Outcome::Confirmed).starts_with("Only the plan agent"));
    assert!(rig.host.orders.borrow().is_empty());
}

#[test]
fn an_open_review_is_the_only_one_and_outlasts_typing_but_not_an_interrupt() {
    let (rig, input) = (Rig::new(), json!({ "plan": PLAN }));
    rig.host.stays_open.set(true);
    let mut first = Box::pin(rig.runtime.call_tool(SESSION, "plan_review", &input));
    block_on(rig.runtime.dispatch(SESSION, Event::Input));
    assert!((&mut first).now_or_never().is_none());
    assert!(rig.review(PLAN, Outcome::Confirmed).contains("already open"));
    block_on(rig.runtime.dispatch(SESSION, Event::Input));
    assert!((&mut first).now_or_never().is_none());
    block_on(rig.runtime.dispatch(SESSION, Event::Interrupted));
    assert!(block_on(first).is_err() && !rig.is_handed_over());
    rig.host.stays_open.set(false);
    assert!(rig.review(PLAN, Outcome::Confirmed).contains("approved the plan"));
}

#[test]
fn after_an_interrupt_the_command_opens_the_plan_that_was_last_submitted() {
    let (rig, input) = (Rig::new(), json!({ "plan": PLAN }));
    rig.review("An earlier plan", Outcome::Declined);
    rig.host.stays_open.set(true);
    assert!(rig.runtime.call_tool(SESSION, "plan_review", &input).now_or_never().is_none());
    rig.host.stays_open.set(false);
    rig.command("plan-review", "");
    assert_eq!(rig.host.orders.borrow()[2]["plan"], PLAN);
}

#[test]
fn the_command_opens_the_waiting_plan_then_the_newest_file() {
    let rig = Rig::new();
    let opened = || rig.host.orders.borrow().last().unwrap()["plan"].clone();
    fs::write(rig.home.path().join("notes.md"), "").unwrap();
    assert!(rig.command("plan-review", "").ends_with("Markdown files here: notes.md."));
    assert!(rig.command("plan-review", "notes.md").contains("is empty"));
    assert!(rig.command("plan-review", ".").contains("not a regular file"));

    let plans = rig.home.path().join("docs/plans");
    fs::create_dir_all(plans.join("completed")).unwrap();
    let utf16: Vec<u8> = "\u{feff}Caché\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(plans.join("new.md"), utf16).unwrap();
    fs::write(plans.join("completed/done.md"), "Done").unwrap();
    fs::File::create(plans.join("old.md")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();

    rig.call("plan_review", json!({ "plan": PLAN }));
    rig.host.outcome.replace(Some(Outcome::Confirmed));
    assert!(rig.command("plan-review", "").contains("being built on p/default"));
    assert_eq!(opened(), PLAN);
    rig.host.outcome.replace(Some(edited("Cache\n")));
    let request = rig.command("plan-review", "");
    assert!(request.starts_with("To the agent: This is about the plan in docs") && request.contains("-Caché\n+Cache"));
}

#[test]
fn a_host_that_asks_itself_hears_only_of_edits() {
    let rig = Rig::new();
    let proposed = |outcome| {
        rig.host.outcome.replace(outcome);
        block_on(rig.runtime.dispatch(SESSION, Event::PlanProposed(PLAN.into()))).concat()
    };
    assert!(proposed(Some(edited(format!("{PLAN}3. Test.\n")))).contains("+3. Test."));
    for outcome in [None, Some(Outcome::Unchanged), Some(Outcome::Failed("No editor.".into()))] {
        assert_eq!(proposed(outcome), "");
    }
    assert_eq!(rig.host.toasts.take(), ["No editor."]);
    assert!(!rig.is_handed_over());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn deleting_lines_never_approves(lines in prop::collection::vec(("(APPROVED|approve\\.|Step| |é`)", any::<bool>()), 1..8)) {
        let plan: String = lines.iter().map(|(line, _)| format!("{line}\n")).collect();
        let kept: String = lines.iter().filter(|(_, is_kept)| *is_kept).map(|(line, _)| format!("{line}\n")).collect();
        let rig = Rig::new();
        rig.review(&plan, edited(kept));
        prop_assert!(!rig.is_handed_over());
    }
}
