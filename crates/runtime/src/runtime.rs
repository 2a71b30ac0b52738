use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};
use std::panic::AssertUnwindSafe;
use std::rc::Rc;

use followthrough_transcript::ADDITION_MARKER;
use futures_util::FutureExt;
use futures_util::future::{AbortRegistration, Abortable};
use serde_json::Value;

use crate::agents::Briefing;
use crate::consultant::Consultant;
use crate::in_flight::{InFlight, Work};
use crate::mail::{Floor, Holder, Mailbox};
use crate::panel::Panel;
use crate::{
    CommandReply, CommandSpec, Error, Event, EventKind, Feature, Features, Host, Level, Prompt, Result, Toast,
    ToolSpec, UserPrompt, Workspace, conclusion, secrets,
};

const MAX_REMEMBERED_NOTICES: usize = 256;
const MAX_REMEMBERED_STOPS: usize = 256;
const FULL_DISK: &str = "The disk is full, so stops may go unjudged and unannounced, and reminders wait. \
    Nothing that was saved is lost. Free some space to go on.";

/// Joins one host to the features that are on, for one project.
pub struct Runtime {
    pub host: Rc<dyn Host>,
    pub workspace: Rc<Workspace>,
    pub(crate) features: Vec<Rc<dyn Feature>>,
    pub(crate) in_flight: InFlight,
    notices_given: RefCell<HashSet<String>>,
    /// The newest stops that were announced as settled, each with its session.
    settled: RefCell<VecDeque<(String, String)>>,
    pub(crate) mailbox: RefCell<Option<Rc<Mailbox>>>,
    pub(crate) floor: Floor,
}

impl Runtime {
    pub fn new(host: Rc<dyn Host>, workspace: Rc<Workspace>, features: Features) -> Rc<Self> {
        Rc::new(Self {
            host,
            features: features(&workspace.config.options),
            workspace,
            in_flight: InFlight::default(),
            notices_given: RefCell::default(),
            settled: RefCell::default(),
            mailbox: RefCell::default(),
            floor: Floor::default(),
        })
    }

    /// Starts each feature's [`Feature::run`]. No session has an empty id, so only [`Self::supersede_all`] ends them.
    pub fn start(self: &Rc<Self>) {
        for feature in &self.features {
            let ((registration, ticket), feature) = (self.enrol("", Work::Decision), Rc::clone(feature));
            self.host.spawn(Box::pin(async move {
                let _ = Abortable::new(feature.run(&ticket.runtime), registration).await;
            }));
        }
    }

    pub fn has_features(&self) -> bool {
        !self.features.is_empty()
    }

    pub fn wants_mail(&self) -> bool {
        self.features.iter().any(|feature| feature.wants_mail())
    }

    pub fn needs_worker(&self) -> bool {
        self.features.iter().any(|feature| feature.needs_worker())
    }

    pub fn tools(&self) -> Vec<ToolSpec> {
        self.features.iter().flat_map(|feature| feature.tools()).collect()
    }

    pub fn commands(&self) -> Vec<CommandSpec> {
        self.features.iter().flat_map(|feature| feature.commands()).collect()
    }

    pub fn consultant(&self) -> Option<Rc<Consultant>> {
        self.features.iter().find_map(|feature| feature.consultant())
    }

    pub fn briefing(&self) -> Option<Briefing> {
        self.features.iter().find_map(|feature| feature.briefing())
    }

    pub async fn panels(self: &Rc<Self>, session: &str) -> Result<Vec<Panel>> {
        let mut panels = Vec::new();
        for feature in &self.features {
            panels.extend(contained(feature.panels(self, named(session)?)).await?);
        }
        Ok(panels)
    }

    pub fn listens_to(&self, kind: EventKind) -> bool {
        let is_listed = |kind| self.features.iter().any(|feature| feature.events().contains(&kind));
        is_listed(kind) || (kind == EventKind::Stopped && is_listed(EventKind::Settled))
    }

    /// Tells each feature that listens, and returns what they have to say to the agent. No failure escapes.
    pub async fn dispatch(self: &Rc<Self>, session: &str, event: Event) -> Vec<String> {
        if session.is_empty() {
            return Vec::new();
        }
        self.pass_floor(session, &event);
        if matches!(event, Event::Input | Event::Busy | Event::Interrupted | Event::Deleted) {
            self.supersede(session);
        }
        if matches!(event, Event::Interrupted | Event::Deleted) {
            self.abort(session, |work| work == Work::ToolCall);
        }
        if matches!(event, Event::Input | Event::Asked(_))
            && let Some(Err(error)) = self.mailbox().map(|mailbox| mailbox.adopt(&self.workspace.store, session))
        {
            tracing::warn!("letters for {session} may go to another host: {error}");
        }
        // A disk may fill again, long after the first notice.
        if event == Event::Input {
            self.notices_given.borrow_mut().remove(FULL_DISK);
        }
        // A toast at start-up would come before there is a screen to show it.
        if event == Event::Input && !self.workspace.config.notices.is_empty() {
            self.toast_once(Level::Error, self.workspace.config.notices.join("\n"));
        }
        let watch = (event == Event::Stopped).then(|| self.enrol(session, Work::Stop));
        let (additions, has_failed) = self.tell(session, &event).await;
        if let Some((registration, _ticket)) = watch
            && self.listens_to(EventKind::Settled)
        {
            self.settle(session, has_failed, registration).await;
        }
        additions
    }

