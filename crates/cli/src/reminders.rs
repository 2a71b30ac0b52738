//! `followthrough reminders`.

use clap::{Args, Subcommand};
use followthrough_reminders::{Desk, Entry, Listing, wait_for};
use followthrough_runtime::store::Store;
use followthrough_runtime::{now, secrets};
use serde_json::{Value, json};

use crate::{Failure, Terminal, printable};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the reminders of every session and project (the default)
    #[command(after_help = "Example:\n  followthrough reminders list --json")]
    List,
    /// Stop a reminder until it is resumed
    #[command(after_help = "Example:\n  followthrough reminders pause ID --reason \"On holiday\"")]
    Pause {
        id: String,
        /// What lists show as the cause
        #[arg(long, default_value = "Paused from the command line.")]
        reason: String,
    },
    /// Let a paused or held reminder run again
    #[command(after_help = "Example:\n  followthrough reminders resume ID")]
    Resume { id: String },
    /// Delete a reminder
    #[command(after_help = "Example:\n  followthrough reminders remove ID")]
    Remove { id: String },
}

pub(crate) fn run(Arguments { command, json }: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let (environment, store) = (terminal.environment.clone(), Store::new(terminal.environment.state_directory()));
    let desk = Desk { environment: &environment, store: &store };
    let Listing { entries, faults } = desk.list_all(&terminal.directory)?;
    faults.iter().for_each(|fault| terminal.complain(fault));
    let command = command.unwrap_or(Command::List);
    let entries = match &command {
        Command::List => entries,
        Command::Pause { id, reason } => change(&entries, id, |entry| desk.pause(entry, reason))?,
        Command::Resume { id } => {
            change(&entries, id, |entry| desk.approve(entry).and_then(|()| desk.resume(entry, now())))?
        }
        Command::Remove { id } => change(&entries, id, |entry| desk.remove(entry).map(|()| entry.clone()))?,
    };
    let output = match command {
        _ if json => {
            let reminders: Vec<Value> = entries.iter().map(Entry::to_json).collect();
            let output = secrets::redacted_json(&json!({ "reminders": reminders, "problems": faults }));
            output.map_err(followthrough_runtime::Error::from)?
        }
        Command::Remove { id } => format!("Removed reminder {id}."),
        _ if entries.is_empty() => "There are no reminders.".to_owned(),
        _ => printable(&secrets::redact(&by_session(&entries)?)),
    };
    Ok(writeln!(terminal.out, "{output}")?)
}

/// A copied project has the same ids, so there may be several.
fn change(
    entries: &[Entry],
    id: &str,
    change: impl Fn(&Entry) -> followthrough_runtime::Result<Entry>,
) -> Result<Vec<Entry>, Failure> {
    let named: Vec<_> = entries.iter().filter(|entry| entry.id() == id).collect();
    if named.is_empty() {
        return Err(Failure::Message(format!("no reminder has the id {id}. `followthrough reminders` lists them.")));
    }
    Ok(named.into_iter().map(|entry| wait_for(|| change(entry))).collect::<Result<_, _>>()?)
}

fn by_session(entries: &[Entry]) -> Result<String, Failure> {
    let mut lines = Vec::new();
    for group in entries.chunk_by(|a, b| (&a.directory, a.session()) == (&b.directory, b.session())) {
        lines.push(format!("{}, session {}", group[0].directory.display(), group[0].session()));
        for entry in group {
            lines.push(format!("  {}\n    {}", entry.line(now())?, entry.prompt().replace('\n', "\n    ")));
        }
    }
    Ok(lines.join("\n"))
}
