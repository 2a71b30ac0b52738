//! The hosts that are installed, whether their config loads us, and what it loads beside us.

use std::path::Path;

use serde_json::json;

use super::finding::Finding;
use super::scene::{Reader, Scene, View};
use crate::hosts::{Host, Kind, Original, Plugin, Route};

const INSTALL: &str = "Run `followthrough install`.";
const OLDEST_OPENCODE: [u32; 3] = [1, 15, 13];

pub(super) fn check(scene: &Scene) -> Vec<Finding> {
    if scene.hosts.is_empty() {
        let fix = "Install OpenCode or Claude Code, or add its folder to PATH. Then run `followthrough install`.";
        return vec![Finding::fault("Neither `opencode` nor `claude` is on PATH.", fix)];
    }
    scene.hosts.iter().flat_map(|host| of_host(scene, host)).collect()
}

fn of_host(scene: &Scene, host: &Host) -> Vec<Finding> {
    let program = host.program.as_ref();
    let family = if host.kind == Kind::ClaudeCode { "Claude Code" } else { "OpenCode" };
    let name = format!("{family} {}", program.and_then(|it| it.version.as_deref()).unwrap_or("(version unknown)"));
    let mut findings = Vec::new();
    for fault in &host.faults {
        let message = format!("{family} cannot read {}: {}", fault.file.display(), fault.cause);
        findings.push(Finding::fault(message, "Edit the file at that place."));
    }
    let Some(entry) = host.entry() else {
        let message = format!("{name} does not load Followthrough here.");
        // Nobody has to use it in every host.
        let is_used_elsewhere = scene.hosts.iter().any(Host::is_loaded);
        findings.extend(host.faults.is_empty().then(|| match is_used_elsewhere {
            true => Finding::note(message).with_fix(INSTALL),
            false => Finding::fault(message, INSTALL),
        }));
        return findings;
    };
    findings.extend(host.ours().filter_map(|plugin| broken_copy(scene, family, plugin)));
    if host.kind == Kind::OpenCode1 && program.is_some_and(|program| program.is_older_than(OLDEST_OPENCODE)) {
        let oldest = OLDEST_OPENCODE.map(|number| number.to_string()).join(".");
        let message = format!("{name} is older than {oldest}, the oldest that is known to load Followthrough.");
        findings.push(Finding::fault(message, "Run `opencode upgrade`."));
    }
    let is_in_list_of_folders = entry.route == Route::Entry && entry.path.is_some();
    let too_old = host.too_old_for_folders().filter(|_| is_in_list_of_folders);
    findings.extend(too_old.map(|fault| Finding::fault(fault, "Run `claude update`.")));
    if findings.is_empty() {
        findings.push(Finding::ok(format!("{name} loads Followthrough, from {}.", entry.origin.display())));
    }
    findings.extend(host.ours().filter(|plugin| is_another_copy(plugin, entry)).map(|plugin| {
        Finding::note(format!("{name} also loads another copy of Followthrough.")).with_fix(plugin.removal())
    }));
    if host.lacks_terminal_half() {
        let message = format!("{name} has no entry in tui.json, which Esc during a judgement and the sidebar need.");
        findings.push(Finding::note(message).with_fix(INSTALL));
    }
    findings.extend(host.originals().filter_map(|(original, plugin)| rival(scene, host, original, plugin)));
    findings
}

fn is_another_copy(plugin: &Plugin, entry: &Plugin) -> bool {
    let place = |plugin: &Plugin| plugin.path.as_ref().and_then(|path| path.canonicalize().ok());
    let is_same = plugin.spec == entry.spec || place(plugin).is_some() && place(plugin) == place(entry);
    matches!(plugin.route, Route::Entry | Route::PluginFolder) && !is_same
}

fn broken_copy(scene: &Scene, family: &str, plugin: &Plugin) -> Option<Finding> {
    let (path, origin) = (plugin.path.as_deref()?, plugin.origin.display());
    if !path.exists() {
        let message = format!("{origin} points {family} at {}, which is gone.", path.display());
        return Some(Finding::fault(message, format!("{}, and run `followthrough install`.", plugin.removal())));
    }
    is_unbuilt(path).then(|| {
        let message = format!("{origin} points {family} at {}, which is not built.", path.display());
        Finding::fault(message, format!("Run `cd {} && npm ci && npm run build`.", scene.word(path)))
    })
}

fn is_unbuilt(package: &Path) -> bool {
    package.join("Cargo.toml").exists() && !package.join("dist/bin.cjs").exists()
}

/// An original whose feature is off here does no harm.
fn rival(scene: &Scene, host: &Host, original: Original, plugin: &Plugin) -> Option<Finding> {
    let (reader, Original { name, feature }) = (Reader::Host(host.kind), original);
    let is_on = |view: &&View| json!(view.options())[feature]["enabled"] == true;
    let view = scene.views.iter().filter(|view| view.reader == reader).find(is_on)?;
    let message = format!("{} also loads the original {name} plugin, so `{feature}` runs twice.", reader.name());
    let keep = format!("To keep the original, {}.", scene.edit(view, &format!("{feature}.enabled"), "false"));
    Some(Finding::fault(message, plugin.removal()).or_else(keep))
}
