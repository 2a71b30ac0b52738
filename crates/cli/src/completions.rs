//! `followthrough completions`.

use clap_complete::Shell;

use crate::{Failure, Terminal};

pub(crate) const EXAMPLES: &str = "Examples:
  followthrough completions bash > ~/.local/share/bash-completion/completions/followthrough
  followthrough completions zsh > ~/.zfunc/_followthrough
  followthrough completions fish > ~/.config/fish/completions/followthrough.fish
  followthrough completions powershell | Out-String | Invoke-Expression";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    shell: Shell,
}

pub(crate) fn run(arguments: &Arguments, all: &clap::Command, terminal: &mut Terminal) -> Result<(), Failure> {
    // The generators would offer hidden commands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("followthrough").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // They panic when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "followthrough", &mut script);
    Ok(terminal.out.write_all(&script)?)
}
