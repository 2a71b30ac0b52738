//! Which models may advise, in order.

use followthrough_runtime::Catalog;

/// The profile's, the plan agent's, the config's and the session's. A host that lists no models is left to refuse.
pub fn candidates<'a>(chosen: Option<&'a str>, catalog: &'a Catalog, sessions: Option<&'a str>) -> Vec<&'a str> {
    let planners = catalog.agents.get("plan").and_then(|agent| agent.model.as_deref());
    let mut models = Vec::new();
    for model in [chosen, planners, catalog.default_beside(sessions), sessions].into_iter().flatten() {
        let is_set_up = catalog.models.is_empty() || catalog.model(model).is_some();
        if is_set_up && model.contains('/') && !models.contains(&model) {
            models.push(model);
        }
    }
    models
}
