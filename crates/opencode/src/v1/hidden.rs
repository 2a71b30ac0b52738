//! A model call on OpenCode 1 needs a session. Ours is a child, which no list shows, and is removed after the call.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::store::HiddenSession;
use followthrough_runtime::{Answer, Error, Question, Result, Usage, Workspace};
use futures_channel::oneshot;
use futures_util::future::{Either, select};
use serde_json::{Value, json};

use super::client::{Client, describe};
use crate::{items, model_reference, text, without_nulls};

const AGENT: &str = "followthrough";
/// The whole system prompt of our calls. The host appends the environment and AGENTS.md, which a hook takes off again.
pub(super) const SYSTEM_PROMPT: &str =
    "You are a Followthrough helper without tools. Answer exactly as the message asks.";
const CLEAN_UP_LIMIT: Duration = Duration::from_secs(2);
const CLEAN_UP_POLL: Duration = Duration::from_millis(20);

pub(super) struct HiddenSessions {
    client: Client,
    workspace: Rc<Workspace>,
    /// The sessions that exist now, each with a way to end its call while that is open.
    open: RefCell<HashMap<String, Option<oneshot::Sender<String>>>>,
    unfinished: Cell<usize>,
    serial: Cell<u64>,
}

/// For the `config` hook. A hidden agent of mode `subagent` would still be advertised to the model.
pub(super) fn agents(_runtime: &followthrough_runtime::Runtime) -> Value {
    json!({ AGENT: {
        "description": "Followthrough's model calls",
        "mode": "primary",
        "hidden": true,
        "prompt": SYSTEM_PROMPT,
        "permission": { "*": "deny" },
    } })
}

impl HiddenSessions {
    pub fn new(client: Client, workspace: Rc<Workspace>) -> Self {
        Self { client, workspace, open: RefCell::default(), unfinished: Cell::default(), serial: Cell::default() }
    }

    pub fn owns(&self, session: &str) -> bool {
        self.open.borrow().contains_key(session)
    }

    /// The host retries a failing provider for ever. We would rather know the cause and try the next model.
    pub fn give_up(&self, session: &str, cause: &str) {
        if let Some(sender) = self.open.borrow_mut().get_mut(session).and_then(Option::take) {
            let _ = sender.send(cause.to_owned());
        }
    }

    /// The call runs as a task of its own, so that it cleans up even when the caller stops waiting.
    pub async fn ask(self: &Rc<Self>, question: Question<'_>, now: i64) -> Result<Answer> {
        self.serial.set(self.serial.get() + 1);
        let title = format!("Followthrough {now}-{}-{}", std::process::id(), self.serial.get());
        let hidden = HiddenSession { title, parent_id: question.session.to_owned() };
        self.workspace.store.note_hidden_session(&hidden, &self.workspace.directory, now)?;
        let body = without_nulls(json!({
            "agent": AGENT,
            "model": model_reference(question.model, "modelID"),
            // The user's own permission rules are laid over an agent's, and could hand it tools again.
            "tools": { "*": false },
            "parts": [{ "type": "text", "text": question.prompt }],
        }));
        let (sender, receiver) = oneshot::channel();
        let this = Rc::clone(self);
        self.unfinished.set(self.unfinished.get() + 1);
        self.client.link.spawn(Box::pin(async move {
            if let Err(error) = this.converse(&hidden, body, sender).await {
                tracing::warn!("a hidden session is left for the next start to remove: {error}");
            }
            this.unfinished.set(this.unfinished.get() - 1);
        }));
        receiver.await.unwrap_or(Err(Error::Panic))
    }

    /// Waits a moment for calls that were just cancelled to remove their sessions.
    pub async fn settle(&self) {
        let link = &self.client.link;
        let all_done = async {
            link.sleep(Duration::ZERO).await;
            while self.unfinished.get() > 0 {
                link.sleep(CLEAN_UP_POLL).await;
            }
        };
        if self.unfinished.get() > 0 {
            link.within(CLEAN_UP_LIMIT, all_done).await;
        }
    }

    pub async fn remove_orphans(&self, now: i64) -> Result<()> {
        let store = &self.workspace.store;
        if !store.path().exists() {
            return Ok(());
        }
        for orphan in store.orphaned_hidden_sessions(&self.workspace.directory, now)? {
            // A parent that is gone took its children with it.
            let children = self
                .client
                .session("client.session.children", &orphan.parent_id, Value::Null)
                .await
                .unwrap_or_default();
            for child in items(&children).iter().filter(|child| child["title"] == orphan.title.as_str()) {
                self.client.session("client.session.delete", text(&child["id"]), Value::Null).await?;
            }
            store.forget_hidden_session(&orphan)?;
        }
        Ok(())
    }

    async fn converse(
        &self,
        hidden: &HiddenSession,
        body: Value,
        mut caller: oneshot::Sender<Result<Answer>>,
    ) -> Result<()> {
        let create = json!({ "body": { "parentID": hidden.parent_id, "title": hidden.title } });
        let session = match self.client.call("client.session.create", create).await {
            Ok(info) => text(&info["id"]).to_owned(),
            Err(error) => {
                let _ = caller.send(Err(error));
                return self.workspace.store.forget_hidden_session(hidden);
            }
        };
        let (give_up, cause) = oneshot::channel();
        self.open.borrow_mut().insert(session.clone(), Some(give_up));
        let mut reply = std::pin::pin!(self.client.session("client.session.prompt", &session, body));
        let (answer, is_running) = match select(&mut reply, select(cause, caller.cancellation())).await {
            Either::Left((reply, _)) => (reply.and_then(|reply| read_answer(&reply)), false),
            Either::Right((Either::Left((cause, _)), _)) => (Err(Error::Host(cause.unwrap_or_default())), true),
            Either::Right((Either::Right(_), _)) => (Ok(Answer::default()), true),
        };
        let _ = caller.send(answer);
        if is_running {
            let _ = self.client.session("client.session.abort", &session, Value::Null).await;
            // The host must be done writing to the session before it goes.
            self.client.link.within(CLEAN_UP_LIMIT, reply).await;
        }
        let removed = self.client.session("client.session.delete", &session, Value::Null).await;
        self.open.borrow_mut().remove(&session);
        removed.and_then(|_| self.workspace.store.forget_hidden_session(hidden))
    }
}

fn read_answer(reply: &Value) -> Result<Answer> {
    let (info, tokens) = (&reply["info"], &reply["info"]["tokens"]);
    if !info["error"].is_null() {
        return Err(Error::Host(describe(&info["error"])));
    }
    if info["role"] != "assistant" {
        return Err(Error::Host("the call was interrupted".to_owned()));
    }
    let sum = |counts: &[&Value]| counts.iter().filter_map(|count| count.as_u64()).sum();
    let input = sum(&[&tokens["input"], &tokens["cache"]["read"], &tokens["cache"]["write"]]);
    let usage = Usage { input, output: sum(&[&tokens["output"], &tokens["reasoning"]]) };
    let texts = items(&reply["parts"]).iter().filter(|part| part["type"] == "text").map(|part| text(&part["text"]));
    Ok(Answer { text: texts.collect(), usage: Some(usage) })
}
