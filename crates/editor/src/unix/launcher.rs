//! The programs that can open a pane or a window beside the user's terminal.

use std::path::{Path, PathBuf};

use followthrough_runtime::Environment;

use super::quote;

const TITLE: &str = "Plan review";

pub(crate) struct Launcher {
    kind: Kind,
    program: PathBuf,
}

enum Kind {
    Agterm { session: String, socket: Option<String> },
    Tmux { pane: Option<String> },
    Zellij,
    Kitty { socket: String },
    Wezterm { pane: String },
    Ghostty,
}

/// Those that the user is in and that are installed, in the order in which they are tried.
pub(crate) fn launchers(environment: &Environment, directory: &Path) -> Vec<Launcher> {
    let get = |name| environment.get(name).map(String::from);
    let kinds = [
        get("AGTERM_SESSION_ID").map(|session| Kind::Agterm { session, socket: get("AGTERM_SOCKET") }),
        get("TMUX").map(|_| Kind::Tmux { pane: get("TMUX_PANE") }),
        get("ZELLIJ").map(|_| Kind::Zellij),
        get("KITTY_LISTEN_ON").map(|socket| Kind::Kitty { socket }),
        get("WEZTERM_PANE").map(|pane| Kind::Wezterm { pane }),
        is_in_local_ghostty(environment).then_some(Kind::Ghostty),
    ];
    let installed = |kind: Kind| {
        let program = which::which_in(kind.program(), environment.get("PATH"), directory).ok()?;
        Some(Launcher { kind, program })
    };
    kinds.into_iter().flatten().filter_map(installed).collect()
}

/// ssh can forward `TERM_PROGRAM`, and a multiplexer keeps it after the user has attached from somewhere else.
fn is_in_local_ghostty(environment: &Environment) -> bool {
    let any = |names: &[&str]| names.iter().any(|name| environment.get(name).is_some());
    environment.get("TERM_PROGRAM") == Some("ghostty")
        && !any(&["SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY", "TMUX", "ZELLIJ", "STY"])
        && (cfg!(target_os = "macos") || any(&["DISPLAY", "WAYLAND_DISPLAY"]))
}

impl Kind {
    fn program(&self) -> &'static str {
        match self {
            Self::Agterm { .. } => "agtermctl",
            Self::Tmux { .. } => "tmux",
            Self::Zellij => "zellij",
            Self::Kitty { .. } => "kitty",
            Self::Wezterm { .. } => "wezterm",
            Self::Ghostty => "ghostty",
        }
    }
}

impl Launcher {
    pub fn name(&self) -> &'static str {
        self.kind.program()
    }

    /// Ghostty may hand its window to an instance that already runs.
    pub(super) fn blocks(&self) -> bool {
        matches!(self.kind, Kind::Agterm { .. } | Kind::Tmux { .. })
    }

    /// The shell line that has `script` run in a new pane.
    pub(super) fn line(&self, script: &str) -> String {
        let (program, title) = (quote(&self.program), quote(TITLE));
        let shell = format!("sh -c {}", quote(script));
        let option = |flag, value: &Option<String>| {
            value.as_ref().map(|value| format!("{flag} {}", quote(value))).unwrap_or_default()
        };
        match &self.kind {
            Kind::Agterm { session, socket } => {
                let target = format!("--target {} {}", quote(session), option("--socket", socket));
                // The trap lets the status be set back when we give up on the overlay.
                format!(
                    "trap : TERM; {program} session status blocked --blink {target}
                     {program} session overlay open {} {target} --block; status=$?
                     {program} session status active {target} 2>/dev/null; exit $status",
                    quote(shell)
                )
            }
            // Otherwise tmux picks a client of another session, or one in control mode, which draws no popups.
            Kind::Tmux { pane } => format!(
                "case $({program} list-clients {} -F '#{{client_control_mode}}') in
                     *0*) exec {program} display-popup -E -w 90% -h 90% -T {title} -- {shell} ;;
                     *) echo 'no terminal is attached to this session' >&2; exit 1 ;;
                 esac",
                option("-t", pane)
            ),
            Kind::Zellij => {
                format!("exec {program} run --floating --close-on-exit --width 90% --height 90% -- {shell}")
            }
            Kind::Kitty { socket } => {
                format!("exec {program} @ --to {} launch --type=overlay --title={title} {shell}", quote(socket))
            }
            Kind::Wezterm { pane } => {
                format!("exec {program} cli split-pane --bottom --percent 80 --pane-id {} -- {shell}", quote(pane))
            }
            Kind::Ghostty => format!("exec {program} --command={} --quit-after-last-window-closed=true", quote(shell)),
        }
    }
}
