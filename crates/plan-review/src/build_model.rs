//! Which model carries out an approved plan. It is never the planning model by default.

use std::fmt;
use std::time::Duration;

use followthrough_runtime::agents::Agents;
use followthrough_runtime::{Catalog, Host, Result};

use crate::PlanReview;
use crate::record::Record;

const LOOKUP_LIMIT: Duration = Duration::from_secs(3);
pub(crate) const ORDER: &str = "the session's build record, the last message to the build agent, \
    the build agent's configured model, the configured model";

pub(crate) struct BuildModel {
    pub id: String,
    pub variant: Option<String>,
    /// Completes "the model comes from".
    pub origin: &'static str,
}

impl fmt::Display for BuildModel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let variant = self.variant.as_ref().map(|variant| format!(" ({variant})")).unwrap_or_default();
        write!(out, "{}{variant}, from {}", self.id, self.origin)
    }
}

impl PlanReview {
    /// A model that the host no longer offers is passed over.
    pub(crate) async fn build_model(
        &self,
        host: &dyn Host,
        agents: &dyn Agents,
        session: &str,
        record: &Record,
        catalog: &Catalog,
    ) -> Option<BuildModel> {
        let usable = |id: Option<String>, variant: Option<String>, origin| {
            let id = id.filter(|id| catalog.models.is_empty() || catalog.model(id).is_some())?;
            Some(BuildModel { id, variant, origin })
        };
        let recorded = record.build.as_ref().and_then(|choice| {
            let origin = if choice.is_pinned { "/set-build-model" } else { "your choice in this session" };
            usable(Some(choice.id()), choice.variant.clone(), origin)
        });
        if recorded.is_some() {
            return recorded;
        }
        let agent = &self.options.build_agent;
        let last = in_time(host, agents.last_speaker_as(session, agent)).await.unwrap_or_default();
        let planning = record.plan.as_ref().map(|choice| choice.id());
        let configured = catalog.agents.get(agent).cloned().unwrap_or_default();
        usable(last.model, last.variant, "your last message to the build agent")
            .or_else(|| usable(configured.model, configured.variant, "the build agent's config"))
            .or_else(|| {
                usable(catalog.default_beside(planning.as_deref()).map(str::to_owned), None, "the config's default")
            })
    }

    /// Fails rather than pass over a record that could not be read.
    pub(crate) async fn present_build_model(
        &self,
        host: &dyn Host,
        agents: &dyn Agents,
        session: &str,
    ) -> Result<(Record, Catalog, Option<BuildModel>)> {
        let record = Record::read(agents, session).await?;
        let catalog = in_time(host, async { host.catalog().await.map(Some) }).await.unwrap_or_default();
        let model = self.build_model(host, agents, session, &record, &catalog).await;
        Ok((record, catalog, model))
    }
}

async fn in_time<T>(host: &dyn Host, lookup: impl Future<Output = Result<Option<T>>>) -> Option<T> {
    host.within(LOOKUP_LIMIT, lookup).await?.inspect_err(|error| tracing::warn!("a lookup failed: {error}")).ok()?
}
