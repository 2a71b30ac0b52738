use std::path::PathBuf;

use followthrough_cli::{Request, judge_last_stop};
use followthrough_runtime::{Environment, secrets};
use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;

use crate::{Variables, environment, guarded};

/// Returns the verdict on a session's last stop, as JSON.
#[napi]
pub fn judge(
    session: &[u8],
    project: Option<String>,
    may_ask: bool,
    variables: Variables,
    directory: String,
) -> AsyncTask<Judging> {
    let request = Request { session: session.to_vec(), project: project.map(PathBuf::from), may_ask };
    AsyncTask::new(Judging { request, environment: environment(variables), directory: directory.into() })
}

pub struct Judging {
    request: Request,
    environment: Environment,
    directory: PathBuf,
}

impl Task for Judging {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        let verdict = guarded(|| judge_last_stop(&self.request, self.environment.clone(), &self.directory))?;
        guarded(|| secrets::redacted_json(&verdict))
    }

    fn resolve(&mut self, _: Env, verdict: String) -> napi::Result<String> {
        Ok(verdict)
    }
}
