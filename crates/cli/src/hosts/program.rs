//! Finds the hosts' programs, and asks them for their versions.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use followthrough_runtime::Environment;
use followthrough_runtime::process::{Captured, capture};

use super::Kind;

const VERSION_TIME: Duration = Duration::from_secs(20);
/// Where the hosts' own installers put them, which a script's `PATH` often lacks.
const HOME_FOLDERS: [&str; 3] = [".opencode/bin", ".local/bin", ".claude/local"];

#[derive(Debug, Clone)]
pub struct Program {
    pub path: PathBuf,
    /// Absent when the program gave none. Such an OpenCode counts as version 1, whose config serves both.
    pub version: Option<String>,
}

impl Program {
    pub fn is_older_than(&self, release: [u32; 3]) -> bool {
        let numbers = |version: &String| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        self.version.as_ref().map(numbers).is_some_and(|numbers: Vec<u32>| numbers[..] < release[..])
    }
}

/// The first program of each kind. Both OpenCodes are called `opencode`, so every one on the `PATH` is asked.
pub(super) fn find(environment: &Environment, directory: &Path) -> Vec<(Kind, Program)> {
    let stated = std::env::split_paths(environment.get("PATH").unwrap_or_default());
    let folders = stated.chain(HOME_FOLDERS.map(|folder| environment.home().join(folder)));
    // A relative entry would run whatever the current project holds.
    let search = std::env::join_paths(folders.filter(|folder| folder.is_absolute())).ok();
    let (mut found, mut asked) = (Vec::new(), Vec::new());
    for name in ["opencode", "opencode2", "claude"] {
        for path in which::which_in_all(name, search.as_ref(), directory).into_iter().flatten() {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            // A version manager links every name to its one program.
            if asked.contains(&(name, real.clone())) {
                continue;
            }
            asked.push((name, real));
            let version = version(environment, &path);
            let kind = match name {
                "claude" => Kind::ClaudeCode,
                "opencode" if version.as_ref().is_none_or(|it| it.starts_with(['0', '1'])) => Kind::OpenCode1,
                _ => Kind::OpenCode2,
            };
            if found.iter().all(|(known, _)| *known != kind) {
                found.push((kind, Program { path, version }));
            }
        }
    }
    found.sort_by_key(|(kind, _)| *kind as u8);
    found
}

fn version(environment: &Environment, program: &Path) -> Option<String> {
    let captured = run(environment, program, &["--version"], VERSION_TIME).ok().filter(|it| it.exit == Some(0))?;
    let printed = String::from_utf8_lossy(&captured.stdout);
    let mut words = printed.split_whitespace().map(|word| word.trim_start_matches('v'));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.')).map(str::to_owned)
}

/// Runs a host's program with no input, and ends it at the limit.
fn run(environment: &Environment, program: &Path, arguments: &[&str], limit: Duration) -> io::Result<Captured> {
    let mut command = environment.command(program);
    command.args(arguments);
    let executor = tokio::runtime::Builder::new_current_thread().build()?;
    executor.block_on(capture(command, limit, async |pause| std::thread::sleep(pause)))
}
