//! `followthrough sessions`.

pub(crate) mod progress;

use std::io::{BufWriter, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use followthrough_history::Host;
use followthrough_runtime::now;
use followthrough_sessions::{Action, Error, Format, Request, answer, parse_time};

use crate::{Failure, Terminal};

const PROBLEMS_SHOWN: usize = 10;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List sessions, newest first
    #[command(after_help = "Example:\n  followthrough sessions list --project . --since 7d")]
    List {
        #[command(flatten)]
        filters: Filters,
        /// How many to show [default: 20]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Include archived sessions and those of subagents
        #[arg(long)]
        all: bool,
        /// Only those in which the provider failed
        #[arg(long)]
        errors: bool,
    },
    /// Search titles, messages and tool calls, best match first
    #[command(after_help = "Example:\n  followthrough sessions search \"connection refused\" --since 30d")]
    Search {
        /// Words, "a phrase", a prefix*, or this OR that
        #[arg(required_unless_present = "rebuild")]
        query: Vec<String>,
        #[command(flatten)]
        filters: Filters,
        /// How many sessions to show [default: 20]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Make the index again first
        #[arg(long)]
        rebuild: bool,
    },
    /// Show a session's messages
    #[command(after_help = "Example:\n  followthrough sessions read ses_4f2a --from 20 --limit 10")]
    Read {
        #[command(flatten)]
        page: Page,
        /// Show the whole of tool calls and reasoning
        #[arg(long)]
        full: bool,
    },
    /// List a session's tool calls
    #[command(after_help = "Example:\n  followthrough sessions tools ses_4f2a")]
    Tools(Page),
    /// Count messages, tool calls, tokens and cost, in one session or in many
    #[command(
        after_help = "Examples:\n  followthrough sessions stats --since 2w\n  followthrough sessions stats ses_4f2a"
    )]
    Stats {
        /// A session's id, or its start
        #[arg(conflicts_with = "Filters")]
        id: Option<String>,
        #[command(flatten)]
        filters: Filters,
    },
    /// List projects, with their number of sessions
    #[command(after_help = "Example:\n  followthrough sessions projects --host claude-code")]
    Projects(Filters),
    /// Print a session as Markdown
    #[command(after_help = "Example:\n  followthrough sessions export ses_4f2a > session.md")]
    Export {
        /// A session's id, or its start
        id: String,
    },
}

#[derive(Args)]
pub(crate) struct Filters {
    /// A project's name, or a folder such as `.`
    #[arg(long, value_name = "NAME_OR_PATH")]
    project: Option<String>,
    /// One host's sessions alone
    #[arg(long, value_parser = PossibleValuesParser::new(Host::ALL.map(Host::name)).try_map(|name| Host::named(&name).ok_or("no such host")))]
    host: Option<Host>,
    /// Last active at or after a date (2026-01-31, in UTC) or an age (12h, 7d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = checked_time)]
    since: Option<String>,
    /// Last active before a date or an age
    #[arg(long, value_name = "WHEN", value_parser = checked_time)]
    until: Option<String>,
}

#[derive(Args)]
struct Page {
    /// A session's id, or its start
    id: String,
    /// Start at the message with this number or id
    #[arg(long, value_name = "MESSAGE")]
    from: Option<String>,
    /// Stop after this many messages
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(crate) fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let format = if arguments.json { Format::Json } else { Format::Text { has_colour: terminal.has_colour() } };
    let request = arguments.command.into_request();
    let progress = progress::Line::default();
    let mut out = BufWriter::new(progress.cleared_by(terminal.out));
    let answered = answer(&request, &terminal.environment, &terminal.directory, &format, &mut out, &mut |step| {
        progress.show(step)
    });
    out.flush()?;
    drop(out);
    let skipped = answered.map_err(|error| match error {
        Error::Usage(fault) => Failure::Usage(fault),
        Error::Output(error) => Failure::Output(error),
        other => Failure::Message(other.to_string()),
    })?;
    skipped.iter().take(PROBLEMS_SHOWN).for_each(|problem| terminal.complain(&format!("skipped {problem}")));
    if skipped.len() > PROBLEMS_SHOWN {
        terminal.complain(&format!("skipped {} more; --json lists them all", skipped.len() - PROBLEMS_SHOWN));
    }
    Ok(())
}

impl Command {
    fn into_request(self) -> Request {
        match self {
            Self::List { filters, limit, all, errors } => {
                Request { limit, all, errors, ..filters.request(Action::List) }
            }
            Self::Search { query, filters, limit, rebuild } => {
                let query = (!query.is_empty()).then(|| query.join(" "));
                Request { query, limit, rebuild, ..filters.request(Action::Search) }
            }
            Self::Read { page, full } => Request { full, ..page.request(Action::Read) },
            Self::Tools(page) => page.request(Action::Tools),
            Self::Stats { id, filters } => Request { id, ..filters.request(Action::Stats) },
            Self::Projects(filters) => filters.request(Action::Projects),
            Self::Export { id } => Request { action: Action::Export, id: Some(id), ..Request::default() },
        }
    }
}

impl Filters {
    pub(crate) fn request(self, action: Action) -> Request {
        let Self { project, host, since, until } = self;
        Request { action, project, host, since, until, ..Request::default() }
    }
}

impl Page {
    fn request(self, action: Action) -> Request {
        Request { action, id: Some(self.id), from: self.from, limit: self.limit, ..Request::default() }
    }
}

fn checked_time(text: &str) -> Result<String, String> {
    parse_time(text, now()).map(|_| text.to_owned())
}
