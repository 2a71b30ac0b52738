//! Replays events into steps, and knows where the agent stopped.

use std::collections::HashMap;
use std::path::Path;

use super::Stop;
use super::outcome::{JobEnd, Outcome};
use super::record::{Cost, Event, Record};
use super::side_files::{SideFile, SideFiles};
use crate::{Action, Ending, Step, ToolCall, ToolStatus, Turn};

/// A turn holds the current request and at most this many before it.
pub const EARLIER_REQUESTS: usize = 3;
/// Keeps a long session with many stops linear.
const MAX_STEPS: usize = 2_000;

/// The host stores no record for an empty reply, only this attempt to get a better one.
const EMPTY_REPLY_NOTE: &str = "[Your previous response had no visible output";

#[derive(Default)]
pub struct Conversation {
    steps: Vec<Step>,
    /// Positions in `steps`.
    requests: Vec<usize>,
    calls: HashMap<String, usize>,
    jobs: HashMap<String, usize>,
    side_files: HashMap<usize, SideFile>,
    /// A slash command, with its record's id, until the next event shows whether it was meant for the agent.
    command: Option<(String, String)>,
    request_id: String,
    reply_id: String,
    ending: Option<Ending>,
    model: Option<String>,
    mode: Option<String>,
    directory: Option<String>,
    is_child: bool,
    has_open_goal: bool,
    /// Since the request or our feedback, without the newest message.
    earlier_tokens: u64,
    newest_cost: Cost,
}

