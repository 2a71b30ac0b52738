use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SelfImproveOptions {
    /// Whether the feature is on: true or false.
    pub enabled: bool,
    /// The model that drafts proposals, in place of the session's own: a "provider/model" name.
    pub model: Option<String>,
    /// Queue a pointer to each message that holds a cue: true or false.
    pub capture: bool,
    /// How many cues a session keeps: a whole number from 1 to 2000.
    #[schemars(range(min = 1, max = 2000))]
    pub queue_max: u16,
    /// How many actions bring the reminder: a whole number from 0 to 10000.
    #[schemars(range(max = 10_000))]
    pub min_actions: u16,
    /// Remind once a session, rather than after each turn with news: true or false.
    pub remind_once: bool,
    /// How long cues, markers and waiting proposals are kept: whole days from 1 to 3650.
    #[schemars(range(min = 1, max = 3650))]
    pub ttl_days: u16,
    /// The folder of cues, markers and waiting proposals: a path.
    pub home: Option<String>,
}

impl Default for SelfImproveOptions {
    fn default() -> Self {
        Self {
            enabled: false,
            model: None,
            capture: true,
            queue_max: 200,
            min_actions: 3,
            remind_once: true,
            ttl_days: 7,
            home: None,
        }
    }
}

impl SelfImproveOptions {
    pub(super) fn is_within_limits(&self) -> bool {
        self.model.as_deref().is_none_or(super::judge::is_model)
            && (1..=2000).contains(&self.queue_max)
            && self.min_actions <= 10_000
            && (1..=3650).contains(&self.ttl_days)
            && self.home.as_ref().is_none_or(|path| !path.trim().is_empty())
    }

    /// The lifetime decides what is pruned of other projects' sessions too.
    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        let Self { enabled, model, capture, queue_max, min_actions, remind_once, ttl_days, home } = self;
        *enabled <= before.enabled
            && (model, ttl_days, home) == (&before.model, &before.ttl_days, &before.home)
            && *capture <= before.capture
            && *queue_max <= before.queue_max
            && *min_actions >= before.min_actions
            && *remind_once >= before.remind_once
    }
}
