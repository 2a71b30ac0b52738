//! Which editor the user has, and how it is called.

use std::path::{Path, PathBuf};

use followthrough_runtime::Environment;

const FALLBACKS: &[&str] = if cfg!(windows) { &["micro", "nano", "vi", "notepad"] } else { &["micro", "nano", "vi"] };

/// Editors with a window of their own, and the spellings of the flag that makes each wait. We add the first.
const GRAPHICAL: &[(&[&str], &[&str])] = &[
    (&["code", "code-insiders", "codium", "cursor", "cursor-bin", "windsurf"], &["-w", "--wait"]),
    (&["subl", "sublime_text", "zed", "zeditor", "mate", "bbedit", "gedit"], &["-w", "--wait"]),
    (&["idea", "goland", "pycharm", "rustrover", "webstorm"], &["--wait"]),
    (&["gvim", "mvim"], &["-f", "--nofork"]),
    (&["kate"], &["-b", "--block"]),
    (&["notepad"], &[]),
];

const FULL_SCREEN: &[&str] = &["vi", "vim", "nvim", "nano", "pico", "micro", "hx", "helix", "kak", "joe", "mcedit"];

pub(crate) struct Editor {
    /// As the user wrote it.
    pub name: String,
    /// Absolute, because a pane may have another `PATH`.
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub is_graphical: bool,
    /// Whether it is sure to be of no use without a terminal. With arguments, even vim may be a script.
    pub needs_terminal: bool,
}

impl Editor {
    pub fn find(environment: &Environment, directory: &Path) -> Result<Self, String> {
        let locate = |name: &str| {
            let path = name.strip_prefix("~/").map_or_else(|| name.into(), |rest| environment.home().join(rest));
            which::which_in(path, environment.get("PATH"), directory).ok()
        };
        let stated = ["VISUAL", "EDITOR"].into_iter().find_map(|variable| {
            Some((variable, environment.get(variable).map(str::trim).filter(|value| !value.is_empty())?))
        });
        let Some((variable, value)) = stated else {
            let found = FALLBACKS.iter().find_map(|name| Some(Self::new(name, locate(name)?, Vec::new())));
            return found.ok_or_else(|| "No editor was found. Set EDITOR, or install micro, nano or vi.".into());
        };
        // A path with spaces is often left unquoted.
        if let Some(program) = locate(value) {
            return Ok(Self::new(value, program, Vec::new()));
        }
        let escaped = if cfg!(windows) { value.replace('\\', r"\\") } else { value.into() };
        let mut words = shlex::split(&escaped).unwrap_or_default().into_iter();
        let name = words.next().unwrap_or_else(|| "vi".into());
        let program = locate(&name).ok_or_else(|| {
            format!("The editor `{name}` was not found. Install it, or correct {variable}, which is `{value}`.")
        })?;
        Ok(Self::new(&name, program, words.collect()))
    }

    fn new(name: &str, program: PathBuf, mut arguments: Vec<String>) -> Self {
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let wait_flags = GRAPHICAL.iter().find(|(names, _)| names.contains(&stem.as_str())).map(|(_, flags)| *flags);
        if let Some(flags @ [flag, ..]) = wait_flags
            && !arguments.iter().any(|argument| flags.contains(&argument.as_str()))
        {
            let end_of_options = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
            arguments.insert(end_of_options, (*flag).into());
        }
        let needs_terminal = arguments.is_empty() && FULL_SCREEN.contains(&stem.as_str());
        Self { name: name.into(), program, arguments, is_graphical: wait_flags.is_some(), needs_terminal }
    }
}
