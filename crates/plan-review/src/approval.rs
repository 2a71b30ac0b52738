//! After an approval: the session goes to the build agent.

use followthrough_runtime::agents::Agents;
use followthrough_runtime::{Level, Result, Runtime, Speaker};

use crate::PlanReview;
use crate::build_model::BuildModel;

pub(crate) enum HandOver {
    Done(BuildModel),
    /// The cause, and the steps by hand.
    Stuck(String),
}

/// `plan` names it, and may go on to list the user's edits.
pub(crate) fn request(plan: &str) -> String {
    format!("[Followthrough: sent on the user's approval in their editor]\nCarry out {plan}")
}

impl PlanReview {
    pub(crate) async fn hand_over(
        &self,
        runtime: &Runtime,
        agents: &dyn Agents,
        session: &str,
        plan: &str,
    ) -> HandOver {
        let agent = &self.options.build_agent;
        let cause = match self.switch(runtime, agents, session, plan).await {
            Ok(Ok(model)) => return HandOver::Done(model),
            Ok(Err(lack)) => lack,
            Err(error) => format!("the switch failed: {error}"),
        };
        let notice = format!("The plan is approved, but {cause}. Switch to the {agent} agent and tell it to go ahead.");
        runtime.toast(Level::Warning, &notice);
        HandOver::Stuck(notice)
    }

    /// The inner error says what is lacking.
    async fn switch(
        &self,
        runtime: &Runtime,
        agents: &dyn Agents,
        session: &str,
        plan: &str,
    ) -> Result<Result<BuildModel, String>> {
        let agent = &self.options.build_agent;
        let (_, catalog, model) = self.present_build_model(&*runtime.host, agents, session).await?;
        if !catalog.agents.is_empty() && !catalog.agents.contains_key(agent) {
            return Ok(Err(format!("there is no agent named {agent}. Set planReview.buildAgent to one that exists")));
        }
        let Some(model) = model else {
            return Ok(Err("no build model is known. Pick one with /set-build-model or in the model list".into()));
        };
        let speaker =
            Speaker { agent: Some(agent.clone()), model: Some(model.id.clone()), variant: model.variant.clone() };
        let text = format!("{}\n\nAgent: {agent}. Model: {model}.", request(plan));
        agents.hand_over(session, &speaker, &text).await?;
        Ok(Ok(model))
    }
}
