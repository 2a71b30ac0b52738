//! `followthrough audit`.

use std::fs;
use std::path::PathBuf;

use followthrough_audit::{Problems, Progress, Scope, audit, view};
use followthrough_runtime::now;
use followthrough_search::Filter;
use followthrough_sessions::Action;

use crate::sessions::Filters;
use crate::sessions::progress::Line;
use crate::{Failure, Terminal, printable};

#[derive(clap::Args)]
#[command(
    mut_arg("since", |flag| flag.help("Only stops at or after a date (2026-01-31, in UTC) or an age (12h, 7d, 2w)")),
    mut_arg("until", |flag| flag.help("Only stops before a date or an age"))
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    filters: Filters,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the report as a page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub(crate) fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let filter = arguments.filters.request(Action::List).filter(&terminal.directory, now());
    let Filter { project, host, since, until } = filter.map_err(|fault| Failure::Usage(fault.to_string()))?;
    let scope = Scope { project, host, since, until };
    let environment = terminal.workspace().environment;
    let report = with_progress(|progress| audit(&environment, &scope, progress));
    complain_of(&report.problems, terminal);
    // The page comes first, as `head` may cut the rest short.
    let page = arguments.html.as_ref().map(|file| terminal.directory.join(file));
    if let Some(path) = &page {
        fs::write(path, view::page(&report)?)
            .map_err(|error| Failure::Message(format!("cannot write {}: {error}", path.display())))?;
    }
    if arguments.json {
        report.absence.iter().for_each(|absence| terminal.complain(absence));
        return Ok(writeln!(terminal.out, "{}", serde_json::json!(report))?);
    }
    let summary = view::summary(&report, terminal.has_colour());
    write!(terminal.out, "{summary}")?;
    match page {
        Some(path) => writeln!(terminal.out, "\nWrote {}.", printable(&path.to_string_lossy()))?,
        None if report.total.stops > 0 => {
            writeln!(terminal.out, "\nFor charts and more examples, add --html audit.html.")?
        }
        None => {}
    }
    Ok(())
}

pub(crate) fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let line = Line::default();
    let result = work(&mut |done, total| _ = line.show(followthrough_sessions::Progress::Reading { done, total }));
    line.clear();
    result
}

pub(crate) fn complain_of(problems: &Problems, terminal: &mut Terminal) {
    problems.first.iter().for_each(|problem| terminal.complain(&format!("skipped {problem}")));
    if problems.count > problems.first.len() {
        terminal.complain(&format!("skipped {} more", problems.count - problems.first.len()));
    }
}
