//! `followthrough why`.

use std::path::Path;

use followthrough_runtime::store::Store;
use followthrough_runtime::{judging, project};

use crate::{Failure, Terminal, printable};

pub(crate) const EXAMPLES: &str = "Examples:
  followthrough why
  followthrough why ses_4f2a";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's id, or its start [default: the last one judged in this project, or else anywhere]
    session: Option<String>,
}

pub(crate) fn run(Arguments { session }: &Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let store = Store::new(terminal.environment.state_directory());
    let judged = if store.path().exists() { store.judged_sessions()? } else { Vec::new() };
    let found = match session {
        Some(start) => {
            let matches: Vec<_> = judged.iter().filter(|(id, ..)| id.starts_with(start)).collect();
            let only = (matches.len() == 1).then(|| matches[0]);
            let found = matches.iter().copied().find(|(id, ..)| id == start).or(only).ok_or_else(|| {
                Failure::Message(match matches.len() {
                    0 => {
                        format!("no stop has been judged in a session {start}. `followthrough sessions list` shows ids")
                    }
                    count => format!("{count} sessions start with {start}. Give more of the id"),
                })
            });
            Some(found?)
        }
        None => {
            let root = project::up_to_root(&terminal.directory).last().unwrap_or(&terminal.directory);
            judged.iter().find(|(.., directory)| Path::new(directory).starts_with(root)).or(judged.first())
        }
    };
    let Some((id, time, directory)) = found else { return Ok(writeln!(terminal.out, "No stop has been judged yet.")?) };
    let heading = format!("Session {id} in {directory}, {} UTC", followthrough_sessions::time(*time));
    Ok(writeln!(terminal.out, "{}", printable(&format!("{heading}\n{}", judging::why(&store, id)?)))?)
}
