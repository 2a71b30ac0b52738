//! The `followthrough` command, the list of features, and judging outside a host.

mod asking;
mod audit;
mod calls;
mod colour;
mod completions;
mod config_file;
mod doctor;
mod eval;
#[cfg(test)]
#[path = "../../../fuzz/src/parsers.rs"]
mod fuzzed;
#[cfg(test)]
mod help_tests;
pub mod hosts;
mod install;
mod judge;
mod offline;
mod plan_review;
mod reminders;
mod say;
mod sessions;
mod telegram;
mod train;
mod transcribe;
mod trust;
mod why;
mod worktree;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::rc::Rc;

pub use calls::start_call;
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use followthrough_claude_code as claude_code;
use followthrough_runtime::config::{Options, schema};
use followthrough_runtime::{Environment, Feature, Workspace, judging, log, secrets};
use followthrough_voice::speech;
use followthrough_worker::Service;
pub use offline::{Request, judge_last_stop};
use serde_json::Value;

const EXAMPLES: &str = "Examples:
  followthrough install
  followthrough audit --since 30d
  followthrough why";

/// Catches a coding agent that stops too early or claims what it did not verify.
#[derive(Parser)]
#[command(name = "followthrough", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add Followthrough to OpenCode and Claude Code, and choose its features
    #[command(after_help = install::EXAMPLES)]
    Install(install::Arguments),
    /// Take Followthrough out of the hosts again, and keep its data
    #[command(after_help = install::uninstall::EXAMPLES)]
    Uninstall(install::Common),
    /// Explain the latest verdict
    #[command(after_help = why::EXAMPLES)]
    Why(why::Arguments),
    /// Check that everything works, and show the fix for each fault
    #[command(after_help = doctor::EXAMPLES)]
    Doctor(doctor::Arguments),
    /// Show how often your agents stopped early or claimed what they did not verify
    #[command(after_help = "Example:\n  followthrough audit --since 30d --html audit.html")]
    Audit(audit::Arguments),
    /// Propose changes to gates and rubric from what you typed after past stops
    #[command(after_help = "Example:\n  followthrough train --since 14d --dry-run")]
    Train(train::Arguments),
    /// Judge every stop in stored sessions
    #[command(after_help = "Example:\n  opencode export ses_123 | followthrough judge -")]
    Judge(judge::Arguments),
    /// Score the judge on labelled cases
    #[command(after_help = "Example:\n  followthrough eval cases.jsonl --no-model")]
    Eval(eval::Arguments),
    /// List, search and read past sessions of OpenCode and Claude Code
    #[command(after_help = "Example:\n  followthrough sessions search \"connection refused\" --since 30d")]
    Sessions(sessions::Arguments),
    /// Read text aloud, or save it as sound
    #[command(after_help = "Example:\n  followthrough say \"The build is green.\" --out note.ogg")]
    Say(say::Arguments),
    /// Turn a recording into text, on this machine
    #[command(after_help = "Example:\n  followthrough transcribe note.ogg --language en")]
    Transcribe(transcribe::Arguments),
    /// Set up Telegram, and see how it stands
    #[command(after_help = "Example:\n  followthrough telegram setup")]
    Telegram(telegram::Arguments),
    /// Open a plan in your editor, and print your edits as a diff
    #[command(after_help = "Example:\n  followthrough plan-review --file docs/plans/cache.md")]
    PlanReview(plan_review::Arguments),
    /// List, pause, resume and remove reminders
    #[command(after_help = "Example:\n  followthrough reminders list")]
    Reminders(reminders::Arguments),
    /// Work on a branch in a worktree of its own, which is removed if nothing would be lost
    #[command(after_help = "Example:\n  followthrough worktree fix/login")]
    Worktree(worktree::Arguments),
    /// Let this project's .followthrough.jsonc, as it is now, run commands and choose models
    #[command(after_help = "Examples:\n  followthrough trust\n  followthrough trust --revoke")]
    Trust(trust::Arguments),
    /// Print a script that completes commands and flags in your shell
    #[command(after_help = completions::EXAMPLES)]
    Completions(completions::Arguments),
    /// Answer one hook event of a host, read from stdin
    #[command(after_help = "Example:\n  followthrough hook claude-code < stop.json")]
    Hook { host: HookHost },
    /// Serve the tools to Claude Code, as an MCP server on stdin and stdout
    #[command(after_help = "Example:\n  claude mcp add stops -- followthrough mcp")]
    Mcp,
    /// Run the background worker, which starts by itself when there is work for it
    #[command(hide = true)]
    Worker,
    /// Print the manifest of the Claude Code plugin
    #[command(hide = true)]
    ClaudePlugin,
    /// Print the JSON Schema of the options
    #[command(hide = true)]
    Schema,
}

#[derive(Clone, ValueEnum)]
enum HookHost {
    ClaudeCode,
    /// Waits for a message from outside, and wakes the session with it
    ClaudeCodeMail,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Message(String),
    /// Bad usage that only the command itself can tell.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Runtime(#[from] followthrough_runtime::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// What a command may touch of the process that runs it.
pub struct Terminal<'a> {
    pub environment: Environment,
    pub directory: PathBuf,
    pub out: &'a mut dyn Write,
    pub err: &'a mut dyn Write,
}

