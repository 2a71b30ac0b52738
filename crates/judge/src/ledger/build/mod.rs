//! Reads a turn's steps into a ledger.

mod shell;

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use followthrough_shell::Outcome;
use followthrough_transcript::{Action, ChangeKind, FileChange, Step, TodoStatus, ToolCall, ToolStatus, Turn};

use super::background::{self, JobResult};
use super::{CallRole, CallTrace, Change, Event, FileClass, Ledger, files, hints};
use crate::text::{excerpt, one_line};

/// How many steps before the request are read. Older ones count as unseen.
const HISTORY_STEPS: usize = 300;
/// How much of the end of an output tells one result from another.
const RESULT_BYTES: usize = 400;
const REMARK_BYTES: usize = 300;

struct Builder<'a> {
    ledger: Ledger,
    root: Option<&'a str>,
    jobs: HashMap<&'a str, JobResult<'a>>,
    todos: Vec<TodoEntry<'a>>,
    is_current: bool,
    /// Where the model step that a snapshot covers began, and whether it ran anything that can write.
    step_start: usize,
    step_may_write: bool,
    /// How many more of the agent's messages may be about the last failure.
    remarks_due: u8,
    /// The last check was a linter that complained of formatting.
    is_formatting: bool,
    /// The files that were written whole since the user last spoke, each with the event that did it.
    created: Vec<(String, usize)>,
    /// The files that the agent read or edited before it wrote them whole, which were thus there already.
    existing: HashSet<String>,
    /// Where the last command sent the output of a check whose result is not known.
    log: Option<String>,
}

struct TodoEntry<'a> {
    id: Option<&'a str>,
    text: &'a str,
    is_open: bool,
    is_current: bool,
}

impl Ledger {
    pub fn new(turn: &Turn) -> Self {
        let request = turn.request_index().unwrap_or(0);
        let first = request.saturating_sub(HISTORY_STEPS);
        let mut builder = Builder {
            ledger: Self::default(),
            root: turn.directory.as_deref(),
            jobs: background::results(&turn.steps[first..]),
            todos: Vec::new(),
            is_current: false,
            step_start: 0,
            step_may_write: false,
            remarks_due: 0,
            is_formatting: false,
            created: Vec::new(),
            existing: HashSet::new(),
            log: None,
        };
        if first > 0 {
            builder.push(Event::Unseen);
        }
        turn.steps[first..request].iter().for_each(|step| builder.step(step));
        builder.is_current = true;
        builder.ledger.request_start = builder.ledger.events.len();
        // The reply is read on its own.
        let is_reply = |step: &&Step| matches!(step, Step::Assistant(_));
        let end = turn.steps.len() - turn.steps[request..].iter().rev().take_while(is_reply).count();
        turn.steps[request..end].iter().for_each(|step| builder.step(step));
        let open = builder.todos.iter().filter(|todo| todo.is_open && todo.is_current);
        builder.ledger.open_todos = open.map(|todo| todo.text.to_owned()).collect();
        builder.ledger
    }
}

impl<'a> Builder<'a> {
    fn push(&mut self, event: Event) {
        self.ledger.events.push(event);
    }

    /// A file that the agent creates and deletes again was never part of the project.
    fn push_change(&mut self, mut change: Change, is_whole: bool) {
        let events = &mut self.ledger.events;
        let own = self.created.iter().position(|(path, _)| *path == change.path);
        match own {
            Some(own) if change.kind == ChangeKind::Delete => {
                let (path, since) = self.created.swap_remove(own);
                for event in &mut events[since..] {
                    match event {
                        Event::Change(earlier) if earlier.path == path => earlier.class = FileClass::Scratch,
                        _ => {}
                    }
                }
                change.class = FileClass::Scratch;
            }
            Some(_) => {}
            None if is_whole && !self.existing.contains(&change.path) => {
                self.created.push((change.path.clone(), events.len()));
            }
            None => {
                self.existing.insert(change.path.clone());
            }
        }
        self.push(Event::Change(change));
    }

    fn step(&mut self, step: &'a Step) {
        match step {
            Step::Tool(call) => self.call(call),
            Step::FilesChanged(paths) => self.snapshot(paths),
            Step::Gap => self.push(Event::Unseen),
            Step::Human(_) => {
                self.start_model_step();
                (self.remarks_due, self.is_formatting) = (0, false);
                self.existing.extend(self.created.drain(..).map(|(path, _)| path));
            }
            Step::Assistant(text) if self.remarks_due > 0 => {
                self.remarks_due -= 1;
                self.push(Event::Remark(one_line(text, REMARK_BYTES)));
            }
            Step::Feedback(_) if self.is_current => {
                self.start_model_step();
                self.ledger.retry_start = Some(self.ledger.events.len());
                self.ledger.calls.iter_mut().rev().take_while(|call| call.is_after_feedback).for_each(|call| {
                    call.is_after_feedback = false;
                });
            }
            Step::Feedback(_) | Step::Assistant(_) | Step::Notice(_) | Step::Compaction => {}
        }
    }

    fn start_model_step(&mut self) {
        self.step_start = self.ledger.events.len();
        self.step_may_write = false;
    }

