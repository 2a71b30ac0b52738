//! The advisor's shell. Its command line is never run: a new one is built from the words that are known to be safe.

use std::path::{Component, Path};
use std::time::Duration;

use followthrough_runtime::{Error, Result, Runtime, process};
use followthrough_shell::plain_commands;

const USAGE: &str = "The shell runs only wc, git log, git diff and git show, joined by |, && or ;, with no \
                     redirections, variables or substitutions";
const MAX_LINE_BYTES: usize = 4000;
const LIST_SETTINGS: &str = "git config --name-only --get-regexp filter";
const LISTING_LIMIT: Duration = Duration::from_secs(20);
const MAX_LISTING_BYTES: usize = 8000;

/// Each stops something that git's config could have it start, fetch or write while it only shows.
const GIT_SETTINGS: [&str; 7] = [
    "core.fsmonitor=false",
    "diff.autoRefreshIndex=false",
    "log.showSignature=false",
    "gpg.program=",
    "gpg.ssh.program=",
    "gpg.x509.program=",
    "protocol.allow=never",
];
const GIT_SAFEGUARDS: &str = "--no-ext-diff --no-textconv --submodule=short --ignore-submodules=dirty";

/// Spelled in full, since git would take an abbreviation of `--output`.
const GIT_OPTIONS: &str = "-- -p -u -s -w -b -R -i -E -F -P -a -r -g -W --patch --no-patch --raw --stat --numstat \
    --shortstat --dirstat --summary --compact-summary --name-only --name-status --cached --staged --merge-base \
    --unified --function-context --word-diff --color --no-color --check --exit-code --quiet --minimal --patience \
    --histogram --diff-algorithm --diff-filter --find-renames --find-copies --no-renames --relative --no-prefix \
    --ignore-all-space --ignore-space-change --ignore-blank-lines --no-ext-diff --no-textconv --oneline --graph \
    --decorate --no-decorate --pretty --format --date --abbrev --abbrev-commit --max-count --skip --since --after \
    --until --before --author --committer --grep --all-match --invert-grep --regexp-ignore-case --pickaxe-regex \
    --pickaxe-all --all --branches --tags --remotes --not --merges --no-merges --first-parent --follow --reverse \
    --topo-order --date-order --left-right --cherry-pick --ancestry-path --full-history --no-walk --parents --source";
const WC_OPTIONS: &str = "-- --lines --words --bytes --chars --max-line-length";

/// The line to run in place of `line`, in the project's folder.
pub async fn vet(runtime: &Runtime, line: &str) -> Result<String> {
    let root = &runtime.workspace.directory;
    let rebuilt = rebuild(line, root, &[])?;
    if !rebuilt.contains(GIT_SAFEGUARDS) {
        return Ok(rebuilt);
    }
    let listing = process::run(runtime.host.as_ref(), &runtime.workspace, LIST_SETTINGS, LISTING_LIMIT).await;
    let listing = listing.ok().filter(|it| matches!(it.exit, Some(0 | 1)) && it.output.len() < MAX_LISTING_BYTES);
    let listing = listing.ok_or_else(|| refusal("git's settings could not be read"))?;
    let filters = listing.output.lines().filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0));
    let mut filters: Vec<_> = filters.collect();
    filters.dedup();
    rebuild(line, root, &filters)
}

