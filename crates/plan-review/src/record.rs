//! The models that a session's user has chosen for planning and building, kept in the session's metadata.

use followthrough_runtime::agents::Agents;
use followthrough_runtime::{Result, Runtime, UserPrompt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::PlanReview;

const KEY: &str = "planReviewModels";
const LEGACY_KEY: &str = "planReviewDeferredPicks";

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Record {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Choice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<Choice>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choice {
    #[serde(rename = "providerID")]
    provider: String,
    #[serde(rename = "modelID")]
    model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// `chat` or `command`. The plugin that we replace also wrote `picker` and `home-flush`.
    pub source: String,
    at: i64,
    #[serde(rename = "pinned", skip_serializing_if = "std::ops::Not::not")]
    pub is_pinned: bool,
}

impl Choice {
    fn new(id: &str, variant: Option<String>, source: &str, at: i64) -> Option<Self> {
        let (provider, model) = id.split_once('/')?;
        let (provider, model, source) = (provider.to_owned(), model.to_owned(), source.to_owned());
        Self { provider, model, variant, source, at, is_pinned: false }.if_valid()
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }

    fn read(entry: &Value) -> Option<Self> {
        entry.is_object().then(|| Self::deserialize(entry).ok()?.if_valid())?
    }

    fn read_legacy(entry: &Value) -> Option<Self> {
        let source = if entry["explicit"] == false { "home-flush" } else { "picker" };
        let at = entry["pickedAt"].as_i64().unwrap_or_default();
        Some(Self { source: source.to_owned(), at, ..Self::read(entry)? })
    }

    fn if_valid(mut self) -> Option<Self> {
        self.variant.take_if(|variant| variant.is_empty() || variant == "default");
        (!self.provider.is_empty() && !self.model.is_empty()).then_some(self)
    }
}

impl Record {
    pub async fn read(agents: &dyn Agents, session: &str) -> Result<Self> {
        let stored = agents.read_metadata(session, &[KEY, LEGACY_KEY]).await?;
        let records = stored.iter().zip([Choice::read, Choice::read_legacy]).map(|(value, read)| {
            // An instruction entry may hold its JSON as text.
            let parsed = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
            let value = parsed.as_ref().unwrap_or(value);
            Self { plan: read(&value["plan"]), build: read(&value["build"]) }
        });
        Ok(records.into_iter().find(|record| *record != Self::default()).unwrap_or_default())
    }

    /// The legacy key goes at each write, or it would come back after a reset.
    async fn write(&self, agents: &dyn Agents, session: &str) -> Result<()> {
        let value = if *self == Self::default() { Value::Null } else { json!(self) };
        agents.write_metadata(session, &[(KEY, value), (LEGACY_KEY, Value::Null)]).await
    }
}

impl PlanReview {
    /// A message to either agent shows which model the user wants for it.
    pub(crate) async fn note_choice(&self, runtime: &Runtime, session: &str, prompt: &UserPrompt) -> Result<()> {
        let is_to = |agent: &String| prompt.mode.as_ref() == Some(agent);
        let (is_plan, is_build) = (is_to(&self.options.plan_agent), is_to(&self.options.build_agent));
        let choice =
            prompt.model.as_deref().and_then(|id| Choice::new(id, prompt.variant.clone(), "chat", runtime.host.now()));
        let (Some(agents), Some(choice), true) = (runtime.host.agents(), choice, is_plan || is_build) else {
            return Ok(());
        };
        self.change_record(agents, session, |record| {
            let slot = if is_plan { &mut record.plan } else { &mut record.build };
            let is_same = |held: &Choice| Choice { at: held.at, ..choice.clone() } == *held;
            if !slot.as_ref().is_some_and(|held| held.is_pinned || is_same(held)) {
                *slot = Some(choice);
            }
        })
        .await
    }

    pub(crate) async fn pin(&self, agents: &dyn Agents, session: &str, id: &str, now: i64) -> Result<()> {
        let choice = Choice::new(id, None, "command", now).map(|choice| Choice { is_pinned: true, ..choice });
        self.change_record(agents, session, |record| record.build = choice).await
    }

    pub(crate) async fn reset(&self, agents: &dyn Agents, session: &str) -> Result<()> {
        let _guard = self.record_lock.lock().await;
        Record::default().write(agents, session).await
    }

    async fn change_record(&self, agents: &dyn Agents, session: &str, change: impl FnOnce(&mut Record)) -> Result<()> {
        let _guard = self.record_lock.lock().await;
        let before = Record::read(agents, session).await?;
        let mut record = before.clone();
        change(&mut record);
        if record == before { Ok(()) } else { record.write(agents, session).await }
    }
}
