//! Opens a terminal beside the user's.

use std::path::Path;
use std::time::Duration;

use followthrough_runtime::{Environment, Result};

use crate::git::complaint;
use crate::script::Script;
use crate::{Git, names};

const LIMIT: Duration = Duration::from_secs(20);
const MAX_LABEL_CHARACTERS: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Terminal {
    Tmux,
    Zellij,
    MacOs,
}

impl Terminal {
    /// Those that the user would see, best first. `system` is as in [`std::env::consts::OS`].
    pub fn at_hand(environment: &Environment, system: &str) -> Vec<Self> {
        let has = |name| environment.get(name).is_some();
        let all = [
            (Self::Tmux, has("TMUX")),
            (Self::Zellij, has("ZELLIJ")),
            (Self::MacOs, system == "macos" && !has("SSH_CONNECTION")),
        ];
        all.into_iter().filter(|(_, is_there)| *is_there && system != "windows").map(|(terminal, _)| terminal).collect()
    }

    /// The command line that opens it on the script.
    pub fn command(self, environment: &Environment, script: &Script, label: &str) -> Result<Vec<String>> {
        let program = script.save(environment)?.to_string_lossy().into_owned();
        let owned = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
        Ok(match self {
            // In the background, or what the user is typing would land in it.
            Self::Tmux => owned(&["tmux", "new-window", "-d", "-n", label, "--", "/bin/sh", &program]),
            Self::Zellij => {
                let layout = script.write("tab.kdl", &zellij_layout(&program))?;
                owned(&["zellij", "action", "new-tab", "--name", label, "--layout", &layout.to_string_lossy()])
            }
            Self::MacOs => owned(&["open", "-a", "Terminal", &program]),
        })
    }

    fn place(self, label: &str) -> String {
        match self {
            Self::Tmux => format!("the tmux window {label}"),
            Self::Zellij => format!("the zellij tab {label}"),
            Self::MacOs => "a Terminal window".to_owned(),
        }
    }
}

/// Where it has opened, or else why each terminal at hand did not. `git` supplies the user's environment.
pub async fn open(git: Git<'_>, script: &Script, directory: &Path) -> Result<Result<String, Vec<String>>> {
    let name = names::plain(&directory.file_name().unwrap_or_default().to_string_lossy());
    // The end of a worktree's name is its branch.
    let label: String = name.chars().skip(name.chars().count().saturating_sub(MAX_LABEL_CHARACTERS)).collect();
    let label = Some(label.trim_start_matches('-')).filter(|label| !label.is_empty()).unwrap_or("worktree");
    let mut faults = Vec::new();
    for terminal in Terminal::at_hand(git.environment, std::env::consts::OS) {
        let words = terminal.command(git.environment, script, label)?;
        let mut command = git.environment.command(&words[0]);
        command.args(&words[1..]);
        let cause = match git.capture(command, LIMIT).await {
            Ok(captured) if captured.exit == Some(0) => return Ok(Ok(terminal.place(label))),
            Ok(captured) => complaint(&captured),
            Err(error) => error.to_string(),
        };
        faults.push(format!("{} failed: {cause}", words[0]));
    }
    Ok(Err(faults))
}

/// A tab from a layout has only the bars that the layout names.
fn zellij_layout(program: &str) -> String {
    let bar = |name| format!("  pane size=1 borderless=true {{\n    plugin location=\"zellij:{name}\"\n  }}\n");
    let pane = format!("  pane command=\"/bin/sh\" close_on_exit=true focus=true {{\n    args {program:?}\n  }}\n");
    format!("layout {{\n{}{pane}{}}}\n", bar("tab-bar"), bar("status-bar"))
}
