//! Recaps of recent sessions in `~/.agents/sessions.csv`.
//!
//! A host only notes each stop in the state database. The worker reads the session from the host's history, and alone
//! writes the file: the title at once, and the summary when there is one. Only a running OpenCode can reach its
//! providers, so it asks for the summaries that are due in its project. The worker asks for Claude Code's.

mod agenda;
mod feature;
mod origin;
mod service;
mod settings;
pub mod sheet;
mod summary;

use std::rc::Rc;

use followthrough_runtime::config::Options;
use followthrough_runtime::text::sha256;
use followthrough_runtime::{Environment, Feature, files, secrets};
use followthrough_worker::Service;

const JOB_KIND: &str = "session index";
const MAX_LOG_BYTES: u64 = 256 << 10;

/// The index, if the options turn it on.
pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.index.enabled.then(|| Rc::new(feature::Index) as _)
}

pub fn service() -> Box<dyn Service> {
    Box::new(service::Keeper::default())
}

/// Adds a line to `~/.agents/session-index.log`.
fn log(environment: &Environment, fault: &str) {
    let folder = environment.home().join(".agents");
    let line = format!("{} {}\n", jiff::Timestamp::now(), secrets::redact(fault).replace(char::is_control, " "));
    let appended = files::create_private_directory(&folder)
        .and_then(|()| files::append_capped(&folder.join("session-index.log"), line.as_bytes(), MAX_LOG_BYTES));
    if appended.is_err() {
        tracing::warn!("{fault}");
    }
}

fn digest(text: &str) -> String {
    sha256(text)[..32].to_owned()
}
