//! One consultation: the briefing, each model in turn, and what it cost.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::config::AdvisorOptions;
use followthrough_runtime::consultant::{Consultant, Tuning};
use followthrough_runtime::{Answer, Catalog, Level, Question, Result, Runtime, Snapshot, Usage, secrets};
use followthrough_transcript::{Step, ToolStatus};

use crate::{briefing, models, wording};

const CATCH_UP_PAUSES_MS: [u64; 4] = [100, 150, 250, 500];
const BYTES_PER_TOKEN: usize = 4;
const MAX_ADVICE_BYTES: usize = 9000;
const MAX_CAUSE_BYTES: usize = 300;

thread_local! {
    /// Not in the feature, which Claude Code's server builds anew for each call.
    static CONSULTING: RefCell<HashSet<String>> = RefCell::default();
}

pub struct Consultations {
    pub consultant: Rc<Consultant>,
    /// The models that have refused our default temperature.
    without_temperature: RefCell<HashSet<String>>,
}

pub struct Advice {
    pub text: String,
    /// The model, its cost and what it did not see.
    pub receipt: String,
}

pub enum Fault {
    Busy,
    Empty,
    NoModel,
    TimedOut(u32),
    Failed(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Busy => write!(formatter, "The advisor is already at work on this session. Use that answer."),
            Self::Empty => write!(formatter, "The session holds nothing for the advisor to read yet."),
            Self::NoModel => write!(formatter, "The advisor has no model that is set up. Name one in advisor.model."),
            Self::TimedOut(seconds) => {
                write!(formatter, "The advisor gave no answer within {seconds} s (advisor.timeoutSeconds).")
            }
            Self::Failed(cause) => write!(formatter, "The advisor could not be consulted: {cause}"),
        }
    }
}

/// A session's one consultation, for as long as it is held.
pub struct Seat<'a> {
    runtime: &'a Rc<Runtime>,
    session: &'a str,
}

impl<'a> Seat<'a> {
    pub fn take(runtime: &'a Rc<Runtime>, session: &'a str) -> Option<Self> {
        CONSULTING.with_borrow_mut(|sessions| sessions.insert(session.to_owned())).then(|| Self { runtime, session })
    }

    fn options(&self) -> &'a AdvisorOptions {
        &self.runtime.workspace.config.options.advisor
    }

    /// Without a catalog, the host itself refuses a model that is not set up.
    pub async fn catalog(&self) -> Catalog {
        self.runtime.host.catalog().await.unwrap_or_default()
    }

    async fn snapshot_with_call(&self) -> Result<Snapshot> {
        let is_call =
            |step: &Step| matches!(step, Step::Tool(call) if call.status == ToolStatus::Running && crate::is_own(call));
        let has_call = |snapshot: &Snapshot| snapshot.turn.since_request().iter().any(is_call);
        self.runtime.host.snapshot_when(self.session, &CATCH_UP_PAUSES_MS, has_call).await
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        CONSULTING.with_borrow_mut(|sessions| sessions.remove(self.session));
    }
}

impl Consultations {
    pub fn new(consultant: Consultant) -> Self {
        Self { consultant: Rc::new(consultant), without_temperature: RefCell::default() }
    }

    pub async fn on_request(&self, runtime: &Rc<Runtime>, session: &str) -> Result<Advice, Fault> {
        let seat = Seat::take(runtime, session).ok_or(Fault::Busy)?;
        let snapshot = seat.snapshot_with_call().await.map_err(|error| Fault::Failed(error.to_string()))?;
        self.hold(&seat, &snapshot, &seat.catalog().await, wording::ON_REQUEST).await
    }

