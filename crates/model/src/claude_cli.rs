//! A nested `claude -p`, which uses the user's login without our ever seeing it.

use std::io;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use crate::error::{excerpt, is_overflow};
use crate::{Answer, AskError, MAX_RESPONSE_BYTES, NESTED_VARIABLE, Question, Reader, anthropic, within};

/// `--safe-mode` keeps the login but loads no hooks, plugins or CLAUDE.md; without it our Stop hook would fire again.
const FLAGS: [&str; 5] = ["-p", "--safe-mode", "--no-session-persistence", "--output-format", "json"];
/// No shell, because nothing of ours could check its commands there. Whatever would ask for permission is refused.
const READER_FLAGS: [&str; 3] =
    ["--tools=Read,Glob,Grep", "--permission-mode=dontAsk", "--disallowedTools=Read(**/*.env),Read(**/*.env.*)"];
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

pub async fn ask(program: &Path, question: &Question<'_>, reader: Option<&Reader<'_>>) -> Result<Answer, AskError> {
    let cannot_run = |source| AskError::CannotRun { program: program.to_owned(), source };
    let mut child = command(program, question, reader).spawn().map_err(cannot_run)?;
    #[cfg(unix)]
    let _group = Group::of(&child);
    let outcome = within(question.timeout, converse(&mut child, question.prompt)).await;
    // Dropping would kill it too, but could leave a zombie in the host.
    let _ = child.kill().await;
    outcome
}

/// Kills what a wrapper script around `claude` has started, however the call ends.
#[cfg(unix)]
struct Group(Option<rustix::process::Pid>);

#[cfg(unix)]
impl Group {
    fn of(child: &Child) -> Self {
        Self(child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)))
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

async fn converse(child: &mut Child, prompt: &str) -> Result<Answer, AskError> {
    // A leading slash would run a command instead of reaching the model.
    let prompt = if prompt.trim_start().starts_with('/') { format!("Input:\n{prompt}") } else { prompt.to_owned() };
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let write_prompt = async move {
        if let Some(mut stdin) = stdin {
            // A program that quits without reading says why in its output.
            let _ = stdin.write_all(prompt.as_bytes()).await;
        }
        Ok(())
    };
    // All at once, or a full pipe would block both sides.
    let ((), stdout, stderr) = tokio::try_join!(write_prompt, read_bounded(stdout), read_bounded(stderr))?;
    let status = child.wait().await.map_err(lost_contact)?;

    let complaint = if stderr.trim().is_empty() { &stdout } else { &stderr };
    match find_result(&stdout) {
        Some(result) => answer(&result),
        None if status.success() => Err(AskError::Malformed(safe_excerpt(&stdout))),
        None => Err(AskError::ClaudeFailed(format!("{status}: {}", safe_excerpt(complaint)))),
    }
}

fn command(program: &Path, question: &Question<'_>, reader: Option<&Reader<'_>>) -> Command {
    let mut command = Command::new(program);
    command
        .args(FLAGS)
        // Joined by `=`, so that a value that starts with a dash is not taken for a flag.
        .arg(format!("--model={}", question.model))
        .arg(format!("--system-prompt={}", question.system))
        .env(NESTED_VARIABLE, "1")
        // Its retries outlast our timeout, which would then hide a 401 or a 429.
        .env("CLAUDE_CODE_MAX_RETRIES", "0")
        // Otherwise `@path` in quoted tool output would send that file to the model.
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
        // `claude` is built with Bun, and this would make it act as plain Bun.
        .env_remove("BUN_BE_BUN")
        // Some releases refuse to start inside another session.
        .env_remove("CLAUDECODE")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    match reader {
        None => command.args(["--tools", ""]),
        Some(Reader { directory, effort, max_turns }) => command
            .current_dir(directory)
            .args(READER_FLAGS)
            .arg(format!("--max-turns={max_turns}"))
            .args(effort.filter(|effort| EFFORTS.contains(effort)).map(|effort| format!("--effort={effort}"))),
    };
    #[cfg(unix)]
    command.process_group(0);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NO_WINDOW);
    }
    command
}

async fn read_bounded(pipe: Option<impl AsyncRead + Unpin>) -> Result<String, AskError> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_RESPONSE_BYTES as u64 + 1).read_to_end(&mut bytes).await.map_err(lost_contact)?;
    }
    if bytes.len() > MAX_RESPONSE_BYTES {
        return Err(AskError::TooLarge);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn lost_contact(error: io::Error) -> AskError {
    AskError::ClaudeFailed(error.to_string())
}

/// A wrapper script may print lines of its own, and the `verbose` setting makes the output a list of all messages.
fn find_result(stdout: &str) -> Option<Value> {
    let values = stdout.lines().filter_map(|line| serde_json::from_str(line).ok());
    let mut messages = values.flat_map(|value| match value {
        Value::Array(messages) => messages,
        message => vec![message],
    });
    messages.rfind(|message| message["type"] == "result")
}

fn answer(result: &Value) -> Result<Answer, AskError> {
    let text = result["result"].as_str();
    if result["is_error"] != true {
        return Ok(Answer { text: text.unwrap_or_default().to_owned(), usage: anthropic::usage(&result["usage"]) });
    }
    let message = safe_excerpt(text.or(result["errors"][0].as_str()).or(result["subtype"].as_str()).unwrap_or(""));
    Err(match result["api_error_status"].as_u64().and_then(|status| u16::try_from(status).ok()) {
        Some(status) => AskError::of_status(status, message),
        None if is_overflow(&message) => AskError::Overflow(message),
        None => AskError::ClaudeFailed(message),
    })
}

/// The child's key is unknown to us, so any word that looks like one goes.
fn safe_excerpt(text: &str) -> String {
    let words = text.split_whitespace().map(|word| if word.contains("sk-ant-") { "[key]" } else { word });
    excerpt(&words.collect::<Vec<_>>().join(" "), None)
}
