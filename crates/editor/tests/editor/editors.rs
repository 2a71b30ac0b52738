//! Which editor is chosen, and with which arguments.

use followthrough_editor::{Outcome, Progress};

use crate::desk::{APPENDS, Desk, READS, RUNS_PANE, edited, failure, settle};

fn editor_call(desk: &Desk) -> String {
    assert_eq!(desk.review(), edited());
    desk.calls().pop().unwrap().rsplit_once('|').unwrap().0.into()
}

#[test]
fn the_order_is_visual_editor_micro_nano_vi() {
    let mut desk = Desk::with_editor(APPENDS);
    failure(desk.set(&[("EDITOR", "")]).review(), "No editor was found");
    for name in ["vi", "nano", "micro"] {
        assert_eq!(editor_call(desk.program(name, APPENDS)), name);
    }
    assert_eq!(editor_call(desk.set(&[("EDITOR", "edit"), ("VISUAL", " ")])), "edit");
    assert_eq!(editor_call(desk.set(&[("VISUAL", "nano")])), "nano");
}

#[test]
fn the_value_is_split_like_shell_words_and_nothing_in_it_is_run() {
    let mut desk = Desk::with_editor(APPENDS);
    desk.program("vi", APPENDS).program("my editor", APPENDS);
    let unquoted = desk.home.join("bin/my editor").display().to_string();
    for (value, call) in [
        (r#"edit -c 'set ft=markdown' "it's" '$(id)' ''"#, "edit|-c|set ft=markdown|it's|$(id)|"),
        ("'my editor' -n", "my editor|-n"),
        (&unquoted, "my editor"),
        ("~/bin/edit -n", "edit|-n"),
        ("./bin/edit", "edit"),
        ("edit 'unclosed", "vi"),
    ] {
        assert_eq!(editor_call(desk.set(&[("EDITOR", value)])), call);
    }
}

#[test]
fn a_missing_editor_is_named_and_nothing_opens() {
    let mut desk = Desk::with_editor(APPENDS);
    failure(desk.set(&[("VISUAL", "nvim -p")]).review(), "`nvim` was not found. Install it, or correct VISUAL");
    assert!(desk.calls().is_empty() && desk.temporary_files().is_empty());
}

#[test]
fn a_graphical_editor_gets_its_wait_flag_once_and_no_pane() {
    let originals = ["code", "code-insiders", "cursor", "cursor-bin", "subl", "sublime_text"];
    let others = [("code --wait", "code|--wait"), ("code -n --", "code|-n|-w|--"), ("gvim", "gvim|-f")];
    let cases = originals.map(|name| (name, format!("{name}|-w")));
    for (value, call) in cases.into_iter().chain(others.map(|(value, call)| (value, call.into()))) {
        let mut desk = Desk::with_editor("");
        desk.set(&[("EDITOR", value)]).program(value.split(' ').next().unwrap(), APPENDS);
        assert_eq!(editor_call(&desk), call);
        assert_eq!(desk.calls().len(), 1);
    }
}

#[test]
fn after_a_graphical_editor_the_question_looks_for_a_terminal() {
    let mut desk = Desk::new();
    desk.set(&[("EDITOR", "code")]).program("code", READS);
    assert_eq!(settle(&mut desk.start(true)), Progress::NeedsTerminal);
    desk.wait_until_tidy();

    // This pane is no terminal, so its yes was there before the question.
    desk.set(&[("WEZTERM_PANE", "7")]).program("wezterm", &format!("echo y | {{ {RUNS_PANE}; }}"));
    assert_eq!(settle(&mut desk.start(true)), Progress::Done(Outcome::Declined));
    assert_eq!(desk.programs_called(), ["code", "code", "wezterm"]);
    desk.wait_until_tidy();
}

#[test]
fn a_graphical_editor_that_fails_is_quoted() {
    let mut desk = Desk::new();
    desk.set(&[("EDITOR", "code")]).program("code", "echo 'cannot open display' >&2; exit 1");
    failure(desk.review(), "`code` exited with status 1 (cannot open display)");
}
