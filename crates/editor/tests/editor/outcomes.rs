//! What each way of leaving the editor comes to, and what is left behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use followthrough_editor::{MAX_PLAN_BYTES, Outcome, Progress, Review};

use crate::desk::{APPENDS, Desk, PLAN, READS, STAYS, edited, failure, finish, kept_file, signal, until};

#[test]
fn a_plan_that_was_read_and_left_is_unchanged() {
    let desk = Desk::with_editor(&format!(r#"pwd -P >"$HOME/directory"; {READS}"#));
    assert_eq!(desk.review(), Outcome::Unchanged);
    assert_eq!(desk.wait_for("directory"), desk.home.to_str().unwrap());
    assert!(desk.temporary_files().is_empty());
}

#[test]
fn saving_in_another_form_is_no_edit() {
    let desk = Desk::with_editor(&format!(r#"cp "$HOME/saved" "$1.new"; mv "$1.new" "$1"; : >"$1~"; {READS}"#));
    let windows = format!("\u{feff}{}\r\n", PLAN.replace('\n', "\r\n"));
    fs::write(desk.home.join("saved"), windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(desk.review(), Outcome::Unchanged);
    assert!(desk.temporary_files().is_empty());
}

#[test]
fn an_emptied_plan_is_an_edit() {
    assert_eq!(Desk::with_editor(r#": >"$1""#).review(), Outcome::Edited(String::new()));
}

#[test]
fn a_bad_end_is_a_failure_and_asks_nothing() {
    for (editor, cause) in [
        ("exit 3", "exited with status 3"),
        ("kill -s KILL $$", "was ended by signal 9"),
        ("exec no-such-interpreter", "could not be run"),
        (r#"rm "$1""#, "was deleted"),
    ] {
        let desk = Desk::with_editor(editor);
        assert!(!failure(finish(desk.start(true)), cause).contains("kept"));
        assert!(desk.temporary_files().is_empty());
    }
}

#[test]
fn what_was_saved_before_a_failure_is_kept_and_named() {
    for (end, cause) in [
        ("exit 1", "status 1"),
        ("kill -s KILL 0", "its pane was closed"),
        (r#"yes | head -c 1100000 >>"$1""#, "limit of 1 MiB"),
        (r#"printf '\0' >>"$1""#, "not text"),
    ] {
        let desk = Desk::with_editor(&format!("{APPENDS}; {end}"));
        assert!(fs::read_to_string(kept_file(&failure(desk.review(), cause))).unwrap().contains("Ship it"));
    }
}

#[test]
fn an_editor_that_does_not_wait_is_no_reading() {
    let desk = Desk::with_editor("");
    // On a stalled machine even this editor can take a second.
    let outcome = (0..10).map(|_| desk.review()).find(|outcome| *outcome != Outcome::Unchanged);
    // It is asked about, and this pane has no keyboard.
    assert_eq!(outcome, Some(Outcome::Declined));
    assert_eq!(finish(desk.start(false).allowing_scripts()), Outcome::Unchanged);
}

#[test]
fn an_editor_that_survives_its_pane_is_ended() {
    let desk = Desk::with_editor(&format!(r#"trap '' HUP TERM; echo $PPID >"$HOME/wrapper.pid"; {STAYS}"#));
    let review = desk.start(true);
    let editor = desk.wait_for("editor.pid");
    signal("HUP", &desk.wait_for("wrapper.pid"));
    failure(finish(review), "its pane was closed");
    desk.wait_for_end_of(&editor);
    desk.wait_until_tidy();
}

#[test]
fn files_are_private_and_dropping_closes_the_editor() {
    let desk = Desk::with_editor(STAYS);
    let review = desk.start(true);
    let editor = desk.wait_for("editor.pid");
    for path in desk.temporary_files().iter().filter(|path| path.is_dir() || path.extension() == Some("md".as_ref())) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert_eq!(review.saved_edits(), None);
    drop(review);
    desk.wait_for_end_of(&editor);
    desk.wait_until_tidy();
}

#[test]
fn dropping_keeps_what_was_saved() {
    let desk = Desk::with_editor(&format!("{APPENDS}; {STAYS}"));
    let review = desk.start(true);
    let editor = desk.wait_for("editor.pid");
    let path = review.saved_edits().unwrap().to_owned();
    drop(review);
    desk.wait_for_end_of(&editor);
    assert_eq!(Outcome::Edited(desk.kept_text()), edited());
    assert!(path.exists());
}

#[test]
fn edits_stay_on_disk_until_the_caller_has_them() {
    let desk = Desk::with_editor(APPENDS);
    let mut review = desk.start(true);
    until("the edit", || review.saved_edits().map(drop));
    until("the outcome", || {
        assert!(review.saved_edits().is_some());
        (review.poll() == Progress::Done(edited())).then_some(())
    });
    assert!(desk.temporary_files().is_empty());
}

#[test]
fn dropping_at_any_moment_leaves_nothing() {
    let desk = Desk::with_editor("exec sleep 600");
    for delay in 0..12 {
        let review = desk.start(true);
        std::thread::sleep(std::time::Duration::from_millis(delay));
        drop(review);
    }
    desk.wait_until_tidy();
}

#[test]
fn a_window_outlives_its_review_and_a_later_save_is_kept() {
    let mut desk = Desk::new();
    let lines = format!(r#"echo >"$HOME/open"; until [ -e "$HOME/quit" ]; do sleep 0.1; done; {APPENDS}"#);
    let review = desk.set(&[("EDITOR", "code")]).program("code", &lines).start(true);
    desk.wait_for("open");
    drop(review);
    fs::write(desk.home.join("quit"), "").unwrap();
    assert_eq!(Outcome::Edited(desk.kept_text()), edited());
}

#[test]
fn plans_that_cannot_be_reviewed_open_nothing() {
    let mut desk = Desk::with_editor(r#"echo b >"$1""#);
    let review = |desk: &Desk, plan: &str| finish(Review::start(&desk.environment, &desk.home, plan, false));
    failure(review(&desk, " \n"), "The plan is empty");
    failure(review(&desk, &"a".repeat(MAX_PLAN_BYTES + 1)), "limit of 1 MiB");
    assert!(desk.calls().is_empty());
    assert_eq!(review(&desk, &"a".repeat(MAX_PLAN_BYTES)), Outcome::Edited("b\n".into()));
    failure(desk.set(&[("TMPDIR", "/no/such/folder")]).review(), "Set TMPDIR");
}
