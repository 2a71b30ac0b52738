//! One audit, from a stop to its line in the journal and its note for the agent.

use followthrough_judge::{PROMPT_MARKER, one_line};
use followthrough_runtime::{Level, Question, Result, Runtime, Snapshot, judging};
use followthrough_transcript::Ending;
use serde::{Deserialize, Serialize};

use crate::answer::{self, Unusable};
use crate::excerpt::Excerpt;
use crate::journal::{self, Line};
use crate::memory::Memory;
use crate::question::AuditQuestion;
use crate::rules;

const MAX_FAULT_BYTES: usize = 240;

/// Holds no secret, and all that another process needs to carry it out.
#[derive(Serialize, Deserialize)]
pub struct Audit {
    pub session: String,
    pub stop_id: String,
    pub question: AuditQuestion,
    /// How many prompts the session had had.
    prompts: u64,
    /// To try in order. `None` leaves the choice to the host.
    models: Vec<Option<String>>,
}

impl Audit {
    /// `None` when this stop gets no audit.
    pub fn prepare(
        runtime: &Runtime,
        session: &str,
        Snapshot { turn, speaker, .. }: &Snapshot,
    ) -> Result<Option<Self>> {
        let (workspace, memory) = (&runtime.workspace, Memory::of(runtime, session));
        let (options, judges) = (&workspace.config.options.turn_check, &workspace.config.options.judge.models);
        let is_wanted = turn.ending == Ending::Finished
            && !turn.is_child
            && (options.audit_run || !runtime.host.is_headless())
            // The original plugin sets this for the host that it starts as its auditor.
            && workspace.environment.get("SUPERVISOR_CHILD").is_none();
        if !is_wanted || judging::is_off(runtime, session)? || memory.is_audited(&turn.id)? {
            return Ok(None);
        }
        let Some(excerpt) = Excerpt::of(turn, options.max_chars as usize) else { return Ok(None) };
        let Some(rules) = rules::read(runtime) else { return Ok(None) };
        let models = match &options.model {
            None if judges.is_empty() => vec![speaker.model.clone()],
            None => judges.iter().cloned().map(Some).collect(),
            chosen => vec![chosen.clone()],
        };
        let (session, stop_id, prompts) = (session.to_owned(), turn.id.clone(), memory.prompts()?);
        Ok(Some(Self { session, stop_id, question: AuditQuestion { rules, excerpt }, prompts, models }))
    }

    pub async fn ask_alone(&self, runtime: &Runtime) -> Result<()> {
        let (prompt, mut faults) = (format!("{PROMPT_MARKER}\n{}", self.question.text()), Vec::new());
        for model in self.models.iter().map(Option::as_deref) {
            if let Some(refusal) = reserve_call(runtime)? {
                faults.push(refusal);
                break;
            }
            let started = runtime.host.now();
            let reply = self.call(runtime, model, &prompt).await;
            match self.conclude(runtime, model, started, reply.as_deref().map_err(String::as_str))? {
                Some(fault) => faults.push(fault),
                None => return Ok(()),
            }
        }
        report_fault(runtime, &faults.join("; "));
        Ok(())
    }

    /// Records what a call gave. Returns the fault, if it gave no answer that can be read.
    pub fn conclude(
        &self,
        runtime: &Runtime,
        model: Option<&str>,
        started: i64,
        reply: Result<&str, &str>,
    ) -> Result<Option<String>> {
        let found = reply.map_err(|cause| Unusable::NoAnswer(one_line(cause, MAX_FAULT_BYTES)));
        let found = found.and_then(|reply| answer::read(reply, &self.question));
        // Before the journal's line, so that whoever sees the line can count on the note.
        if let Ok(violations) = &found {
            Memory::of(runtime, &self.session).leave_note(self.prompts, &self.stop_id, violations)?;
        }
        let line =
            Line { session: &self.session, stop_id: &self.stop_id, model, started, reply: reply.ok(), found: &found };
        if let Err(error) = journal::append(runtime, &line) {
            let fix = "Make it writable, or name another folder in turnCheck.home.";
            runtime.toast_once(Level::Warning, format!("Audits are not being recorded: {error}. {fix}"));
        }
        Ok(match found {
            // An invented quote is what the check is for, and no reason to shop for another opinion.
            Ok(_) | Err(Unusable::Unproven) => None,
            Err(fault) => Some(format!("{}: {fault}", model.unwrap_or("the model"))),
        })
    }

    async fn call(&self, runtime: &Runtime, model: Option<&str>, prompt: &str) -> Result<String, String> {
        let (host, seconds) = (&runtime.host, runtime.workspace.config.options.turn_check.timeout_seconds);
        let asking = host.ask_at_length(Question { session: &self.session, prompt, model });
        host.answer_within(seconds, "turnCheck.timeoutSeconds", asking).await.map(|answer| answer.text)
    }
}

pub fn report_fault(runtime: &Runtime, fault: &str) {
    runtime.toast_once(Level::Warning, format!("A turn was not audited: {fault}"));
}

/// Audits come at every turn, so they leave the last quarter of the day's calls to the judge. Returns any refusal.
fn reserve_call(runtime: &Runtime) -> Result<Option<String>> {
    let judge = &runtime.workspace.config.options.judge;
    let cap = judge.max_calls_per_day - if judge.enabled { judge.max_calls_per_day / 4 } else { 0 };
    let is_granted = runtime.workspace.store.reserve_model_call(runtime.host.now(), cap)?;
    Ok((!is_granted).then(|| format!("audits pause after {cap} model calls in a day (raise judge.maxCallsPerDay)")))
}
