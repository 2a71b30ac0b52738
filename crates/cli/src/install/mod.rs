//! `followthrough install` and `uninstall`.

mod claude_code;
mod document;
mod features;
mod opencode;
mod package;
mod receipt;
pub(crate) mod uninstall;

use std::collections::BTreeSet;
use std::path::Path;

use clap::ValueEnum;
use document::{Change, Document};
use followthrough_runtime::config::{Config, user_file};
use followthrough_runtime::{Environment, Workspace};
use jsonc_parser::ParseOptions;
use package::Package;
use receipt::Receipt;
use serde_json::Value;

use crate::hosts::{self, Host, Kind, Route};
use crate::{Failure, Terminal, asking, colour, printable};

pub(crate) const EXAMPLES: &str = "Examples:
  followthrough install
  followthrough install --dry-run
  followthrough install --yes --host opencode --with speech,advisor";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    common: Common,
    /// Turn these features on
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = features::parser())]
    with: Vec<String>,
    /// Turn these features off
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = features::parser())]
    #[arg(hide_possible_values = true)]
    without: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Common {
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
    /// This host alone, even if it is not found
    #[arg(long)]
    host: Option<Family>,
}

/// Both OpenCodes share their files.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Family {
    Opencode,
    ClaudeCode,
}

impl Family {
    fn of(kind: Kind) -> Self {
        if kind == Kind::ClaudeCode { Self::ClaudeCode } else { Self::Opencode }
    }

    fn folder(self, environment: &Environment) -> std::path::PathBuf {
        match self {
            Self::Opencode => hosts::opencode::user_folder(environment),
            Self::ClaudeCode => hosts::claude_code::user_folder(environment),
        }
    }
}

impl Common {
    fn covers(&self, family: Family) -> bool {
        self.host.is_none_or(|chosen| chosen == family)
    }

    fn asks(&self) -> Result<bool, Failure> {
        let asks = !self.yes && !self.dry_run;
        if asks && !asking::is_anyone_there() {
            let fix = "Add --yes to go ahead, or --dry-run to see the changes";
            return Err(Failure::Usage(format!("there is no terminal to ask on. {fix}")));
        }
        Ok(asks)
    }

    /// Shows the changes to whoever has to agree to them. Returns whether to make them.
    fn agrees(&self, changes: &[&Change], note: Option<String>, terminal: &mut Terminal) -> Result<bool, Failure> {
        if self.yes && !self.dry_run {
            return Ok(true);
        }
        for diff in changes.iter().map(|change| change.diff()) {
            write!(terminal.out, "\n{}", if terminal.has_colour() { colour::diff(&diff) } else { diff })?;
        }
        note.iter().try_for_each(|note| writeln!(terminal.out, "\n{note}"))?;
        terminal.out.flush()?;
        if self.dry_run {
            writeln!(terminal.out, "\nThis was a dry run, so nothing has changed.")?;
            return Ok(false);
        }
        match asking::line("\nGo ahead? [Y/n] ")?.map(|answer| answer.to_lowercase()).as_deref() {
            Some("" | "y" | "yes") => Ok(true),
            _ => Err(declined()),
        }
    }
}

fn declined() -> Failure {
    Failure::Message("nothing has changed".to_owned())
}

