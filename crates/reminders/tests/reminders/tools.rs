//! The tools' arguments and answers.

use serde_json::json;

use crate::rig::{Rig, START, assert_has};

#[test]
fn each_refusal_says_what_to_change_and_stores_nothing() {
    let rig = Rig::new(json!({ "min_interval_seconds": 120 }));
    for (terms, fault) in [
        (json!({}), "`interval_seconds` must be at least 120"),
        (json!({ "interval_seconds": -5 }), "at least 120"),
        (json!({ "interval_seconds": 1e300 }), "under ten years"),
        (json!({ "interval_seconds": "soon" }), "Change `interval_seconds`: expected a number"),
        (json!({ "interval_seconds": 0 }), "Say when"),
        (json!({ "interval_seconds": 0, "at": "17:00" }), "To recur"),
        (json!({ "type": "weekly" }), "`one-time` or `recurring`"),
        (json!({ "action_prompt": " " }), "`action_prompt` is required"),
        (json!({ "action_prompt": "a".repeat(32_001) }), "Shorten `action_prompt`"),
        (json!({ "every": 5 }), "Remove the unknown field `every`"),
        (json!({ "cron": "* * * * * *" }), "five fields"),
        (json!({ "cron": "0,1 9 * * *" }), "runs must be 2 min apart"),
        (json!({ "cron": "0 9 30 2 *" }), "no date matches"),
        (json!({ "time_zone": "Mars/Olympus" }), "Change `time_zone`"),
        (json!({ "at": "5pm", "time_zone": "UTC" }), "It is now Fri 2027-01-15 08:00:00 UTC"),
        (json!({ "at": "01/02/2028" }), "24-hour time"),
        (json!({ "at": "2027-07-01T09:00[Mars/Olympus]" }), "24-hour time"),
        (json!({ "at": "2020-01-01" }), "`at` has passed"),
        (json!({ "interval_seconds": 600, "until": "2027-01-15T08:01Z" }), "before the first run"),
        (json!({ "interval_seconds": 600, "max_runs": 1.5 }), "whole number"),
    ] {
        assert_has(&rig.try_add(terms).unwrap_err(), fault);
    }
    rig.describe_session(json!({ "parentID": "ses_0" }));
    assert_has(&rig.try_add(json!({ "interval_seconds": 600 })).unwrap_err(), "subagent");
    assert!(rig.statuses().is_empty());
}

#[test]
fn times_are_read_in_their_zone() {
    let rig = Rig::new(json!(true));
    for (terms, minutes) in [
        (json!({ "at": "9:30" }), 30),
        (json!({ "at": "09:00" }), 24 * 60),
        (json!({ "at": "2027-01-15 10:00" }), 60),
        (json!({ "at": "2027-01-15T10:00:00-05:00" }), 7 * 60),
        (json!({ "at": "2027-01-16" }), 15 * 60),
        (json!({ "cron": "0 9 * * MON" }), 3 * 24 * 60),
        (json!({ "interval_seconds": "120", "at": "", "cron": "", "until": "", "max_runs": 0, "execution": "" }), 2),
    ] {
        let id = rig.add(crate::rig::merged(json!({ "type": "one-time", "time_zone": "Europe/Berlin" }), terms));
        assert_eq!(rig.record(&id)["time"]["nextExecution"], START + minutes * 60_000);
    }
}

#[test]
fn a_new_record_is_the_originals_and_the_answer_tells_its_terms() {
    let mut rig = Rig::new(json!(true));
    let id = rig.add(json!({ "interval_seconds": 600 }));
    let expected = json!({
        "id": id, "sessionID": "ses_1", "projectID": "p", "type": "recurring", "interval": 600_000, "execution": "action",
        "originalPrompt": "Check CI.", "userDescription": "CI", "status": "active",
        "time": { "created": START, "nextExecution": START + 600_000 },
    });
    assert_eq!(rig.record(&id), expected);
    let answer = rig.try_add(json!({ "time_zone": "Asia/Tokyo", "description": "token=abcdef123456" })).unwrap();
    assert_has(&answer, "\"token=[redacted]\"");
    assert_has(
        &answer,
        "action, recurring every 1 min; next run Fri 2027-01-15 17:01:00 JST (in 1 min).\nIt pauses after 300 runs",
    );
    rig.mailbox = None;
    assert_has(&rig.try_add(json!({ "type": "one-time" })).unwrap(), "headless");
}

#[test]
fn duplicates_and_a_full_session_are_refused_with_what_exists() {
    let rig = Rig::new(json!({ "max_reminders_per_project": 2 }));
    let id = rig.add(json!({}));
    rig.tool("reminderpause", json!({ "reminder_id": id, "reason": "Later." })).unwrap();
    let refusal = rig.try_add(json!({ "description": "Other", "action_prompt": "check  ci." })).unwrap_err();
    ["exists already", &id, "paused: Later."].iter().for_each(|part| assert_has(&refusal, part));
    rig.add(json!({ "interval_seconds": 90 }));
    assert_has(&rig.try_add(json!({ "interval_seconds": 120 })).unwrap_err(), "may have 2 reminders");
}

#[test]
fn the_same_prompt_at_other_times_is_no_duplicate() {
    let rig = Rig::new(json!(true));
    for seconds in [3600, 86_400] {
        let at = |time: &str| rig.try_add(json!({ "interval_seconds": seconds, "at": time, "time_zone": "UTC" }));
        assert!(at("09:00").is_ok() && at("17:30").is_ok());
        assert_has(&at("2027-01-20T09:00").unwrap_err(), "exists already");
    }
}

#[test]
fn unused_fields_may_hold_any_blank() {
    let rig = Rig::new(json!(true));
    for blank in [json!(""), json!(0), json!("0"), json!(false)] {
        let id = rig.add(json!({ "at": blank, "cron": blank, "time_zone": blank, "until": blank, "max_runs": blank }));
        assert_eq!(rig.record(&id)["time"]["nextExecution"], START + 60_000);
        rig.tool("reminderremove", json!({ "reminder_id": blank, "description_pattern": "CI" })).unwrap();
    }
}

#[test]
fn no_loose_pattern_removes_several() {
    let rig = Rig::new(json!(true));
    for name in ["Deploy of the API", "Deploy of the site", "CI", "Backup"] {
        rig.add(json!({ "description": name, "action_prompt": format!("Check {name}.") }));
    }
    let remove =
        |pattern: &str| rig.tool("reminderremove", json!({ "description_pattern": pattern, "reminder_id": "" }));
    for (pattern, fault) in
        [("", "Give `reminder_id`"), ("e", "No reminder matches"), ("the", "Several"), ("check", "Several")]
    {
        assert_has(&remove(pattern).unwrap_err(), fault);
    }
    assert_has(&rig.tool("reminderremove", json!({ "reminder_id": "../x" })).unwrap_err(), "has that id");
    assert_eq!(["DEPLOY", "ci"].map(|pattern| remove(pattern).unwrap().lines().count()), [2, 1]);
    assert_has(&rig.tool("reminderlist", json!({})).unwrap(), "- \"Backup\"");
}
