//! The variables of the plugins that we replace, as options.

use serde_json::{Value, json};

use super::Config;
use crate::Environment;

/// Each variable, with its feature and key.
const VARIABLES: [(&str, &str, &str); 17] = [
    ("OPENCODE_SESSION_INDEX_IDLE_MS", "index", "idleMs"),
    ("OPENCODE_SESSION_INDEX_MODEL", "index", "model"),
    ("OVERHELM_ENABLED", "overhelm", "enabled"),
    ("OVERHELM_FILE", "overhelm", "file"),
    ("SESSION_SELF_IMPROVE_CAPTURE", "selfImprove", "capture"),
    ("SESSION_SELF_IMPROVE_QUEUE_MAX", "selfImprove", "queueMax"),
    ("SESSION_SELF_IMPROVE_MIN_ACTIONS", "selfImprove", "minActions"),
    ("SESSION_SELF_IMPROVE_REMIND_ONCE", "selfImprove", "remindOnce"),
    ("SESSION_SELF_IMPROVE_TTL_DAYS", "selfImprove", "ttlDays"),
    ("SESSION_SELF_IMPROVE_HOME", "selfImprove", "home"),
    ("SUPERVISOR_ENABLED", "turnCheck", "enabled"),
    ("SUPERVISOR_MODEL", "turnCheck", "model"),
    ("SUPERVISOR_RULES", "turnCheck", "rules"),
    ("SUPERVISOR_MAX_CHARS", "turnCheck", "maxChars"),
    ("SUPERVISOR_HOME", "turnCheck", "home"),
    ("SUPERVISOR_JUDGE_TIMEOUT", "turnCheck", "timeoutSeconds"),
    ("SUPERVISOR_AUDIT_RUN", "turnCheck", "auditRun"),
];

/// Comes after every other source, and turns nothing on: supervisord sets `SUPERVISOR_ENABLED=1` for all that it runs.
pub(super) fn impose(config: &mut Config, environment: &Environment) {
    for (name, feature, key) in VARIABLES {
        let Some(text) = environment.get(name).map(str::trim) else { continue };
        let present = json!(config.options)[feature].take();
        if present["enabled"] == true {
            config.apply_variable(name, feature, key, value_like(&present[key], text));
        }
    }
}

fn value_like(shape: &Value, text: &str) -> Value {
    match (shape, text) {
        (Value::Bool(_), "1" | "true") => true.into(),
        (Value::Bool(_), "0" | "false") => false.into(),
        (Value::Number(_), _) => text.parse::<u64>().map_or_else(|_| text.into(), Value::from),
        _ => text.into(),
    }
}