    fn call(&mut self, call: &'a ToolCall) {
        if call.status == ToolStatus::Refused {
            self.ledger.has_refusal |= self.is_current;
            return;
        }
        let has_failed = call.status == ToolStatus::Failed;
        match call.action() {
            Action::Shell { command, workdir, background } => self.shell(call, command, workdir, background),
            Action::Edit(changes) => {
                let label = changes.first().map(|change| format!("{} {}", call.name, change.path)).unwrap_or_default();
                self.trace(call, &label, CallRole::Edit, has_failed);
                if !has_failed {
                    changes.into_iter().for_each(|change| self.edit(change));
                }
            }
            Action::Read => {
                self.trace(call, &call.name, CallRole::Read, has_failed);
                let path = ["file_path", "filePath"].iter().find_map(|key| call.input[key].as_str());
                self.existing.extend(path.filter(|_| !has_failed).map(|path| files::relative(path, self.root)));
                if let Some(path) = path.filter(|path| hints::shows_check_log(path, &call.output)) {
                    self.push(Event::Run { command: excerpt(path), outcome: Outcome::Unknown, may_be_check: true });
                }
            }
            Action::Subagent => self.subagent(call),
            Action::Other if background::polled_job(call).is_some() => {}
            Action::Other => self.unknown_tool(call),
            Action::Skill(_) | Action::Question => {}
            todo_action if !has_failed => self.todo(todo_action),
            _ => {}
        }
    }

    fn todo(&mut self, action: Action<'a>) {
        let is_current = self.is_current;
        let entry = |id, text, status| TodoEntry { id, text, is_open: status == TodoStatus::Open, is_current };
        self.ledger.has_reviewed_todos = true;
        self.ledger.has_inherited_todos |= is_current && self.todos.iter().any(|todo| todo.is_open && !todo.is_current);
        match action {
            Action::SetTodos(todos) => {
                // A list that starts with finished items was begun where we cannot see.
                let is_resumed = self.todos.is_empty()
                    && self.ledger.calls.iter().all(|call| call.role == CallRole::Read)
                    && todos.iter().any(|todo| todo.status != TodoStatus::Open);
                self.ledger.has_inherited_todos |= is_current && is_resumed;
                self.todos = todos.iter().map(|todo| entry(None, todo.text, todo.status)).collect()
            }
            Action::AddTodo { id, text } => self.todos.push(entry(id, text, TodoStatus::Open)),
            Action::UpdateTodo { id, status } => {
                if let Some(todo) = self.todos.iter_mut().rev().find(|todo| todo.id == Some(id)) {
                    *todo = entry(todo.id, todo.text, status);
                }
            }
            _ => {}
        }
    }

    fn edit(&mut self, change: FileChange) {
        let FileChange { path, kind, removed, added } = change;
        let is_cosmetic = kind == ChangeKind::Modify && files::is_cosmetic(path, &removed, &added);
        self.push_change(Change { is_cosmetic, removed, added, ..self.change(path, kind) }, kind == ChangeKind::Write);
    }

    fn change(&self, path: &str, kind: ChangeKind) -> Change {
        let path = files::relative(path, self.root);
        let class = files::classify(&path, self.root.is_some());
        let (removed, added) = Default::default();
        Change {
            path,
            class,
            kind,
            is_cosmetic: false,
            is_inferred: false,
            follows_formatter: self.is_formatting,
            removed,
            added,
            command: None,
        }
    }

    fn subagent(&mut self, call: &'a ToolCall) {
        self.trace(call, &call.name, CallRole::Command, false);
        let Some(steps) = &call.delegated else {
            self.step_may_write = true;
            return self.push(Event::Unseen);
        };
        // A subagent's todo list is its own.
        let todos = std::mem::take(&mut self.todos);
        steps
            .iter()
            .filter(|step| !matches!(step, Step::Human(_) | Step::Feedback(_)))
            .for_each(|step| self.step(step));
        self.todos = todos;
    }

    fn unknown_tool(&mut self, call: &ToolCall) {
        let has_failed = call.status == ToolStatus::Failed;
        self.trace(call, &call.name, CallRole::Command, has_failed);
        self.step_may_write = true;
        let outcome = if has_failed { Outcome::Fail } else { Outcome::Pass };
        let name = call.name.to_ascii_lowercase();
        if name.ends_with("create_pull_request") || name.ends_with("create_merge_request") {
            return self.push(Event::PullRequest { url: None, outcome });
        }
        let may_be_check = hints::may_be_check_tool(call);
        self.push(Event::Run { command: call.name.clone(), outcome, may_be_check });
    }

    /// Adds the code that a script changed. A step that only read, edited by name or ran checks explains nothing more.
    fn snapshot(&mut self, paths: &[String]) {
        if self.step_may_write {
            let step = self.ledger.events.split_off(self.step_start);
            let is_named = |path: &str| {
                step.iter().any(|event| {
                    matches!(event, Event::Change(known) if known.path.ends_with(path) || path.ends_with(&known.path))
                })
            };
            // The order within a step is unknown, so its checks get the benefit of the doubt.
            for path in paths {
                let change = Change { is_inferred: true, ..self.change(path, ChangeKind::Modify) };
                if change.class != FileClass::Scratch && !is_named(&change.path) {
                    self.push(Event::Change(change));
                }
            }
            self.ledger.events.extend(step);
        }
        self.start_model_step();
    }

    fn trace(&mut self, call: &ToolCall, label: &str, role: CallRole, has_failed: bool) {
        if !self.is_current {
            return;
        }
        self.ledger.has_reviewed_todos &= role == CallRole::Read;
        let mut hasher = DefaultHasher::new();
        (label, call.exit, has_failed).hash(&mut hasher);
        if call.input["command"].is_null() {
            call.input.hash(&mut hasher);
        }
        // Timings and process ids differ between runs that are otherwise the same.
        let result: Vec<u8> =
            call.output.bytes().rev().filter(|byte| !byte.is_ascii_digit()).take(RESULT_BYTES).collect();
        result.hash(&mut hasher);
        let is_after_feedback = self.ledger.retry_start.is_some();
        let fingerprint = hasher.finish();
        let label = excerpt(label);
        let is_look = role == CallRole::Command && hints::only_looks(&label);
        self.ledger.calls.push(CallTrace { label, role, fingerprint, has_failed, is_look, is_after_feedback });
    }
}
