//! Judging a stored stop, with no host to ask or to prompt.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use followthrough_judge::{Context, Verdict, assess};
use followthrough_model::{Choice, ask_blocking};
use followthrough_runtime::{Environment, Workspace, judging, now, project};
use followthrough_transcript::{Turn, stored};
use serde_json::Value;

use crate::Failure;

pub(crate) struct OfflineJudge {
    workspace: Workspace,
    choice: Option<Choice>,
}

/// A call of the Node API.
pub struct Request {
    /// A stored session or a case, as the bytes of a file.
    pub session: Vec<u8>,
    /// The project to look at, in place of the one that the session names.
    pub project: Option<PathBuf>,
    pub may_ask: bool,
}

pub fn judge_last_stop(request: &Request, environment: Environment, current: &Path) -> Result<Verdict, Failure> {
    let mut last = None;
    let read = stored::for_each_stop_in(request.session.as_slice(), |item| {
        last = Some(item);
        ControlFlow::Continue(())
    });
    let unreadable = |cause: String| Failure::Message(format!("the session cannot be judged: {cause}"));
    read.map_err(|error| unreadable(error.to_string()))?;
    let stop = last.ok_or_else(|| unreadable("the agent never ended a turn in it".to_owned()))?;
    let mut turn = stop.map_err(|bad| unreadable(bad.cause))?.turn;
    let directory = request.project.as_ref().map_or(current.to_owned(), |project| current.join(project));
    if request.project.is_some() {
        if !directory.is_dir() {
            return Err(Failure::Message(format!("the project {} is not a directory", directory.display())));
        }
        turn.directory = Some(directory.to_string_lossy().into_owned());
    }
    let workspace = Workspace::open(environment, directory, &Value::Null);
    workspace.config.notices.iter().for_each(|notice| tracing::warn!("{notice}"));
    let judge = OfflineJudge::new(workspace, request.may_ask);
    let (verdict, fault) = judge.judge(&turn);
    fault.inspect(|fault| tracing::warn!("{fault}"));
    Ok(verdict)
}

impl OfflineJudge {
    pub fn new(workspace: Workspace, may_ask: bool) -> Self {
        let choice = Choice::over_http(&workspace.environment, &workspace.config.options.judge).filter(|_| may_ask);
        Self { workspace, choice }
    }

    pub fn has_model(&self) -> bool {
        self.choice.is_some()
    }

    /// The project is seen only when the session names a directory that exists here.
    pub fn context(&self, turn: &Turn) -> Context {
        let directory = turn.directory.as_deref().map(Path::new).filter(|directory| directory.is_dir());
        project::context(&self.workspace.environment, directory, &self.workspace.config.options.judge, turn)
    }

    pub fn would_ask(&self, verdict: &Verdict) -> bool {
        self.workspace.config.options.judge.ask.applies_to(verdict)
    }

    /// The verdict, and why the model gave no usable answer if it was asked in vain.
    pub fn judge(&self, turn: &Turn) -> (Verdict, Option<String>) {
        let context = self.context(turn);
        let assessment = assess(turn, &context);
        let Some(choice) = self.choice.as_ref().filter(|_| self.would_ask(&assessment.verdict)) else {
            return (assessment.verdict, None);
        };
        let prompt = assessment.prompt();
        let question = choice.question(None, &prompt);
        let settled = judging::reserve_call(&self.workspace, now())
            .and_then(|()| ask_blocking(&choice.backend, &question).map_err(|error| error.to_string()))
            .and_then(|answer| judging::settle(&assessment, &answer.text));
        match settled {
            Ok(verdict) => (verdict, None),
            Err(cause) => (assessment.verdict, Some(format!("{}: {cause}", question.model))),
        }
    }
}