pub(crate) fn run(arguments: &Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let Arguments { common, with, without } = arguments;
    if let Some(name) = with.iter().find(|name| without.contains(name)) {
        return Err(Failure::Usage(format!("{name} cannot be under both --with and --without")));
    }
    let asks = common.asks()?;
    let environment = terminal.environment.clone();
    let (package, mut receipt) = (Package::running(&environment)?, Receipt::load(&environment));
    let hosts = choose_hosts(common, terminal)?;
    let kinds: Vec<_> = hosts.iter().map(|host| host.kind).collect();
    let mut documents = add_to_hosts(&kinds, &package, &mut receipt, &environment).map_err(|failure| {
        Failure::Message(format!("{failure}\nNothing has changed. Mend that, or choose the other host with --host."))
    })?;

    let mut enabled = enabled_features(&environment);
    let is_open = asks && with.is_empty() && without.is_empty();
    let with = if is_open { features::offer(&enabled)? } else { with.clone() };
    let wishes: Vec<_> = with.iter().map(|name| (name, true)).chain(without.iter().map(|name| (name, false))).collect();
    if !wishes.is_empty() {
        documents.push(switch_features(&wishes, &mut receipt, &environment)?);
    }
    enabled.retain(|name| without.iter().all(|off| off != name));
    enabled.extend(with.iter().map(String::as_str));

    let mut changes = Vec::new();
    for document in &documents {
        changes.extend(document.change()?.map(|change| (change, document)));
    }
    let copy = package.missing_copy().filter(|_| kinds.contains(&Kind::ClaudeCode));
    let note = copy.map(|copy| format!("The package goes to {}, for Claude Code.", copy.display()));
    let shown: Vec<_> = changes.iter().map(|(change, _)| change).collect();
    if changes.is_empty() && copy.is_none() {
        writeln!(terminal.out, "Followthrough is installed already, so nothing has changed.")?;
    } else if common.agrees(&shown, note, terminal)? {
        shown.iter().try_for_each(|change| change.check())?;
        if let Some(copy) = copy {
            package.copy_to(copy)?;
            writeln!(terminal.out, "Copied the package to {}", copy.display())?;
        }
        changes.iter().try_for_each(|(change, document)| apply(change, document, &mut receipt, terminal))?;
        say_what_is_next(&package, with.iter().any(|name| name == "telegram"), terminal)?;
    }
    let specs = [package.for_opencode(), package.for_claude_code().to_string_lossy().into_owned()];
    let mut warnings = BTreeSet::from_iter(user_config(&environment).notices);
    for host in hosts {
        let now = Host { program: host.program, ..Host::inspect(host.kind, &environment, &terminal.directory) };
        warnings.extend(host_warnings(&now, &enabled, &package));
        warnings.extend(wishes.iter().filter_map(|(feature, is_on)| overruled(&now, feature, *is_on)));
        if !common.dry_run {
            warnings.extend(rivals(&now, &specs));
        }
    }
    warnings.iter().for_each(|warning| terminal.complain(&format!("warning: {warning}")));
    Ok(())
}

/// A config folder counts without a program, as a desktop app or an editor's extension puts none on the `PATH`.
fn choose_hosts(common: &Common, terminal: &mut Terminal) -> Result<Vec<Host>, Failure> {
    let (environment, directory) = (&terminal.environment, &terminal.directory);
    let mut hosts = hosts::find(environment, directory);
    hosts.retain(|host| common.covers(Family::of(host.kind)));
    for host in &hosts {
        let Some(program) = &host.program else { continue };
        let version = program.version.as_deref().unwrap_or("unknown version");
        let found = format!("Found {} ({version}) at {}", host.kind, program.path.display());
        writeln!(terminal.out, "{}", printable(&found))?;
    }
    for (family, name, kinds) in [
        (Family::Opencode, "OpenCode", &[Kind::OpenCode1, Kind::OpenCode2][..]),
        (Family::ClaudeCode, "Claude Code", &[Kind::ClaudeCode]),
    ] {
        let folder = family.folder(environment);
        let is_wanted = common.host.map_or_else(|| folder.is_dir(), |chosen| chosen == family);
        if is_wanted && hosts.iter().all(|host| Family::of(host.kind) != family) {
            writeln!(terminal.out, "Found no program of {name}. Its config is in {}", folder.display())?;
            hosts.extend(kinds.iter().map(|kind| Host::inspect(*kind, environment, directory)));
        }
    }
    if hosts.is_empty() {
        let fix = "Install one of them, or name it with --host opencode or --host claude-code";
        return Err(Failure::Message(format!("found neither OpenCode nor Claude Code. {fix}")));
    }
    terminal.out.flush()?;
    Ok(hosts)
}

fn add_to_hosts(
    kinds: &[Kind],
    package: &Package,
    receipt: &mut Receipt,
    environment: &Environment,
) -> Result<Vec<Document>, Failure> {
    let mut documents = Vec::new();
    if kinds.iter().any(|kind| *kind != Kind::ClaudeCode) {
        receipt.specs.insert(package.for_opencode());
        documents.extend(opencode::add(kinds, &package.for_opencode(), receipt, environment)?);
    }
    if kinds.contains(&Kind::ClaudeCode) {
        receipt.specs.insert(package.for_claude_code().to_string_lossy().into_owned());
        documents.push(claude_code::add(package.for_claude_code(), receipt, environment)?);
    }
    Ok(documents)
}

/// For the user, whatever project they are in.
fn user_config(environment: &Environment) -> Config {
    Workspace::open(environment.clone(), environment.config_home(), &Value::Null).config
}

fn enabled_features<'a>(environment: &Environment) -> Vec<&'a str> {
    features::enabled(&user_config(environment).options)
}

