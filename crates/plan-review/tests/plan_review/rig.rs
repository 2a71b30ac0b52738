//! A host with a plan agent and a build agent, and a terminal that reports what it is told to.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_editor::Outcome;
use followthrough_runtime::agents::Agents;
use followthrough_runtime::{
    AgentSettings, Answer, Catalog, CommandReply, Environment, Error, Event, Host, Model, Prompt, Question, Result,
    Runtime, Snapshot, Speaker, Toast, UserPrompt, Workspace,
};
use futures_util::future::LocalBoxFuture;
use pollster::block_on;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

pub const SESSION: &str = "ses_1";
pub const PLAN: &str = "# Plan\n\n1. Read.\n2. Write.\n";

#[derive(Default)]
pub struct Scripted {
    pub snapshot: RefCell<Snapshot>,
    pub catalog: RefCell<Catalog>,
    pub metadata: RefCell<Map<String, Value>>,
    pub is_unreadable: Cell<bool>,
    pub refuses_hand_over: Cell<bool>,
    pub last_builder: RefCell<Option<Speaker>>,
    /// Without one, nobody is at a terminal.
    pub outcome: RefCell<Option<Outcome>>,
    pub stays_open: Cell<bool>,
    pub orders: RefCell<Vec<Value>>,
    pub hand_overs: RefCell<Vec<(Speaker, String)>>,
    pub toasts: RefCell<Vec<String>>,
}

#[async_trait(?Send)]
impl Host for Scripted {
    fn name(&self) -> &'static str {
        "scripted"
    }

    async fn snapshot(&self, _: &str) -> Result<Snapshot> {
        Ok(self.snapshot.borrow().clone())
    }

    async fn is_waiting(&self, _: &str) -> bool {
        true
    }

    async fn prompt(&self, _: &str, _: Prompt) -> Result<()> {
        Err(Error::Host("plan review sends no feedback".into()))
    }

    async fn ask(&self, _: Question<'_>) -> Result<Answer> {
        Err(Error::Host("plan review calls no model".into()))
    }

    async fn catalog(&self) -> Result<Catalog> {
        Ok(self.catalog.borrow().clone())
    }

    fn agents(&self) -> Option<&dyn Agents> {
        Some(self)
    }

    async fn ask_terminal(&self, _: &str, order: Value) -> Result<Option<Value>> {
        self.orders.borrow_mut().push(order);
        if self.stays_open.get() {
            std::future::pending::<()>().await;
        }
        Ok(self.outcome.take().map(|outcome| json!(outcome)))
    }

    fn toast(&self, toast: Toast) {
        self.toasts.borrow_mut().push(toast.message);
    }

    fn fail_run(&self, _: &str, _: &str) {}

    async fn sleep(&self, _: Duration) {}

    fn spawn(&self, _: LocalBoxFuture<'static, ()>) {}
}

#[async_trait(?Send)]
impl Agents for Scripted {
    async fn read_metadata(&self, _: &str, keys: &[&str]) -> Result<Vec<Value>> {
        if self.is_unreadable.get() {
            return Err(Error::Host("the session cannot be read".into()));
        }
        Ok(keys.iter().map(|key| self.metadata.borrow().get(*key).cloned().unwrap_or_default()).collect())
    }

    async fn write_metadata(&self, _: &str, changes: &[(&str, Value)]) -> Result<()> {
        let mut metadata = self.metadata.borrow_mut();
        metadata.extend(changes.iter().map(|(key, value)| ((*key).to_owned(), value.clone())));
        metadata.retain(|_, value| !value.is_null());
        Ok(())
    }

    async fn last_speaker_as(&self, _: &str, _: &str) -> Result<Option<Speaker>> {
        Ok(self.last_builder.borrow().clone())
    }

    async fn hand_over(&self, _: &str, speaker: &Speaker, request: &str) -> Result<()> {
        if self.refuses_hand_over.get() {
            return Err(Error::Host("no such session".into()));
        }
        self.hand_overs.borrow_mut().push((speaker.clone(), request.to_owned()));
        Ok(())
    }
}

pub struct Rig {
    pub host: Rc<Scripted>,
    pub runtime: Rc<Runtime>,
    pub home: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(json!(true))
    }

    pub fn with(options: Value) -> Self {
        let (home, host) = (TempDir::new().unwrap(), Rc::new(Scripted::default()));
        let model = |name: &str| Model {
            id: format!("p/{name}"),
            name: name.to_uppercase(),
            provider_name: "P".into(),
            is_deprecated: name == "old",
        };
        host.catalog.replace(Catalog {
            models: ["a", "b", "c", "default", "old", "x/nested"].map(model).into(),
            default_model: Some("p/default".into()),
            may_have_picked_default: true,
            agents: ["plan", "build"].map(|name| (name.to_owned(), AgentSettings::default())).into(),
        });
        host.snapshot.borrow_mut().speaker.agent = Some("plan".into());
        let environment = Environment::new([("HOME".into(), home.path().display().to_string())]);
        let workspace = Rc::new(Workspace::open(environment, home.path().into(), &json!({ "planReview": options })));
        let runtime = Runtime::new(host.clone(), workspace, |options| {
            followthrough_plan_review::feature(options).into_iter().collect()
        });
        Self { host, runtime, home }
    }

    /// The result or the error, as the agent reads it.
    pub fn call(&self, tool: &str, input: Value) -> String {
        block_on(self.runtime.call_tool(SESSION, tool, &input)).unwrap_or_else(|error| error.to_string())
    }

    pub fn review(&self, plan: &str, outcome: Outcome) -> String {
        self.host.outcome.replace(Some(outcome));
        self.call("plan_review", json!({ "plan": plan }))
    }

    pub fn command(&self, name: &str, text: &str) -> String {
        match block_on(self.runtime.run_command(SESSION, name, text)).unwrap() {
            CommandReply::Show(output) => output,
            CommandReply::Start { request, .. } => format!("To the agent: {request}"),
        }
    }

    pub fn chat(&self, agent: &str, model: &str) {
        let prompt = UserPrompt { mode: Some(agent.into()), model: Some(model.into()), ..UserPrompt::default() };
        block_on(self.runtime.dispatch(SESSION, Event::Prompted(Box::new(prompt))));
    }

    /// The model that an approval now hands over to.
    pub fn builder(&self) -> Option<String> {
        self.review(PLAN, Outcome::Confirmed);
        self.host.hand_overs.take().pop().and_then(|(speaker, _)| speaker.model)
    }

    pub fn is_handed_over(&self) -> bool {
        !self.host.hand_overs.borrow().is_empty()
    }
}
