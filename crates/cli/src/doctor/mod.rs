//! `followthrough doctor`. Each group of checks only looks, on a thread of its own that nobody waits for past a limit.

mod addons;
mod config;
mod databases;
mod finding;
mod hosts;
mod model;
mod privacy;
mod relay;
mod report;
mod scene;
mod speech;
mod telegram;

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use finding::Finding;
use report::Report;
use scene::Scene;
use tracing::subscriber::{NoSubscriber, with_default};

use crate::{Failure, Terminal};

pub(crate) const EXAMPLES: &str = "\
Examples:
  followthrough doctor               # Check everything, and change nothing
  followthrough doctor --defaults    # Also list the options that you have not set
  followthrough doctor --ask-model   # Also spend one short call on the judge's model
  followthrough doctor --json        # For a script

It exits 1 on a fault, and 0 otherwise. Secrets and your home folder are hidden in what it prints.";

/// A check may make several requests, or load a model from a slow disk.
const TIMEOUTS_FOR_A_CHECK: u32 = 6;

type Check = fn(&Scene) -> Vec<Finding>;

const CHECKS: [(&str, Check); 13] = [
    ("hosts", hosts::check),
    ("addons", addons::check),
    ("config", config::check),
    ("model", model::check),
    ("audio", speech::check_audio),
    ("speech", speech::check_voice),
    ("whisper", speech::check_whisper),
    ("telegram", telegram::check),
    ("relay", relay::check),
    ("state", databases::check_state),
    ("worker", databases::check_worker),
    ("search", databases::check_search),
    ("history", databases::check_history),
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print one JSON object, with every option
    #[arg(long)]
    json: bool,
    /// Also list the options that have their default
    #[arg(long)]
    defaults: bool,
    /// Put one short question to the judge's model, which costs tokens
    #[arg(long)]
    ask_model: bool,
    /// How long to wait for each server
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=600))]
    timeout: u64,
}

/// Returns whether there is no fault.
pub(crate) fn run(arguments: &Arguments, terminal: &mut Terminal) -> Result<bool, Failure> {
    let scene =
        Arc::new(unlogged(|| Scene::survey(terminal, Duration::from_secs(arguments.timeout), arguments.ask_model)));
    let report = Report::new(&scene, examine(&scene));
    let text = if arguments.json { report.json() } else { report.text(arguments.defaults, terminal.has_colour()) };
    match writeln!(terminal.out, "{text}").and_then(|()| terminal.out.flush()) {
        // A reader that has left does not make a fault go away.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(report.faults() == 0),
    }
}

fn examine(scene: &Arc<Scene>) -> Vec<(&'static str, Finding)> {
    let limit = scene.patience * TIMEOUTS_FOR_A_CHECK + model::time_to_answer(scene);
    let deadline = Instant::now() + limit;
    let running = CHECKS.map(|(name, check)| {
        let ((sender, receiver), scene) = (mpsc::channel(), Arc::clone(scene));
        // A thread that cannot start, or panics, drops the sender.
        let _ = thread::Builder::new().spawn(move || sender.send(unlogged(|| check(&scene))));
        (name, receiver)
    });
    let findings = running.into_iter().flat_map(|(name, receiver)| {
        let findings =
            receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).unwrap_or_else(|error| {
                vec![match error {
                    mpsc::RecvTimeoutError::Timeout => Finding::fault(
                        format!("This check did not end within {} s.", limit.as_secs()),
                        "On a slow or busy machine, run `followthrough doctor --timeout 60`.",
                    ),
                    mpsc::RecvTimeoutError::Disconnected => {
                        Finding::fault("This check hit an internal error.", "Report it as a bug, with this output.")
                    }
                }]
            });
        findings.into_iter().map(move |finding| (name, finding))
    });
    findings.collect()
}

/// A line in the log would make the state directory.
fn unlogged<T>(work: impl FnOnce() -> T) -> T {
    with_default(NoSubscriber::default(), work)
}
