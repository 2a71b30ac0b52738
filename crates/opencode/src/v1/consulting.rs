//! A feature's hidden agent. The entry forwards only the hooks that concern it.

use std::rc::Rc;

use followthrough_runtime::consultant::{Consultant, MAX_STEPS};
use followthrough_runtime::{Answer, Host, Question, Result, Runtime};
use serde_json::{Value, json};

use super::OpenCode1;
use super::hidden::Call;
use crate::consulting::{self, Rule};
use crate::{items, model_reference, text, without_nulls};

/// For the `config` hook. It has tools only in our sessions, whose rules allow them.
pub(super) fn agent(consultant: &Consultant) -> Value {
    json!({
        "description": "Followthrough's read-only advisor",
        "mode": "primary",
        "hidden": true,
        "prompt": consulting::system_prompt(consultant),
        "steps": MAX_STEPS,
        // A repeated call is checked against the agent's rules alone, and a refusal there would end the consultation.
        "permission": { "*": "deny", "doom_loop": "allow" },
    })
}

impl OpenCode1 {
    pub(super) async fn run_consultant(&self, consultant: &Consultant, question: Question<'_>) -> Result<Answer> {
        let agents = self.client.call("client.app.agents", json!({})).await?;
        let agent = items(&agents).iter().find(|agent| agent["name"] == consultant.name);
        let users = agent.into_iter().flat_map(|agent| items(&agent["permission"]));
        let users = users.map(|rule| Rule::stated(rule, ["permission", "pattern", "action"]));
        let rules = consulting::rules(users).into_iter();
        let rules =
            rules.map(|rule| json!({ "permission": rule.action, "pattern": rule.resource, "action": rule.effect() }));
        let message = without_nulls(json!({
            "agent": consultant.name,
            "model": model_reference(question.model, "modelID"),
            "variant": consultant.tuning.variant,
            "parts": [{ "type": "text", "text": question.prompt }],
        }));
        let call = Call { message, rules: Some(rules.collect()), tuning: consultant.tuning.clone() };
        self.hidden.run(question.session, call, self.now()).await
    }

    pub(super) async fn on_consultant_hook(&self, runtime: &Rc<Runtime>, name: &str, data: &Value) -> Value {
        consulting::on_hook(runtime, name, data, self.hidden.tuning(text(&data["sessionID"]))).await
    }
}
