//! The models and agents that the user has set up in their host.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalog {
    /// Only those of providers that the user can call.
    pub models: Vec<Model>,
    /// The `provider/model` of the host's config.
    pub default_model: Option<String>,
    /// The host picks a default by itself where the config names none, and does not say which it did.
    pub may_have_picked_default: bool,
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
    /// The default, unless it may be the host's own pick from another provider than that of `in_use`.
    pub fn default_beside(&self, in_use: Option<&str>) -> Option<&str> {
        let is_alike = |default: &str| in_use.is_none_or(|model| model.split('/').next() == default.split('/').next());
        self.default_model.as_deref().filter(|default| !self.may_have_picked_default || is_alike(default))
    }

    pub fn model(&self, id: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.id == id)
    }
}