impl Conversation {
    pub fn of<'a>(events: impl IntoIterator<Item = (&'a Record, &'a Event)>) -> Self {
        let mut conversation = Self::default();
        for (record, event) in events {
            conversation.apply(record, event);
        }
        conversation.accept_command();
        conversation
    }

    pub fn request_count(&self) -> usize {
        self.requests.len()
    }

    pub fn has_messages(&self) -> bool {
        self.ending.is_some() || self.steps.iter().any(|step| *step != Step::Gap)
    }

    pub fn starts_with_gap(&self) -> bool {
        self.steps.first() == Some(&Step::Gap)
    }

    pub fn ending(&self) -> &Ending {
        self.ending.as_ref().unwrap_or(&Ending::Open)
    }

    /// Whether the agent had ended its turn, and `event` is the first thing to happen after that.
    pub fn is_stop_before(&self, event: &Event) -> bool {
        *self.ending() == Ending::Finished
            && match event {
                Event::Goal { .. } | Event::PlanMode { .. } | Event::Restatement(_) | Event::Gap => false,
                Event::CommandOutput(output) => self.command.is_some() && sets_goal(output),
                Event::Meta(text) => !text.starts_with(EMPTY_REPLY_NOTE),
                Event::Command(_)
                | Event::Text(_)
                | Event::Call { .. }
                | Event::Result { .. }
                | Event::Reply { .. } => self.command.is_some(),
                Event::Prompt(_)
                | Event::QueuedPrompt(_)
                | Event::Notice(_)
                | Event::Feedback(_)
                | Event::Interrupt
                | Event::Compaction => true,
            }
    }

    pub fn apply(&mut self, record: &Record, event: &Event) {
        if !self.settle_command(event) {
            self.apply_to_steps(record, event);
        }
        self.is_child = record.is_sidechain;
        if record.mode.is_some() {
            self.mode.clone_from(&record.mode);
        }
        // The directory follows the agent's `cd`, so the outermost one is the best guess at the root.
        if let Some(directory) = &record.directory
            && self.directory.as_ref().is_none_or(|known| Path::new(known).starts_with(directory))
        {
            self.directory = Some(directory.clone());
        }
    }

    /// Returns whether `event` was the rest of a slash command.
    fn settle_command(&mut self, event: &Event) -> bool {
        let Some((text, _)) = &mut self.command else { return false };
        match event {
            Event::Meta(expansion) => text.clone_from(expansion),
            Event::CommandOutput(output) if sets_goal(output) => {}
            // `/model`, `/compact` and the like ask nothing of the agent, so the request stays what it was.
            Event::CommandOutput(_) => self.command = None,
            Event::Goal { .. } | Event::PlanMode { .. } | Event::Gap => return false,
            _ => {}
        }
        self.accept_command();
        matches!(event, Event::Meta(_))
    }

    fn accept_command(&mut self) {
        if let Some((text, id)) = self.command.take() {
            self.push_request(text, id);
        }
    }

    fn apply_to_steps(&mut self, record: &Record, event: &Event) {
        match event {
            Event::Prompt(text) | Event::QueuedPrompt(text) => self.push_request(text.clone(), record.uuid.clone()),
            Event::Command(text) => self.command = Some((text.clone(), record.uuid.clone())),
            Event::Restatement(text) => {
                if let Some(request) = self.requests.last().and_then(|&index| self.steps.get_mut(index)) {
                    *request = Step::Human(text.clone());
                }
            }
            Event::CommandOutput(_) => {}
            Event::Meta(text) if text.starts_with(EMPTY_REPLY_NOTE) => {
                self.steps.push(Step::Notice(text.clone()));
                self.end_reply(record, Ending::Finished);
            }
            // The user ran a command of their own, which may have changed or checked anything.
            Event::Notice(text) if text.starts_with("<bash-input>") => self.push_input(Step::Gap),
            Event::Meta(text) | Event::Notice(text) => {
                JobEnd::announced_in(text).for_each(|end| self.end_job(&end));
                self.push_input(Step::Notice(text.clone()));
            }
            Event::Feedback(text) => self.push_input(Step::Feedback(text.clone())),
            Event::Interrupt => self.ending = Some(Ending::Interrupted),
            Event::Text(text) => self.steps.push(Step::Assistant(text.clone())),
            Event::Call { id, name, input } => {
                self.calls.insert(id.clone(), self.steps.len());
                let (name, input) = (name.clone(), input.clone());
                self.steps.push(Step::Tool(ToolCall {
                    name,
                    input,
                    status: ToolStatus::Running,
                    ..ToolCall::default()
                }));
            }
            Event::Result { call_id, outcome } => self.end_call(call_id, outcome),
            Event::Reply { model, ending, cost, .. } => {
                let previous = std::mem::replace(&mut self.newest_cost, cost.clone());
                if previous.message_id.is_none() || previous.message_id != cost.message_id {
                    self.earlier_tokens += previous.tokens.paid();
                }
                self.model = model.clone().or(self.model.take());
                self.end_reply(record, ending.clone());
            }
            Event::Compaction => {
                self.steps.push(Step::Compaction);
                self.ending = Some(Ending::Compacted);
            }
            Event::Goal { is_open } => self.has_open_goal = *is_open,
            Event::PlanMode { is_on } => self.set_plan_mode(*is_on),
            Event::Gap if self.steps.last() == Some(&Step::Gap) => {}
            Event::Gap => self.steps.push(Step::Gap),
        }
    }

    fn push_request(&mut self, text: String, id: String) {
        self.requests.push(self.steps.len());
        self.request_id = id;
        self.push_input(Step::Human(text));
    }

    fn push_input(&mut self, step: Step) {
        if matches!(step, Step::Human(_) | Step::Feedback(_)) {
            (self.earlier_tokens, self.newest_cost) = Default::default();
        }
        self.steps.push(step);
        self.ending = Some(Ending::Open);
    }

    fn end_reply(&mut self, record: &Record, ending: Ending) {
        self.reply_id.clone_from(&record.uuid);
        self.ending = Some(ending);
    }

    fn set_plan_mode(&mut self, is_on: bool) {
        if is_on != (self.mode.as_deref() == Some("plan")) {
            self.mode = Some(if is_on { "plan" } else { "default" }.to_owned());
        }
    }

    fn end_call(&mut self, id: &str, outcome: &Outcome) {
        if let Some(end) = &outcome.job_end {
            self.end_job(end);
        }
        let Some(index) = self.calls.remove(id) else { return };
        let Some(Step::Tool(call)) = self.steps.get_mut(index) else { return };
        outcome.fill_in(call);
        if let Some(id) = &outcome.child_id {
            self.jobs.entry(id.clone()).or_insert(index);
        }
        if let Some(path) = &outcome.saved_output {
            self.side_files.insert(index, SideFile::SavedOutput(path.clone()));
        }
        match (call.name.as_str(), call.status) {
            ("EnterPlanMode", ToolStatus::Completed) => self.set_plan_mode(true),
            ("ExitPlanMode", ToolStatus::Completed) => self.set_plan_mode(false),
            _ => {}
        }
    }

    fn end_job(&mut self, end: &JobEnd) {
        let Some(&index) = self.jobs.get(&end.id) else { return };
        let Some(Step::Tool(call)) = self.steps.get_mut(index) else { return };
        // A notification that follows a poll has only a summary to offer.
        if let Some(output) = end.output.as_ref().filter(|_| call.status == ToolStatus::Running) {
            call.output.clone_from(output);
        }
        call.status = end.status;
        if call.action() != Action::Subagent {
            call.exit = end.exit.or(call.exit);
            // With its result in place, the call reads like any other.
            if let Some(is_background) = call.input.get_mut("run_in_background") {
                *is_background = false.into();
            }
            self.side_files.extend(end.output_file.clone().map(|path| (index, SideFile::JobOutput(path))));
        }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Frees the steps that no later stop will hold. One step stands for them: the request, if it is among them.
    pub fn forget_old_steps(&mut self) {
        if self.steps.len() < MAX_STEPS + MAX_STEPS / 4 {
            return;
        }
        let stand_in = self.steps.len() - MAX_STEPS - 1;
        match self.requests.last() {
            Some(&request) if request <= stand_in => self.steps.swap(request, stand_in),
            _ => self.steps[stand_in] = Step::Gap,
        }
        self.steps.drain(..stand_in);
        self.requests.drain(..self.requests.len().saturating_sub(EARLIER_REQUESTS + 2));
        self.requests.iter_mut().for_each(|index| *index = index.saturating_sub(stand_in));
        for positions in [&mut self.calls, &mut self.jobs] {
            positions.retain(|_, index| *index > stand_in);
            positions.values_mut().for_each(|index| *index -= stand_in);
        }
        let kept = self.side_files.drain().filter(|(index, _)| *index > stand_in);
        self.side_files = kept.map(|(index, file)| (index - stand_in, file)).collect();
    }

    /// The conversation as it stands.
    pub fn stop(&self, files: &mut SideFiles) -> Stop {
        let mut turn = Turn {
            id: self.reply_id.clone(),
            request_id: self.request_id.clone(),
            steps: self.recent_steps(files),
            mode: self.mode.clone(),
            directory: self.directory.clone(),
            project_id: None,
            ending: self.ending().clone(),
            is_child: self.is_child,
            has_background_work: false,
        };
        turn.set_reminders_apart();
        // A job from an earlier request may be a server, or may have died with the host.
        turn.has_background_work = turn.since_request().iter().any(
            |step| matches!(step, Step::Tool(call) if call.status == ToolStatus::Running && call.child_id.is_some()),
        );
        let tokens = self.earlier_tokens + self.newest_cost.tokens.paid();
        Stop { turn, model: self.model.clone(), has_open_goal: self.has_open_goal, tokens }
    }

    pub fn recent_steps(&self, files: &mut SideFiles) -> Vec<Step> {
        let context_start = match self.requests.len().checked_sub(EARLIER_REQUESTS + 1) {
            None | Some(0) => 0,
            Some(oldest) => self.requests[oldest],
        };
        let start = context_start.max(self.steps.len().saturating_sub(MAX_STEPS));
        let mut steps = self.steps[start..].to_vec();
        // Newest first, because the allowance for side files may run out.
        for (offset, step) in steps.iter_mut().enumerate().rev() {
            match step {
                Step::Tool(call) => files.complete(call, self.side_files.get(&(start + offset))),
                Step::Human(_) => files.leave_request(),
                _ => {}
            }
        }
        if start > 0 {
            let request = self.requests.last().filter(|&&index| index < start);
            let request = request.into_iter().flat_map(|&index| [Step::Gap, self.steps[index].clone()]);
            steps.splice(..0, request.chain([Step::Gap]));
        }
        steps
    }
}

/// `/goal` is the one built-in command that sets the agent to work.
fn sets_goal(output: &str) -> bool {
    output.starts_with("Goal set")
}
