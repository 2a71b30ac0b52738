//! Real vim in real terminals. An outer tmux plays the user's screen and keyboard, and this program plays the host.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;
use std::{env, fs};

use followthrough_editor::{Outcome, Progress, Review};
use followthrough_runtime::Environment;

use crate::desk::{APPENDS, Desk, PLAN, READS, STAYS, edited, failure, signal, until};

const QUESTION: &str = "The plan is unchanged. Approve it and start building? [y/N]";
const PLAN_ON_SCREEN: &str = "1. Add a cache";
const APPEND_IN_VIM: &str = ":call append(4, '3. Ship it')\r";
const SHELL: &str = "env PS1=ready: bash --noprofile --norc";

#[test]
#[ignore = "the host that the other tests start"]
fn host() {
    let Ok(name) = env::var("REVIEW") else { return };
    let environment = Environment::new(env::vars());
    let write = |file: &str, text: String| fs::write(environment.home().join(file), text + "\n").unwrap();
    write("host.pid", std::process::id().to_string());
    let mut review = Review::start(&environment, &environment.home(), PLAN, true);
    let outcome = until("the review", || match review.poll() {
        _ if environment.home().join("drop").exists() => Some(Outcome::Failed("dropped".into())),
        Progress::Waiting => None,
        Progress::NeedsTerminal => {
            write("took-terminal", String::new());
            review.take_terminal();
            None
        }
        Progress::Done(outcome) => Some(outcome),
    });
    drop(review);
    write(&name, serde_json::to_string(&outcome).unwrap());
}

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Nothing,
    Tmux,
    Zellij,
    Kitty,
}

struct Screen {
    desk: Desk,
    inside: Inside,
    reviews: usize,
    display: Option<Child>,
}

