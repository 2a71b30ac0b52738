//! The model calls of one judgement, within the time limit and the daily cap.

use followthrough_judge::{Category, parse_category, routing_prompt};

use super::sharing::{Riders, judges_part};
use super::stop::Stop;
use crate::config::JudgeOptions;
use crate::store::Cost;
use crate::text::shortened;
use crate::{Answer, Question, Usage, Workspace};

const BYTES_PER_TOKEN: u64 = 4;
const MAX_FAULT_CHARACTERS: usize = 240;

pub(super) struct Consultation<'a> {
    stop: &'a Stop<'a>,
    pub cost: Cost,
    pub fault: Option<String>,
    /// Whether other features may add their questions to the next call.
    pub takes_riders: bool,
}

/// Counts a call against the daily cap, or says why there can be none.
pub fn reserve_call(workspace: &Workspace, now: i64) -> Result<(), String> {
    let cap = workspace.config.options.judge.max_calls_per_day;
    match workspace.store.reserve_model_call(now, cap) {
        Ok(true) => Ok(()),
        Ok(false) => Err(format!("the daily cap of {cap} model calls is reached (judge.maxCallsPerDay)")),
        Err(error) => Err(error.to_string()),
    }
}

impl<'a> Consultation<'a> {
    pub fn new(stop: &'a Stop<'a>) -> Self {
        Self { stop, cost: Cost::default(), fault: None, takes_riders: false }
    }

    /// Asks the configured models in order, or else the session's own.
    pub async fn ask_judges<T>(
        &mut self,
        prompt: &str,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Option<(T, String)> {
        let mut models: Vec<_> = self.options().models.iter().map(|model| Some(model.as_str())).collect();
        if models.is_empty() {
            models.push(self.stop.snapshot.speaker.model.as_deref());
        }
        self.ask(&models, prompt, read).await
    }

    /// The first answer that `read` accepts, with its text. Without one, `fault` names each model's failure.
    pub async fn ask<T>(
        &mut self,
        models: &[Option<&str>],
        prompt: &str,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Option<(T, String)> {
        let runtime = self.stop.runtime;
        let (mut faults, mut takes_riders) = (Vec::new(), std::mem::take(&mut self.takes_riders));
        for model in models {
            if let Err(refusal) = reserve_call(&runtime.workspace, runtime.host.now()) {
                faults.push(refusal);
                break;
            }
            let riders = std::mem::take(&mut takes_riders).then(|| Riders::gather(self.stop, *model)).flatten();
            let answer = match riders {
                Some(riders) => self.call_with(riders, *model, prompt).await,
                None => self.call(*model, prompt, false).await,
            };
            match answer.and_then(|text| Ok((read(&text)?, text))) {
                Ok(accepted) => return Some(accepted),
                Err(cause) => {
                    let fault =
                        format!("{}: {}", model.unwrap_or("the model"), shortened(&cause, MAX_FAULT_CHARACTERS));
                    tracing::warn!("{fault}");
                    faults.push(fault);
                }
            }
        }
        self.fault = Some(faults.join("; "));
        None
    }

    /// The kind of task and the model for its retry. No call is made unless its answer could change anything.
    pub async fn route(&mut self) -> (Option<Category>, Option<String>) {
        let routing = &self.options().routing;
        let models = &routing.models;
        if !routing.enabled {
            return (None, None);
        }
        if [&models.backend, &models.architecture, &models.frontend].iter().all(|model| model.is_none()) {
            return (Some(Category::Default), models.default.clone());
        }
        let read = |answer: &str| parse_category(answer).ok_or_else(|| "the answer names no category".to_owned());
        let answer = self.ask_judges(&routing_prompt(&self.stop.snapshot.turn), read).await;
        let category = answer.map_or(Category::Default, |(category, _)| category);
        let model = match category {
            Category::Backend => &models.backend,
            Category::Architecture => &models.architecture,
            Category::Frontend => &models.frontend,
            Category::Default => &models.default,
        };
        (Some(category), model.clone().or_else(|| models.default.clone()))
    }

    /// The riders may be what made the call too large or too slow, so after a failure the judge asks alone.
    async fn call_with(&mut self, riders: Riders, model: Option<&str>, prompt: &str) -> Result<String, String> {
        match self.call(model, &riders.prompt(prompt), true).await {
            Ok(answer) => {
                riders.deliver(&answer);
                Ok(judges_part(&answer).to_owned())
            }
            Err(cause) => {
                tracing::warn!("a shared call failed: {cause}");
                let runtime = self.stop.runtime;
                reserve_call(&runtime.workspace, runtime.host.now()).map_err(|_| cause)?;
                self.call(model, prompt, false).await
            }
        }
    }

    async fn call(&mut self, model: Option<&str>, prompt: &str, is_shared: bool) -> Result<String, String> {
        let (host, seconds) = (&self.stop.runtime.host, self.options().timeout_seconds);
        self.cost.calls += 1;
        let question = Question { session: self.stop.session, prompt, model };
        let asking = if is_shared { host.ask_at_length(question) } else { host.ask(question) };
        let Answer { text, usage } = host.answer_within(seconds, "judge.timeoutSeconds", asking).await?;
        let estimate = |text: &str| (text.len() as u64).div_ceil(BYTES_PER_TOKEN);
        self.cost.is_estimate |= usage.is_none();
        let usage = usage.unwrap_or(Usage { input: estimate(prompt), output: estimate(&text) });
        self.cost.tokens.input = self.cost.tokens.input.saturating_add(usage.input);
        self.cost.tokens.output = self.cost.tokens.output.saturating_add(usage.output);
        Ok(text)
    }

    fn options(&self) -> &'a JudgeOptions {
        &self.stop.runtime.workspace.config.options.judge
    }
}
