//! Agents and models on OpenCode 2, where a session has one of each until it is switched.

use async_trait::async_trait;
use followthrough_runtime::agents::{Agents, Briefing};
use followthrough_runtime::{AgentSettings, Catalog, Model, Result, Speaker};
use futures_util::future::join4;
use serde_json::{Value, json};

use super::{OpenCode2, model_with_variant};
use crate::agents::{
    HAND_OVER_KEY, START_PATIENCE, changed_metadata, denied_tools, last_speaker_as, model_name, variant_name,
};
use crate::{items, text};

impl OpenCode2 {
    pub(super) async fn read_catalog(&self) -> Result<Catalog> {
        let read = |method| self.link.call(method, json!({}));
        let (models, default, agents, providers) =
            join4(read("model.list"), read("model.default"), read("agent.list"), read("provider.list")).await;
        let (models, agents, providers) = (models?, agents?, providers.unwrap_or_default());
        let describe = |model: &Value| {
            let provider = items(&providers["data"]).iter().find(|provider| provider["id"] == model["providerID"]);
            let provider_name = provider.and_then(|provider| provider["name"].as_str());
            Some(Model {
                id: model_name(model, "id").filter(|_| model["enabled"] != false)?,
                name: model["name"].as_str().unwrap_or(text(&model["id"])).to_owned(),
                provider_name: provider_name.unwrap_or(text(&model["providerID"])).to_owned(),
                is_deprecated: model["status"] == "deprecated",
            })
        };
        let settings = |agent: &Value| AgentSettings {
            model: model_name(&agent["model"], "id"),
            variant: variant_name(&agent["model"]["variant"]),
            denied_tools: denied_tools(&agent["permissions"], ["action", "resource", "effect"]),
        };
        let agents = items(&agents["data"]).iter().map(|agent| (text(&agent["id"]).to_owned(), settings(agent)));
        Ok(Catalog {
            models: items(&models["data"]).iter().filter_map(describe).collect(),
            default_model: default.ok().and_then(|default| model_name(&default["data"], "id")),
            may_have_picked_default: true,
            agents: agents.collect(),
        })
    }

    /// What to add to one model request, and to take from it.
    pub(super) async fn brief(&self, briefing: &Briefing, session: &str, agent: &str) -> Value {
        if agent == briefing.agent && self.info(session).await.is_ok_and(|info| info["parentID"].is_null()) {
            json!({ "text": briefing.instruction, "withheld": [briefing.replaced_tool] })
        } else {
            json!({ "withheld": briefing.tools })
        }
    }

    /// Other plugins keep data there too. The call is experimental, so a failure means that there are none.
    async fn instruction_entries(&self, session: &str) -> Value {
        self.link.call("session.instructions.entry.list", json!({ "sessionID": session })).await.unwrap_or_default()
    }
}

#[async_trait(?Send)]
impl Agents for OpenCode2 {
    async fn read_metadata(&self, session: &str, keys: &[&str]) -> Result<Vec<Value>> {
        let (info, entries) = (self.info(session).await?, self.instruction_entries(session).await);
        let entry = |key: &str| Some(&items(&entries).iter().find(|entry| entry["key"] == key)?["value"]);
        Ok(keys.iter().map(|key| info["metadata"].get(key).or(entry(key)).cloned().unwrap_or_default()).collect())
    }

    async fn write_metadata(&self, session: &str, changes: &[(&str, Value)]) -> Result<()> {
        let metadata = changed_metadata(&self.info(session).await?, changes);
        self.link.call("session.update", json!({ "sessionID": session, "metadata": metadata })).await?;
        let entries = self.instruction_entries(session).await;
        for (key, _) in changes.iter().filter(|(key, _)| items(&entries).iter().any(|entry| entry["key"] == *key)) {
            self.link.call("session.instructions.entry.remove", json!({ "sessionID": session, "key": key })).await?;
        }
        Ok(())
    }

    async fn last_speaker_as(&self, session: &str, agent: &str) -> Result<Option<Speaker>> {
        Ok(last_speaker_as(self.entries(session).await?, agent))
    }

    async fn hand_over(&self, session: &str, speaker: &Speaker, request: &str) -> Result<()> {
        // The model first: if that fails, the session is still with an agent that cannot write.
        if let Some(model) = model_with_variant(speaker.model.as_deref(), speaker.variant.as_deref()) {
            self.link.call("session.switchModel", json!({ "sessionID": session, "model": model })).await?;
        }
        self.routed.borrow_mut().remove(session);
        self.link.call("session.switchAgent", json!({ "sessionID": session, "agent": speaker.agent })).await?;
        let message = json!({ "sessionID": session, "text": request, "metadata": { HAND_OVER_KEY: true } });
        let start = (!self.sessions.is_running(session)).then(|| self.sessions.next_start(session));
        self.link.call("session.prompt", message).await?;
        if let Some(start) = start {
            self.link.within(START_PATIENCE, start).await;
        }
        Ok(())
    }
}
