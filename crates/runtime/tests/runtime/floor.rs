//! When a letter may start a turn. The scripted host always looks idle, as OpenCode 1 does between two turns.

use std::rc::Rc;

use followthrough_runtime::mail::{self, Content, Letter, Scope, Status};
use followthrough_runtime::{Event, Feature, Speaker, judging};
use serde_json::json;

use crate::rig::{ACCEPT, Home, REJECT, Rig, SESSION, THINKING, honest_fix, unsure};

struct Sender;

impl Feature for Sender {
    fn wants_mail(&self) -> bool {
        true
    }
}

fn rig() -> Rig {
    let rig = Rig::in_home(Home::new(), &json!({ "reminders": true }), |options| {
        judging::feature(options).into_iter().chain([Rc::new(Sender) as _]).collect()
    });
    rig.runtime.open_mailbox(Scope::Project);
    rig
}

/// Posts a letter, and returns a look at whether it still waits once the host has had its chance.
fn post(rig: &Rig, is_reminder: bool) -> impl Fn() -> bool {
    let (text, speaker, key) = ("Hello.".to_owned(), Speaker::default(), is_reminder.to_string());
    let content = if is_reminder { Content::Reminder { text, speaker } } else { Content::Prompt { text, speaker } };
    let workspace = &rig.runtime.workspace;
    let letter = Letter { key, address: rig.runtime.address(SESSION), expires_at: i64::MAX >> 1, content };
    mail::post(&workspace.store, &letter, 0).unwrap();
    move || {
        rig.runtime.collect_mail().unwrap();
        rig.advance(0);
        mail::status(&workspace.environment, &workspace.store, &letter.key, 0).unwrap() == Some(Status::Waiting)
    }
}

#[test]
fn a_letter_waits_for_the_verdict() {
    for is_reminder in [false, true] {
        let rig = rig();
        rig.will_answer([ACCEPT]);
        rig.work(unsure(1));
        let waits = post(&rig, is_reminder);
        assert!(waits());
        rig.wait(THINKING);
        assert_eq!((rig.records().len(), waits()), (1, false));
    }
}

#[test]
fn a_letter_does_not_slip_in_between_feedback_and_its_turn() {
    for is_reminder in [false, true] {
        let rig = rig();
        rig.will_answer([REJECT]);
        rig.work(unsure(1));
        let waits = post(&rig, is_reminder);
        rig.wait(THINKING + 1);
        assert_eq!((rig.prompts(), waits()), (1, true));
        rig.work(honest_fix());
        assert!(!waits());
    }
}

#[test]
fn a_letter_gives_the_user_s_message_five_seconds_to_start_its_turn() {
    for is_reminder in [false, true] {
        let rig = rig();
        let waits = post(&rig, is_reminder);
        rig.wait(4);
        assert!(waits());
        rig.wait(1);
        assert!(!waits());
    }
}

#[test]
fn after_esc_a_reminder_waits_a_minute_however_often_it_is_pressed_and_a_person_does_not() {
    let rig = rig();
    rig.report(Event::Interrupted);
    rig.report(Event::Busy);
    rig.report(Event::Stopped);
    rig.runtime.supersede(SESSION);
    let reminder_waits = post(&rig, true);
    assert!(!post(&rig, false)());
    rig.wait(59);
    assert!(reminder_waits());
    rig.wait(1);
    assert!(!reminder_waits());
}
