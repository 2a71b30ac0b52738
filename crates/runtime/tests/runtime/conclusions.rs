use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use followthrough_runtime::{
    Conclusion, Error, Event, EventKind, Feature, Inquiry, Result, Runtime, Standing, Subject, judging,
};
use followthrough_transcript::{Ending, Reminder, Step};
use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::rig::{ACCEPT, REJECT, Rig, SESSION, THINKING, call, edit, false_claim, honest_fix, reply, unsure};

thread_local! {
    static HEARD: RefCell<Vec<Conclusion>> = const { RefCell::new(Vec::new()) };
}

struct Listener;

#[async_trait(?Send)]
impl Feature for Listener {
    fn events(&self) -> &[EventKind] {
        &[EventKind::Settled]
    }

    async fn on_event(&self, _: &Rc<Runtime>, _: &str, event: &Event) -> Result<Option<String>> {
        if let Event::Settled(conclusion) = event {
            HEARD.with_borrow_mut(|heard| heard.push(*conclusion.clone()));
        }
        Ok(None)
    }
}

fn rig(judge: Value) -> Rig {
    Rig::with(judge, |options| judging::feature(options).into_iter().chain([Rc::new(Listener) as _]).collect())
}

/// Since the last call.
fn standings() -> Vec<Standing> {
    HEARD.take().into_iter().map(|conclusion| conclusion.standing).collect()
}

fn only_conclusion() -> Conclusion {
    let [conclusion] = HEARD.take().try_into().unwrap();
    conclusion
}

#[test]
fn a_stop_that_is_sent_back_settles_when_its_retry_is_accepted() {
    let rig = rig(json!({}));
    rig.work(false_claim(1));
    rig.report(Event::Stopped);
    assert_eq!(standings(), []);
    rig.work(honest_fix());
    rig.report(Event::Stopped);
    let Conclusion { standing, headline, reply, .. } = only_conclusion();
    assert_eq!((standing, reply.as_str()), (Standing::Finished, "Fixed and described; the tests pass."));
    assert!(headline.unwrap().starts_with("Complete: npm test passed"));
}

#[test]
fn without_the_judge_each_stop_settles_at_once_and_only_once() {
    let switched_off = rig(json!({}));
    switched_off.command("off");
    for rig in [rig(json!(false)), switched_off] {
        for version in 0..2 {
            rig.work(false_claim(version));
            rig.report(Event::Stopped);
            let conclusion = only_conclusion();
            assert_eq!((conclusion.standing, conclusion.headline), (Standing::Finished, None));
            rig.say("Again.");
        }
    }
}

#[test]
fn work_that_the_judge_gives_up_on_is_unfinished() {
    let capped = rig(json!({ "maxAttempts": 1 }));
    capped.work(false_claim(1));
    capped.work(false_claim(2));
    assert_eq!(standings(), [Standing::Unfinished]);

    rig(json!({ "observe": true })).work(false_claim(1));
    assert_eq!(standings(), [Standing::Unfinished]);
}

#[test]
fn feedback_that_the_host_refuses_leaves_the_work_unfinished() {
    let rig = rig(json!({}));
    rig.host.refuses_prompts.set(true);
    rig.work(false_claim(1));
    rig.host.refuses_prompts.set(false);
    rig.wait(60);
    assert_eq!((standings(), rig.prompts()), (vec![Standing::Unfinished], 0));
}

