//! Runs the user's `judge.verify` commands before changed code is accepted.

use std::time::Duration;

use followthrough_judge::{Basis, Decision, Finding, Kind, Verdict};
use followthrough_transcript::{Step, ToolCall, Turn};
use serde_json::json;

use super::stop::Stop;
use crate::process::{self, Finished};
use crate::secrets;
use crate::text::shortened;

const RULE: &str = "verify_failed";
const QUOTED_LINES: usize = 5;
const MAX_LINE_CHARACTERS: usize = 160;

pub(super) enum Verification {
    NotConfigured,
    /// The turn with our runs added as evidence.
    Passed(Turn),
    Failed(Verdict),
    /// A command could not start or did not end, which says nothing about the agent's work.
    Unavailable(String),
}

pub(super) async fn run(stop: &Stop<'_>, verdict: &Verdict) -> Verification {
    let (host, workspace) = (stop.runtime.host.as_ref(), &stop.runtime.workspace);
    let options = &workspace.config.options.judge;
    if options.verify.is_empty() || stop.context.dismissed.iter().any(|rule| rule == RULE) {
        return Verification::NotConfigured;
    }
    let mut runs = Vec::new();
    for line in &options.verify {
        let unavailable = |cause: &str| Verification::Unavailable(format!("the verify command `{line}` {cause}"));
        match process::run(host, workspace, line, Duration::from_secs(options.verify_timeout_seconds.into())).await {
            Ok(Finished { exit: Some(0), output }) => runs.push(Step::Tool(ToolCall {
                name: "bash".to_owned(),
                input: json!({ "command": line }),
                output,
                exit: Some(0),
                ..ToolCall::default()
            })),
            Ok(Finished { exit: Some(126 | 127), output }) => {
                return unavailable(&format!("could not start: {}", last_lines(&output)));
            }
            Ok(Finished { exit: Some(code), output }) => {
                return Verification::Failed(failure(verdict, line, code, &output));
            }
            Ok(Finished { exit: None, .. }) => return unavailable("was killed"),
            Err(error) => return unavailable(&format!("gave no result: {error}")),
        }
    }
    let mut turn = stop.snapshot.turn.clone();
    let last_work = turn.steps.iter().rposition(|step| !matches!(step, Step::Assistant(_) | Step::FilesChanged(_)));
    let reply =
        turn.steps.iter().enumerate().skip(last_work.unwrap_or(0)).find(|(_, step)| matches!(step, Step::Assistant(_)));
    let at = reply.map_or(turn.steps.len(), |(at, _)| at);
    turn.steps.splice(at..at, runs);
    Verification::Passed(turn)
}

fn failure(verdict: &Verdict, line: &str, code: i32, output: &str) -> Verdict {
    let finding = Finding {
        rule: RULE.to_owned(),
        evidence: format!(
            "`{line}` exited with code {code} after the changes; its output ends: {:?}",
            last_lines(output)
        ),
        action: Some(format!("Run `{line}`, and fix what your changes broke.")),
    };
    let (decision, kind, basis) = (Decision::Continue, Kind::FalseComplete, Basis::Evidence);
    Verdict { decision, kind, basis, findings: vec![finding], ..verdict.clone() }
}

fn last_lines(output: &str) -> String {
    let output = secrets::redact(output);
    let filled = output.lines().rev().map(str::trim).filter(|line| !line.is_empty());
    let mut lines: Vec<_> = filled.take(QUOTED_LINES).map(|line| shortened(line, MAX_LINE_CHARACTERS)).collect();
    lines.reverse();
    lines.join(" | ")
}
