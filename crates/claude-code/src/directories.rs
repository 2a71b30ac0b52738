//! Sessions in other directories. Only a new `claude` can run one, so a task starts with its terminal.

use std::path::Path;

use async_trait::async_trait;
use followthrough_runtime::directories::{Directories, Handover, Launch};
use followthrough_runtime::{Error, Result, Workspace};
use uuid::Uuid;

use crate::host::ClaudeCode;

const PROGRAM: &str = "claude";

#[async_trait(?Send)]
impl Directories for ClaudeCode {
    async fn start_session(
        &self,
        _workspace: &Workspace,
        Handover { task, origin, .. }: Handover<'_>,
    ) -> Result<Launch> {
        let model = origin.speaker.model.as_deref().and_then(|model| model.strip_prefix("anthropic/"));
        // The host's default may allow more than this session does. A bypass was given for this session alone.
        let mode = origin.turn.mode.as_deref().filter(|mode| *mode != "bypassPermissions");
        let launch = Launch::new([PROGRAM]).with_session("--session-id", Some(&Uuid::new_v4().to_string()));
        Ok(launch.with("--model", model).with("--permission-mode", mode).with_task("--", task))
    }

    async fn open(&self, _workspace: &Workspace, _directory: &Path, session: Option<&str>) -> Result<Launch> {
        if session.is_some_and(|id| Uuid::try_parse(id).is_err()) {
            return Err(Error::Host("Claude Code's session ids are UUIDs".to_owned()));
        }
        Ok(Launch::new([PROGRAM]).with_session("--resume", session))
    }
}
