//! What a review asks of the system, and what it hears back.

use std::path::Path;
use std::time::Duration;

use followthrough_runtime::Environment;

use crate::draft::Draft;
use crate::editor::Editor;

pub(crate) const QUESTION: &str = "The plan is unchanged. Approve it and start building? [y/N]";

pub(crate) struct Job<'a> {
    pub environment: &'a Environment,
    pub directory: &'a Path,
    /// Without it, only the question is asked.
    pub edit: Option<(&'a Editor, &'a Draft)>,
}

pub(crate) enum Report {
    /// Nothing has started, and nothing will any more. It holds the reason.
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no launchers"))]
    NotStarted(String),
    Exited(Exit),
    Approved,
    /// It ended with no exit of the editor, or with no yes.
    Gone,
}

pub(crate) struct Exit {
    /// As a shell gives it.
    pub code: i32,
    pub open_for: Duration,
    /// The last line that an editor without a terminal printed.
    pub complaint: String,
}

impl Exit {
    pub fn signal(&self) -> Option<i32> {
        (129..=192).contains(&self.code).then(|| self.code - 128)
    }
}
