//! One review, from the choice of a place for the editor to the outcome.

use std::io::{self, ErrorKind};
use std::mem;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use followthrough_runtime::Environment;
use serde::{Deserialize, Serialize};

use crate::draft::Draft;
use crate::editor::Editor;
use crate::run::{Exit, Job, Report};
use crate::system::{Launcher, Run, Terminal, launchers};
use crate::text::{TOO_LARGE, is_too_large, normalize};

/// Nobody reads a plan faster. An editor that returns sooner may have handed the file to another process, so
/// the question is asked even without `confirms`.
const SHORTEST_READING: Duration = Duration::from_secs(1);
/// How long the outcome waits for the pane to close. tmux opens no popup while the last one is there.
const CLOSING_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub enum Progress {
    Waiting,
    /// No pane could be opened. It is repeated until [`Review::take_terminal`] is called.
    NeedsTerminal,
    Done(Outcome),
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The new text, with `\n` after every line.
    Edited(String),
    /// Only without `confirms`.
    Unchanged,
    Confirmed,
    Declined,
    /// The cause and the fix, and where saved text is kept.
    Failed(String),
}

/// Dropping it closes its editor, unless that has a window of its own, and removes its files, unless they hold edits.
pub struct Review {
    stage: Stage,
    /// Absent when the review could not begin.
    sitting: Option<Sitting>,
}

enum Stage {
    Running(Run, Place),
    NeedsTerminal,
    Closing(Run, Instant, Outcome),
    Done(Outcome),
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// With the launcher's position in the order.
    Pane(usize),
    Window,
    Terminal,
    Nowhere,
}

struct Sitting {
    environment: Environment,
    directory: PathBuf,
    editor: Editor,
    draft: Draft,
    launchers: Vec<Launcher>,
    confirms: bool,
    allows_script: bool,
    is_asking: bool,
}

impl Review {
    /// With `confirms`, a plan that comes back unchanged is followed by one question.
    pub fn start(environment: &Environment, directory: &Path, plan: &str, confirms: bool) -> Self {
        match Sitting::new(environment, directory, plan, confirms) {
            Ok(sitting) => Self { stage: sitting.begin(), sitting: Some(sitting) },
            Err(reason) => Self { stage: Stage::Done(Outcome::Failed(reason)), sitting: None },
        }
    }

    /// Lets an editor that returned at once, or ran with no terminal at all, leave the plan unchanged, as a script may.
    /// It is for callers that approve nothing.
    pub fn allowing_scripts(mut self) -> Self {
        if let Some(sitting) = &mut self.sitting {
            sitting.allows_script = true;
        }
        self
    }

    pub fn poll(&mut self) -> Progress {
        self.advance(Sitting::step);
        match &self.stage {
            Stage::Running(..) | Stage::Closing(..) => Progress::Waiting,
            Stage::NeedsTerminal => Progress::NeedsTerminal,
            Stage::Done(outcome) => Progress::Done(outcome.clone()),
        }
    }

    /// After `NeedsTerminal`: the caller has let go of its terminal, which the review may use until it is done.
    /// Meanwhile the caller is a background job, which the system stops if it reads the terminal or sets its modes.
    pub fn take_terminal(&mut self) {
        self.advance(|sitting, stage| match stage {
            Stage::NeedsTerminal => sitting.open_terminal(),
            other => other,
        });
    }

    /// The file that holds the user's saved edits, and that would stay if the review were dropped now.
    pub fn saved_edits(&self) -> Option<&Path> {
        let draft = &self.sitting.as_ref()?.draft;
        draft.has_edits().then_some(&draft.path)
    }

    fn advance(&mut self, step: impl FnOnce(&mut Sitting, Stage) -> Stage) {
        if let Some(sitting) = &mut self.sitting {
            self.stage = step(sitting, mem::replace(&mut self.stage, Stage::NeedsTerminal));
        }
    }
}

impl Drop for Review {
    fn drop(&mut self) {
        let is_ours_to_tidy = match mem::replace(&mut self.stage, Stage::NeedsTerminal) {
            Stage::Running(run, _) => run.abandon(),
            Stage::NeedsTerminal => true,
            Stage::Closing(..) => false,
            Stage::Done(_) => return,
        };
        if let Some(path) = self.saved_edits() {
            tracing::warn!("a plan review was cut short, and what was saved is kept in {}", path.display());
        } else if let Some(sitting) = self.sitting.as_ref().filter(|_| is_ours_to_tidy) {
            sitting.draft.remove_unless_edited();
        }
    }
}

impl Sitting {
    fn new(environment: &Environment, directory: &Path, plan: &str, confirms: bool) -> Result<Self, String> {
        let plan = normalize(plan).replace('\0', "\u{fffd}");
        if plan.trim().is_empty() {
            return Err("The plan is empty. Write it first.".into());
        }
        if is_too_large(&plan) {
            return Err(format!("The plan cannot be reviewed: {TOO_LARGE}. Shorten it."));
        }
        let editor = Editor::find(environment, directory)?;
        let draft = Draft::create(environment, plan).map_err(|error| {
            format!("The plan could not be written to a temporary file: {error}. Set TMPDIR to a folder with room.")
        })?;
        Ok(Self {
            environment: environment.clone(),
            directory: directory.into(),
            editor,
            draft,
            launchers: launchers(environment, directory),
            confirms,
            allows_script: false,
            is_asking: false,
        })
    }

