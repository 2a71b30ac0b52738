use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use followthrough_runtime::Workspace;
use followthrough_runtime::directories::Launch;
use followthrough_worktree::script::{Script, Shell};
use followthrough_worktree::terminal::Terminal;
use serde_json::json;

use crate::{Scratch, says};

const ODD: &str = "a \"b\" 'c' $(d) `e` \\ é;\n!f";

#[test]
fn a_line_passes_text_as_it_is_and_holds_no_secret() {
    let scratch = Scratch::new();
    let program = scratch.program("the host", r#"printf '%s|' "$PWD" "$@" "$SECRET""#);
    let launch = Launch::new([program.to_str().unwrap(), ODD]).with_task("--prompt", Some(ODD));
    let launch = Launch { password: Some(("SECRET", "hunter2 '$x".to_owned())), ..launch };
    let script = Script::new(&scratch.environment, Shell::Posix, &scratch.main, &launch).unwrap();
    let expected = format!("{}|{ODD}|--prompt|{ODD}|hunter2 '$x|", scratch.main.display());
    assert_eq!(scratch.sh(&scratch.home, &script.line), expected);

    let saved = script.save(&scratch.environment).unwrap();
    assert_eq!(scratch.sh(&scratch.home, &format!("sh {}", saved.display())), expected);
    assert!(!fs::read_to_string(&saved).unwrap().contains("hunter2"));
    for path in [saved.clone(), saved.with_file_name("password"), saved.with_file_name("task")] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn powershell_gets_its_own_quoting() {
    let scratch = Scratch::empty("app");
    let launch = Launch::new(["opencode", "$x"]);
    let script = Script::new(&scratch.environment, Shell::PowerShell, Path::new(r"C:\Bo's ’app"), &launch).unwrap();
    assert_eq!(script.line, r"Set-Location -LiteralPath 'C:\Bo''s ’’app' -ErrorAction Stop; & 'opencode' '$x'");
}

#[test]
fn each_terminal_has_its_command_line() {
    let scratch = Scratch::empty("app");
    let at_hand = |names: &[&str], system| {
        Terminal::at_hand(
            &scratch.environment.with(names.iter().map(|name| ((*name).to_owned(), "0".to_owned()))),
            system,
        )
    };
    assert_eq!(at_hand(&["ZELLIJ", "TMUX"], "macos"), [Terminal::Tmux, Terminal::Zellij, Terminal::MacOs]);
    assert_eq!([at_hand(&[], "linux"), at_hand(&["SSH_CONNECTION"], "macos"), at_hand(&["TMUX"], "windows")], [[]; 3]);

    let script = Script::new(&scratch.environment, Shell::Posix, &scratch.main, &Launch::new(["opencode"])).unwrap();
    let program = script.save(&scratch.environment).unwrap();
    let (layout, program) = (program.with_file_name("tab.kdl"), program.display());
    let line = |terminal: Terminal| terminal.command(&scratch.environment, &script, "fix").unwrap().join(" ");
    assert_eq!(line(Terminal::Tmux), format!("tmux new-window -d -n fix -- /bin/sh {program}"));
    assert_eq!(line(Terminal::MacOs), format!("open -a Terminal {program}"));
    assert_eq!(line(Terminal::Zellij), format!("zellij action new-tab --name fix --layout {}", layout.display()));
    says(fs::read_to_string(layout).unwrap(), &format!("args \"{program}\""));
}

#[test]
fn the_originals_file_turns_the_feature_on_and_names_the_server() {
    let scratch = Scratch::empty("app");
    let load = |options| Workspace::open(scratch.environment.clone(), scratch.main.clone(), &options).config;
    let server = |options| load(options).options.worktree.server(&scratch.environment);
    assert!(followthrough_worktree::feature(&load(json!({})).options).is_none());
    assert_eq!(server(json!({ "worktree": true })), None);

    fs::create_dir_all(scratch.home.join(".config/opencode")).unwrap();
    let file = "\u{feff}{\r\n// Mine\r\n\"serverUrl\": \"\", \"serverPassword\": \"hunter2\", \"other\": 1,}";
    fs::write(scratch.home.join(".config/opencode/worktree.json"), file).unwrap();
    let config = load(json!({}));
    assert!(config.options.worktree.enabled && config.notices.is_empty());
    assert!(!format!("{config:?}").contains("hunter2"));
    assert_eq!(server(json!({})).as_deref(), Some("http://127.0.0.1:4096"));
    assert_eq!(
        server(json!({ "worktree": { "serverUrl": "http://box.invalid/" } })).as_deref(),
        Some("http://box.invalid")
    );

    let wrong =
        load(json!({ "worktree": { "serverUrl": "http://me:hunter2@box.invalid", "serverPassword": 271_828 } }))
            .notices;
    assert!(wrong.len() == 2 && !wrong.concat().contains("hunter2") && !wrong.concat().contains("271828"), "{wrong:?}");
    fs::write(scratch.main.join(".followthrough.jsonc"), r#"{"worktree": {"serverPort": 9}}"#).unwrap();
    says(load(json!({})).notices.concat(), "followthrough trust");
}
