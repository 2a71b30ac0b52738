//! From falling due to the end of the turn.

use std::collections::HashSet;

use followthrough_reminders::Timer;
use followthrough_runtime::Event;
use followthrough_runtime::mail::{Mailbox, Scope, Status};
use followthrough_transcript::{Ending, Reminder, Step, ToolCall};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use sqlx::query;

use crate::rig::{Rig, START, assert_has};

const HOUR: i64 = 3600;

fn failure() -> Ending {
    Ending::Failed("quota spent".into())
}

#[test]
fn a_one_time_reminder_is_queued_runs_and_goes() {
    let mut rig = Rig::new(json!(true));
    let id = rig.add(json!({ "type": "one-time" }));
    assert!(!rig.run_after(59));
    rig.pass(1);
    assert_eq!((rig.statuses(), &rig.record(&id)["status"]), (vec![json!("queued")], &json!("paused")));
    let text = rig.deliver().unwrap();
    assert_eq!(
        Reminder::read(&text),
        Some(Reminder { id: &id, due: START + 60_000, is_monitor: false, prompt: "Check CI." })
    );
    assert_eq!(rig.statuses(), ["running"]);
    rig.stop(Vec::new(), Ending::Finished);
    assert_eq!((rig.record(&id), rig.toasts().as_str()), (Value::Null, "Reminder \"CI\" is running."));
    assert!(!rig.run_after(60));
}

#[test]
fn slow_turns_and_typing_neither_move_nor_end_a_schedule() {
    let mut rig = Rig::new(json!({ "notifications": { "enabled": false } }));
    let id = rig.add(json!({}));
    for slot in 2..5 {
        rig.pass(if slot == 2 { 63 } else { 20 });
        rig.deliver().unwrap();
        rig.pass(40);
        rig.say("And another thing.");
        rig.stop(Vec::new(), failure());
        assert_eq!(
            (&rig.record(&id)["time"]["nextExecution"], rig.statuses()),
            (&json!(START + slot * 60_000), vec![json!("active")])
        );
    }
    assert_eq!(rig.toasts(), "");
}

#[test]
fn a_sleep_through_ten_intervals_gives_one_prompt_and_a_notice() {
    let mut rig = Rig::new(json!(true));
    rig.add(json!({}));
    assert!(rig.run_after(659));
    assert!(!rig.run_after(1) && !rig.run_after(59) && rig.run_after(1));
    assert_has(&rig.toasts(), "was missed from");
}

#[test]
fn what_is_over_an_hour_late_is_kept_and_told() {
    let mut rig = Rig::new(json!(true));
    let once = rig.add(json!({ "type": "one-time" }));
    rig.add(json!({ "interval_seconds": 24 * HOUR, "at": "2027-01-15T08:05Z" }));
    rig.mailbox = None;
    rig.pass(120);
    rig.open();
    assert!(!rig.run_after(2 * HOUR));
    let note = rig.say("Good morning.").unwrap();
    assert_has(&note, "is paused. It was missed on");
    assert_has(&note, "It next runs on");
    assert_eq!(rig.say("Yes."), None);
    rig.tool("reminderresume", json!({ "reminder_id": once })).unwrap();
    assert!(rig.run_after(0));
    assert_eq!(rig.statuses(), ["active"]);
}

#[test]
fn a_prompt_waits_for_any_turn_but_not_for_a_closed_host() {
    let mut rig = Rig::new(json!(true));
    rig.add(json!({}));
    (0..20).for_each(|_| rig.pass(600));
    assert!(rig.run_after(0) && !rig.run_after(1));
    assert_has(&rig.toasts(), "waited 3 h 10 min for its session");

    rig.pass(60);
    rig.mailbox = None;
    rig.pass(2 * HOUR);
    assert_has(&rig.toasts(), "expired before that session was opened");
}

#[test]
fn failures_pause_only_in_a_row_and_name_their_cause() {
    let mut rig = Rig::new(json!({ "max_consecutive_failures": 2 }));
    rig.add(json!({}));
    for (ending, status) in [(failure(), "active"), (Ending::Interrupted, "active"), (failure(), "active")] {
        rig.pass(60);
        rig.deliver().unwrap();
        rig.stop(Vec::new(), ending);
        assert_eq!(rig.statuses(), [status]);
    }
    // This turn outlasts its interval, so the next prompt is waiting when it fails.
    rig.pass(60);
    rig.deliver().unwrap();
    rig.pass(60);
    rig.stop(Vec::new(), failure());
    assert_has(&rig.toasts(), "is paused. The provider failed: quota spent (failure 2 in a row)");
    assert!(!rig.run_after(60));
}

