//! A real database and mailbox around the desk, with a phone in place of Telegram and a clock that is moved by hand.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use async_trait::async_trait;
use followthrough_bot::format;
use followthrough_runtime::config::WhisperOptions;
use followthrough_runtime::mail::{self, Address, Mailbox, Scope, Status};
use followthrough_runtime::store::Store;
use followthrough_runtime::{Conclusion, Environment, Inquiry, Speaker, Standing, Subject, now};
use followthrough_telegram::account::{Account, Route};
use followthrough_telegram::book::Book;
use followthrough_telegram::desk::Desk;
use followthrough_telegram::line::{Bell, Line};
use followthrough_telegram::notify::Notifier;
use followthrough_telegram::transport::{
    Body, Button, Content, Envelope, Fault, Inbox, Incoming, Part, Place, Sender, Target, Transport,
};
use tempfile::TempDir;

pub const OWNER: i64 = 7;
pub const STRANGER: i64 = 666;
/// Of a shape that only the account itself knows to be a secret.
pub const TOKEN: &str = "42:short-key";
pub const HOUR: i64 = 3_600_000;
const HOST: &str = "test-host";
const PROJECT: &str = "/projects/my_shop";

#[derive(Debug, Clone)]
pub struct Shown {
    pub place: Place,
    pub text: String,
    pub buttons: Vec<Button>,
}

impl Shown {
    pub fn labels(&self) -> Vec<&str> {
        self.buttons.iter().map(|button| button.label.as_str()).collect()
    }
}

#[derive(Default)]
pub struct Phone {
    pub messages: RefCell<Vec<Shown>>,
    pub reactions: RefCell<Vec<String>>,
    pub press_answers: RefCell<Vec<String>>,
    /// What the next sends end with.
    pub faults: RefCell<VecDeque<Option<Fault>>>,
}

#[async_trait(?Send)]
impl Transport for Phone {
    fn parts(&self, markdown: &str) -> Vec<Part> {
        format::markdown("", markdown, "").into_iter().map(|it| Part { formatted: it.html, plain: it.plain }).collect()
    }

    async fn send(&self, to: &Envelope<'_>, part: &Part, buttons: &[Vec<Button>]) -> Result<Option<Place>, Fault> {
        self.faults.borrow_mut().pop_front().flatten().map_or(Ok(()), Err)?;
        let mut messages = self.messages.borrow_mut();
        let place = Place { chat: to.chat, message: messages.len() as i64 };
        messages.push(Shown { place, text: part.plain.clone(), buttons: buttons.concat() });
        Ok(Some(place))
    }

    async fn send_voice(&self, _: &Envelope<'_>, _: &[u8]) -> Result<Option<Place>, Fault> {
        Ok(None)
    }

    async fn react(&self, _: Place, emoji: &str) -> Result<(), Fault> {
        self.reactions.borrow_mut().push(emoji.into());
        Ok(())
    }

    async fn set_buttons(&self, place: Place, buttons: &[Vec<Button>]) -> Result<(), Fault> {
        self.messages.borrow_mut()[place.message as usize].buttons = buttons.concat();
        Ok(())
    }

    async fn answer_press(&self, _: &str, text: &str) -> Result<(), Fault> {
        self.press_answers.borrow_mut().push(text.into());
        Ok(())
    }

    async fn receive(&self, _: &dyn Inbox) -> Result<(), Fault> {
        std::future::pending().await
    }

    async fn fetch(&self, _: &str) -> Result<Vec<u8>, Fault> {
        Err(Fault::Refused("There is no such file.".into()))
    }
}

