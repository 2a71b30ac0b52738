//! `/plan-review`, `/set-build-model` and `/plan-diag`.

use followthrough_runtime::agents::Agents;
use followthrough_runtime::{CommandReply, CommandSpec, Error, Model, Result, Runtime};

use crate::approval::{self, HandOver};
use crate::record::Choice;
use crate::ruling::{self, Ruling};
use crate::{PlanReview, build_model, plan_file};

const REVIEW: &str = "plan-review";
const SET_BUILD_MODEL: &str = "set-build-model";
pub(crate) const SPECS: [CommandSpec; 3] = [
    CommandSpec { name: REVIEW, description: "Open a plan in your editor: a file, or the one that is waiting" },
    CommandSpec { name: SET_BUILD_MODEL, description: "List models, or pin the one that carries out approved plans" },
    CommandSpec { name: "plan-diag", description: "Show this session's plan and build models, or reset them" },
];
const MAX_SUGGESTIONS: usize = 5;

pub(crate) fn agents(runtime: &Runtime) -> Result<&dyn Agents> {
    let fault = "This host does not let a plugin choose the build model. Use its own /model command.";
    runtime.host.agents().ok_or_else(|| Error::Usage(fault.into()))
}

impl PlanReview {
    pub(crate) async fn run_slash_command(
        &self,
        runtime: &Runtime,
        session: &str,
        name: &str,
        text: &str,
    ) -> Result<CommandReply> {
        match name {
            REVIEW => self.review_on_request(runtime, session, text).await,
            SET_BUILD_MODEL => self.set_build_model(runtime, session, text).await.map(CommandReply::Show),
            _ => self.diagnose(runtime, session, text).await.map(CommandReply::Show),
        }
    }

    async fn review_on_request(&self, runtime: &Runtime, session: &str, file: &str) -> Result<CommandReply> {
        let waiting = self.undecided.get(session).filter(|_| file.is_empty());
        let (name, plan) = match waiting.clone() {
            Some(plan) => ("the plan that was last submitted".to_owned(), plan),
            None => {
                plan_file::read(&runtime.workspace, file).map(|(path, plan)| (format!("the plan in {path}"), plan))?
            }
        };
        let ruling = self.review(runtime, session, &plan).await?;
        if waiting.is_some() && matches!(ruling, Ruling::Approved(_) | Ruling::Revise(_) | Ruling::Rejected(_)) {
            self.undecided.set(session, None);
        }
        let start = |notice: &str, request| CommandReply::Start { notice: notice.to_owned(), request };
        Ok(match ruling {
            Ruling::Revise(diff) => {
                let copy = if waiting.is_some() { "" } else { " They edited a copy, so the file is as it was." };
                let revision = ruling::revision(&diff, "present the plan for review again");
                start("Your edits go to the agent.", format!("This is about {name}.{copy} {revision}"))
            }
            Ruling::Rejected(Some(diff)) => {
                start("The plan is rejected.", format!("This is about {name}. {}", ruling::rejection(Some(&diff))))
            }
            Ruling::Rejected(None) => CommandReply::Show("The plan is rejected.".into()),
            Ruling::Undecided => CommandReply::Show("The plan is not approved.".into()),
            Ruling::Unseen => {
                CommandReply::Show("Nobody is at a terminal that shows this session, so nothing is approved.".into())
            }
            Ruling::Failed(cause) => CommandReply::Show(format!("The plan is not approved. {cause}")),
            Ruling::Approved(edits) => {
                let which = match edits {
                    Some(diff) => format!("{name}, with the user's edits. {}", ruling::explained(&diff)),
                    None => format!("{name}."),
                };
                let Some(agents) = runtime.host.agents() else {
                    return Ok(start("The plan is approved.", approval::request(&which)));
                };
                CommandReply::Show(match self.hand_over(runtime, agents, session, &which).await {
                    HandOver::Done(model) => format!("The plan is approved, and is being built on {model}."),
                    HandOver::Stuck(notice) => format!("{notice}\n\nCarry out {which}"),
                })
            }
        })
    }

    pub(crate) async fn set_build_model(&self, runtime: &Runtime, session: &str, wanted: &str) -> Result<String> {
        let (agents, catalog) = (agents(runtime)?, runtime.host.catalog().await?);
        let mut models: Vec<&Model> = catalog.models.iter().filter(|model| !model.is_deprecated).collect();
        models.sort_by_key(|model| &model.id);
        let ids = || models.iter().map(|model| model.id.clone()).collect::<Vec<_>>();
        if wanted.is_empty() {
            self.listed.set(session, Some(ids()));
            let line = |(index, model): (usize, &&Model)| format!("{}. {} ({})\n", index + 1, model.id, model.name);
            let lines: String = models.iter().enumerate().map(line).collect();
            return Ok(format!("{lines}Pin one with /set-build-model <number> or /set-build-model <provider/model>."));
        }
        let id = if wanted.bytes().all(|byte| byte.is_ascii_digit()) {
            let listed = self.listed.get(session).unwrap_or_else(ids);
            let chosen = wanted.parse::<usize>().ok().and_then(|number| listed.get(number.checked_sub(1)?));
            let fault = || format!("Choose a number from 1 to {}. /set-build-model lists them.", listed.len());
            chosen.cloned().ok_or_else(|| Error::Usage(fault()))?
        } else {
            wanted.to_owned()
        };
        if catalog.model(&id).is_none() {
            let part = id.rsplit('/').next().unwrap_or_default().to_lowercase();
            let alike: Vec<_> =
                ids().into_iter().filter(|id| id.to_lowercase().contains(&part)).take(MAX_SUGGESTIONS).collect();
            let fix = if alike.is_empty() {
                "/set-build-model lists them.".into()
            } else {
                format!("Did you mean {}?", alike.join(" or "))
            };
            return Err(Error::Usage(format!(
                "That is not the provider/model name of a model that you have set up. {fix}"
            )));
        }
        self.pin(agents, session, &id, runtime.host.now()).await?;
        Ok(format!("Approved plans of this session will be built on {id}. /plan-diag reset undoes that."))
    }

    pub(crate) async fn diagnose(&self, runtime: &Runtime, session: &str, verb: &str) -> Result<String> {
        let agents = agents(runtime)?;
        if verb.eq_ignore_ascii_case("reset") {
            return self
                .reset(agents, session)
                .await
                .map(|()| "This session's plan and build records are deleted.".into());
        }
        if !verb.is_empty() {
            return Err(Error::Usage("Usage: /plan-diag or /plan-diag reset".into()));
        }
        let (record, _, model) = self.present_build_model(&*runtime.host, agents, session).await?;
        Ok(format!(
            "Session: {session}\nPlan record: {}\nBuild record: {}\nAn approval builds on: {}\nOrder: {}",
            described(record.plan),
            described(record.build),
            model.map_or("no model, so it does not switch".into(), |model| model.to_string()),
            build_model::ORDER,
        ))
    }
}

fn described(choice: Option<Choice>) -> String {
    choice.map_or("none".into(), |choice| {
        let (variant, pin) = (choice.variant.as_deref().unwrap_or("none"), if choice.is_pinned { "" } else { "not " });
        format!("{} (variant {variant}, source {}, {pin}pinned)", choice.id(), choice.source)
    })
}
