//! The plan agent's tools.

use followthrough_runtime::{Error, Level, Result, Runtime, ToolSpec, arguments};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::PlanReview;
use crate::approval::HandOver;
use crate::ruling::{self, Ruling};

const REVIEW: &str = "plan_review";
const SET_BUILD_MODEL: &str = "set_build_model";
const DIAGNOSE: &str = "plan_diag";
pub(crate) const NAMES: [&str; 3] = [REVIEW, SET_BUILD_MODEL, DIAGNOSE];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Submission {
    plan: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelChoice {
    model: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Diagnosis {
    #[serde(default)]
    reset: bool,
}

pub(crate) fn specs() -> Vec<ToolSpec> {
    let (text, flag) = (json!({ "type": "string" }), json!({ "type": "boolean" }));
    vec![
        ToolSpec::new(REVIEW, "Submit your whole plan for the user's approval.", json!({ "plan": text }), &["plan"]),
        ToolSpec::new(SET_BUILD_MODEL, "List or pin, if the user asks.", json!({ "model": text }), &[]),
        ToolSpec::new(DIAGNOSE, "Show the plan and build models.", json!({ "reset": flag }), &[]),
    ]
}

impl PlanReview {
    pub(crate) async fn call(&self, runtime: &Runtime, session: &str, name: &str, input: &Value) -> Result<String> {
        let snapshot = runtime.host.snapshot(session).await?;
        let agent = &self.options.plan_agent;
        if snapshot.turn.is_child || snapshot.speaker.agent.as_ref().is_some_and(|caller| caller != agent) {
            return Err(Error::Usage(format!(
                "Only the {agent} agent of a main session has {name}. Go on without it."
            )));
        }
        // The agent must not change which model the user pays for unnoticed.
        let announce = |reply: &String| runtime.toast(Level::Info, reply);
        match name {
            SET_BUILD_MODEL => match arguments::read::<ModelChoice>(input)?.model {
                Some(model) => self.set_build_model(runtime, session, model.trim()).await.inspect(announce),
                None => self.set_build_model(runtime, session, "").await,
            },
            DIAGNOSE => match arguments::read::<Diagnosis>(input)?.reset {
                true => self.diagnose(runtime, session, "reset").await.inspect(announce),
                false => self.diagnose(runtime, session, "").await,
            },
            _ => self.submit(runtime, session, &arguments::read::<Submission>(input)?.plan).await,
        }
    }

    async fn submit(&self, runtime: &Runtime, session: &str, plan: &str) -> Result<String> {
        const WAIT: &str = "Do not start on it or call plan_review again now.";
        // An interrupt ends the call in mid-review, and must not leave an earlier plan as the one that waits.
        self.undecided.set(session, Some(plan.to_owned()));
        let ruling = self.review(runtime, session, plan).await?;
        let is_open = matches!(ruling, Ruling::Undecided | Ruling::Unseen | Ruling::Failed(_));
        self.undecided.set(session, is_open.then(|| plan.to_owned()));
        match ruling {
            Ruling::Revise(diff) => Ok(ruling::revision(&diff, "call plan_review again with the whole plan")),
            Ruling::Rejected(edits) => Ok(ruling::rejection(edits.as_deref())),
            Ruling::Undecided => {
                Ok(format!("The user read the plan and did not approve it. {WAIT} Ask what should change."))
            }
            Ruling::Unseen => {
                let notice = "Nobody is at a terminal that shows this session, so the plan is not approved.";
                runtime.toast(Level::Warning, format!("{notice} /plan-review opens it."));
                Ok(format!(
                    "{notice} {WAIT} Give the plan in your reply, and say that /plan-review opens it for approval."
                ))
            }
            Ruling::Failed(cause) => {
                runtime.toast(Level::Error, format!("{cause} /plan-review opens the plan again."));
                Err(Error::Host(format!("The plan is not approved. {cause} {WAIT} Tell the user that.")))
            }
            Ruling::Approved(edits) => {
                let agents = crate::commands::agents(runtime)?;
                let which = if edits.is_some() { "the plan above, with the user's edits." } else { "the plan above." };
                let next = match self.hand_over(runtime, agents, session, which).await {
                    HandOver::Done(model) => {
                        format!(
                            "The session is now with the {} agent, on {model}. Carry the plan out.",
                            self.options.build_agent
                        )
                    }
                    HandOver::Stuck(notice) => format!("Change nothing yet. Tell the user this, and wait: {notice}"),
                };
                Ok(match edits {
                    Some(diff) => {
                        format!("The user approved the plan with edits. {}\n\n{next}", ruling::explained(&diff))
                    }
                    None => format!("The user approved the plan. {next}"),
                })
            }
        }
    }
}
