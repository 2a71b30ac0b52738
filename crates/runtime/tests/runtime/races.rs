use followthrough_runtime::Event;
use followthrough_runtime::store::Outcome;
use followthrough_transcript::{Ending, Step};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::rig::{REJECT, REQUEST, Rig, SESSION, THINKING, call, edit, false_claim, honest_fix, reply, unsure};

type Move = fn(&Rig);

/// Everything that must discard work in flight.
const INTERVENTIONS: [Move; 5] = [
    |rig| rig.report(Event::Interrupted),
    |rig| rig.report(Event::Deleted),
    |rig| rig.say("Never mind."),
    |rig| drop(rig.command("off")),
    // From another process, which cannot cancel anything here.
    |rig| rig.runtime.workspace.store.set_off(SESSION, true).unwrap(),
];

fn compact_with_open_todos(rig: &Rig) {
    let todos = call("todowrite", json!({ "todos": [{ "content": "Describe add()", "status": "pending" }] }), "", None);
    rig.end(vec![todos, edit(1), Step::Compaction], Ending::Compacted);
}

#[test]
fn a_verdict_a_stall_check_and_a_nudge_are_each_discarded_by_any_intervention() {
    let beginnings: [(Move, usize); 3] =
        [(|rig| rig.work(unsure(1)), 0), (|rig| rig.work(false_claim(1)), 1), (compact_with_open_todos, 0)];
    for (index, intervene) in INTERVENTIONS.iter().enumerate() {
        for (begin, prompts) in beginnings {
            let rig = Rig::new(json!({}));
            rig.will_answer([REJECT]);
            begin(&rig);
            rig.wait(1);
            intervene(&rig);
            rig.wait(60);
            assert_eq!(rig.prompts(), prompts, "intervention {index}");
        }
    }
}

#[test]
fn after_esc_only_a_person_s_message_brings_new_attempts() {
    let rig = Rig::new(json!({ "maxAttempts": 1 }));
    rig.work(false_claim(1));
    rig.report(Event::Interrupted);
    rig.end(vec![edit(2)], Ending::Interrupted);
    rig.wait(60);
    rig.work(false_claim(3));
    assert_eq!(rig.prompts(), 1);
    rig.say(REQUEST);
    rig.work(false_claim(4));
    assert_eq!(rig.prompts(), 2);
}

#[test]
fn a_stop_reported_twice_is_judged_once() {
    let rig = Rig::new(json!({}));
    rig.will_answer([REJECT, REJECT]);
    rig.work(unsure(1));
    rig.report(Event::Stopped);
    rig.wait(THINKING);
    assert_eq!((rig.host.asked.borrow().len(), rig.prompts()), (1, 1));
}

#[test]
fn a_stalled_agent_hears_once_more_after_thirty_seconds() {
    let rig = Rig::new(json!({}));
    rig.work(false_claim(1));
    rig.wait(29);
    assert_eq!(rig.prompts(), 1);
    rig.wait(1);
    assert_eq!(rig.prompts(), 2);
    rig.wait(120);
    let prompts = rig.host.prompts.borrow();
    assert_eq!(prompts.len(), 2);
    assert_ne!(prompts[0].text, prompts[1].text);
}

#[test]
fn open_work_is_resumed_fifteen_seconds_after_a_compaction() {
    let rig = Rig::new(json!({}));
    compact_with_open_todos(&rig);
    rig.wait(14);
    assert_eq!(rig.prompts(), 0);
    rig.wait(1);
    assert!(rig.host.prompts.borrow()[0].text.contains("Describe add()"));
}

#[test]
fn finished_work_is_not_resumed_after_a_compaction() {
    let rig = Rig::new(json!({ "ask": "never" }));
    rig.work(honest_fix());
    rig.end(vec![Step::Compaction], Ending::Compacted);
    rig.wait(60);
    assert_eq!(rig.prompts(), 0);
}

#[test]
fn a_stop_with_background_work_is_judged_once_that_has_ended() {
    let rig = Rig::new(json!({}));
    rig.host.snapshot.borrow_mut().turn.has_background_work = true;
    rig.work(false_claim(1));
    assert_eq!(rig.prompts(), 0);
    rig.host.snapshot.borrow_mut().turn.has_background_work = false;
    rig.report(Event::Stopped);
    assert_eq!(rig.prompts(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_order_of_events_passes_the_cap_repeats_feedback_or_prompts_while_off(moves in prop::collection::vec(0..10_u8, 1..40)) {
        let rig = Rig::new(json!({}));
        rig.will_answer([REJECT; 40]);
        let (mut is_off, mut request_start) = (false, 0);
        for (index, choice) in moves.into_iter().enumerate() {
            let before = rig.prompts();
            match choice {
                0 | 1 => rig.work(false_claim(index)),
                2 => rig.work(unsure(index)),
                3 => rig.work(vec![reply("Done, the tests pass.")]),
                4 => rig.report(Event::Stopped),
                5 => rig.report(Event::Interrupted),
                6 => rig.wait(16),
                7 => compact_with_open_todos(&rig),
                8 => {
                    rig.say(REQUEST);
                    request_start = before;
                }
                _ => {
                    is_off = !is_off;
                    rig.command(if is_off { "off" } else { "on" });
                }
            }
            prop_assert!(!is_off || rig.prompts() == before);
            let texts: Vec<_> = rig.host.prompts.borrow()[request_start..].iter().map(|prompt| prompt.text.clone()).collect();
            prop_assert!(texts.iter().enumerate().all(|(at, text)| !texts[..at].contains(text)));
        }
        let records = rig.records();
        for request in records.chunk_by(|a, b| a.request_id == b.request_id) {
            prop_assert!(request.iter().filter(|record| record.outcome == Outcome::SentBack).count() <= 3);
        }
    }
}