impl Screen {
    fn open(inside: Inside) -> Self {
        let mut desk = Desk::new();
        let path = format!("{}:{}", desk.home.join("bin").display(), installed_programs());
        let root = desk.root.path().display().to_string();
        desk.set(&[("PATH", &path), ("LANG", "C.UTF-8"), ("EDITOR", "vim -u NONE -i NONE -N"), ("SHELL", "/bin/sh")]);
        desk.set(&[
            ("SOCKETS", &root),
            ("ZELLIJ_SOCKET_DIR", &root),
            ("HOST", env::current_exe().unwrap().to_str().unwrap()),
        ]);
        desk.program("review", r#"REVIEW=$1 exec "$HOST" --ignored --exact terminals::host >/dev/null </dev/null"#);
        let mut screen = Self { desk, inside, reviews: 0, display: None };
        let program = match inside {
            Inside::Nothing => SHELL.into(),
            Inside::Tmux => format!(r#"tmux -f /dev/null -S "$SOCKETS/inner" new-session {SHELL}"#),
            Inside::Zellij => screen.prepare_zellij(),
            Inside::Kitty => screen.prepare_kitty(),
        };
        let line = format!("unset TMUX TMUX_PANE; exec {program}");
        screen.tmux("outer", &["new-session", "-d", "-x", "200", "-y", "40", &line]);
        screen.see("ready:");
        screen
    }

    fn prepare_zellij(&mut self) -> String {
        let shell = self.desk.root.path().join("shell");
        std::os::unix::fs::symlink(self.desk.program("shell", &format!("exec {SHELL}")).home.join("bin/shell"), &shell)
            .unwrap();
        let config = format!(
            "default_shell {shell:?}\nshow_startup_tips false\nshow_release_notes false\ndefault_mode \"locked\"\n"
        );
        fs::write(self.desk.home.join("zellij.kdl"), config).unwrap();
        fs::write(self.desk.home.join("bare.kdl"), "layout { pane; }").unwrap();
        r#"zellij --config "$HOME/zellij.kdl" --session test --new-session-with-layout "$HOME/bare.kdl""#.into()
    }

    fn prepare_kitty(&mut self) -> String {
        let number = fs::File::create(self.desk.home.join("display")).unwrap();
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-nolisten", "tcp"]).stdout(number).stderr(Stdio::null());
        self.display = Some(server.spawn().unwrap());
        let display = format!(":{}", self.desk.wait_for("display"));
        self.desk.set(&[("DISPLAY", &display)]);
        let window = "-o remember_window_size=no -o initial_window_width=100c -o initial_window_height=12c";
        format!(r#"kitty -o allow_remote_control=yes {window} --listen-on "unix:$SOCKETS/kitty" {SHELL}"#)
    }

    fn run(&self, program: &str, first: &[&str], rest: &[&str]) -> String {
        let mut command = self.desk.environment.command(program);
        let output = command.args(first).args(rest).current_dir(self.desk.root.path()).stdin(Stdio::null()).output();
        String::from_utf8_lossy(&output.unwrap().stdout).into()
    }

    fn tmux(&self, server: &str, arguments: &[&str]) -> String {
        let socket = self.desk.root.path().join(server);
        self.run("tmux", &["-u", "-f", "/dev/null", "-S", socket.to_str().unwrap()], arguments)
    }

    fn kitty(&self, arguments: &[&str]) -> String {
        self.run("kitty", &["@", "--to", &format!("unix:{}/kitty", self.desk.root.path().display())], arguments)
    }

    fn text(&self) -> String {
        match self.inside {
            Inside::Kitty => self.kitty(&["get-text"]),
            _ => self.tmux("outer", &["capture-pane", "-p"]),
        }
    }

    fn see(&self, text: &str) {
        until(text, || self.text().contains(text).then_some(()));
    }

    fn press(&self, keys: &str) {
        match self.inside {
            Inside::Kitty => self.kitty(&["send-text", &keys.replace('\\', r"\\")]),
            _ => self.tmux("outer", &["send-keys", "-l", keys]),
        };
    }

    /// On a cleared screen, so that no earlier question is taken for this review's.
    fn start(&mut self, prefix: &str) {
        self.reviews += 1;
        self.press(&format!("printf '\\033[H\\033[2J%s-%s\\n' cleared {}\r", self.reviews));
        self.see(&format!("cleared-{}", self.reviews));
        self.press(&format!("{prefix} review outcome-{}\r", self.reviews));
    }

    fn start_vim(&mut self) {
        self.start("");
        self.see(PLAN_ON_SCREEN);
    }

    fn read_and_press(&mut self, keys: &str) {
        self.start_vim();
        sleep(Duration::from_millis(1100));
        self.press(keys);
        self.see(QUESTION);
    }

    fn outcome(&self) -> Outcome {
        let outcome = self.desk.wait_for(&format!("outcome-{}", self.reviews));
        self.desk.wait_for_end_of(&self.desk.wait_for("host.pid"));
        serde_json::from_str(&outcome).unwrap()
    }

    fn took_terminal(&self) -> bool {
        self.desk.home.join("took-terminal").exists()
    }

    fn edits_and_confirms(&mut self) {
        self.start_vim();
        self.press(&format!("{APPEND_IN_VIM}:wq\r"));
        assert_eq!(self.outcome(), edited());
        self.read_and_press(":q\r");
        self.press("y\r");
        assert_eq!(self.outcome(), Outcome::Confirmed);
        assert_eq!(self.took_terminal(), self.inside == Inside::Nothing);
        self.desk.wait_until_tidy();
    }

    fn survives_a_closed_pane(&mut self, close: impl Fn(&Self)) {
        self.start_vim();
        close(self);
        failure(self.outcome(), "The editor `vim`");
        self.read_and_press(":q\r");
        close(self);
        assert_eq!(self.outcome(), Outcome::Declined);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if std::thread::panicking() {
            #[expect(clippy::print_stderr, reason = "it explains a failure")]
            (eprintln!("{}", self.text()));
        }
        if self.inside == Inside::Zellij {
            self.run("zellij", &["kill-session", "test"], &[]);
        }
        for server in ["inner", "outer"] {
            self.tmux(server, &["kill-server"]);
        }
        if let Some(display) = &mut self.display {
            signal("TERM", &display.id().to_string());
            display.wait().unwrap();
        }
    }
}

/// With the folder that `npm test` installs zellij in.
fn installed_programs() -> String {
    format!("{}:{}/../../node_modules/.cache/zellij/bin", env::var("PATH").unwrap(), env!("CARGO_MANIFEST_DIR"))
}

#[expect(clippy::print_stderr, reason = "the test harness has no other way to skip")]
fn lacks(programs: &[&str]) -> bool {
    let missing = programs.iter().find(|program| which::which_in(program, Some(installed_programs()), "/").is_err());
    missing.inspect(|program| eprintln!("skipped: {program} is not installed")).is_some()
}

#[test]
fn tmux_shows_the_editor_and_the_question_in_a_popup() {
    let mut screen = Screen::open(Inside::Tmux);
    screen.edits_and_confirms();
    screen.survives_a_closed_pane(|screen| drop(screen.tmux("inner", &["display-popup", "-C"])));
    screen.start_vim();
    screen.tmux("inner", &["detach-client"]);
    failure(screen.outcome(), "The editor `vim`");
}

#[test]
fn zellij_shows_them_in_a_floating_pane() {
    if lacks(&["zellij"]) {
        return;
    }
    let mut screen = Screen::open(Inside::Zellij);
    screen.edits_and_confirms();
    screen
        .survives_a_closed_pane(|screen| drop(screen.run("zellij", &["--session", "test"], &["action", "close-pane"])));
}

#[test]
fn kitty_shows_them_in_an_overlay() {
    if lacks(&["kitty", "Xvfb"]) {
        return;
    }
    let mut screen = Screen::open(Inside::Kitty);
    screen.edits_and_confirms();
    screen.survives_a_closed_pane(|screen| drop(screen.kitty(&["close-window"])));
}

#[test]
fn the_last_resort_shows_them_on_the_controlling_terminal() {
    Screen::open(Inside::Nothing).edits_and_confirms();
}

#[test]
fn tmux_without_a_client_falls_through() {
    let mut screen = Screen::open(Inside::Nothing);
    screen.start(r#"TMUX="$SOCKETS/outer,0,0" TMUX_PANE=%0"#);
    screen.see(PLAN_ON_SCREEN);
    screen.press(":cq\r");
    failure(screen.outcome(), "exited with status 1");
    assert!(screen.took_terminal());
}

#[test]
fn only_a_yes_after_the_question_confirms() {
    let mut screen = Screen::open(Inside::Nothing);
    screen
        .desk
        .program("edit", r#"echo reading; until [ -e "$HOME/quit" ]; do sleep 0.1; done; rm "$HOME/quit"; sleep 1"#);
    for (early, answer, outcome) in [
        ("", " YES \r", Outcome::Confirmed),
        ("n", "y\r", Outcome::Confirmed),
        ("y\ry", "\r", Outcome::Declined),
        ("", "yep\r", Outcome::Declined),
        ("", "y\x03", Outcome::Declined),
        ("", "\x04", Outcome::Declined),
    ] {
        screen.start("EDITOR=edit");
        screen.see("reading");
        screen.press(early);
        fs::write(screen.desk.home.join("quit"), "").unwrap();
        screen.see(QUESTION);
        screen.press(answer);
        assert_eq!(screen.outcome(), outcome, "{early:?} and {answer:?}");
    }
}

#[test]
fn after_a_graphical_editor_the_question_gets_a_terminal() {
    for inside in [Inside::Tmux, Inside::Nothing] {
        let mut screen = Screen::open(inside);
        screen.desk.program("code", READS);
        screen.start("EDITOR=code");
        screen.see(QUESTION);
        screen.press("y\r");
        assert_eq!(screen.outcome(), Outcome::Confirmed);
        assert_eq!(screen.took_terminal(), inside == Inside::Nothing);
    }
}

#[test]
fn ctrl_z_and_ctrl_c_do_not_reach_the_host() {
    for inside in [Inside::Nothing, Inside::Tmux] {
        let mut screen = Screen::open(inside);
        // As Neovim does, it stops its whole group and waits to be continued. It tries again, since it can be
        // quicker than any person, and than the start of the wrapper's watcher.
        let suspends = "trap 'resumed=1' CONT; until [ $resumed ]; do kill -s TSTP 0; sleep 1.5; done";
        screen.desk.program("suspends", &format!("{suspends}; {APPENDS}")).program("stays", STAYS);
        screen.start("EDITOR=suspends");
        assert_eq!(screen.outcome(), edited());

        // As nano does.
        screen.desk.program("stops", &format!("kill -s STOP 0; {APPENDS}"));
        screen.start("EDITOR=stops");
        assert_eq!(screen.outcome(), edited());

        screen.read_and_press("\x1a:q\r");
        screen.press("\x1a");
        screen.press("y\r");
        assert_eq!(screen.outcome(), Outcome::Confirmed);

        screen.start("EDITOR=stays");
        screen.desk.wait_for("editor.pid");
        screen.press("\x03");
        failure(screen.outcome(), "was ended by signal 2");
    }
}

#[test]
fn the_terminal_comes_back_as_it_was_after_a_crash_or_a_drop() {
    let mut screen = Screen::open(Inside::Nothing);
    screen.desk.program("raw", &format!(r"stty raw -echo; printf '\033[?1049h'; {STAYS}"));
    screen
        .desk
        .program("compare", r#"before=$(stty -g); "$@"; [ "$before" = "$(stty -g)" ] && stty echo && echo same modes"#);
    for cause in ["signal 9", "dropped"] {
        screen.start("EDITOR=raw compare");
        let editor = screen.desk.wait_for("editor.pid");
        match cause {
            "dropped" => fs::write(screen.desk.home.join("drop"), "").unwrap(),
            _ => signal("KILL", &editor),
        }
        failure(screen.outcome(), cause);
        screen.see("same modes");
        assert_eq!(screen.tmux("outer", &["display-message", "-p", "#{alternate_on}"]), "0\n");
        screen.desk.wait_for_end_of(&editor);
        screen.desk.wait_until_tidy();
        fs::remove_file(screen.desk.home.join("editor.pid")).unwrap();
    }
}

#[test]
fn when_the_host_dies_the_editor_closes_and_names_what_was_saved() {
    for inside in [Inside::Tmux, Inside::Nothing] {
        let mut screen = Screen::open(inside);
        screen.start_vim();
        screen.press(&format!("{APPEND_IN_VIM}:w\r:echo 'sa' 'ved'\r"));
        screen.see("sa ved");
        signal("KILL", &screen.desk.wait_for("host.pid"));
        screen.see("What you saved is kept in");
        assert_eq!(Outcome::Edited(screen.desk.kept_text()), edited());
    }
}

#[test]
fn with_no_terminal_nothing_is_approved() {
    let mut screen = Screen::open(Inside::Nothing);
    screen.desk.program("reads", READS).program("code", READS).program("appends", APPENDS);
    // As a background job.
    screen.desk.program("behind", r#"exec bash -mc '"$@" & wait' bash "$@""#);
    for (editor, cause) in [("vim", "show the plan"), ("reads", "show the plan"), ("code", "ask for approval")] {
        screen.start(&format!("EDITOR={editor} behind"));
        failure(screen.outcome(), &format!("There is no terminal to {cause} on"));
    }
    screen.start("EDITOR=appends behind");
    assert_eq!(screen.outcome(), edited());
    screen.desk.wait_until_tidy();
}