#[test]
fn a_one_time_reminder_that_fails_or_is_cut_off_can_be_run_again() {
    let mut rig = Rig::new(json!(true));
    let id = rig.add(json!({ "type": "one-time" }));
    rig.pass(60);
    rig.answer_letter(&Status::undo_pending());
    rig.pass(1);
    assert_has(&rig.toasts(), "is paused. Its prompt was not delivered. A prompt would have made your /undo final.");
    rig.tool("reminderresume", json!({ "reminder_id": id })).unwrap();
    rig.pass(1);
    rig.deliver().unwrap();
    rig.open();
    rig.pass(1);
    rig.pass(10);
    assert_has(&rig.toasts(), "is paused. The agent's program ended during its turn");
    assert!(!rig.run_after(60));
}

#[test]
fn a_turn_that_a_dead_host_had_begun_is_not_ended_by_the_next_hosts() {
    let mut rig = Rig::new(json!(true));
    rig.add(json!({ "type": "one-time" }));
    rig.pass(60);
    rig.answer_letter(&Status::Delivered).unwrap();
    rig.pass(1);
    rig.say("Where were we?");
    rig.stop(Vec::new(), Ending::Finished);
    assert_has(&rig.toasts(), "is paused. The agent's program ended during its turn");
}

#[test]
fn run_limits_and_end_dates_end_it() {
    for terms in [json!({ "max_runs": 3 }), json!({ "until": "2027-01-15T08:03:30Z" })] {
        let mut rig = Rig::new(json!(true));
        rig.add(terms);
        assert_eq!((0..6).filter(|_| rig.run_after(60)).count(), 3);
        assert!(rig.statuses().is_empty());
        assert_has(&rig.toasts(), "has had its last run");
    }
}

#[test]
fn a_model_that_keeps_scheduling_itself_is_stopped_until_the_user_speaks() {
    let mut rig = Rig::new(json!({ "max_unattended_runs": 4 }));
    let next = json!({ "type": "one-time", "interval_seconds": 30 });
    let (mut id, mut runs) = (rig.add(next.clone()), 0);
    while {
        rig.pass(30);
        rig.deliver().is_some()
    } {
        let at_once = json!({ "type": "one-time", "at": jiff::Timestamp::from_millisecond(rig.now() + 1000).unwrap().to_string() });
        assert_has(&rig.try_add(at_once).unwrap_err(), "at least 30 s ahead");
        (id, runs) = (rig.add(next.clone()), runs + 1);
        rig.stop(Vec::new(), Ending::Finished);
    }
    assert_eq!(runs, 4);
    assert_has(&rig.toasts(), "ran 4 times within a day with no message from you");
    assert_has(&rig.tool("reminderresume", json!({ "reminder_id": id })).unwrap_err(), "Only the user");
    rig.say("Go on.");
    rig.tool("reminderresume", json!({ "reminder_id": id })).unwrap();
    assert!(rig.run_after(1));
}

#[test]
fn a_monitor_may_only_check() {
    let mut rig = Rig::new(json!(true));
    rig.add(json!({ "execution": "monitor" }));
    assert!(rig.run_after(60));
    assert_eq!(rig.toasts(), "");
    rig.pass(60);
    rig.deliver().unwrap();
    assert_has(&rig.try_add(json!({ "action_prompt": "Fix CI." })).unwrap_err(), "A monitor schedules nothing");
    let edit =
        ToolCall { name: "write".into(), input: json!({ "filePath": "a.js", "content": "1" }), ..ToolCall::default() };
    rig.stop(vec![Step::Tool(edit)], Ending::Finished);
    assert_has(&rig.toasts(), "is paused. A monitor is only to check, and it edited a file");
}

#[test]
fn a_pause_or_a_removal_takes_a_waiting_prompt_back() {
    let undoings: [fn(&Rig, &str); 4] = [
        |rig, id| drop(rig.tool("reminderpause", json!({ "reminder_id": id, "reason": "Later." })).unwrap()),
        |rig, id| drop(rig.tool("reminderremove", json!({ "reminder_id": id })).unwrap()),
        |rig, _| rig.report(Event::Deleted),
        |rig, id| std::fs::remove_file(rig.path(&format!("{id}.json"))).unwrap(),
    ];
    for undo in undoings {
        let mut rig = Rig::new(json!(true));
        let id = rig.add(json!({}));
        rig.pass(60);
        undo(&rig, &id);
        assert!(!rig.run_after(1) && !rig.run_after(60));
    }
}

