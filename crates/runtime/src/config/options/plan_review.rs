use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PlanReviewOptions {
    /// Whether the feature is on: true or false.
    pub enabled: bool,
    /// Approve a plan without a question when you close the editor with no changes: true or false.
    pub approve_unchanged: bool,
    /// The agent whose plans you review: an agent's name, other than buildAgent.
    pub plan_agent: String,
    /// The agent that carries out an approved plan: an agent's name, other than planAgent.
    pub build_agent: String,
}

impl Default for PlanReviewOptions {
    fn default() -> Self {
        Self { enabled: false, approve_unchanged: false, plan_agent: "plan".into(), build_agent: "build".into() }
    }
}

impl PlanReviewOptions {
    pub(super) fn is_within_limits(&self) -> bool {
        [&self.plan_agent, &self.build_agent].iter().all(|name| !name.trim().is_empty() && name.len() <= 200)
            && self.plan_agent != self.build_agent
    }

    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        let Self { enabled, approve_unchanged, plan_agent, build_agent } = self;
        *enabled <= before.enabled
            && *approve_unchanged <= before.approve_unchanged
            && (plan_agent, build_agent) == (&before.plan_agent, &before.build_agent)
    }
}