/// `filters` are the names of git's content filters. A diff of the working tree would run them, and no flag stops that.
pub fn rebuild(line: &str, root: &Path, filters: &[&str]) -> Result<String> {
    let commands = Some(line).filter(|line| line.len() <= MAX_LINE_BYTES).and_then(plain_commands);
    let commands = commands.filter(|commands| !commands.is_empty()).ok_or_else(|| refusal(USAGE))?;
    let mut parts = Vec::new();
    for command in &commands {
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        // Another plugin may have put its wrapper in front.
        match words.strip_prefix(&["rtk"]).unwrap_or(&words) {
            ["wc", arguments @ ..] => {
                parts.push("wc".to_owned());
                for word in arguments {
                    parts.push(argument(word, root, is_wc_option, "*?")?);
                }
            }
            ["git", verb @ ("log" | "diff" | "show"), arguments @ ..]
            | ["git", "--no-pager", verb @ ("log" | "diff" | "show"), arguments @ ..] => {
                parts.push(format!("git {} {verb} {GIT_SAFEGUARDS}", git_settings(filters)?));
                for word in arguments {
                    parts.push(argument(word, root, is_git_option, "")?);
                }
            }
            _ => return Err(refusal(USAGE)),
        }
        parts.push(command.joint.to_owned());
    }
    parts.pop();
    Ok(parts.join(" "))
}

fn git_settings(filters: &[&str]) -> Result<String> {
    if filters.iter().any(|name| name.contains('=')) {
        return Err(refusal("one of git's content filters cannot be switched off"));
    }
    let off = |name| ["clean=", "smudge=", "process=", "required=false"].map(|key| format!("filter.{name}.{key}"));
    let settings = GIT_SETTINGS.map(str::to_owned).into_iter().chain(filters.iter().flat_map(off));
    let flags: Result<String> = settings.map(|setting| Ok(format!(" -c {}", quoted(&setting, "")?))).collect();
    Ok(format!("--no-pager --no-optional-locks{}", flags?))
}

/// Options are checked after `--` too, as that could be the value of the option before it.
fn argument(word: &str, root: &Path, is_known: fn(&str) -> bool, wildcards: &str) -> Result<String> {
    if word.starts_with('-') && !is_known(word) {
        return Err(refusal(&format!(
            "the option {word} is not known to be read-only. Leave it out, or spell it in full"
        )));
    }
    let path = Path::new(word);
    // Some shells match `..` with a pattern such as `.*`.
    let may_climb = |part: Component| {
        let name = part.as_os_str().to_string_lossy();
        part == Component::ParentDir || (name.starts_with('.') && name.contains(|it| wildcards.contains(it)))
    };
    if path.components().any(may_climb) || (path.has_root() && !path.starts_with(root)) {
        return Err(refusal(&format!("{word} may be outside the project")));
    }
    // A leading wildcard could match a file that is named like an option.
    let prefix = if word.starts_with(|it| wildcards.contains(it)) { "./" } else { "" };
    quoted(&format!("{prefix}{word}"), wildcards)
}

fn is_git_option(word: &str) -> bool {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    match word.split_at_checked(2) {
        Some(("-S" | "-G" | "-L", _)) => true,
        Some(("-n" | "-U" | "-M" | "-C", value)) => is_number(value),
        _ => {
            (word.len() > 1 && is_number(&word[1..]))
                || is_listed(word.split_once('=').map_or(word, |it| it.0), GIT_OPTIONS)
        }
    }
}

fn is_wc_option(word: &str) -> bool {
    is_listed(word, WC_OPTIONS) || (word.len() > 1 && word[1..].chars().all(|letter| "lwcmL".contains(letter)))
}

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The user's shell may be sh, zsh, fish, PowerShell or cmd. What any of them could read as more than a word is refused.
fn quoted(word: &str, wildcards: &str) -> Result<String> {
    let is_bare = |it: char| it.is_ascii_alphanumeric() || "-_./:=+".contains(it) || wildcards.contains(it);
    let is_quotable =
        |it: char| !(it.is_control() || "'\"\\‘’‚‛".contains(it) || (cfg!(windows) && " &|<>%()!,;".contains(it)));
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_bare) {
        Ok(word.to_owned())
    } else if word.chars().all(is_quotable) {
        Ok(format!("'{word}'"))
    } else {
        Err(refusal(&format!("{word:?} cannot be passed safely. Leave out its quotes and backslashes")))
    }
}

fn refusal(reason: &str) -> Error {
    Error::Usage(format!("Refused: {reason}."))
}