fn switch_features(
    wishes: &[(&String, bool)],
    receipt: &mut Receipt,
    environment: &Environment,
) -> Result<Document, Failure> {
    let document = Document::open(user_file(environment), &ParseOptions::default())?;
    for (name, is_on) in wishes {
        let Some(switch) = features::turn(&document, name, *is_on) else { continue };
        let switches = &mut receipt.files.entry(document.path.clone()).or_default().switches;
        // If the last value was ours too, the way back leads to the one before it.
        let earlier = switches.get(*name).filter(|earlier| Some(earlier.after) == switch.before);
        let before = earlier.map_or(switch.before, |earlier| earlier.before);
        switches.insert((*name).clone(), receipt::Switch { before, ..switch });
    }
    Ok(document)
}

/// The backup and the receipt come first, so that a crash leaves nothing that cannot be undone.
fn apply(change: &Change, document: &Document, receipt: &mut Receipt, terminal: &mut Terminal) -> Result<(), Failure> {
    let record = receipt.files.entry(change.path.clone()).or_default();
    record.added_keys.extend(document.added_keys());
    let backup = record.prepare(change)?.map(Path::to_owned);
    receipt.save(&terminal.environment)?;
    change.apply()?;
    report(if change.before.is_some() { "Edited" } else { "Created" }, change, backup.as_deref(), terminal);
    Ok(())
}

/// A reader that has gone must not stop the work halfway.
fn report(verb: &str, change: &Change, backup: Option<&Path>, terminal: &mut Terminal) {
    let backup = backup.and_then(Path::file_name).map(|name| format!(" (backup: {})", name.display()));
    let _ = writeln!(terminal.out, "{verb} {}{}", change.path.display(), backup.unwrap_or_default());
}

fn say_what_is_next(package: &Package, has_telegram: bool, terminal: &mut Terminal) -> Result<(), Failure> {
    let (enabled, command) = (enabled_features(&terminal.environment), package.command());
    let enabled = if enabled.is_empty() { "none".to_owned() } else { enabled.join(", ") };
    writeln!(terminal.out, "\nFollowthrough is installed. Features that are on: {enabled}.")?;
    writeln!(terminal.out, "Restart your agent, and type `/followthrough status` in it.")?;
    if has_telegram {
        writeln!(terminal.out, "`{command} telegram setup` connects your phone.")?;
    }
    Ok(writeln!(terminal.out, "`{command} doctor` checks the set-up, and `{command} uninstall` undoes this.")?)
}

fn host_warnings(host: &Host, enabled: &[&str], package: &Package) -> Vec<String> {
    let mut warnings = Vec::new();
    for (original, plugin) in host.originals() {
        let (name, feature, removal) = (original.name, original.feature, plugin.removal());
        warnings.push(match enabled.contains(&feature) {
            true => format!("the original {name} plugin is still loaded, so both will act. {removal}."),
            false => {
                let command = format!("{} install --with {feature}", package.command());
                format!("the original {name} plugin is still loaded. To replace it, run `{command}`. {removal} then.")
            }
        });
    }
    warnings.extend(
        host.faults.iter().map(|fault| format!("its host cannot read {}: {}", fault.file.display(), fault.cause)),
    );
    warnings.extend(host.too_old_for_folders().map(|fault| format!("{fault} Run `claude update`.")));
    warnings
}

/// A plugin entry's options outrank the file that `--with` and `--without` edit.
fn overruled(host: &Host, feature: &str, is_wished_on: bool) -> Option<String> {
    let entry = host.entry()?;
    let option = &entry.options[feature];
    let is_on = option.as_bool().or(option["enabled"].as_bool()).filter(|is_on| *is_on != is_wished_on)?;
    let (state, origin) = (if is_on { "on" } else { "off" }, entry.origin.display());
    Some(format!("{feature} stays {state} in OpenCode until you take it out of the plugin's options in {origin}."))
}

/// What keeps the copy that was just installed from being the one that runs.
fn rivals(host: &Host, specs: &[String; 2]) -> Vec<String> {
    let is_installed = |plugin: &hosts::Plugin| {
        let base = plugin.origin.parent().unwrap_or(&plugin.origin);
        specs.iter().any(|spec| *spec == plugin.spec || hosts::is_same_place(&plugin.spec, base, Path::new(spec)))
    };
    // The terminal of OpenCode 2 takes its half from the server's plugin.
    let counts = |plugin: &&hosts::Plugin| host.kind != Kind::OpenCode2 || plugin.route != Route::TerminalEntry;
    let others = host.ours().filter(counts).filter(|plugin| !is_installed(plugin));
    let mut warnings: Vec<_> =
        others.map(|plugin| format!("Followthrough is loaded a second time. {}.", plugin.removal())).collect();
    if !host.is_loaded() {
        let files: Vec<_> = host.files.iter().map(|file| file.to_string_lossy()).collect();
        warnings.push(format!(
            "a setting keeps {} from loading Followthrough here. See {}.",
            host.kind,
            files.join(", ")
        ));
    }
    warnings
}
