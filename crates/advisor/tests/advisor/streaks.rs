//! When the advisor is consulted unasked.

use std::sync::atomic::{AtomicUsize, Ordering};

use followthrough_runtime::{Event, FinishedCall};
use followthrough_transcript::{FEEDBACK_MARKER, ToolCall, ToolStatus};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn shell(command: &str, exit: i32) -> ToolCall {
    ToolCall { name: "bash".into(), input: json!({ "command": command }), exit: Some(exit), ..ToolCall::default() }
}

/// Capitals fail: a test, an edit, a change with a test, a timeout, an unknown tool and the advisor itself.
fn finished(letter: char) -> FinishedCall {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let tool = |name: &str, status| ToolCall {
        name: name.into(),
        input: json!({ "filePath": "a.js", "todos": [] }),
        status,
        ..ToolCall::default()
    };
    let call = match letter {
        'T' => shell("npm test", 1),
        'E' => tool("edit", ToolStatus::Failed),
        'C' => shell("sed -i s/-/+/ src/sum.js && npm test", 1),
        'S' => ToolCall { exit: None, output: "Command exceeded timeout of 5 ms.".into(), ..shell("make", 0) },
        'U' => tool("invalid", ToolStatus::Completed),
        'A' => tool("advisor", ToolStatus::Failed),
        't' => shell("npm test", 0),
        'e' => tool("edit", ToolStatus::Completed),
        'r' => tool("read", ToolStatus::Completed),
        'l' => tool("todowrite", ToolStatus::Completed),
        'g' => shell("grep -r add src", 1),
        _ => tool("bash", ToolStatus::Refused),
    };
    let id = SERIAL.fetch_add(1, Ordering::Relaxed).to_string();
    FinishedCall { step: id.clone(), id, call }
}

impl Rig {
    fn begin_reporting(&self, calls: Vec<FinishedCall>) -> Rc<RefCell<Option<Vec<String>>>> {
        self.begin(async |runtime| runtime.dispatch(SESSION, Event::ToolFinished(calls)).await)
    }

    fn added_to(&self, calls: Vec<FinishedCall>) -> String {
        let additions = self.begin_reporting(calls);
        self.wait(5);
        additions.take().unwrap().concat()
    }

    /// The calls, with `!` after each that brought advice.
    fn play(&self, calls: &str) -> String {
        let mark = |letter| if self.added_to(vec![finished(letter)]).contains(ADVICE) { "!" } else { "" };
        calls.chars().filter(|letter| *letter != '!').map(|letter| format!("{letter}{}", mark(letter))).collect()
    }
}

#[test]
fn only_failures_in_a_row_make_a_streak() {
    for calls in [
        "TTT!TTT",
        "TSU!",
        "TTtTT",
        "TTrTT",
        "TeTeTeTt",
        "CCCC",
        "CTT!",
        "gggg",
        "nnnn",
        "AAAA",
        "TgTnlAT!",
        "ErErE!",
        "TTT!tTTT!tTTT",
    ] {
        assert_eq!(rig(json!(true)).play(calls), calls);
    }
}

#[test]
fn a_search_that_finds_nothing_is_told_from_one_that_fails() {
    let escalates = |(line, exit)| {
        !rig(json!({ "failureThreshold": 1 }))
            .added_to(vec![FinishedCall { call: shell(line, exit), ..finished('T') }])
            .is_empty()
    };
    for line in [
        "cd src && rg x",
        "ps | grep x",
        "git grep x && echo yes",
        "[ -f x ]",
        "make; command -v x",
        "git diff --quiet",
    ] {
        assert!(!escalates((line, 1)), "{line}");
    }
    for call in
        [("grep x missing", 2), ("make && grep x log", 1), ("grep x a | node b.js", 1), ("./test", 1), ("cd x", 1)]
    {
        assert!(escalates(call), "{call:?}");
    }
}

#[test]
fn a_repeated_report_and_parallel_calls_count_once() {
    let (rig, first) = (rig(json!(true)), finished('T'));
    let parallel = ['T'; 3].map(|letter| FinishedCall { step: "one".into(), ..finished(letter) });
    for calls in [vec![first.clone()], parallel.to_vec(), vec![first]] {
        assert_eq!(rig.added_to(calls), "");
    }
    assert!(!rig.runtime.workspace.store.path().exists());
    let text = rig.added_to(vec![finished('T')]);
    assert!(text.starts_with(FEEDBACK_MARKER) && text.contains("grants no permission"), "{text}");
}

#[test]
fn the_cap_is_for_each_request_and_outlasts_the_process() {
    let rig = rig(json!({ "failureThreshold": 1, "maxEscalations": 2 }));
    let streak = vec![finished('T')];
    assert!(rig.added_to(streak.clone()).contains(ADVICE));
    // As for the next hook on Claude Code, which reads the same calls again.
    rig.report(Event::Input);
    assert_eq!(rig.added_to(streak), "");
    assert_eq!(rig.play("tTtT"), "tT!tT");
    rig.say("Try again.");
    assert_eq!(rig.play("T"), "T!");
}

#[test]
fn advice_in_flight_is_discarded_when_the_session_moves_on() {
    let acts: [fn(&Rig); 5] = [
        |rig| rig.say("Leave it."),
        |rig| rig.report(Event::Interrupted),
        |rig| rig.report(Event::Stopped),
        |rig| drop(rig.command("off")),
        |rig| rig.runtime.workspace.store.set_off(SESSION, true).unwrap(),
    ];
    for act in acts {
        let rig = rig(json!({ "failureThreshold": 1 }));
        let additions = rig.begin_reporting(vec![finished('T')]);
        act(&rig);
        rig.wait(5);
        assert_eq!((additions.take().unwrap(), rig.prompts()), (vec![], 0));
        assert!(rig.consult_after(vec![]).0.starts_with(ADVICE));
    }
}

#[test]
fn off_holds_for_a_session_s_subagents_and_zero_turns_escalation_off() {
    let subagent = rig(json!(true));
    subagent.host.snapshot.borrow_mut().parent = Some("parent".into());
    subagent.runtime.workspace.store.set_off("parent", true).unwrap();
    for rig in [subagent, rig(json!({ "maxEscalations": 0 }))] {
        assert_eq!((rig.play("TTT"), rig.host.asked.borrow().len()), ("TTT".into(), 0));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn advice_comes_at_the_threshold_of_each_streak_up_to_the_cap(calls in "[TTSUtegn]{0,30}", threshold in 1..4_usize) {
        let played = rig(json!({ "failureThreshold": threshold })).play(&calls);
        let failures = |text: &str| text.matches(char::is_uppercase).count();
        let due: Vec<_> = played.split(['t', 'e']).filter(|run| failures(run) >= threshold).take(2).collect();
        prop_assert_eq!(played.matches('!').count(), due.len());
        prop_assert!(due.iter().all(|run| run.split_once('!').is_some_and(|(before, _)| failures(before) == threshold)));
    }
}
