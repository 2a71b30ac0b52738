//! Plans as text: how they are read, and what counts as a change.

use std::io::{self, Read};
use std::time::Duration;

use followthrough_transcript::text::{decode, prose};
use similar::TextDiff;

/// The limit of a plan as UTF-8, before and after editing.
pub const MAX_PLAN_BYTES: usize = 1 << 20;
pub(crate) const TOO_LARGE: &str = "it is larger than the limit of 1 MiB";

/// Past the limit in any encoding and with any line ends.
const MAX_FILE_BYTES: usize = 4 * (MAX_PLAN_BYTES + 2);
/// After this, the rest of a diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(250);

/// Reads a plan in any usual encoding. It comes back with `\n` after every line.
pub fn read_plan(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let plan = normalize(&decode(&bytes));
    if bytes.len() > MAX_FILE_BYTES || is_too_large(&plan) {
        return Err(io::Error::other(TOO_LARGE));
    }
    if plan.contains('\0') {
        return Err(io::Error::other("it is not text in UTF-8, or in UTF-16 with a byte order mark"));
    }
    Ok(plan)
}

/// A unified diff with two lines of context, which is empty when the two differ only in how they were saved.
pub fn diff(original: &str, edited: &str) -> String {
    let (original, edited) = (normalize(original), normalize(edited));
    let (original, edited): (Vec<_>, Vec<_>) = (original.lines().collect(), edited.lines().collect());
    let changes = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&original, &edited);
    changes.unified_diff().context_radius(2).missing_newline_hint(false).header("original", "annotated").to_string()
}

/// The final newline is ours, so it does not count.
pub(crate) fn is_too_large(normalized: &str) -> bool {
    normalized.len() > MAX_PLAN_BYTES + 1
}

/// Without what editors change unasked: a byte order mark, line ends, the spelling of accents and final newlines.
pub(crate) fn normalize(text: &str) -> String {
    prose(text.trim_start_matches('\u{feff}')).trim_end_matches('\n').lines().flat_map(|line| [line, "\n"]).collect()
}
