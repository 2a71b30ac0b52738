//! The nested `claude`, played by shell scripts.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use followthrough_model::{AskError, Backend, Question, ask, ask_blocking};
use followthrough_runtime::{Answer, Usage};
use tempfile::TempDir;

const QUESTION: Question =
    Question { model: "haiku", system: "- Judge.", prompt: "Done?", max_tokens: 50, timeout: Duration::from_secs(60) };
const SAY_YES: &str = r#"echo '{"type":"result","result":"Yes.","usage":{"input_tokens":9,"output_tokens":2}}'"#;

/// A script cannot be run while another test's fork still holds it open for writing.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

struct StandIn {
    folder: TempDir,
    backend: Backend,
    _turn: MutexGuard<'static, ()>,
}

impl StandIn {
    fn new(script: &str) -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = TempDir::new().unwrap();
        let program = folder.path().join("claude");
        fs::write(&program, format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{script}\n")).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        Self { folder, backend: Backend::ClaudeCli { program }, _turn: turn }
    }

    fn recorded(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

#[test]
fn runs_without_hooks_tools_or_a_transcript() {
    let claude = StandIn::new(&format!("printf '%s|' \"$@\" > args; env > env; cat > prompt; echo noise; {SAY_YES}"));
    let prompt = "longer than a pipe ".repeat(20_000);

    let answer = ask_blocking(&claude.backend, &Question { prompt: &prompt, ..QUESTION }).unwrap();

    assert_eq!(answer, Answer { text: "Yes.".into(), usage: Some(Usage { input: 9, output: 2 }) });
    assert_eq!(
        claude.recorded("args"),
        "-p|--safe-mode|--no-session-persistence|--output-format|json|--model=haiku|--system-prompt=- Judge.|--tools||"
    );
    assert_eq!(claude.recorded("prompt"), prompt);
    let environment = claude.recorded("env");
    for setting in ["FOLLOWTHROUGH_NESTED=1", "CLAUDE_CODE_MAX_RETRIES=0", "CLAUDE_CODE_DISABLE_ATTACHMENTS=1"] {
        assert!(environment.lines().any(|line| line == setting), "{setting}");
    }
    assert!(!environment.contains("BUN_BE_BUN"));

    ask_blocking(&claude.backend, &Question { prompt: "/clear", ..QUESTION }).unwrap();
    assert_eq!(claude.recorded("prompt"), "Input:\n/clear");
}

#[test]
fn bun_be_bun_is_not_passed_on() {
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let mut rerun = Command::new(std::env::current_exe().unwrap());
    let output = rerun.arg("runs_without_hooks").env("BUN_BE_BUN", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
}

#[test]
fn errors_name_their_cause() {
    let failed = |fields: &str| format!(r#"echo '{{"type":"result","is_error":true,{fields}}}'; exit 1"#);
    let cases = [
        (failed(r#""api_error_status":401,"result":"bad sk-ant-123""#), "credentials (HTTP 401): bad [key]"),
        (failed(r#""api_error_status":429,"result":"slow down""#), "(HTTP 429): slow down"),
        (failed(r#""result":"Prompt is too long""#), "overflows"),
        (failed(r#""result":"Not logged in""#), "claude failed: Not logged in"),
        ("echo unknown option >&2; exit 2".to_owned(), "exit status: 2: unknown option"),
        ("echo hello".to_owned(), "not a model's answer: hello"),
        ("exec yes".to_owned(), "larger than 1 MiB"),
    ];
    for (script, expected) in cases {
        let error = ask_blocking(&StandIn::new(&script).backend, &QUESTION).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_missing_program_is_named() {
    let claude = StandIn::new("");
    let backend = Backend::ClaudeCli { program: claude.folder.path().join("absent") };
    assert!(matches!(ask_blocking(&backend, &QUESTION), Err(AskError::CannotRun { .. })));
}

#[test]
fn a_hung_program_times_out() {
    let claude = StandIn::new("exec sleep 600");
    let question = Question { timeout: Duration::from_millis(20), ..QUESTION };
    assert!(matches!(ask_blocking(&claude.backend, &question), Err(AskError::Timeout(_))));
}

#[tokio::test]
async fn dropping_the_call_kills_the_program_and_its_children() {
    // The program holds a FIFO open, which reaches its end only when the program does.
    let claude = StandIn::new("exec 3> alive; sleep 600; true");
    let fifo = claude.folder.path().join("alive");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());

    let mut alive = tokio::select! {
        outcome = ask(&claude.backend, &QUESTION) => panic!("{outcome:?}"),
        opened = tokio::task::spawn_blocking(|| fs::File::open(fifo)) => opened.unwrap().unwrap(),
    };

    assert_eq!(alive.read(&mut [0]).unwrap(), 0);
}
