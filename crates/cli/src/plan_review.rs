//! `followthrough plan-review`.

use crate::{Failure, Terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {}

pub(crate) fn run(_arguments: Arguments, _terminal: &mut Terminal) -> Result<(), Failure> {
    Err(Failure::Message("this command is not available yet".into()))
}
