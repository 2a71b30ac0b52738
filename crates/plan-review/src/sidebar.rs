//! The plan and build models, and the judge's ledger beside them.

use std::rc::Rc;

use followthrough_runtime::panel::{Panel, Row, Tone};
use followthrough_runtime::{Catalog, Result, Runtime, judging};

use crate::PlanReview;
use crate::record::Record;

/// With every provider's models, it is too large to read at each change.
const CATALOG_LIFE_MS: u64 = 60_000;

impl PlanReview {
    pub(crate) async fn sidebar(&self, runtime: &Runtime, session: &str) -> Result<Vec<Panel>> {
        let host = &*runtime.host;
        let snapshot = host.snapshot(session).await?;
        let Some(agents) = host.agents().filter(|_| !snapshot.turn.is_child) else { return Ok(Vec::new()) };
        let (record, catalog) = (Record::read(agents, session).await?, self.recent_catalog(runtime).await?);
        let configured = catalog.agents.get(&self.options.plan_agent);
        let plan = record.plan.as_ref().map(|choice| (choice.id(), choice.variant.clone()));
        let plan = plan.or_else(|| Some((configured?.model.clone()?, configured?.variant.clone())));
        let build =
            self.build_model(host, agents, session, &record, &catalog).await.map(|model| (model.id, model.variant));
        let row = |label: &str, agent: &String, model: Option<(String, Option<String>)>| Row {
            tone: if snapshot.turn.mode.as_ref() == Some(agent) { Tone::Active } else { Tone::Plain },
            label: label.to_owned(),
            text: model.map_or("-".into(), |(id, variant)| described(&catalog, id, variant)),
        };
        let rows = vec![row("Plan", &self.options.plan_agent, plan), row("Build", &self.options.build_agent, build)];
        Ok(vec![Panel { title: "Agent models", rows }, judging::panel(runtime, session, &snapshot.turn)?])
    }

    async fn recent_catalog(&self, runtime: &Runtime) -> Result<Rc<Catalog>> {
        let now = runtime.host.now();
        let kept = self.catalog.borrow().clone();
        if let Some((_, catalog)) = kept.filter(|(read_at, _)| read_at.abs_diff(now) < CATALOG_LIFE_MS) {
            return Ok(catalog);
        }
        let catalog = Rc::new(runtime.host.catalog().await?);
        self.catalog.replace(Some((now, Rc::clone(&catalog))));
        Ok(catalog)
    }
}

fn described(catalog: &Catalog, id: String, variant: Option<String>) -> String {
    let name = catalog.model(&id).map(|model| format!("{} · {}", model.name, model.provider_name)).unwrap_or(id);
    [name].into_iter().chain(variant).collect::<Vec<_>>().join(" · ")
}