#[test]
fn a_real_question_needs_the_user() {
    let rig = rig(json!({}));
    rig.will_answer([r#"{"decision":"stop","kind":"needs_user","reason":"Only the user has the code."}"#]);
    rig.work(vec![edit(1), reply("Στείλε μου τον κωδικό από το κινητό σου.")]);
    rig.wait(THINKING);
    assert_eq!(standings(), [Standing::NeedsUser]);
}

#[test]
fn a_wait_for_a_code_or_a_device_calls_the_user_once() {
    for words in
        ["I need your 2FA code to go on.", "I am blocked: I need you to plug in the board and press its reset button."]
    {
        let rig = rig(json!({}));
        rig.work(vec![reply(words)]);
        rig.report(Event::Stopped);
        rig.wait(120);
        assert_eq!(
            (standings(), rig.toasts().matches("Needs you").count(), rig.prompts()),
            (vec![Standing::NeedsUser], 1, 0),
            "{words}"
        );
    }
}

#[test]
fn a_model_that_fails_says_nothing_or_hangs_does_not_keep_the_stop_from_settling() {
    for answer in [Some(Err(Error::Host("HTTP 500".into()))), Some(Ok("")), None] {
        let rig = rig(json!({}));
        rig.host.answers.borrow_mut().extend(answer);
        rig.work(unsure(1));
        rig.wait(30);
        let conclusion = only_conclusion();
        assert_eq!((conclusion.standing, conclusion.is_confirmed, rig.prompts()), (Standing::Finished, false, 0));
    }
}

#[test]
fn a_broken_turn_has_failed_with_or_without_the_judge() {
    for judge in [true, false] {
        let rig = rig(json!(judge));
        rig.end(vec![reply("")], Ending::Failed("HTTP 401".into()));
        rig.report(Event::Stopped);
        let conclusion = only_conclusion();
        assert_eq!(conclusion.standing, Standing::Failed);
        assert_eq!(conclusion.headline.unwrap(), "The provider failed: HTTP 401");
        rig.end(vec![reply("First, I")], Ending::CutOff);
        assert_eq!(standings(), [Standing::Failed]);
    }
}

#[test]
fn esc_a_compaction_and_a_subagent_s_stop_call_nobody() {
    for judge in [true, false] {
        let rig = rig(json!(judge));
        rig.end(honest_fix(), Ending::Interrupted);
        rig.end(vec![Step::Compaction], Ending::Compacted);
        rig.host.snapshot.borrow_mut().turn.is_child = true;
        rig.work(honest_fix());
        assert_eq!(standings(), []);
    }
}

#[test]
fn a_stop_reported_again_while_a_model_is_asked_waits_for_the_verdict() {
    for (answer, expected) in [(ACCEPT, vec![Standing::Finished]), (REJECT, vec![])] {
        let rig = rig(json!({}));
        rig.will_answer([answer]);
        rig.work(unsure(1));
        rig.report(Event::Stopped);
        assert_eq!(standings(), []);
        rig.wait(THINKING);
        assert_eq!(standings(), expected);
    }
}

#[test]
fn input_or_esc_during_the_judgement_drops_the_announcement() {
    for event in [Event::Input, Event::Interrupted] {
        let rig = rig(json!({}));
        rig.will_answer([ACCEPT]);
        rig.work(unsure(1));
        rig.report(event);
        rig.wait(THINKING);
        rig.report(Event::Stopped);
        assert_eq!(standings(), []);
    }
}

#[test]
fn an_inquiry_discards_no_verdict() {
    let rig = rig(json!({}));
    rig.will_answer([ACCEPT]);
    rig.work(unsure(1));
    let subject = Subject::Permission { tool: "bash".into(), targets: Vec::new() };
    rig.report(Event::Asked(Box::new(Inquiry { id: "one".into(), subject, is_answerable: true })));
    rig.report(Event::Answered("one".into()));
    rig.wait(THINKING);
    assert_eq!(standings(), [Standing::Finished]);
}

#[test]
fn background_work_defers_the_announcement_to_its_end() {
    for judge in [true, false] {
        let rig = rig(json!(judge));
        rig.host.snapshot.borrow_mut().turn.has_background_work = true;
        rig.work(honest_fix());
        assert_eq!(standings(), []);
        rig.host.snapshot.borrow_mut().turn.has_background_work = false;
        rig.report(Event::Stopped);
        assert_eq!(standings(), [Standing::Finished]);
    }
}

#[test]
fn the_end_of_the_host_s_own_goal_settles_without_a_verdict() {
    let rig = rig(json!({}));
    rig.host.snapshot.borrow_mut().has_host_goal = true;
    rig.work(false_claim(1));
    assert_eq!(standings(), []);
    rig.host.snapshot.borrow_mut().has_host_goal = false;
    rig.runtime.conclude(SESSION).now_or_never().unwrap();
    assert_eq!((standings(), rig.records()), (vec![Standing::Finished], vec![]));
}

#[test]
fn a_stop_that_the_judge_could_not_read_stands_and_one_that_nobody_can_read_is_silent() {
    for (failures, expected) in [(1, vec![Standing::Finished]), (2, vec![])] {
        let rig = rig(json!({}));
        rig.host.failing_lookups.set(failures);
        rig.work(false_claim(1));
        assert_eq!(standings(), expected);
    }
}

#[test]
fn a_stop_settles_without_the_database() {
    let rig = rig(json!({}));
    rig.runtime.workspace.store.close();
    let path = rig.runtime.workspace.store.path().to_owned();
    std::fs::create_dir_all(path).unwrap();
    rig.work(false_claim(1));
    assert_eq!((standings(), rig.prompts()), (vec![Standing::Finished], 0));
}

fn remind(rig: &Rig, prompt: &str, is_monitor: bool) {
    let text = Reminder { id: "r", due: 0, is_monitor, prompt }.worded("Rules.");
    rig.host.snapshot.borrow_mut().turn.steps.push(Step::Notice(text));
    rig.say(prompt);
}

#[test]
fn a_monitor_is_not_judged_and_settles_only_with_something_to_report() {
    let rig = rig(json!({}));
    let after = |tool: &str, words: &str| vec![call(tool, json!({}), "", None), reply(words)];
    for (steps, expected) in [
        (after("read", "No change: CI is still running."), vec![]),
        (after("read", "Let me run the tests next."), vec![]),
        (after("reminderpause", "The token has expired."), vec![Standing::NeedsUser]),
        (after("read", "I am blocked: I need you to log in with `gh auth login`."), vec![Standing::NeedsUser]),
        (after("mcp__plugin__reminderremove", "CI has passed."), vec![Standing::Finished]),
    ] {
        remind(&rig, "Check CI.", true);
        rig.work(steps);
        assert_eq!(standings(), expected);
    }
    assert_eq!((rig.prompts(), rig.records().len()), (0, 0));
}

#[test]
fn an_action_is_not_held_to_the_users_goal() {
    let rig = rig(json!({}));
    rig.command("goal the README describes add()");
    remind(&rig, "Say what time it is.", false);
    rig.work(vec![reply("It is noon.")]);
    assert_eq!((standings(), rig.host.asked.borrow().len()), (vec![Standing::Finished], 0));
}

#[test]
fn a_reminder_is_held_up_until_feedback_has_been_answered_and_no_longer() {
    let rig = rig(json!({}));
    rig.work(false_claim(1));
    assert!(rig.runtime.is_occupied_with(SESSION));
    // OpenCode 2 goes on in the same execution, so it reports no new start.
    {
        let turn = &mut rig.host.snapshot.borrow_mut().turn;
        turn.steps.extend(honest_fix());
        (turn.id, turn.ending) = ("retry".into(), Ending::Finished);
    }
    rig.report(Event::Stopped);
    assert!(!rig.runtime.is_occupied_with(SESSION));
}
