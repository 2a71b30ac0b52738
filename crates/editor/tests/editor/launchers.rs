//! The launchers' command lines and their order, with stand-in programs.

use std::fs;

use followthrough_editor::Progress;

use crate::desk::{APPENDS, Desk, RUNS_PANE, edited, failure, finish, settle};

const ALL: [(&str, &str); 6] = [
    ("AGTERM_SESSION_ID", "s 1"),
    ("TMUX", "/tmp/tmux,1,0"),
    ("TMUX_PANE", "%3"),
    ("ZELLIJ", "0"),
    ("KITTY_LISTEN_ON", "unix:/tmp/my kitty"),
    ("WEZTERM_PANE", "7"),
];
const GHOSTTY: [(&str, &str); 2] = [("TERM_PROGRAM", "ghostty"), ("DISPLAY", ":0")];
const AGTERM: &str = r#"[ "$2" != overlay ] || sh -c "$4""#;
const ATTACHED: &str = r#"[ "$1" != list-clients ] || exec echo 0"#;

fn desk_with(variables: &[(&str, &str)], editor: &str) -> Desk {
    let mut desk = Desk::new();
    let in_background = format!("{{ sleep 0.2; {RUNS_PANE}; }} &");
    desk.set(variables).set(&[("EDITOR", "edit")]).program("edit", editor).program("agtermctl", AGTERM);
    desk.program("tmux", &format!("{ATTACHED}; {RUNS_PANE}")).program("ghostty", r#"sh -c "${1#--command=}""#);
    desk.program("zellij", &in_background).program("kitty", &in_background).program("wezterm", &in_background);
    desk
}

/// The launcher's calls, with `...` for the wrapper's script.
fn command_lines(variables: &[(&str, &str)]) -> Vec<String> {
    let desk = desk_with(variables, APPENDS);
    assert_eq!(desk.review(), edited());
    desk.wait_until_tidy();
    let shorten = |word: &str| match word.find(". '") {
        Some(start) if word.contains("wrapper.sh") => format!("{}...", word[..start].trim_end_matches('\'')),
        _ => word.into(),
    };
    let calls = desk.calls().into_iter().filter(|call| !call.starts_with("edit|"));
    calls.map(|call| call.split('|').map(shorten).collect::<Vec<_>>().join("|")).collect()
}

#[test]
fn agterm_opens_an_overlay_and_marks_the_session() {
    let expected = |target: &str| {
        [
            format!("agtermctl|session|status|blocked|--blink|{target}"),
            format!("agtermctl|session|overlay|open|sh -c ...|{target}|--block"),
            format!("agtermctl|session|status|active|{target}"),
        ]
    };
    assert_eq!(command_lines(&ALL), expected("--target|s 1"));
    assert_eq!(command_lines(&[ALL[0], ("AGTERM_SOCKET", "/a b")]), expected("--target|s 1|--socket|/a b"));
}

#[test]
fn each_other_launcher_has_its_command_line_and_its_place_in_the_order() {
    assert_eq!(
        command_lines(&ALL[1..]),
        [
            "tmux|list-clients|-t|%3|-F|#{client_control_mode}",
            "tmux|display-popup|-E|-w|90%|-h|90%|-T|Plan review|--|sh|-c|..."
        ]
    );
    assert_eq!(
        command_lines(&ALL[3..]),
        ["zellij|run|--floating|--close-on-exit|--width|90%|--height|90%|--|sh|-c|..."]
    );
    assert_eq!(
        command_lines(&ALL[4..]),
        ["kitty|@|--to|unix:/tmp/my kitty|launch|--type=overlay|--title=Plan review|sh|-c|..."]
    );
    assert_eq!(
        command_lines(&[ALL[5], GHOSTTY[0], GHOSTTY[1]]),
        ["wezterm|cli|split-pane|--bottom|--percent|80|--pane-id|7|--|sh|-c|..."]
    );
    assert_eq!(command_lines(&GHOSTTY), ["ghostty|--command=sh -c ...|--quit-after-last-window-closed=true"]);
}

#[test]
fn launchers_that_fail_or_are_not_installed_fall_through() {
    let mut desk = desk_with(&ALL, APPENDS);
    // tmux reports success when another popup is in the way.
    desk.program("agtermctl", "exit 1").program("tmux", ATTACHED).program("kitty", "exit 1");
    fs::remove_file(desk.home.join("bin/zellij")).unwrap();
    assert_eq!(desk.review(), edited());
    let mut called = desk.programs_called();
    called.dedup();
    assert_eq!(called, ["agtermctl", "tmux", "kitty", "wezterm", "edit"]);

    let mut review = desk.program("wezterm", "exit 1").start(false);
    assert_eq!([settle(&mut review), review.poll()], [Progress::NeedsTerminal, Progress::NeedsTerminal]);
    drop(review);
    assert!(desk.temporary_files().is_empty());
}

#[test]
fn tmux_in_control_mode_gets_no_popup() {
    let mut desk = desk_with(&ALL[1..3], APPENDS);
    assert_eq!(settle(&mut desk.program("tmux", "echo 1").start(false)), Progress::NeedsTerminal);
    assert_eq!(desk.calls().len(), 1);
}

#[test]
fn an_editor_that_fails_opens_no_second_one() {
    for first in [0, 1, 3, 4] {
        let desk = desk_with(&ALL[first..], "exit 1");
        failure(desk.review(), "exited with status 1");
        assert_eq!(desk.programs_called().iter().filter(|name| *name == "edit").count(), 1);
    }
}

#[test]
fn a_pane_that_opens_after_its_launcher_has_failed_starts_no_editor() {
    let mut desk = desk_with(&ALL[4..], &format!(r#"echo >"$HOME/open"; {APPENDS}"#));
    let late = format!(r#"until [ -e "$HOME/open" ]; do sleep 0.1; done; {RUNS_PANE}; echo >"$HOME/late""#);
    assert_eq!(desk.program("kitty", &format!("{{ {late}; }} & exit 1")).review(), edited());
    desk.wait_for("late");
    assert_eq!(desk.programs_called(), ["kitty", "wezterm", "edit"]);
}

#[test]
fn a_launcher_that_hangs_is_given_up_but_an_open_editor_is_not() {
    let patient = desk_with(&ALL[3..], &format!(r#"until [ -e "$HOME/quit" ]; do sleep 0.5; done; {APPENDS}"#));
    let mut review = patient.start(false);

    let mut desk = desk_with(&ALL[3..], APPENDS);
    assert_eq!(desk.program("zellij", r#"echo $$ >"$HOME/zellij.pid"; exec sleep 600"#).review(), edited());
    assert_eq!(desk.programs_called(), ["zellij", "kitty", "edit"]);
    desk.wait_for_end_of(&desk.wait_for("zellij.pid"));

    assert_eq!(review.poll(), Progress::Waiting);
    fs::write(patient.home.join("quit"), "").unwrap();
    assert_eq!(finish(review), edited());
    assert_eq!(patient.programs_called(), ["zellij", "edit"]);
}

#[test]
fn ghostty_is_only_for_those_who_sit_at_it() {
    let elsewhere = [("TERM_PROGRAM", ""), ("SSH_CONNECTION", "192.0.2.1 1 192.0.2.2 22"), ("STY", "1.pts")];
    for change in elsewhere.into_iter().chain(cfg!(target_os = "linux").then_some(("DISPLAY", ""))) {
        let mut desk = desk_with(&GHOSTTY, APPENDS);
        assert_eq!(desk.set(&[change]).start(false).poll(), Progress::NeedsTerminal, "{change:?}");
    }
}