    /// Tells the user how it went.
    pub async fn hold(
        &self,
        seat: &Seat<'_>,
        snapshot: &Snapshot,
        catalog: &Catalog,
        occasion: &str,
    ) -> Result<Advice, Fault> {
        let (runtime, options) = (seat.runtime, seat.options());
        let briefing = briefing::write(&snapshot.turn.steps, options.max_chars as usize).ok_or(Fault::Empty)?;
        let cuts = briefing.cuts.map(|cuts| format!(" The session was cut: {cuts}.")).unwrap_or_default();
        let prompt = format!("{}\n{occasion}{cuts}", briefing.text);
        let models = models::candidates(options.model.as_deref(), catalog, snapshot.speaker.model.as_deref());
        if let Some(model) = options.model.as_deref().filter(|model| !models.contains(model)) {
            runtime.toast_once(Level::Warning, format!("advisor.model is skipped, as {model} is not set up here."));
        }
        let limit = Duration::from_secs(options.timeout_seconds.into());
        let answered = runtime.host.within(limit, self.ask_in_turn(seat, &models, &prompt)).await;
        let answered = answered.unwrap_or(Err(Fault::TimedOut(options.timeout_seconds)));
        let (source, answer) = answered.inspect_err(|fault| runtime.toast(Level::Warning, fault.to_string()))?;
        let receipt = format!("Advice from {source}: {}.{cuts}", cost(&prompt, &answer));
        runtime.toast(Level::Info, &receipt);
        Ok(Advice { text: start_of(answer.text.trim(), MAX_ADVICE_BYTES), receipt })
    }

    /// The first answer, with its model and what became of those before it.
    async fn ask_in_turn(&self, seat: &Seat<'_>, models: &[&str], prompt: &str) -> Result<(String, Answer), Fault> {
        let mut faults = Vec::new();
        for model in models {
            let is_intended = seat.options().model.as_deref().unwrap_or(models[0]) == *model;
            let question = Question { session: seat.session, prompt, model: Some(model) };
            let cause = match self.ask(seat, question, is_intended).await {
                Ok(answer) if answer.text.trim().is_empty() => "the reply was empty".to_owned(),
                Ok(answer) if faults.is_empty() => return Ok(((*model).to_owned(), answer)),
                Ok(answer) => return Ok((format!("{model} (after {})", faults.join("; ")), answer)),
                Err(error) => error.to_string().replace('\n', " "),
            };
            faults.push(format!("{model}: {}", start_of(&cause, MAX_CAUSE_BYTES)));
        }
        Err(if faults.is_empty() { Fault::NoModel } else { Fault::Failed(faults.join("; ")) })
    }

    /// The profile's settings belong to the model that they were written for, so a stand-in gets none.
    async fn ask(&self, seat: &Seat<'_>, question: Question<'_>, is_intended: bool) -> Result<Answer> {
        let (options, model) = (seat.options(), question.model.unwrap_or_default());
        let stated = is_intended.then(|| Tuning {
            variant: options.variant.clone().filter(|variant| !variant.is_empty()),
            temperature: options.temperature,
            top_p: options.top_p,
            options: options.options.clone().unwrap_or_default(),
        });
        let stated = stated.unwrap_or_default();
        let consult = async |tuning| {
            seat.runtime.host.consult(&Consultant { tuning, ..Consultant::clone(&self.consultant) }, question).await
        };
        if stated.temperature.is_none() && !self.without_temperature.borrow().contains(model) {
            match consult(Tuning { temperature: Some(0.0), ..stated.clone() }).await {
                Err(error) if error.to_string().to_lowercase().contains("temperature") => {
                    self.without_temperature.borrow_mut().insert(model.to_owned());
                }
                answer => return answer,
            }
        }
        consult(stated).await
    }
}

fn cost(prompt: &str, answer: &Answer) -> String {
    match answer.usage.filter(|usage| *usage != Usage::default()) {
        Some(Usage { input, output }) => format!("{input} tokens in, {output} out"),
        None => {
            format!("about {} tokens in, {} out", prompt.len() / BYTES_PER_TOKEN, answer.text.len() / BYTES_PER_TOKEN)
        }
    }
}

fn start_of(text: &str, limit: usize) -> String {
    let text = secrets::redact(text);
    if text.len() <= limit { text.into_owned() } else { format!("{} [cut]", &text[..text.floor_char_boundary(limit)]) }
}
