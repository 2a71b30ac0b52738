use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// The keys are those of the reminders plugin, which is why they are not in camel case.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RemindersOptions {
    /// Whether the feature is on: true or false.
    pub enabled: bool,
    /// How many reminders each session may have, paused ones included: a whole number from 1 to 1000.
    #[schemars(range(min = 1, max = 1000))]
    pub max_reminders_per_project: u32,
    /// The shortest time between two runs of a reminder: whole seconds, at least 30.
    #[schemars(range(min = 30))]
    pub min_interval_seconds: u32,
    /// How many failed runs in a row pause a recurring reminder: a whole number, at least 1.
    #[schemars(range(min = 1))]
    pub max_consecutive_failures: u32,
    /// How many runs a session may have in 24 hours with no message from you: a whole number, at least 1.
    #[schemars(range(min = 1))]
    pub max_unattended_runs: u32,
    /// Routine toasts: an object.
    pub notifications: ReminderNotifications,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReminderNotifications {
    /// Show a toast when an action starts: true or false.
    pub enabled: bool,
}

impl Default for RemindersOptions {
    fn default() -> Self {
        Self {
            enabled: false,
            max_reminders_per_project: 50,
            min_interval_seconds: 30,
            max_consecutive_failures: 5,
            // A check every five minutes stays under it.
            max_unattended_runs: 300,
            notifications: ReminderNotifications::default(),
        }
    }
}

impl Default for ReminderNotifications {
    fn default() -> Self {
        Self { enabled: true }
    }
}

impl RemindersOptions {
    pub(super) fn is_within_limits(&self) -> bool {
        (1..=1000).contains(&self.max_reminders_per_project)
            && self.min_interval_seconds >= 30
            && self.max_consecutive_failures >= 1
            && self.max_unattended_runs >= 1
    }

    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        self.enabled <= before.enabled
            && self.max_reminders_per_project <= before.max_reminders_per_project
            && self.min_interval_seconds >= before.min_interval_seconds
            && self.max_consecutive_failures <= before.max_consecutive_failures
            && self.max_unattended_runs <= before.max_unattended_runs
    }
}
