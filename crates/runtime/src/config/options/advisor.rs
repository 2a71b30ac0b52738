use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Claude Code takes the prompt as one argument of a command line.
const MAX_PROMPT_BYTES: usize = 30_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AdvisorOptions {
    /// Whether the feature is on: true or false.
    pub enabled: bool,
    /// The model that advises: a "provider/model" name. The default is the plan agent's, the config's or the session's.
    pub model: Option<String>,
    /// The variant of `model`: a name, such as "high".
    pub variant: Option<String>,
    /// Replaces the advisor's system prompt: text of at most 30000 bytes.
    pub prompt: Option<String>,
    /// The sampling temperature: a number. The default is 0, for a model that takes one.
    pub temperature: Option<f64>,
    /// Nucleus sampling: a number.
    #[serde(rename = "top_p")]
    pub top_p: Option<f64>,
    /// Passed to the provider: an object, such as {"reasoningEffort": "high"}.
    pub options: Option<Map<String, Value>>,
    /// The failures in a row after which the advisor is consulted unasked: a whole number of 1 or more.
    #[schemars(range(min = 1))]
    pub failure_threshold: u32,
    /// How often it may be consulted unasked for one request of yours: a whole number from 0 to 20.
    #[schemars(range(max = 20))]
    pub max_escalations: u32,
    /// How much of the session the advisor is shown, in bytes: a whole number from 4000 to 2000000.
    #[schemars(range(min = 4000, max = 2_000_000))]
    pub max_chars: u32,
    /// The time limit of a consultation: whole seconds from 1 to 540.
    #[schemars(range(min = 1, max = 540))]
    pub timeout_seconds: u32,
}

impl Default for AdvisorOptions {
    fn default() -> Self {
        Self {
            enabled: false,
            model: None,
            variant: None,
            prompt: None,
            temperature: None,
            top_p: None,
            options: None,
            failure_threshold: 3,
            max_escalations: 2,
            max_chars: 120_000,
            timeout_seconds: 300,
        }
    }
}

impl AdvisorOptions {
    pub(super) fn is_within_limits(&self) -> bool {
        self.model.as_deref().is_none_or(super::judge::is_model)
            && self.prompt.as_ref().is_none_or(|prompt| prompt.len() <= MAX_PROMPT_BYTES)
            && self.failure_threshold >= 1
            && self.max_escalations <= 20
            && (4000..=2_000_000).contains(&self.max_chars)
            && (1..=540).contains(&self.timeout_seconds)
    }

    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        self.enabled <= before.enabled
            && (&self.model, &self.variant, &self.prompt, &self.options)
                == (&before.model, &before.variant, &before.prompt, &before.options)
            && (self.temperature, self.top_p) == (before.temperature, before.top_p)
            && self.failure_threshold >= before.failure_threshold
            && self.max_escalations <= before.max_escalations
            && self.max_chars <= before.max_chars
            && self.timeout_seconds <= before.timeout_seconds
    }
}
