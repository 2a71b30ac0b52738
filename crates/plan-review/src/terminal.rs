//! The review as our TUI half holds it, in the process that owns the terminal.

use std::path::PathBuf;

use followthrough_editor::{Outcome, Progress, Review};
use followthrough_runtime::{Environment, Error, Result, files, now};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub plan: String,
    pub confirms: bool,
    pub directory: PathBuf,
}

pub struct TerminalReview {
    review: Review,
    environment: Environment,
}

impl TerminalReview {
    pub fn start(environment: Environment, order: &str) -> Result<Self> {
        let Order { plan, confirms, directory } = serde_json::from_str(order)?;
        // The server may be on another machine.
        let directory = if directory.is_dir() { directory } else { environment.home() };
        Ok(Self { review: Review::start(&environment, &directory, &plan, confirms), environment })
    }

    /// Holds `needsScreen` until [`Self::take_screen`], and in the end the `outcome` to report.
    pub fn poll(&mut self) -> Value {
        match self.review.poll() {
            Progress::Waiting => json!({}),
            Progress::NeedsTerminal => json!({ "needsScreen": true }),
            Progress::Done(outcome) => json!({ "outcome": outcome }),
        }
    }

    pub fn take_screen(&mut self) {
        self.review.take_terminal();
    }

    /// For when the session no longer waits. Keeps what the user has saved, and returns a notice that says where.
    pub fn abandon(mut self) -> Result<Option<String>> {
        let kept = match self.review.poll() {
            Progress::Done(Outcome::Edited(text)) => {
                let folder = self.environment.state_directory().join("plans");
                let path = folder.join(format!("{}.md", now()));
                let written = files::create_private_directory(&folder).and_then(|()| files::replace(&path, &text));
                written.map_err(Error::file(&path)).map(|()| Some(path))?
            }
            _ => self.review.saved_edits().map(PathBuf::from),
        };
        Ok(kept.map(|path| format!("The session no longer waits for the review. Your edits are in {}", path.display())))
    }
}
