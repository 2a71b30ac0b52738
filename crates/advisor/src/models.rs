//! Which models may advise, in order.

use followthrough_runtime::Catalog;

/// The profile's, the plan agent's, the config's and the session's. A host that lists no models is left to refuse.
pub fn candidates<'a>(
    host: &str,
    chosen: Option<&'a str>,
    catalog: &'a Catalog,
    sessions: Option<&'a str>,
) -> Vec<&'a str> {
    let planners = catalog.agents.get("plan").and_then(|agent| agent.model.as_deref());
    // OpenCode 2 picks a default where the config names none, and does not say which it did. Its pick may be with a
    // provider that the user has never sent anything to.
    let is_users = |default: &&str| {
        let provider = |model: &str| model.split('/').next().map(str::to_owned);
        host != "opencode-2" || sessions.is_none_or(|model| provider(model) == provider(default))
    };
    let mut models = Vec::new();
    for model in [chosen, planners, catalog.default_model.as_deref().filter(is_users), sessions].into_iter().flatten() {
        let is_set_up = catalog.models.is_empty() || catalog.model(model).is_some();
        if is_set_up && model.contains('/') && !models.contains(&model) {
            models.push(model);
        }
    }
    models
}
