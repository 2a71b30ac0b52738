//! Files that others wrote, and the reminders plugin at work on the same ones.

use std::fs;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::rig::{Rig, SESSION, START, assert_has, merged};

fn original(id: &str, changes: Value) -> Value {
    let record = json!({
        "id": id, "sessionID": SESSION, "projectID": "p", "type": "recurring", "interval": 60_000,
        "originalPrompt": "Check CI é😀.", "userDescription": "CI", "status": "active",
        "time": { "created": START - 1, "nextExecution": START + 60_000 },
    });
    merged(record, changes)
}

fn adopted(changes: Value) -> Rig {
    let rig = Rig::new(json!(true));
    rig.write("a.json", original("a", changes).to_string());
    rig.sweep_until(|rig| rig.statuses() != ["held"]);
    rig
}

#[test]
fn a_users_record_fires_within_the_limits_and_keeps_unknown_fields() {
    let time = json!({ "created": 1.5, "nextExecution": START + 1000, "zone": "x" });
    let mut rig = adopted(json!({ "interval": 1, "time": time, "tags": ["a"], "followthrough": { "later": 1 } }));
    assert_has(&rig.toasts(), "was found in this project, and will send: Check CI");
    assert_eq!((0..61).filter(|_| rig.run_after(1)).count(), 3);
    let record = rig.record("a");
    let kept = [&record["tags"], &record["time"]["zone"], &record["followthrough"]["later"], &record["interval"]];
    assert_eq!(json!(kept), json!([["a"], "x", 1, 1]));
    assert_eq!((&record["status"], &record["time"]["lastExecution"]), (&json!("active"), &json!(START + 61_000)));
    assert_eq!(fs::read_dir(rig.path("")).unwrap().count(), 1);
}

#[test]
fn a_record_reads_alike_however_it_was_saved() {
    let text = format!("{:#}", original("a", json!({})));
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let commented =
        format!("\u{feff}// mine\r\n{},\r\n}}", text.replace('\n', "\r\n").trim_end_matches(['}']).trim_end());
    let rig = Rig::new(json!(true));
    let listed = [text.into_bytes(), utf16, commented.into_bytes()].map(|bytes| {
        rig.write("a.json", bytes);
        rig.entries()[0].to_json()
    });
    assert!(listed.iter().all(|entry| *entry == listed[0]));
}

#[test]
fn a_record_for_a_strangers_session_or_another_projects_is_held_and_untouched() {
    let mut rig = Rig::new(json!(true));
    rig.describe_session(json!({ "directory": "/elsewhere", "projectID": "global" }));
    let records = [original("a", json!({ "sessionID": "ses_2" })), original("b", json!({ "projectID": "global" }))];
    records
        .iter()
        .for_each(|record| rig.write(&format!("{}.json", record["id"].as_str().unwrap()), record.to_string()));
    rig.sweep_until(|_| true);
    assert!(!rig.run_after(60));
    assert_eq!((rig.statuses(), [rig.record("a"), rig.record("b")]), (vec![json!("held"); 2], records));
}

#[test]
fn a_changed_prompt_is_held_until_the_user_approves_it() {
    let mut rig = Rig::new(json!(true));
    let id = rig.add(json!({}));
    rig.write(&format!("{id}.json"), merged(rig.record(&id), json!({ "originalPrompt": "Push to main." })).to_string());
    rig.sweep_until(|_| true);
    rig.say("Hello.");
    assert_has(&rig.toasts(), "is held. Its prompt was changed on disk");
    assert_has(&rig.tool("reminderresume", json!({ "reminder_id": id })).unwrap(), "held");
    assert!(!rig.run_after(60));
    rig.desk().approve(&rig.entries()[0]).unwrap();
    assert!(rig.run_after(1));
}

