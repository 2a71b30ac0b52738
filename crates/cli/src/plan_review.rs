//! `followthrough plan-review`.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use followthrough_editor::{Outcome, Progress, Review, diff, read_plan};

use crate::{Failure, Terminal, colour, printable};

const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Print the diff without colour, even on a terminal
    #[arg(long)]
    no_color: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Source {
    /// Review a copy of this file, which is itself not changed
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Review this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    plan_text: Option<String>,
    /// Review the text on standard input
    #[arg(long)]
    plan_text_stdin: bool,
}

pub(crate) fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let plan = read(arguments.source, terminal)?;
    if plan.trim().is_empty() {
        return Ok(());
    }
    let changes = match review(&plan, terminal) {
        Outcome::Edited(edited) => diff(&plan, &edited),
        Outcome::Failed(reason) => return Err(Failure::Message(reason)),
        Outcome::Unchanged | Outcome::Confirmed | Outcome::Declined => return Ok(()),
    };
    let shown = match io::stdout().is_terminal() {
        false => changes,
        true if arguments.no_color || !terminal.has_colour() => printable(&changes),
        true => colour::diff(&printable(&changes)),
    };
    match terminal.out.write_all(shown.as_bytes()).and_then(|()| terminal.out.flush()) {
        // This is the last copy of the edits.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            terminal.err.write_all(shown.as_bytes())?;
            Err(error.into())
        }
        written => Ok(written?),
    }
}

fn read(source: Source, terminal: &Terminal) -> Result<String, Failure> {
    let (name, plan) = match (source.file, source.plan_text) {
        (Some(path), _) => (path.display().to_string(), File::open(terminal.directory.join(path)).and_then(read_plan)),
        (None, Some(text)) => ("the plan".into(), read_plan(text.as_bytes())),
        (None, None) => ("standard input".into(), read_plan(io::stdin())),
    };
    plan.map_err(|error| Failure::Message(format!("cannot read {name}: {error}")))
}

fn review(plan: &str, terminal: &Terminal) -> Outcome {
    let mut review = Review::start(&terminal.environment, &terminal.directory, plan, false).allowing_scripts();
    loop {
        match review.poll() {
            Progress::Waiting => thread::sleep(POLL_INTERVAL),
            Progress::NeedsTerminal => review.take_terminal(),
            Progress::Done(outcome) => return outcome,
        }
    }
}
