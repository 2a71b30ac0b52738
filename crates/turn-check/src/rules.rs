//! The rules in force: the user's own file, then the project's. They are read anew for each audit.

use std::path::PathBuf;

use followthrough_judge::clip;
use followthrough_runtime::{Level, Runtime, Workspace, files, project, secrets};

const DEFAULT_FILE: &str = "~/.agents/AGENTS.md";
/// For the user's rules, and again for the project's.
const MAX_BYTES: usize = 32_000;

/// `None` when there are none. The user is told of whatever is left out.
pub fn read(runtime: &Runtime) -> Option<String> {
    let workspace = &runtime.workspace;
    let own = own_rules(runtime);
    let projects = project::written_rules(workspace).into_iter().filter(|text| text.trim() != own.trim());
    let projects = projects.collect::<Vec<_>>().join("\n\n");
    let mut sections = Vec::new();
    for (owner, text) in [("user's", own), ("project's", projects)] {
        let text = secrets::redact(text.trim());
        let shown = clip(&text, MAX_BYTES);
        if shown != text {
            let notice =
                format!("Turn check reads only the start and the end of the {owner} rules, {MAX_BYTES} bytes in all.");
            runtime.toast_once(Level::Warning, notice);
        }
        sections.extend((!shown.is_empty()).then(|| format!("(The {owner} rules)\n{shown}")));
    }
    if sections.is_empty() {
        let file = candidates(workspace).remove(0);
        let notice = format!("Turn check has no rules. Write them in the project's AGENTS.md or in {}", file.display());
        runtime.toast_once(Level::Info, notice);
    }
    (!sections.is_empty()).then(|| sections.join("\n\n"))
}

fn own_rules(runtime: &Runtime) -> String {
    let is_named = runtime.workspace.config.options.turn_check.rules.is_some();
    for path in candidates(&runtime.workspace) {
        let cause = match files::read_prose(&path) {
            Ok(Some(text)) => return text,
            Ok(None) if is_named => "there is no such file".to_owned(),
            Ok(None) => continue,
            Err(error) => error.to_string(),
        };
        let fix = "Mend it, or name another file in turnCheck.rules.";
        runtime.toast_once(Level::Warning, format!("Turn check leaves out {}: {cause}. {fix}", path.display()));
    }
    String::new()
}

/// The file that the user named, or else the shared one and then the host's own.
fn candidates(workspace: &Workspace) -> Vec<PathBuf> {
    if let Some(named) = &workspace.config.options.turn_check.rules {
        return vec![workspace.resolve(named)];
    }
    let hosts = if workspace.is_in_claude_code {
        workspace.resolve(workspace.environment.get("CLAUDE_CONFIG_DIR").unwrap_or("~/.claude")).join("CLAUDE.md")
    } else {
        workspace.environment.config_home().join("opencode/AGENTS.md")
    };
    vec![workspace.resolve(DEFAULT_FILE), hosts]
}
