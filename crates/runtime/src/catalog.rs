//! The models and agents that the user has set up in their host.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalog {
    /// Only those of providers that the user can call.
    pub models: Vec<Model>,
    /// The `provider/model` of the host's config.
    pub default_model: Option<String>,
    pub agents: BTreeMap<String, AgentSettings>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Model {
    /// `provider/model`.
    pub id: String,
    pub name: String,
    pub provider_name: String,
    pub is_deprecated: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AgentSettings {
    pub model: Option<String>,
    pub variant: Option<String>,
    /// Tools that the config switches off for this agent by name.
    pub denied_tools: Vec<String>,
}

impl Catalog {
    pub fn model(&self, id: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.id == id)
    }
}