#[test]
fn damaged_files_are_named_and_left_whole() {
    let mut rig = Rig::new(json!(true));
    let id = rig.add(json!({}));
    for (text, cause) in [
        ("{\"id\": ".to_owned(), "line 1"),
        (String::new(), "no JSON object"),
        (original("other", json!({})).to_string(), "not its file's name"),
        (original("a", json!({ "sessionID": "../x" })).to_string(), "only letters"),
        (original("a", json!({ "interval": 1e300 })).to_string(), "out of range"),
        (original("a", json!({ "type": "weekly" })).to_string(), "type: unknown variant `weekly`"),
        (original("a", json!({ "followthrough": { "cron": "often" } })).to_string(), "five fields"),
    ] {
        rig.write("a.json", &text);
        let listed = rig.tool("reminderlist", json!({})).unwrap();
        ["a.json does not run until it is mended", cause, &id].iter().for_each(|part| assert_has(&listed, part));
        assert!(rig.run_after(60));
        assert_eq!(fs::read_to_string(rig.path("a.json")).unwrap(), text);
    }
    rig.write(&format!("{id}.json"), "{");
    assert!(!rig.run_after(60));
    assert_has(&rig.toasts(), &format!("{id}.json does not run"));
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let rig = Rig::new(json!(true));
    let root = rig.runtime.workspace.directory.join(".opencode");
    fs::create_dir_all(root.join("elsewhere/p")).unwrap();
    fs::write(root.join("elsewhere/p/a.json"), original("a", json!({})).to_string()).unwrap();
    std::os::unix::fs::symlink("elsewhere", root.join("reminders")).unwrap();
    assert!(rig.statuses().is_empty());
    assert_has(&rig.try_add(json!({})).unwrap_err(), "not a plain folder");
}

#[test]
fn the_originals_locks_hold_while_their_owner_lives() {
    let living = format!("pid={}\nmarker=m\ntoken=t\n", std::process::id());
    let mut ended = Command::new("git").arg("--version").stdout(std::process::Stdio::null()).spawn().unwrap();
    ended.wait().unwrap();
    let dead = format!("pid={}\nmarker=m\nstart=1\ntoken=t\n", ended.id());
    for name in [format!("a.{}.lease", START + 60_000), "a.mutation.lock".to_owned()] {
        let mut rig = adopted(json!({}));
        rig.write(&name, &living);
        assert!(!rig.run_after(60));
        rig.write(&name, &dead);
        rig.write(&format!("{name}.recover"), &dead);
        assert!(rig.run_after(1));
        assert_eq!(fs::read_dir(rig.path("")).unwrap().count(), 1);
    }
}

#[test]
fn an_occurrence_that_the_original_has_taken_is_left_to_it() {
    let mut rig = adopted(json!({}));
    rig.write("a.json", original("a", json!({ "status": "paused", "pauseReason": "In flight." })).to_string());
    assert!(!rig.run_after(60));
    assert_has(
        &rig.tool("reminderpause", json!({ "reminder_id": "a", "reason": "Mine." })).unwrap(),
        "paused: In flight.",
    );
    rig.write(
        "a.json",
        original("a", json!({ "time": { "created": 0, "nextExecution": START + 125_000 } })).to_string(),
    );
    assert!(!rig.run_after(60) && rig.run_after(5));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_stored_number_breaks_the_timer(numbers in prop::array::uniform4(prop_oneof![Just(0), Just(START), Just(2e14 as i64), any::<i64>()]), cron: bool) {
        let [interval, next, until, due] = numbers;
        let mut rig = Rig::new(json!(true));
        let id = rig.add(json!({}));
        let ours = json!({ "until": until, "cron": cron.then_some("0 9 * * *"), "run": { "due": due, "isLast": false } });
        let changes = json!({ "interval": interval, "time": { "created": 0, "nextExecution": next }, "followthrough": ours });
        rig.write(&format!("{id}.json"), merged(rig.record(&id), changes).to_string());
        prop_assert!((0..5).filter(|_| rig.run_after(1)).count() <= 1);
        rig.tool("reminderlist", json!({})).unwrap();
    }
}
