//! The user's brevity instruction, on every prompt.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::rc::Rc;

use async_trait::async_trait;
use followthrough_runtime::config::Options;
use followthrough_runtime::{Event, EventKind, Feature, Level, Result, Runtime, files};

const DEFAULT_FILE: &str = "~/.agents/overhelm.md";
const DEFAULT_TEXT: &str = "\
Start with the answer or the result.
Use everyday words and short sentences.
Leave out preamble, recaps and whatever I did not ask about.
Still tell me what failed, what is unchecked and what you need from me.
";
/// Claude Code passes on 10,000 characters from a hook, and other features need some of them.
const MAX_CHARACTERS: usize = 5000;

pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.overhelm.enabled.then(|| Rc::new(Overhelm) as _)
}

struct Overhelm;

#[async_trait(?Send)]
impl Feature for Overhelm {
    fn events(&self) -> &[EventKind] {
        &[EventKind::Prompted]
    }

    async fn on_event(&self, runtime: &Rc<Runtime>, _session: &str, _event: &Event) -> Result<Option<String>> {
        let workspace = &runtime.workspace;
        let path = workspace.resolve(workspace.config.options.overhelm.file.as_deref().unwrap_or(DEFAULT_FILE));
        Ok(match instruction(runtime, &path) {
            Ok(text) => {
                (!text.is_empty()).then(|| format!("The user's standing instruction for your replies:\n{text}"))
            }
            Err(cause) => {
                let fix = "Mend it, or name another file in overhelm.file.";
                runtime.toast_once(Level::Error, format!("{} is not added to prompts: {cause}. {fix}", path.display()));
                None
            }
        })
    }
}

fn instruction(runtime: &Runtime, path: &Path) -> io::Result<String> {
    let text = match files::read_prose(path)? {
        Some(text) => text.trim().to_owned(),
        None => {
            if create(path)? {
                let notice =
                    format!("Every prompt now asks for brief replies. To reword that, edit {}", path.display());
                runtime.toast(Level::Info, notice);
            }
            DEFAULT_TEXT.to_owned()
        }
    };
    if text.chars().count() > MAX_CHARACTERS {
        return Err(io::Error::other(format!("it is longer than the limit of {MAX_CHARACTERS} characters")));
    }
    Ok(text.trim().to_owned())
}

/// False when another host got there first.
fn create(path: &Path) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match files::create(path, DEFAULT_TEXT.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => Ok(false),
        created => created.map(|()| true),
    }
}