pub struct Rig {
    pub store: Store,
    pub account: Account,
    pub phone: Phone,
    pub clock: Cell<i64>,
    pub mailbox: Option<Mailbox>,
    environment: Environment,
    serial: Cell<i64>,
    _home: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment::new([("HOME".to_owned(), home.path().to_string_lossy().into_owned())]);
        let store = Store::new(environment.state_directory());
        let account = Account {
            id: "bot-42".into(),
            route: Route::Bot { token: TOKEN.to_owned().into(), api_root: "http://127.0.0.1:1".into() },
            allowed_users: vec![OWNER],
            receives_replies: true,
            whisper: WhisperOptions::default(),
        };
        let mailbox = Mailbox::open(&environment, &store, HOST, PROJECT.as_ref(), Scope::Project).ok();
        let (phone, clock, serial) = (Phone::default(), Cell::new(now()), Cell::new(1000));
        Self { store, account, phone, clock, mailbox, environment, serial, _home: home }
    }

    pub fn book(&self) -> Book<'_> {
        Book::new(&self.store, &self.account.id)
    }

    pub fn desk(&self) -> Desk<'_> {
        Desk::new(&self.environment, &self.store, &self.account)
    }

    pub fn notifier(&self, session: &str) -> Notifier<'_> {
        self.mailbox.iter().for_each(|mailbox| mailbox.adopt(&self.store, session).unwrap());
        let address = Address { host: HOST.into(), directory: PROJECT.into(), session: session.into() };
        Notifier { store: &self.store, account: &self.account, address, now: self.clock.get() }
    }

    pub fn stop(&self, session: &str, reply: &str) -> Shown {
        self.notifier(session).stop(&conclusion(&self.next().to_string(), reply), true).unwrap();
        self.pass(0);
        self.last()
    }

    pub fn ask(&self, subject: Subject) -> Shown {
        self.notifier("a").inquiry(&Inquiry { id: self.next().to_string(), subject, is_answerable: true }).unwrap();
        self.pass(0);
        self.last()
    }

    /// Ends the newest inquiry, if nothing has come since.
    pub fn settle_in_host(&self) {
        assert!(self.notifier("a").answered(&self.serial.get().to_string()).unwrap());
        self.pass(0);
    }

    pub fn message(&self, user: i64, chat: i64, target: Target, body: Body) -> Incoming {
        self.incoming(user, Place { chat, message: self.next() }, Content::Message { target, body })
    }

    pub fn take(&self, incoming: Incoming) {
        self.desk().keep(incoming, self.clock.get()).unwrap();
        self.pass(0);
    }

    pub fn write(&self, user: i64, text: &str) {
        self.take(self.message(user, user, Target::Nothing, Body::Text(text.into())));
    }

    pub fn reply_with(&self, user: i64, to: &Shown, body: Body) {
        self.take(self.message(user, to.place.chat, Target::Message(to.place.message), body));
    }

    pub fn reply(&self, to: &Shown, text: &str) {
        self.reply_with(OWNER, to, Body::Text(text.into()));
    }

    pub fn press_data(&self, user: i64, on: &Shown, data: &str) {
        self.take(self.incoming(user, on.place, Content::Press { id: "press".into(), data: data.into() }));
    }

    pub fn press(&self, on: &Shown, label: &str) {
        self.press_data(OWNER, on, &on.buttons.iter().find(|button| button.label == label).unwrap().data);
    }

    /// Moves the clock, lets the desk work, and empties the outbox.
    pub fn pass(&self, milliseconds: i64) {
        self.clock.update(|time| time + milliseconds);
        self.desk().work(self.clock.get()).unwrap();
        let bell = Bell::default();
        let line = Line::new(&self.environment, &self.store, &self.account, &self.phone, &bell);
        let emptied = async {
            while self.book().health().unwrap().unsent > 0 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        let executor = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        executor.block_on(async {
            tokio::select! { biased; () = line.send_all() => {}, () = emptied => {} }
        });
    }

    /// The host takes every letter, and each ends as `status`.
    pub fn letters(&self, status: &Status) -> Vec<(String, mail::Content)> {
        let (mailbox, mut letters) = (self.mailbox.as_ref().unwrap(), Vec::new());
        while let Some(claim) = mailbox.claim(&self.store, self.clock.get(), |_| true).unwrap() {
            mailbox.finish(&self.store, &claim, status).unwrap();
            letters.push((claim.letter.address.session, claim.letter.content));
        }
        self.pass(0);
        letters
    }

    /// Each is the session and the text, or the reply to an inquiry.
    pub fn delivered(&self) -> Vec<String> {
        let word = |(session, content)| match content {
            mail::Content::Prompt { text, .. } | mail::Content::Reminder { text, .. } => format!("{session}: {text}"),
            mail::Content::Reply { reply, .. } => format!("{reply:?}"),
        };
        self.letters(&Status::Delivered).into_iter().map(word).collect()
    }

    pub fn shown(&self) -> Vec<Shown> {
        self.phone.messages.borrow().clone()
    }

    pub fn last(&self) -> Shown {
        self.shown().pop().unwrap()
    }

    pub fn redrawn(&self, message: &Shown) -> Shown {
        self.shown().swap_remove(message.place.message as usize)
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        assert!(self.last().text.contains(words), "{:?}", self.last());
    }

    pub fn rows_in(&self, table: &str) -> i64 {
        let count = sqlx::query_as(sqlx::AssertSqlSafe(format!("SELECT count(*) FROM telegram_{table}")));
        self.store.row::<(i64,)>(count).unwrap().unwrap().0
    }

    fn incoming(&self, user: i64, place: Place, content: Content) -> Incoming {
        Incoming {
            key: self.next().to_string(),
            place,
            sender: Sender::Person { id: user, name: "Ada".into() },
            content,
        }
    }

    fn next(&self) -> i64 {
        self.serial.update(|serial| serial + 1);
        self.serial.get()
    }
}

pub fn conclusion(stop_id: &str, reply: &str) -> Conclusion {
    Conclusion {
        stop_id: stop_id.into(),
        standing: Standing::Finished,
        is_confirmed: true,
        headline: Some("Complete: `npm test` passed in src/__tests__".into()),
        reply: reply.into(),
        speaker: Speaker { agent: Some("plan".into()), ..Speaker::default() },
    }
}

pub fn permission(target: &str) -> Subject {
    Subject::Permission { tool: "bash".into(), targets: vec![target.into()] }
}

pub fn recording() -> Body {
    Body::Recording { file: "file".into(), caption: None }
}