#[test]
fn a_host_with_reminders_off_takes_none_and_a_deleted_session_ends_them() {
    let mut rig = Rig::new(json!(true));
    let (id, workspace) = (rig.add(json!({})), rig.runtime.workspace.clone());
    rig.pass(60);
    let other =
        Mailbox::open(&workspace.environment, &workspace.store, "scripted", &workspace.directory, Scope::Project);
    rig.mailbox = Some(other.unwrap());
    assert!(!rig.run_after(1));
    rig.open();
    rig.answer_letter(&Status::session_deleted()).unwrap();
    rig.pass(1);
    assert_eq!(rig.record(&id), Value::Null);
    assert_has(&rig.toasts(), "is removed, because its session no longer exists");
}

#[test]
fn a_worker_that_died_before_posting_is_made_good() {
    let mut rig = Rig::new(json!(true));
    rig.add(json!({ "type": "one-time" }));
    rig.pass(60);
    rig.runtime.workspace.store.write(query("DELETE FROM letters")).unwrap();
    assert!(rig.run_after(5) && !rig.run_after(60));
}

#[test]
fn a_fixed_time_runs_once_on_each_day_when_the_clocks_change() {
    for (from, expected) in [
        ("2027-03-27T00:00", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]),
        ("2027-10-30T00:00", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]),
    ] {
        let mut rig = Rig::new(json!(true));
        let id = rig.add(json!({ "cron": "30 2 * * *", "at": from, "time_zone": "Europe/Berlin" }));
        for slot in expected {
            rig.pass((rig.record(&id)["time"]["nextExecution"].as_i64().unwrap() - rig.now()) / 1000);
            assert_has(&rig.deliver().unwrap(), &format!("due 2027-{slot}:00Z"));
            rig.stop(Vec::new(), Ending::Finished);
        }
    }
}

#[test]
fn a_daily_or_weekly_time_stays_by_the_clock_when_the_clocks_change() {
    for (days, expected) in [(1, ["03-27T08:05", "03-28T07:05"]), (7, ["03-27T08:05", "04-03T07:05"])] {
        let mut rig = Rig::new(json!(true));
        let terms =
            json!({ "interval_seconds": days * 24 * HOUR, "at": "2027-03-27T09:05", "time_zone": "Europe/Berlin" });
        let id = rig.add(terms);
        for slot in expected {
            rig.pass((rig.record(&id)["time"]["nextExecution"].as_i64().unwrap() - rig.now()) / 1000);
            assert_has(&rig.deliver().unwrap(), &format!("due 2027-{slot}:00Z"));
            rig.stop(Vec::new(), Ending::Finished);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_occurrence_is_sent_twice_whatever_happens(steps in prop::collection::vec((0..10, 0..90i64), 20..70)) {
        let mut rig = Rig::new(json!({ "max_consecutive_failures": 2 }));
        let ids = [json!({}), json!({ "type": "one-time" }), json!({ "cron": "*/2 * * * *", "max_runs": 3 })].map(|terms| rig.add(terms));
        let mut sent = HashSet::new();
        for (step, number) in steps {
            let id = &ids[number as usize % ids.len()];
            match step {
                0 => rig.timer = Timer::default(),
                1 => rig.mailbox = None,
                2 => rig.open(),
                3 => rig.stop(Vec::new(), if number % 2 == 0 { failure() } else { Ending::Finished }),
                4 => drop(rig.tool("reminderpause", json!({ "reminder_id": id, "reason": "Wait." }))),
                5 => drop((rig.say("Go on."), rig.tool("reminderresume", json!({ "reminder_id": id })))),
                6 => rig.pass(number * 100),
                _ => {
                    rig.pass(number + 1);
                    let paused: Vec<_> = rig.entries().into_iter().filter(|entry| entry.to_json()["status"] == "paused").collect();
                    if let Some(text) = rig.deliver() {
                        prop_assert!(paused.iter().all(|entry| !text.contains(entry.id())));
                        prop_assert!(sent.insert(text));
                    }
                }
            }
        }
    }
}
