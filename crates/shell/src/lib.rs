//! Reads what a shell call did from its command line, exit code and output.
//!
//! [`read`] parses the command (`syntax`), names what each part asks for (`command`, `plan`), finds the runners' own
//! summaries (`output`) and weighs them against exit statuses (`verdict`). It does no I/O.
//!
//! ```
//! use followthrough_shell::{Call, Outcome, read};
//!
//! let output = "1 failed, 7 passed in 0.31s";
//! let reading = read(Call { command: "pytest -q | tail -1", output, exit: Some(0), error: false });
//! assert_eq!(reading.outcome(), Some(Outcome::Fail));
//! ```

mod command;
mod miss;
mod output;
mod plan;
mod read;
mod syntax;
mod verdict;
mod words;

use serde::{Deserialize, Serialize};

pub use miss::is_miss;
pub use output::text::without_escapes;
pub use read::read;
pub use words::{PlainCommand, plain_commands};

/// One finished or started call of a shell tool.
#[derive(Debug, Clone, Copy, Default)]
pub struct Call<'a> {
    pub command: &'a str,
    pub output: &'a str,
    /// Absent for background, refused and timed-out commands.
    pub exit: Option<i32>,
    /// The host marked the call as an error.
    pub error: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    Test,
    /// Compiling or type checking.
    Build,
    Lint,
    Ci,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    Fail,
    Unknown,
}

impl Outcome {
    fn severity(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Unknown => 1,
            Self::Fail => 2,
        }
    }
}

/// What one call did, in the order of its command line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    pub effects: Vec<Effect>,
}

impl Reading {
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Check(check) => Some(check),
            _ => None,
        })
    }

    /// The kinds of check that the call asks for, each once, in the order of [`CheckKind`].
    pub fn kinds(&self) -> Vec<CheckKind> {
        let mut kinds: Vec<_> = self.checks().flat_map(|check| check.kinds.iter().copied()).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    /// `Pass` when all checks pass, and `None` when the call has none.
    /// `Fail` when a check fails, or when a failed step kept one from starting.
    pub fn outcome(&self) -> Option<Outcome> {
        let is_blocked = self.effects.windows(2).any(|pair| {
            matches!(
                pair,
                [Effect::Run { outcome: Outcome::Fail }, Effect::Check(Check { outcome: Outcome::Unknown, .. })]
            )
        });
        let worst = self.checks().map(|check| check.outcome).max_by_key(|outcome| outcome.severity());
        if is_blocked { Some(Outcome::Fail) } else { worst }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Check(Check),
    /// Changes a file's content. Relative paths are resolved against any earlier `cd` in the same call.
    Write {
        path: String,
    },
    Remove {
        path: String,
    },
    /// Changes files that the command line does not name: `git stash`, `git pull`, `patch`, a code generator.
    WriteUnknown,
    /// Rewrites files without changing their meaning.
    Format,
    Commit {
        skips_hooks: bool,
        outcome: Outcome,
    },
    /// `branch` is the destination, from the command or else from git's output.
    Push {
        branch: Option<String>,
        skips_hooks: bool,
        outcome: Outcome,
    },
    PullRequest {
        url: Option<String>,
        outcome: Outcome,
    },
    /// Runs code that is no known check (a script, `curl`, the program itself), which may verify or change anything.
    /// Also stands for any other step, such as `cd`, whose failure kept a check from starting.
    Run {
        outcome: Outcome,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    /// The simple command that asks for the check, without pipes or redirections.
    pub command: String,
    /// Where an earlier `cd` or a flag such as `-C` points it.
    pub directory: Option<String>,
    pub kinds: Vec<CheckKind>,
    pub outcome: Outcome,
    /// Names files, packages or a filter, rather than the whole suite.
    pub is_partial: bool,
    /// The line of output that decided the outcome.
    pub evidence: Option<String>,
}
