//! The feature on a scripted host, with the worker's timer beside it and a clock that moves only when told to.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::PathBuf;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_reminders::{Desk, Timer};
use followthrough_runtime::mail::{Content, Mailbox, Scope, Status};
use followthrough_runtime::{
    Answer, Environment, Error, Event, Host, Prompt, Question, Result, Runtime, Snapshot, Toast, UserPrompt, Workspace,
};
use followthrough_transcript::opencode::{self, Entry};
use followthrough_transcript::{Ending, Step};
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, poll_fn};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const SESSION: &str = "ses_1";
/// Friday, 2027-01-15T08:00:00Z.
pub const START: i64 = 1_800_000_000_000;

#[derive(Default)]
pub struct Scripted {
    clock: Cell<i64>,
    info: RefCell<Value>,
    entries: RefCell<Vec<Entry>>,
    toasts: RefCell<Vec<String>>,
    tasks: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
}

#[async_trait(?Send)]
impl Host for Scripted {
    fn name(&self) -> &'static str {
        "scripted"
    }

    async fn snapshot(&self, session: &str) -> Result<Snapshot> {
        let turn = opencode::turn(&self.info.borrow(), self.entries.borrow().clone());
        (session == SESSION).then(|| Snapshot { turn, ..Snapshot::default() }).ok_or(Error::Host("not found".into()))
    }

    async fn is_waiting(&self, _: &str) -> bool {
        true
    }

    async fn prompt(&self, _: &str, _: Prompt) -> Result<()> {
        Ok(())
    }

    async fn ask(&self, _: Question<'_>) -> Result<Answer> {
        Ok(Answer::default())
    }

    fn toast(&self, toast: Toast) {
        self.toasts.borrow_mut().push(toast.message);
    }

    fn fail_run(&self, _: &str, _: &str) {}

    /// Lasts until the next poll.
    async fn sleep(&self, _: Duration) {
        let mut is_over = false;
        poll_fn(|_| if std::mem::replace(&mut is_over, true) { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.tasks.borrow_mut().push(task);
    }

    fn now(&self) -> i64 {
        START + self.clock.get()
    }
}

pub struct Rig {
    pub runtime: Rc<Runtime>,
    pub mailbox: Option<Mailbox>,
    pub timer: Timer,
    host: Rc<Scripted>,
    _home: TempDir,
}

impl Rig {
    pub fn new(options: Value) -> Self {
        let home = TempDir::new().unwrap();
        let directory = home.path().canonicalize().unwrap().join("a project");
        fs::create_dir(&directory).unwrap();
        let variables = [("HOME", home.path().to_str().unwrap()), ("PATH", "/usr/bin:/bin")];
        let environment = Environment::new(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let host = Rc::new(Scripted::default());
        host.info.replace(json!({ "directory": directory, "projectID": "p" }));
        let workspace = Workspace::open(environment, directory, &json!({ "reminders": options }));
        assert_eq!(workspace.config.notices, [""; 0]);
        let features = |options: &_| followthrough_reminders::feature(options).into_iter().collect();
        let runtime = Runtime::new(host.clone(), Rc::new(workspace), features);
        runtime.start();
        let mut rig = Self { runtime, mailbox: None, timer: Timer::default(), host, _home: home };
        rig.open();
        rig
    }

    pub fn open(&mut self) {
        self.mailbox = Some(self.runtime.new_mailbox(Scope::Project).unwrap());
    }

    pub fn now(&self) -> i64 {
        self.host.now()
    }

    pub fn describe_session(&self, info: Value) {
        self.host.info.replace(info);
    }

    pub fn tool(&self, name: &str, input: Value) -> Result<String, String> {
        finish(self.runtime.call_tool(SESSION, name, &input)).map_err(|error| error.to_string())
    }

    /// `terms` are laid over a reminder for every minute. Returns its id.
    pub fn add(&self, terms: Value) -> String {
        let answer = self.try_add(terms).unwrap();
        answer.split_once("(id ").unwrap().1[..36].to_owned()
    }

    pub fn try_add(&self, terms: Value) -> Result<String, String> {
        let usual =
            json!({ "type": "recurring", "interval_seconds": 60, "action_prompt": "Check CI.", "description": "CI" });
        self.tool("reminderadd", merged(usual, terms))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.runtime.workspace.directory.join(".opencode/reminders/p").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path("")).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Null once it is gone.
    pub fn record(&self, id: &str) -> Value {
        fs::read(self.path(&format!("{id}.json"))).map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
    }

    pub fn desk(&self) -> Desk<'_> {
        Desk::of(&self.runtime.workspace)
    }

    pub fn entries(&self) -> Vec<followthrough_reminders::Entry> {
        self.desk().list_all(&self.runtime.workspace.directory).unwrap().entries
    }

    pub fn statuses(&self) -> Vec<Value> {
        self.entries().iter().map(|entry| entry.to_json()["status"].take()).collect()
    }

    /// Moves the clock, and has the worker look once.
    pub fn pass(&mut self, seconds: i64) {
        self.host.clock.set(self.host.clock.get() + seconds * 1000);
        self.timer.round(Desk::of(&self.runtime.workspace), self.host.now()).unwrap();
    }

    /// Runs the host's own loop, which asks the real git about new files.
    pub fn sweep_until(&self, is_done: impl Fn(&Self) -> bool) {
        for polls in 0..20_000 {
            self.host.tasks.borrow_mut().retain_mut(|task| task.now_or_never().is_none());
            if polls > 8 && is_done(self) {
                return;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        panic!("it did not happen");
    }

    /// Ends the waiting letter, if there is one, and returns its text.
    pub fn answer_letter(&mut self, status: &Status) -> Option<String> {
        let (mailbox, store) = (self.mailbox.as_ref()?, &self.runtime.workspace.store);
        let claim = mailbox.claim(store, self.now(), |_| true).unwrap()?;
        mailbox.finish(store, &claim, status).unwrap();
        let Content::Reminder { text, .. } = claim.letter.content else { panic!() };
        Some(text)
    }

    /// Starts the turn of the waiting letter.
    pub fn deliver(&mut self) -> Option<String> {
        let text = self.answer_letter(&Status::Delivered)?;
        self.say(&text);
        self.pass(0);
        Some(text)
    }

    /// Returns what is added for the agent.
    pub fn say(&self, text: &str) -> Option<String> {
        self.mailbox.iter().for_each(|mailbox| mailbox.adopt(&self.runtime.workspace.store, SESSION).unwrap());
        self.push(vec![Step::Human(text.into())], Ending::Open);
        finish(self.runtime.addition_to(SESSION, UserPrompt { typed: Some(text.into()), ..UserPrompt::default() }))
    }

    /// As hosts do, it reports the stop twice.
    pub fn stop(&self, steps: Vec<Step>, ending: Ending) {
        self.push(steps, ending);
        self.report(Event::Stopped);
        self.report(Event::Stopped);
    }

    pub fn report(&self, event: Event) {
        finish(self.runtime.dispatch(SESSION, event));
    }

    /// Lets time pass, and plays the turn that is then due. Whether there was one.
    pub fn run_after(&mut self, seconds: i64) -> bool {
        self.pass(seconds);
        self.deliver().inspect(|_| self.stop(Vec::new(), Ending::Finished)).is_some()
    }

    /// Since the last call.
    pub fn toasts(&self) -> String {
        self.report(Event::Stopped);
        self.host.toasts.take().join("\n")
    }

    fn push(&self, steps: Vec<Step>, ending: Ending) {
        self.host.entries.borrow_mut().push(Entry { steps, ending: Some(ending), ..Entry::default() });
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.host.tasks.take();
    }
}

pub fn merged(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    std::iter::repeat_with(|| work.as_mut().now_or_never()).flatten().next().unwrap()
}
