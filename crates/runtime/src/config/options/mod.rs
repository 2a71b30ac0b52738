//! The options as users write them. The doc comments become the JSON Schema's descriptions and the fixes in notices.

mod advisor;
mod engines;
mod index;
mod judge;
mod overhelm;
mod plan_review;
mod reminders;
mod self_improve;
mod sessions;
mod speech;
mod telegram;
mod turn_check;
mod whisper;
mod worktree;

pub use advisor::*;
pub use engines::*;
pub use index::*;
pub(super) use judge::GatePreset;
pub use judge::{Ask, Endpoint, GateOptions, GoalBudget, JudgeOptions, RoutedModels, Routing};
pub use overhelm::*;
pub use plan_review::*;
pub use reminders::*;
use schemars::JsonSchema;
pub use self_improve::*;
use serde::{Deserialize, Serialize};
pub use sessions::*;
pub use speech::*;
pub use telegram::*;
pub use turn_check::*;
pub use whisper::*;
pub use worktree::*;

/// Options of Followthrough.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// The stop judge: true, false or an object.
    #[schemars(with = "Switch<JudgeOptions>")]
    pub judge: JudgeOptions,
    /// Spoken results: true, false or an object.
    #[schemars(with = "Switch<SpeechOptions>")]
    pub speech: SpeechOptions,
    /// Results on your phone, and replies from it: true, false or an object.
    #[schemars(with = "Switch<TelegramOptions>")]
    pub telegram: TelegramOptions,
    /// How recordings become text: an object.
    pub whisper: WhisperOptions,
    /// A tool with which the agent searches past sessions: true, false or an object.
    #[schemars(with = "Switch<SessionsOptions>")]
    pub sessions: SessionsOptions,
    /// Recaps of recent sessions in a CSV file: true, false or an object.
    #[schemars(with = "Switch<IndexOptions>")]
    pub index: IndexOptions,
    /// The retrospective, /session-self-improve: true, false or an object.
    #[schemars(with = "Switch<SelfImproveOptions>")]
    pub self_improve: SelfImproveOptions,
    /// Audits each turn against AGENTS.md: true, false or an object.
    #[schemars(with = "Switch<TurnCheckOptions>")]
    pub turn_check: TurnCheckOptions,
    /// Your brevity instruction on every prompt: true, false or an object.
    #[schemars(with = "Switch<OverhelmOptions>")]
    pub overhelm: OverhelmOptions,
    /// A read-only second opinion for the agent: true, false or an object.
    #[schemars(with = "Switch<AdvisorOptions>")]
    pub advisor: AdvisorOptions,
    /// Plans open in your editor before the work starts: true, false or an object.
    #[schemars(with = "Switch<PlanReviewOptions>")]
    pub plan_review: PlanReviewOptions,
    /// Prompts on a timer: true, false or an object.
    #[schemars(with = "Switch<RemindersOptions>")]
    pub reminders: RemindersOptions,
    /// Tools for git worktrees: true, false or an object.
    #[schemars(with = "Switch<WorktreeOptions>")]
    pub worktree: WorktreeOptions,
}

/// Shorthands exist for the schema alone: `layer` expands them before anything is deserialised.
#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
#[expect(dead_code, reason = "describes input and is never built")]
enum Switch<T> {
    Flag(bool),
    Options(T),
}

impl Options {
    /// The ranges that the schema states.
    pub(super) fn is_within_limits(&self) -> bool {
        let Self {
            judge,
            speech,
            telegram,
            whisper,
            sessions,
            index,
            self_improve,
            turn_check,
            overhelm,
            advisor,
            plan_review,
            reminders,
            worktree,
        } = self;
        judge.is_within_limits()
            && speech.is_within_limits()
            && telegram.is_within_limits()
            && whisper.is_within_limits()
            && sessions.is_within_limits()
            && index.is_within_limits()
            && self_improve.is_within_limits()
            && turn_check.is_within_limits()
            && overhelm.is_within_limits()
            && advisor.is_within_limits()
            && plan_review.is_within_limits()
            && reminders.is_within_limits()
            && worktree.is_within_limits()
    }

    /// Whether going from `before` to these runs no new command, spends no more and names nothing new.
    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        let Self {
            judge,
            speech,
            telegram,
            whisper,
            sessions,
            index,
            self_improve,
            turn_check,
            overhelm,
            advisor,
            plan_review,
            reminders,
            worktree,
        } = self;
        judge.is_no_louder_than(&before.judge)
            && speech.is_no_louder_than(&before.speech)
            && telegram.is_no_louder_than(&before.telegram)
            && *whisper == before.whisper
            && sessions.is_no_louder_than(&before.sessions)
            && index.is_no_louder_than(&before.index)
            && self_improve.is_no_louder_than(&before.self_improve)
            && turn_check.is_no_louder_than(&before.turn_check)
            && overhelm.is_no_louder_than(&before.overhelm)
            && advisor.is_no_louder_than(&before.advisor)
            && plan_review.is_no_louder_than(&before.plan_review)
            && reminders.is_no_louder_than(&before.reminders)
            && worktree.is_no_louder_than(&before.worktree)
    }
}

fn is_web_address(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}
