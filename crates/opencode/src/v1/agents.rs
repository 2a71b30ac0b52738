//! Agents and models on OpenCode 1, where each message names its own.

use async_trait::async_trait;
use followthrough_runtime::agents::{Agents, Briefing};
use followthrough_runtime::{AgentSettings, Catalog, Model, Result, Speaker};
use futures_util::future::try_join3;
use serde_json::{Value, json};

use super::{OpenCode1, message_body};
use crate::agents::{
    HAND_OVER_KEY, START_PATIENCE, changed_metadata, denied_tools, last_speaker_as, model_name, variant_name,
};
use crate::{items, text};

/// For the `config` hook. The host keeps a primary tool from subagents, whatever their agent.
pub(super) fn permissions(Briefing { agent, tools, replaced_tool, .. }: &Briefing) -> Value {
    let all = |action: &str| tools.iter().map(|tool| (*tool, action)).collect::<Value>();
    let mut own = all("allow");
    own[*replaced_tool] = "deny".into();
    json!({
        "permission": all("deny"),
        "agent": { agent: { "permission": own } },
        "experimental": { "primary_tools": tools },
    })
}

impl OpenCode1 {
    pub(super) async fn read_catalog(&self) -> Result<Catalog> {
        let read = |method| self.client.call(method, json!({}));
        let (providers, config, agents) =
            try_join3(read("client.config.providers"), read("client.config.get"), read("client.app.agents")).await?;
        let models = items(&providers["providers"]).iter().flat_map(|provider| {
            provider["models"].as_object().into_iter().flatten().map(|(id, model)| Model {
                id: format!("{}/{id}", text(&provider["id"])),
                name: model["name"].as_str().unwrap_or(id).to_owned(),
                provider_name: provider["name"].as_str().unwrap_or(text(&provider["id"])).to_owned(),
                is_deprecated: model["status"] == "deprecated",
            })
        });
        let settings = |agent: &Value| AgentSettings {
            model: model_name(&agent["model"], "modelID"),
            variant: variant_name(&agent["variant"]),
            denied_tools: denied_tools(&agent["permission"], ["permission", "pattern", "action"]),
        };
        Ok(Catalog {
            models: models.collect(),
            default_model: config["model"].as_str().map(str::to_owned),
            may_have_picked_default: false,
            agents: items(&agents).iter().map(|agent| (text(&agent["name"]).to_owned(), settings(agent))).collect(),
        })
    }

    /// Notes whether the agent that a message addresses is to get the briefing.
    pub(super) async fn note_agent(&self, briefing: &Briefing, session: &str, agent: &str) -> Result<()> {
        self.briefed.borrow_mut().remove(session);
        if agent == briefing.agent && self.info(session).await?["parentID"].is_null() {
            self.briefed.borrow_mut().insert(session.to_owned());
        }
        Ok(())
    }

    /// The user's last choice of agent and model. Before any message, that is the one that the session was made with.
    pub(super) async fn present_speaker(&self, session: &str) -> Result<Speaker> {
        if let Some(speaker) = self.history.entries(session).await?.into_iter().rev().find_map(|entry| entry.speaker) {
            return Ok(speaker);
        }
        let info = self.info(session).await?;
        let (agent, model) = (info["agent"].as_str().map(str::to_owned), &info["model"]);
        Ok(Speaker { agent, model: model_name(model, "id"), variant: variant_name(&model["variant"]) })
    }

    /// The TUI's choice of agent is its own, and would send the user's next message back to the old one.
    async fn have_terminals_follow(&self, session: &str, from: &Speaker, to: &Speaker) -> Result<()> {
        let agents = self.client.call("client.app.agents", json!({})).await?;
        let choices = items(&agents).iter().filter(|agent| agent["mode"] != "subagent" && agent["hidden"] != true);
        let names: Vec<Option<&str>> = choices.map(|agent| agent["name"].as_str()).collect();
        let position = |speaker: &Speaker| names.iter().position(|name| *name == speaker.agent.as_deref());
        let steps = position(from).zip(position(to)).map(|(from, to)| (to + names.len() - from) % names.len());
        self.terminals.tell(json!({ "kind": "follow", "session": session, "steps": steps.unwrap_or(0) }));
        Ok(())
    }
}

#[async_trait(?Send)]
impl Agents for OpenCode1 {
    async fn read_metadata(&self, session: &str, keys: &[&str]) -> Result<Vec<Value>> {
        let info = self.info(session).await?;
        Ok(keys.iter().map(|key| info["metadata"][key].clone()).collect())
    }

    async fn write_metadata(&self, session: &str, changes: &[(&str, Value)]) -> Result<()> {
        let metadata = changed_metadata(&self.info(session).await?, changes);
        self.client.session("client.session.update", session, json!({ "metadata": metadata })).await.map(drop)
    }

    async fn last_speaker_as(&self, session: &str, agent: &str) -> Result<Option<Speaker>> {
        Ok(last_speaker_as(self.history.entries(session).await?, agent))
    }

    async fn hand_over(&self, session: &str, speaker: &Speaker, request: &str) -> Result<()> {
        let previous = self.present_speaker(session).await?;
        let part = json!({ "type": "text", "text": request, "metadata": { HAND_OVER_KEY: true } });
        let mut body = message_body(speaker, part);
        if self.sessions.is_running(session) {
            // The running turn takes its next step as the newest message says.
            body["noReply"] = true.into();
            self.client.session("client.session.prompt", session, body).await?;
        } else {
            let start = self.sessions.next_start(session);
            self.client.session("client.session.promptAsync", session, body).await?;
            self.link.within(START_PATIENCE, start).await;
        }
        if let Err(error) = self.have_terminals_follow(session, &previous, speaker).await {
            tracing::warn!("the terminal may keep its agent: {error}");
        }
        Ok(())
    }
}