/// Every feature that the options turn on.
pub fn features(options: &Options) -> Vec<Rc<dyn Feature>> {
    // Speech and Telegram come first, for those who want them before the verdict.
    [
        speech::feature,
        followthrough_telegram::feature,
        judging::feature,
        followthrough_turn_check::feature,
        followthrough_overhelm::feature,
        followthrough_self_improve::feature,
        followthrough_session_index::feature,
        followthrough_sessions::feature,
        followthrough_advisor::feature,
        followthrough_plan_review::feature,
        followthrough_reminders::feature,
        followthrough_worktree::feature,
    ]
    .into_iter()
    .filter_map(|build| build(options))
    .collect()
}

/// For a host that stays. It also concerns features that are off, which may have been on before.
pub fn on_load(workspace: &Workspace) {
    if let Err(error) = followthrough_telegram::roster::enter(workspace) {
        tracing::warn!("the worker may not know of this project's Telegram options: {error}");
    }
}

/// What the features have the worker do.
fn services() -> Vec<Box<dyn Service>> {
    let mut services = followthrough_voice::services();
    services.extend(followthrough_telegram::services());
    services.extend(followthrough_sessions::services());
    services.extend(followthrough_reminders::services());
    services.push(followthrough_self_improve::service());
    services.push(followthrough_session_index::service());
    services
}

/// Runs a command line, without the program's name. Returns 0 when done, 1 on failure and 2 on bad usage.
pub fn run(arguments: &[String], terminal: &mut Terminal) -> u8 {
    log::start(&terminal.environment);
    let line = ["followthrough"].into_iter().chain(arguments.iter().map(String::as_str));
    let command = match Arguments::try_parse_from(line) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            let (stream, code) = if error.use_stderr() { (&mut terminal.err, 2) } else { (&mut terminal.out, 0) };
            let _ = write!(stream, "{}", error.render());
            // From a hook, 2 would tell the host to send the agent back with our usage text.
            return if arguments.first().is_some_and(|first| first == "hook") { code.min(1) } else { code };
        }
    };
    let result = match command {
        Command::Install(arguments) => install::run(&arguments, terminal),
        Command::Uninstall(arguments) => install::uninstall::run(&arguments, terminal),
        Command::Why(arguments) => why::run(&arguments, terminal),
        Command::Completions(arguments) => completions::run(&arguments, &Arguments::command(), terminal),
        Command::Doctor(arguments) => match doctor::run(&arguments, terminal) {
            Ok(is_healthy) => return u8::from(!is_healthy),
            Err(failure) => Err(failure),
        },
        Command::Audit(arguments) => audit::run(arguments, terminal),
        Command::Train(arguments) => train::run(&arguments, terminal),
        Command::Judge(arguments) => judge::run(&arguments, terminal),
        Command::Eval(arguments) => eval::run(&arguments, terminal),
        Command::Sessions(arguments) => sessions::run(arguments, terminal),
        Command::Say(arguments) => say::run(arguments, terminal),
        Command::Transcribe(arguments) => transcribe::run(&arguments, terminal),
        Command::Telegram(arguments) => telegram::run(&arguments, terminal),
        Command::PlanReview(arguments) => plan_review::run(arguments, terminal),
        Command::Reminders(arguments) => reminders::run(arguments, terminal),
        Command::Worktree(arguments) => match worktree::run(arguments, terminal) {
            Ok(code) => return code,
            Err(failure) => Err(failure),
        },
        Command::Trust(arguments) => trust::run(&arguments, terminal),
        Command::Hook { host: HookHost::ClaudeCode } => {
            claude_code::hook::run(io::stdin(), terminal.out, &terminal.environment, features);
            return 0;
        }
        Command::Hook { host: HookHost::ClaudeCodeMail } => {
            let letter = claude_code::mail::wait(io::stdin(), &terminal.environment, features);
            return if letter.is_some_and(|text| terminal.err.write_all(text.as_bytes()).is_ok()) { 2 } else { 0 };
        }
        Command::Mcp => claude_code::mcp::serve(&terminal.environment, &terminal.directory, features)
            .map_err(|error| Failure::Message(format!("the MCP server failed: {error}"))),
        Command::Worker => followthrough_worker::run(&terminal.environment, services).map_err(Failure::from),
        Command::ClaudePlugin => {
            writeln!(terminal.out, "{:#}", claude_code::plugin::manifest(features)).map_err(Failure::from)
        }
        Command::Schema => writeln!(terminal.out, "{:#}", schema::generate()).map_err(Failure::from),
    };
    match result.and_then(|()| Ok(terminal.out.flush()?)) {
        Ok(()) => 0,
        // The reader, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(failure) => {
            terminal.complain(&failure.to_string());
            if matches!(failure, Failure::Usage(_)) { 2 } else { 1 }
        }
    }
}

impl Terminal<'_> {
    fn complain(&mut self, message: &str) {
        let _ = writeln!(self.err, "followthrough: {}", printable(&secrets::redact(message)));
    }

    fn has_colour(&self) -> bool {
        let is_refused = self.environment.get("NO_COLOR").is_some() || self.environment.get("TERM") == Some("dumb");
        io::stdout().is_terminal() && !is_refused
    }

    fn workspace(&mut self) -> Workspace {
        let workspace = Workspace::open(self.environment.clone(), self.directory.clone(), &Value::Null);
        workspace.config.notices.iter().for_each(|notice| self.complain(notice));
        workspace
    }
}

/// A transcript's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
