use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PlanReviewOptions {
    /// Whether the feature is on: true or false.
    pub enabled: bool,
}

impl PlanReviewOptions {
    pub(super) fn is_within_limits(&self) -> bool {
        true
    }

    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        self.enabled <= before.enabled
    }
}
