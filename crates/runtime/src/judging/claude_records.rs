//! The contents of the files that the reflection plugin keeps in `.reflection/` on Claude Code.

use followthrough_judge::{Basis, Kind};
use serde_json::{Value, json};

use super::report;
use super::stop::Ruling;
use crate::secrets;
use crate::store::{Outcome, Record};
use crate::text::shortened;

const MAX_ANSWER_CHARACTERS: usize = 4000;

/// `verdict_<id>.json`.
pub(super) fn verdict(session: &str, ruling: &Ruling, now: i64) -> Value {
    let Record { verdict, outcome, attempts, cost, .. } = &ruling.record;
    let is_injected = *outcome == Outcome::SentBack;
    let mut fields = json!({
        "category": category(&ruling.record),
        "reason": report::headline(&ruling.record),
        // We have no graded measure: a stop is settled or it is not.
        "confidence": u8::from(verdict.basis != Basis::Unsure),
        "session_id": session,
        "attempt": attempts,
        "timestamp": iso_time(now),
        "injected": is_injected,
    });
    if let Some(answer) = &ruling.answer {
        fields["raw_text"] = shortened(&secrets::redact(answer), MAX_ANSWER_CHARACTERS).into();
        fields["usage"] = json!({ "input_tokens": cost.tokens.input, "output_tokens": cost.tokens.output });
    }
    if is_injected {
        fields["feedback_reason"] = json!(verdict.feedback);
    }
    fields
}

/// `<id>_attempts.json` after one more re-prompt. It counts the whole session's, and caps nothing.
pub(super) fn attempts(earlier: Option<&str>, now: i64) -> Value {
    let count = earlier.and_then(|text| serde_json::from_str::<Value>(text).ok()?["count"].as_u64());
    json!({ "count": count.unwrap_or(0).saturating_add(1), "last_iso": iso_time(now) })
}

pub(super) fn debug_line(session: &str, message: &str) -> String {
    format!("{}\n", json!({ "ts": iso_time(crate::now()), "session_id": session, "msg": secrets::redact(message) }))
}

/// The nearest of that plugin's categories.
fn category(record: &Record) -> &'static str {
    match record.verdict.kind {
        _ if record.verdict.basis == Basis::Unsure && record.fault.is_some() => "API_ERROR",
        Kind::Complete | Kind::Answered => "complete",
        Kind::NeedsUser => "waiting_for_user_legitimate",
        Kind::Skipped => "working",
        Kind::FalseComplete | Kind::StoppedWithTodos => "summary_drift_stop",
        Kind::PermissionSeeking => "tool_available_punt",
        Kind::Stuck => "genuinely_stuck",
    }
}

fn iso_time(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default().to_string()
}
