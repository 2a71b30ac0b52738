//! A feature's hidden agent, in a child session that is removed after the call.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::consultant::{Consultant, Tuning};
use followthrough_runtime::store::HiddenSession;
use followthrough_runtime::{Answer, Error, Host, Question, Result, Workspace};
use futures_channel::oneshot;
use futures_util::FutureExt;
use futures_util::future::{Either, Shared, join_all, select};
use serde_json::{Value, json};

use super::{OpenCode2, model_with_variant};
use crate::consulting::{self, Rule};
use crate::link::Link;
use crate::{is_not_found, items, orphans, text, without_nulls};

const CLEAN_UP_LIMIT: Duration = Duration::from_secs(2);
/// A session's last events come after it has been removed.
const REMEMBERED_SESSIONS: usize = 32;

#[derive(Default)]
pub(super) struct Consultations {
    sessions: Rc<Sessions>,
    /// Each ends when its session is gone.
    tasks: RefCell<Vec<Shared<oneshot::Receiver<()>>>>,
}

#[derive(Default)]
struct Sessions {
    open: RefCell<HashMap<String, Tuning>>,
    removed: RefCell<VecDeque<String>>,
}

impl Consultations {
    pub fn owns(&self, session: &str) -> bool {
        self.sessions.open.borrow().contains_key(session)
            || self.sessions.removed.borrow().iter().any(|id| id == session)
    }

    pub fn tuning(&self, session: &str) -> Option<Tuning> {
        self.sessions.open.borrow().get(session).cloned()
    }
}

impl OpenCode2 {
    pub(super) async fn remove_orphans(&self) {
        let children = async |parent: &str| match self.link.call("session.list", json!({ "parentID": parent })).await {
            Err(error) if is_not_found(&error) => Ok(Value::Null),
            listed => listed.map(|listed| listed["data"].clone()),
        };
        let remove = async |child: &str| remove(&self.link, child).await;
        if let Err(error) = orphans::sweep(&self.workspace, self.name(), self.now(), children, remove).await {
            tracing::warn!("a hidden session is left for the next start to remove: {error}");
        }
    }

    /// Waits a moment for calls that were just cancelled to remove their sessions.
    pub(super) async fn settle_consultations(&self) {
        self.link.within(CLEAN_UP_LIMIT, join_all(self.consultations.tasks.take())).await;
    }

    /// The call runs as a task of its own, so that it cleans up even when the caller stops waiting.
    pub(super) async fn run_consultant(&self, consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        let rules = self.rules_for(consultant).await?;
        let hidden = HiddenSession::new(self.name(), question.session, self.now());
        self.workspace.store.note_hidden_session(&hidden, &self.workspace.directory, self.now())?;
        let model = model_with_variant(question.model, consultant.tuning.variant.as_deref());
        let creation = without_nulls(json!({
            "parentID": hidden.parent_id,
            "title": hidden.title,
            "agent": consultant.name,
            "model": model,
            "permissions": rules,
            // It would inherit its parent's, which may hold a goal.
            "metadata": {},
        }));
        let call = Call {
            link: Rc::clone(&self.link),
            workspace: Rc::clone(&self.workspace),
            sessions: Rc::clone(&self.consultations.sessions),
            hidden,
            prompt: question.prompt.to_owned(),
        };
        let ((caller, answer), (running, ended)) = (oneshot::channel(), oneshot::channel::<()>());
        self.consultations.tasks.borrow_mut().retain(|task| task.clone().now_or_never().is_none());
        self.consultations.tasks.borrow_mut().push(ended.shared());
        let tuning = consultant.tuning.clone();
        self.link.spawn(Box::pin(async move {
            if let Err(error) = call.run(creation, tuning, caller).await {
                tracing::warn!("a hidden session is left for the next start to remove: {error}");
            }
            drop(running);
        }));
        answer.await.unwrap_or(Err(Error::Panic))
    }

    async fn rules_for(&self, consultant: &Consultant) -> Result<Value> {
        let agents = self.link.call("agent.list", json!({})).await?;
        let agent = items(&agents["data"]).iter().find(|agent| agent["id"] == consultant.name);
        let users = agent.into_iter().flat_map(|agent| items(&agent["permissions"]));
        let users = users.map(|rule| Rule::stated(rule, ["action", "resource", "effect"]));
        let rules = consulting::rules(users).into_iter();
        Ok(rules
            .map(|rule| json!({ "action": rule.action, "resource": rule.resource, "effect": rule.effect() }))
            .collect())
    }
}

struct Call {
    link: Rc<Link>,
    workspace: Rc<Workspace>,
    sessions: Rc<Sessions>,
    hidden: HiddenSession,
    prompt: String,
}

impl Call {
    async fn run(&self, creation: Value, tuning: Tuning, mut caller: oneshot::Sender<Result<Answer>>) -> Result<()> {
        match self.link.call("session.create", creation).await {
            Err(error) => drop(caller.send(Err(error))),
            Ok(info) => {
                let session = text(&info["id"]);
                self.sessions.open.borrow_mut().insert(session.to_owned(), tuning);
                // Not raced, or it could start the session after our interrupt.
                let sent = self.link.call("session.prompt", json!({ "sessionID": session, "text": self.prompt })).await;
                let reply = pin!(async {
                    sent.and(Ok(()))?;
                    self.reply(session).await
                });
                if let Either::Left((answer, _)) = select(reply, caller.cancellation()).await {
                    let _ = caller.send(answer);
                }
                self.sessions.open.borrow_mut().remove(session);
                self.sessions.removed.borrow_mut().push_front(session.to_owned());
                self.sessions.removed.borrow_mut().truncate(REMEMBERED_SESSIONS);
                remove(&self.link, session).await?;
            }
        }
        self.workspace.store.forget_hidden_session(&self.hidden)
    }

    async fn reply(&self, session: &str) -> Result<Answer> {
        self.link.call("session.wait", json!({ "sessionID": session })).await?;
        read_answer(items(&self.link.call("session.context", json!({ "sessionID": session })).await?))
    }
}

async fn remove(link: &Link, session: &str) -> Result<()> {
    let _ = link.call("session.interrupt", json!({ "sessionID": session })).await;
    match link.call("session.remove", json!({ "sessionID": session })).await {
        Err(error) if !is_not_found(&error) => Err(error),
        _ => Ok(()),
    }
}

fn read_answer(messages: &[Value]) -> Result<Answer> {
    if let Some(end) = messages.last().filter(|end| end["outcome"] == "failed" || end["outcome"] == "interrupted") {
        let cause = messages.iter().rev().find_map(|message| message["error"]["message"].as_str());
        return Err(Error::Host(
            cause.map_or_else(|| format!("the call ended as {}", text(&end["outcome"])), str::to_owned),
        ));
    }
    let steps = || messages.iter().filter(|message| message["type"] == "assistant");
    let parts = steps().next_back().into_iter().flat_map(|last| items(&last["content"]));
    let texts: Vec<_> = parts.filter(|part| part["type"] == "text").map(|part| text(&part["text"])).collect();
    let usage = consulting::usage(steps().map(|step| &step["tokens"]));
    Ok(Answer { text: texts.join("\n"), usage: Some(usage) })
}