    fn job(&self) -> Job<'_> {
        let edit = (!self.is_asking).then_some((&self.editor, &self.draft));
        Job { environment: &self.environment, directory: &self.directory, edit }
    }

    fn begin(&self) -> Stage {
        if self.editor.is_graphical {
            self.started(Run::detached(&self.job()), Place::Window)
        } else {
            self.open_pane(0)
        }
    }

    fn open_pane(&self, position: usize) -> Stage {
        match self.launchers.get(position) {
            Some(launcher) => self.started(Run::in_pane(&self.job(), launcher), Place::Pane(position)),
            None => Stage::NeedsTerminal,
        }
    }

    fn open_terminal(&self) -> Stage {
        match Terminal::open() {
            Some(terminal) => self.started(Run::on_terminal(&self.job(), terminal), Place::Terminal),
            None if self.is_asking || self.editor.needs_terminal => Stage::Done(self.no_terminal()),
            None => self.started(Run::detached(&self.job()), Place::Nowhere),
        }
    }

    fn started(&self, run: io::Result<Run>, place: Place) -> Stage {
        run.map_or_else(|error| self.not_started(place, &error.to_string()), |run| Stage::Running(run, place))
    }

    fn not_started(&self, place: Place, reason: &str) -> Stage {
        let Place::Pane(position) = place else {
            let reason = format!("The review could not be opened: {reason}. Check VISUAL, EDITOR and TMPDIR.");
            return Stage::Done(self.fail(reason));
        };
        tracing::info!("{} opened no pane for the plan review: {reason}", self.launchers[position].name());
        self.open_pane(position + 1)
    }

    fn step(&mut self, stage: Stage) -> Stage {
        match stage {
            Stage::Running(mut run, place) => match run.poll() {
                Some(report) => self.hear(report, run, place),
                None => Stage::Running(run, place),
            },
            Stage::Closing(mut run, since, outcome) => {
                if !run.has_closed() && since.elapsed() < CLOSING_TIME {
                    return Stage::Closing(run, since, outcome);
                }
                // Until the caller has the text, the file is its only safe copy.
                if matches!(outcome, Outcome::Edited(_)) {
                    self.draft.remove();
                }
                Stage::Done(outcome)
            }
            Stage::NeedsTerminal | Stage::Done(_) => stage,
        }
    }

    fn hear(&mut self, report: Report, mut run: Run, place: Place) -> Stage {
        let is_hasty = matches!(&report, Report::Exited(exit) if exit.open_for < SHORTEST_READING);
        let outcome = match report {
            Report::NotStarted(reason) => return self.not_started(place, &reason),
            Report::Approved => self.answered(Outcome::Confirmed),
            Report::Gone if self.is_asking => self.answered(Outcome::Declined),
            Report::Gone => self.fail(format!(
                "The editor `{}` was killed, or its pane was closed. Review the plan again, and quit the editor itself.",
                self.editor.name
            )),
            Report::Exited(exit) => self.judge(&exit, place),
        };
        if outcome == Outcome::Unchanged && (self.confirms || (is_hasty && !self.allows_script)) {
            self.is_asking = true;
            if matches!(place, Place::Pane(_) | Place::Terminal) {
                run.ask();
                return Stage::Running(run, place);
            }
            run.dismiss();
            return self.open_pane(0);
        }
        if matches!(outcome, Outcome::Unchanged | Outcome::Confirmed | Outcome::Declined) {
            self.draft.remove();
        }
        run.dismiss();
        Stage::Closing(run, Instant::now(), outcome)
    }

    /// An editor that did not wait may have saved edits while the question was open.
    fn answered(&self, answer: Outcome) -> Outcome {
        self.draft.read().ok().filter(|text| *text != self.draft.original).map_or(answer, Outcome::Edited)
    }

    fn judge(&self, exit: &Exit, place: Place) -> Outcome {
        let name = &self.editor.name;
        if exit.code != 0 {
            let how = match (exit.signal(), exit.code) {
                (Some(signal), _) => format!("was ended by signal {signal}"),
                (None, 126 | 127) => "could not be run".into(),
                (None, code) => format!("exited with status {code}"),
            };
            let said = if exit.complaint.is_empty() { String::new() } else { format!(" ({})", exit.complaint) };
            let fix = match place {
                Place::Nowhere => "It had no terminal: if it needs one, run this in a terminal.",
                _ => "Review the plan again, or set VISUAL to another editor.",
            };
            return self.fail(format!("The editor `{name}` {how}{said}. {fix}"));
        }
        match self.draft.read() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.fail("The plan's file was deleted while it was open. Review the plan again.".into())
            }
            Err(error) => self.fail(format!("The edited plan cannot be read: {error}. Review the plan again.")),
            Ok(text) if text != self.draft.original => Outcome::Edited(text),
            Ok(_) if place == Place::Nowhere && self.allows_script => Outcome::Unchanged,
            Ok(_) if place == Place::Nowhere => self.no_terminal(),
            Ok(_) => Outcome::Unchanged,
        }
    }

    fn no_terminal(&self) -> Outcome {
        let purpose = if self.is_asking { "ask for approval" } else { "show the plan" };
        self.fail(format!("There is no terminal to {purpose} on. Run this in the foreground of a terminal."))
    }

    fn fail(&self, reason: String) -> Outcome {
        if self.draft.has_edits() {
            return Outcome::Failed(format!("{reason} What you saved is kept in {}.", self.draft.path.display()));
        }
        self.draft.remove_unless_edited();
        Outcome::Failed(reason)
    }
}
