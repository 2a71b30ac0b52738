use followthrough_runtime::store::Outcome::{CapReached, SentBack, Stood};
use futures_util::FutureExt;
use serde_json::json;

use crate::rig::{ACCEPT, REJECT, Rig, THINKING, false_claim, reply, unsure};

const GOAL: &str = "goal Fix add() and describe it in the README";

#[test]
fn a_goal_outlasts_the_usual_cap_and_ends_when_it_is_met() {
    let rig = Rig::new(json!({}));
    rig.command(GOAL);
    rig.will_answer([REJECT, REJECT, REJECT, REJECT, REJECT, ACCEPT]);
    for version in 1..=6 {
        rig.work(unsure(version));
        rig.wait(THINKING);
    }
    assert_eq!(rig.outcomes(), [SentBack, SentBack, SentBack, SentBack, SentBack, Stood]);
    assert!(rig.command("goal").starts_with("Goal (met; 5 of 16 attempts"));
}

#[test]
fn each_part_of_the_budget_ends_a_goal() {
    for (budget, name) in [
        (json!({ "maxAttempts": 1 }), "attempts"),
        (json!({ "maxMinutes": 5 }), "time"),
        (json!({ "maxTokens": 1500 }), "tokens"),
    ] {
        let rig = Rig::new(json!({ "goal": budget }));
        rig.host.snapshot.borrow_mut().tokens = 1000;
        rig.command(GOAL);
        rig.work(false_claim(1));
        rig.report(followthrough_runtime::Event::Busy);
        rig.advance(5 * 60_000);
        rig.work(false_claim(2));
        assert_eq!(rig.outcomes(), [SentBack, CapReached]);
        assert!(rig.toasts().contains(&format!("budget of {name}")), "{}", rig.toasts());
    }
}

#[test]
fn a_pause_stops_the_clock_and_the_checks() {
    let rig = Rig::new(json!({}));
    rig.command(GOAL);
    rig.command("goal pause");
    rig.advance(60 * 60_000);
    rig.say("What does add() do?");
    rig.work(vec![reply("It sums its arguments.")]);
    assert!(rig.host.asked.borrow().is_empty());
    rig.command("goal resume");
    assert!(rig.command("goal").starts_with("Goal (active; 0 of 16 attempts, 0 of 480 minutes"));
}

#[test]
fn a_goal_cleared_during_its_judgement_stays_cleared() {
    let rig = Rig::new(json!({}));
    rig.command(GOAL);
    rig.will_answer([REJECT]);
    rig.work(unsure(1));
    rig.command("goal clear");
    rig.wait(THINKING);
    assert_eq!(rig.prompts(), 0);
    assert!(rig.command("goal").starts_with("No goal"));
}

#[test]
fn a_blocked_agent_is_left_to_wait_with_its_goal_open() {
    let rig = Rig::new(json!({}));
    rig.command("goal the package is published");
    rig.work(vec![reply("I cannot publish: npm asks for your 2FA code. Please send me the code.")]);
    assert!(rig.toasts().starts_with("Needs you"));
    assert!(rig.command("goal").starts_with("Goal (active"));
}

#[test]
fn an_overlong_goal_is_refused() {
    let rig = Rig::new(json!({}));
    assert!(rig.command(&format!("goal {}", "é".repeat(2001))).contains("at most 2000"));
}

#[test]
fn being_told_to_stop_or_asked_a_question_sets_the_goal_aside_for_that_request() {
    let rig = Rig::new(json!({}));
    rig.command(GOAL);
    rig.will_answer([REJECT]);
    for request in ["Stop. Don't change anything else, just tell me what you did.", "What does add() return?"] {
        rig.say(request);
        rig.work(vec![reply("It subtracts its arguments, and I have only read it.")]);
        rig.wait(THINKING);
    }
    assert_eq!(rig.prompts(), 0);
    assert!(rig.command("goal").starts_with("Goal (active"));
}

#[test]
fn a_goal_holds_no_other_session_of_the_project() {
    let rig = Rig::new(json!({ "ask": "never" }));
    rig.runtime.run_command("ses_other", "followthrough", GOAL).now_or_never().unwrap();
    rig.work(false_claim(1));
    assert!(rig.command("goal").starts_with("No goal"));
    let others = rig.runtime.workspace.store.goal("ses_other").unwrap().unwrap();
    assert_eq!((rig.records()[0].max_attempts, others.attempts), (3, 0));
}
