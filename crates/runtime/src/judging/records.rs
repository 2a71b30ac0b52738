//! The project's `.reflection/` folder, in the formats of the reflection plugin. A read-only project goes without.

use std::io;
use std::path::PathBuf;

use followthrough_judge::{Basis, Decision, Kind, Verdict};
use followthrough_transcript::Turn;
use serde_json::{Value, json};

use super::stop::Ruling;
use super::{claude_records, report};
use crate::store::Outcome;
use crate::text::shortened;
use crate::{Error, Result, Workspace, files, secrets};

const MAX_FILES: usize = 200;
const MAX_TEXT_CHARACTERS: usize = 4000;
const MAX_DEBUG_BYTES: u64 = 1 << 20;
/// The reflection plugin cuts ids to this length. Its files are left alone.
const SHORT_ID_LENGTH: usize = 8;

pub(super) struct Records<'a> {
    workspace: &'a Workspace,
    folder: PathBuf,
}

impl<'a> Records<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { workspace, folder: workspace.directory.join(".reflection") }
    }

    pub fn lists_as_disabled(&self, session: &str) -> bool {
        files::read_optional(&self.folder.join("disabled"))
            .is_some_and(|list| list.lines().any(|id| id.trim() == session))
    }

    pub fn list_as_disabled(&self, session: &str, is_listed: bool) -> Result<()> {
        let path = self.folder.join("disabled");
        let rewrite = || {
            let list = files::read_text(&path)?.unwrap_or_default();
            let others = list.lines().map(str::trim).filter(|id| !id.is_empty() && *id != session);
            let ids = others.chain(is_listed.then_some(session));
            self.replace("disabled", &ids.flat_map(|id| [id, "\n"]).collect::<String>())
        };
        if self.lists_as_disabled(session) == is_listed { Ok(()) } else { rewrite().map_err(Error::file(&path)) }
    }

    pub fn debug(&self, session: &str, message: &str) {
        let Workspace { environment, is_in_claude_code, .. } = self.workspace;
        let line = if *is_in_claude_code && environment.is_on("REFLECTION_CC_DEBUG") {
            claude_records::debug_line(session, message)
        } else if environment.is_on("REFLECTION_DEBUG") {
            format!("[{}] {session}: {}\n", jiff::Timestamp::now(), secrets::redact(message))
        } else {
            return;
        };
        let append = |()| files::append_capped(&self.folder.join("debug.log"), line.as_bytes(), MAX_DEBUG_BYTES);
        let _ = files::create_ignored_folder(&self.folder).and_then(append);
    }

    /// In Claude Code, users copy the id from this file into `disabled`.
    pub fn note_current(&self, session: &str) {
        const NAME: &str = "current_session";
        let is_noted = || files::read_optional(&self.folder.join(NAME)).is_some_and(|id| id.trim() == session);
        if self.workspace.is_in_claude_code && is_file_name(session) && !is_noted() {
            let _ = self.replace(NAME, &format!("{session}\n"));
        }
    }

    pub fn write(&self, session: &str, turn: &Turn, ruling: &Ruling, now: i64) {
        let verdict = &ruling.record.verdict;
        self.debug(session, &report::headline(&ruling.record));
        if verdict.basis == Basis::Guard || !is_file_name(session) {
            return;
        }
        let signal = json!({ "sessionId": session, "complete": is_complete(verdict), "severity": severity(verdict), "timestamp": now });
        let write = || {
            if self.workspace.is_in_claude_code {
                return self.write_for_claude_code(session, ruling, now);
            }
            self.replace(
                &format!("{session}_{now}.json"),
                &secrets::redacted_json(&self.judgement(turn, ruling, now))?,
            )?;
            self.replace(&format!("verdict_{session}.json"), &signal.to_string())?;
            self.prune()
        };
        if let Err(error) = write() {
            tracing::info!("no record in {}: {error}", self.folder.display());
        }
    }

    fn write_for_claude_code(&self, session: &str, ruling: &Ruling, now: i64) -> io::Result<()> {
        if ruling.record.outcome == Outcome::SentBack {
            let name = format!("{session}_attempts.json");
            let earlier = files::read_optional(&self.folder.join(&name));
            self.replace(&name, &claude_records::attempts(earlier.as_deref(), now).to_string())?;
        }
        let verdict = claude_records::verdict(session, ruling, now);
        self.replace(&format!("verdict_{session}.json"), &secrets::redacted_json(&verdict)?)?;
        self.prune()
    }

    fn judgement(&self, turn: &Turn, ruling: &Ruling, now: i64) -> Value {
        let verdict = &ruling.record.verdict;
        let open = || verdict.findings.iter().filter(|_| !is_complete(verdict));
        // Redacted before the cut, which could leave half a secret unrecognisable.
        let cut = |text: &str| shortened(&secrets::redact(text), MAX_TEXT_CHARACTERS);
        let reviewer = &self.workspace.config.options.judge.second_opinion;
        let routed = ruling.routed_model.as_ref().and_then(|model| model.split_once('/'));
        let routed = routed.map(|(provider, model)| json!({ "providerID": provider, "modelID": model }));
        json!({
            "task": cut(turn.request().unwrap_or_default()),
            "assessment": cut(ruling.answer.as_ref().unwrap_or(&json!(verdict).to_string())),
            "analysis": {
                "complete": is_complete(verdict),
                "shouldContinue": ruling.record.outcome == Outcome::SentBack,
                "reason": report::headline(&ruling.record),
                "missing": open().map(|finding| &finding.evidence).collect::<Vec<_>>(),
                "nextActions": open().filter_map(|finding| finding.action.as_ref()).collect::<Vec<_>>(),
                "requiresHumanAction": verdict.kind == Kind::NeedsUser,
                "severity": severity(verdict),
            },
            "crossReview": ruling.second_opinion.as_ref().map(|text| json!({ "modelSpec": reviewer, "response": cut(text) })),
            "routing": ruling.category.map(|category| json!({ "category": category, "model": routed })),
            "timestamp": jiff::Timestamp::from_millisecond(now).unwrap_or_default().to_string(),
        })
    }

    fn replace(&self, name: &str, content: &str) -> io::Result<()> {
        files::create_ignored_folder(&self.folder)?;
        files::replace(&self.folder.join(name), content)
    }

    fn prune(&self) -> io::Result<()> {
        files::prune(&self.folder, MAX_FILES, is_our_record)
    }
}

fn is_our_record(name: &str) -> bool {
    let Some(stem) = name.strip_suffix(".json") else { return false };
    let is_time = |text: &str| text.len() == 13 && text.parse::<u64>().is_ok();
    let timed = || stem.rsplit_once('_').filter(|(_, time)| is_time(time)).map(|(id, _)| id);
    stem.strip_prefix("verdict_")
        .or(stem.strip_suffix("_attempts"))
        .or_else(timed)
        .is_some_and(|id| id.len() > SHORT_ID_LENGTH)
}

fn is_file_name(session: &str) -> bool {
    session.len() <= 128 && session.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

fn is_complete(verdict: &Verdict) -> bool {
    verdict.decision == Decision::Stop && verdict.kind != Kind::NeedsUser
}

fn severity(verdict: &Verdict) -> &'static str {
    let concerns = |topics: &[&str]| {
        verdict.findings.iter().any(|finding| finding.rule.split('_').any(|word| topics.contains(&word)))
    };
    match verdict.decision {
        Decision::Stop => "NONE",
        Decision::Continue if concerns(&["test", "tests", "build", "verify"]) => "HIGH",
        Decision::Continue if concerns(&["ci"]) => "MEDIUM",
        Decision::Continue => "LOW",
    }
}
