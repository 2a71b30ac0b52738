//! What both versions need to know about sessions beyond their messages: what is running, and who waits for it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::directories::presence::{Occupant, Presence};
use followthrough_runtime::{Environment, Event, Result, Runtime, Snapshot};
use followthrough_transcript::opencode::{self, Entry};
use followthrough_transcript::{Action, Step, Turn};
use futures_channel::oneshot;
use serde_json::Value;

/// A job that ends usually wakes its session. This is how long we leave the host to do that.
const WAKE_GRACE: Duration = Duration::from_secs(3);
const MAX_SUBAGENTS_READ: usize = 16;
const MAX_SUBAGENT_DEPTH: usize = 8;

#[derive(Default)]
pub(crate) struct Sessions {
    /// Ids of busy sessions and of running shells.
    running: RefCell<HashSet<String>>,
    /// For each background job, the session whose judgement waits for it.
    deferred: RefCell<HashMap<String, String>>,
    /// Who waits for a session to start a turn.
    watchers: RefCell<HashMap<String, oneshot::Sender<()>>>,
    /// What shows other processes that a session is at work.
    pub announced: Rc<RefCell<HashMap<String, Presence>>>,
}

impl Sessions {
    pub fn is_running(&self, id: &str) -> bool {
        self.running.borrow().contains(id)
    }

    /// Whether that is news.
    pub fn started(&self, id: &str) -> bool {
        self.watchers.borrow_mut().remove(id);
        self.running.borrow_mut().insert(id.to_owned())
    }

    /// Ends when the session is next said to be busy.
    pub fn next_start(&self, session: &str) -> impl Future + use<> {
        let (sender, receiver) = oneshot::channel();
        self.watchers.borrow_mut().insert(session.to_owned(), sender);
        receiver
    }

    /// Whether it was running. A judgement that waited for it is made now, unless the host starts a turn first.
    pub fn ended(&self, runtime: &Rc<Runtime>, id: &str) -> bool {
        if let Some(session) = self.deferred.borrow_mut().remove(id) {
            runtime.later(&session, WAKE_GRACE, async |runtime, session| {
                runtime.dispatch(session, Event::Stopped).await;
                Ok(())
            });
        }
        self.announced.borrow_mut().remove(id);
        self.running.borrow_mut().remove(id)
    }

    /// Lasts until the session has ended. `info` fetches a session's record.
    pub async fn announce(
        &self,
        environment: &Environment,
        host: &str,
        session: &str,
        info: impl AsyncFn(&str) -> Result<Value>,
    ) -> Result<()> {
        let (mut record, mut root) = (info(session).await?, None);
        let directory = crate::text(record.get("directory").unwrap_or(&record["location"]["directory"])).into();
        for _ in 0..MAX_SUBAGENT_DEPTH {
            let Some(parent) = record["parentID"].as_str() else { break };
            record = info(root.insert(parent.to_owned())).await?;
        }
        if self.is_running(session) {
            let occupant = Occupant { host: host.to_owned(), session: Some(session.to_owned()), root, directory };
            self.announced.borrow_mut().insert(session.to_owned(), Presence::new(environment, &occupant)?);
        }
        Ok(())
    }

    /// `read` fetches the entries of a subagent's session.
    pub async fn snapshot(
        &self,
        session: &str,
        info: &Value,
        entries: &[Entry],
        read: impl AsyncFn(&str) -> Result<Vec<Entry>>,
    ) -> Snapshot {
        let speaker = entries.iter().rev().find_map(|entry| entry.speaker.clone()).unwrap_or_default();
        let is_prompt =
            |entry: &&Entry| entry.steps.iter().any(|step| matches!(step, Step::Human(_) | Step::Feedback(_)));
        let tokens = entries.iter().rev().take_while(|entry| !is_prompt(entry)).map(|entry| entry.tokens).sum();
        let mut turn = opencode::turn(info, opencode::recent(entries));
        // A job that died with an earlier host process never reports back, so the transcript alone cannot tell.
        let jobs: Vec<String> =
            opencode::running_jobs(&turn).filter(|id| self.is_running(id)).map(str::to_owned).collect();
        turn.has_background_work = !jobs.is_empty();
        if !turn.is_child {
            self.deferred.borrow_mut().extend(jobs.into_iter().map(|job| (job, session.to_owned())));
            attach_subagents(&mut turn, read).await;
        }
        Snapshot { turn, speaker, parent: info["parentID"].as_str().map(str::to_owned), has_host_goal: false, tokens }
    }
}

/// A subagent that cannot be read stays unknown to the ledger.
async fn attach_subagents(turn: &mut Turn, read: impl AsyncFn(&str) -> Result<Vec<Entry>>) {
    let start = turn.request_index().unwrap_or(0);
    let mut seen = HashSet::new();
    for step in turn.steps[start..].iter_mut().rev() {
        let Step::Tool(call) = step else { continue };
        let Some(child) = call.child_id.clone().filter(|_| call.action() == Action::Subagent) else { continue };
        // A resumed subagent's newest work belongs to its newest call.
        if seen.len() < MAX_SUBAGENTS_READ && seen.insert(child.clone()) {
            let work = |entries| opencode::turn(&Value::Null, entries).since_request().to_vec();
            call.delegated = read(&child).await.ok().map(work);
        }
    }
}

/// The running OpenCode, so that a terminal gets the same version.
pub(crate) fn program(environment: &Environment) -> &str {
    let own = environment.installation().map(|installation| &installation.interpreter);
    let is_opencode = |name: &std::ffi::OsStr| name.to_string_lossy().contains("opencode");
    own.filter(|path| path.file_name().is_some_and(is_opencode)).and_then(|path| path.to_str()).unwrap_or("opencode")
}

/// The address at which this machine reaches a server that listens on `url`.
pub(crate) fn local_address(url: &str) -> String {
    url.trim_end_matches('/').replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
}