    /// Announces a person's prompt, and returns what the features add to it.
    pub async fn addition_to(self: &Rc<Self>, session: &str, prompt: UserPrompt) -> Option<String> {
        let texts = self.dispatch(session, Event::Prompted(Box::new(prompt))).await;
        (!texts.is_empty()).then(|| format!("{ADDITION_MARKER}\n{}", secrets::redact(&texts.join("\n\n"))))
    }

    /// Announces the last stop without having it judged, for when the host's own goal has let it stand.
    pub async fn conclude(self: &Rc<Self>, session: &str) {
        if self.listens_to(EventKind::Settled) {
            let (registration, _ticket) = self.enrol(session, Work::Stop);
            self.settle(session, false, registration).await;
        }
    }

    async fn settle(self: &Rc<Self>, session: &str, has_judge_failed: bool, watch: AbortRegistration) {
        match Abortable::new(contained(conclusion::reach(self, session, has_judge_failed)), watch).await {
            Ok(Ok(Some(conclusion))) if self.is_newly_settled(session, &conclusion.stop_id) => {
                self.tell(session, &Event::Settled(Box::new(conclusion))).await;
            }
            Ok(Err(error)) => tracing::warn!("the stop in {session} goes unannounced: {error}"),
            Ok(Ok(_)) | Err(_) => {}
        }
    }

    fn is_newly_settled(&self, session: &str, stop: &str) -> bool {
        let (mut settled, entry) = (self.settled.borrow_mut(), (session.to_owned(), stop.to_owned()));
        let is_new = !settled.contains(&entry);
        if is_new {
            settled.push_front(entry);
            settled.truncate(MAX_REMEMBERED_STOPS);
        }
        is_new
    }

    /// What the features have to say to the agent, and whether any of them failed.
    async fn tell(self: &Rc<Self>, session: &str, event: &Event) -> (Vec<String>, bool) {
        let (mut additions, mut has_failed) = (Vec::new(), false);
        for feature in self.features.iter().filter(|feature| feature.events().contains(&event.kind())) {
            match contained(feature.on_event(self, session, event)).await {
                Ok(addition) => additions.extend(addition),
                Err(error) => {
                    has_failed = true;
                    tracing::warn!("{:?} in {session} was not handled: {error}", event.kind());
                    if error.is_disk_full() {
                        self.toast_once(Level::Error, FULL_DISK.to_owned());
                    }
                }
            }
        }
        (additions, has_failed)
    }

    pub async fn call_tool(self: &Rc<Self>, session: &str, name: &str, input: &Value) -> Result<String> {
        let owner = self.features.iter().find(|feature| feature.tools().iter().any(|tool| tool.name == name));
        let owner = owner.ok_or_else(|| Error::Usage(format!("There is no tool named {name}.")))?;
        let (registration, _ticket) = self.enrol(named(session)?, Work::ToolCall);
        let call = Abortable::new(contained(owner.call_tool(self, session, name, input)), registration);
        call.await.unwrap_or_else(|_| Err(Error::Host("The call was interrupted.".into())))
    }

    /// `None` when the command is not ours. A failure is worded for the user.
    pub async fn run_command(self: &Rc<Self>, session: &str, name: &str, text: &str) -> Option<CommandReply> {
        let owner = self.features.iter().find(|feature| feature.commands().iter().any(|spec| spec.name == name))?;
        let reply = contained(async { owner.run_command(self, named(session)?, name, text.trim()).await }).await;
        Some(reply.unwrap_or_else(|error| CommandReply::Show(error.to_string())))
    }

    /// Sends the agent a message of ours. Letters wait for the turn that it starts.
    pub(crate) async fn prompt(&self, session: &str, prompt: Prompt) -> Result<()> {
        self.floor.give(session, Holder::Agent, self.host.now());
        self.host.prompt(session, prompt).await
    }

    pub fn toast(&self, level: Level, message: impl AsRef<str>) {
        self.host.toast(Toast { level, message: secrets::redact(message.as_ref()).into_owned() });
    }

    /// For a lasting fault, which would otherwise be announced at every stop.
    pub fn toast_once(&self, level: Level, message: String) {
        let mut given = self.notices_given.borrow_mut();
        if given.len() >= MAX_REMEMBERED_NOTICES {
            given.clear();
        }
        if given.insert(message.clone()) && self.host.is_news(&message) {
            tracing::warn!("{message}");
            self.toast(level, message);
        }
    }
}

fn named(session: &str) -> Result<&str> {
    if session.is_empty() {
        Err(Error::Usage("The host did not say which session this is.".into()))
    } else {
        Ok(session)
    }
}

pub(crate) async fn contained<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or(Err(Error::Panic))
}
