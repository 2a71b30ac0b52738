//! A model call on OpenCode 1 needs a session. Ours is a child, which no list shows, and is removed after the call.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::consultant::Tuning;
use followthrough_runtime::store::HiddenSession;
use followthrough_runtime::{Answer, Error, Question, Result, Runtime, Workspace};
use futures_channel::oneshot;
use futures_util::future::{Either, select};
use serde_json::{Value, json};

use super::client::{Client, describe};
use crate::{consulting, items, model_reference, orphans, text, without_nulls};

const HOST: &str = "opencode-1";
const AGENT: &str = "followthrough";
/// The whole system prompt of our calls. The host appends the environment and AGENTS.md, which a hook takes off again.
pub(super) const SYSTEM_PROMPT: &str =
    "You are a Followthrough helper without tools. Answer exactly as the message asks.";
const CLEAN_UP_LIMIT: Duration = Duration::from_secs(2);
const CLEAN_UP_POLL: Duration = Duration::from_millis(20);

pub(super) struct HiddenSessions {
    client: Client,
    workspace: Rc<Workspace>,
    open: RefCell<HashMap<String, Open>>,
    unfinished: Cell<usize>,
}

/// A session that exists now.
struct Open {
    /// Ends its call, while that is open.
    give_up: Option<oneshot::Sender<String>>,
    tuning: Tuning,
}

#[derive(Default)]
pub(super) struct Call {
    pub message: Value,
    /// The session's permission rules, for an agent with tools.
    pub rules: Option<Value>,
    pub tuning: Tuning,
}

/// For the `config` hook. A hidden agent of mode `subagent` would still be advertised to the model.
pub(super) fn agents(runtime: &Runtime) -> Value {
    let mut agents = json!({ AGENT: {
        "description": "Followthrough's model calls",
        "mode": "primary",
        "hidden": true,
        "prompt": SYSTEM_PROMPT,
        "permission": { "*": "deny" },
    } });
    if let Some(consultant) = runtime.consultant() {
        agents[consultant.name] = super::consulting::agent(&consultant);
    }
    agents
}

impl HiddenSessions {
    pub fn new(client: Client, workspace: Rc<Workspace>) -> Self {
        Self { client, workspace, open: RefCell::default(), unfinished: Cell::default() }
    }

    pub fn owns(&self, session: &str) -> bool {
        self.open.borrow().contains_key(session)
    }

    pub fn tuning(&self, session: &str) -> Option<Tuning> {
        self.open.borrow().get(session).map(|open| open.tuning.clone())
    }

    /// The host retries a failing provider for ever. We would rather know the cause and try the next model.
    pub fn give_up(&self, session: &str, cause: &str) {
        if let Some(sender) = self.open.borrow_mut().get_mut(session).and_then(|open| open.give_up.take()) {
            let _ = sender.send(cause.to_owned());
        }
    }

    pub async fn ask(self: &Rc<Self>, question: Question<'_>, now: i64) -> Result<Answer> {
        let message = without_nulls(json!({
            "agent": AGENT,
            "model": model_reference(question.model, "modelID"),
            // The user's own permission rules are laid over an agent's, and could hand it tools again.
            "tools": { "*": false },
            "parts": [{ "type": "text", "text": question.prompt }],
        }));
        self.run(question.session, Call { message, ..Call::default() }, now).await
    }

    /// The call runs as a task of its own, so that it cleans up even when the caller stops waiting.
    pub async fn run(self: &Rc<Self>, parent: &str, call: Call, now: i64) -> Result<Answer> {
        let hidden = HiddenSession::new(HOST, parent, now);
        self.workspace.store.note_hidden_session(&hidden, &self.workspace.directory, now)?;
        let (sender, receiver) = oneshot::channel();
        let this = Rc::clone(self);
        self.unfinished.set(self.unfinished.get() + 1);
        self.client.link.spawn(Box::pin(async move {
            if let Err(error) = this.converse(&hidden, call, sender).await {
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
        let call = async |method, session: &str| self.client.session(method, session, Value::Null).await;
        let children = async |parent: &str| Ok(call("client.session.children", parent).await.unwrap_or_default());
        let remove = async |child: &str| call("client.session.delete", child).await.map(drop);
        orphans::sweep(&self.workspace, HOST, now, children, remove).await
    }

    async fn converse(
        &self,
        hidden: &HiddenSession,
        Call { message, rules, tuning }: Call,
        mut caller: oneshot::Sender<Result<Answer>>,
    ) -> Result<()> {
        let create = without_nulls(json!({ "parentID": hidden.parent_id, "title": hidden.title, "permission": rules }));
        let session = match self.client.call("client.session.create", json!({ "body": create })).await {
            Ok(info) => text(&info["id"]).to_owned(),
            Err(error) => {
                let _ = caller.send(Err(error));
                return self.workspace.store.forget_hidden_session(hidden);
            }
        };
        let (give_up, cause) = oneshot::channel();
        self.open.borrow_mut().insert(session.clone(), Open { give_up: Some(give_up), tuning });
        let mut reply = std::pin::pin!(self.client.session("client.session.prompt", &session, message));
        let (mut answer, is_running) = match select(&mut reply, select(cause, caller.cancellation())).await {
            Either::Left((reply, _)) => (reply.and_then(|reply| read_answer(&reply)), false),
            Either::Right((Either::Left((cause, _)), _)) => (Err(Error::Host(cause.unwrap_or_default())), true),
            Either::Right((Either::Right(_), _)) => (Ok(Answer::default()), true),
        };
        // The reply counts only the last of an agent's steps.
        if let (Ok(answer), Some(_)) = (&mut answer, rules.filter(|_| !is_running))
            && let Ok(messages) = self.client.session("client.session.messages", &session, Value::Null).await
        {
            answer.usage = Some(consulting::usage(items(&messages).iter().map(|message| &message["info"]["tokens"])));
        }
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
    let info = &reply["info"];
    if !info["error"].is_null() {
        return Err(Error::Host(describe(&info["error"])));
    }
    if info["role"] != "assistant" {
        return Err(Error::Host("the call was interrupted".to_owned()));
    }
    let texts = items(&reply["parts"]).iter().filter(|part| part["type"] == "text").map(|part| text(&part["text"]));
    Ok(Answer { text: texts.collect::<Vec<_>>().join("\n"), usage: Some(consulting::usage([&info["tokens"]])) })
}
