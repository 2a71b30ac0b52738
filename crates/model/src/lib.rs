//! One question to a language model, with no retries.
//!
//! [`ask`] puts a [`Question`] to a [`Backend`], and [`Choice`] finds the backend and the models that the options name.
//! Only [`consult`] gives the model tools.

mod anthropic;
mod catalog;
mod choice;
mod claude_cli;
mod error;
mod http;
mod openai;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use catalog::list_models;
pub use choice::Choice;
pub use error::AskError;
use followthrough_runtime::{Answer, Usage};

/// Set to `1` for a nested `claude`, so that our hook can tell if it is ever run there.
pub const NESTED_VARIABLE: &str = "FOLLOWTHROUGH_NESTED";
/// The most that is read of a response or of a program's output.
pub const MAX_RESPONSE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Backend {
    /// The Messages API, given the values of `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`.
    Anthropic { api_key: ApiKey, base_url: Option<String> },
    /// Chat completions, such as Ollama's at `http://localhost:11434/v1`. A URL with no path gets `/v1`.
    OpenAiCompatible { base_url: String, api_key: Option<ApiKey> },
    /// A nested `claude -p` on the user's own login. It inherits our environment.
    ClaudeCli { program: PathBuf },
}

/// A secret that `Debug` does not show.
#[derive(Clone, PartialEq, Eq)]
pub struct ApiKey(String);

impl ApiKey {
    /// `None` for a blank key, as from a variable that is set but empty.
    pub fn new(key: &str) -> Option<Self> {
        let key = key.trim();
        (!key.is_empty()).then(|| Self(key.to_owned()))
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ApiKey(..)")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Question<'a> {
    /// The backend's own name for the model. Only `claude` knows aliases such as `haiku`.
    pub model: &'a str,
    pub system: &'a str,
    pub prompt: &'a str,
    /// `claude` keeps its own limit.
    pub max_tokens: u32,
    /// For the whole call.
    pub timeout: Duration,
}

/// Needs a tokio runtime with I/O and time enabled. Dropping the future ends the request or the child process.
pub async fn ask(backend: &Backend, question: &Question<'_>) -> Result<Answer, AskError> {
    let answer = match backend {
        Backend::Anthropic { api_key, base_url } => {
            within(question.timeout, anthropic::ask(api_key, base_url.as_deref(), question)).await
        }
        Backend::OpenAiCompatible { base_url, api_key } => {
            within(question.timeout, openai::ask(base_url, api_key.as_ref(), question)).await
        }
        Backend::ClaudeCli { program } => claude_cli::ask(program, question, None).await,
    }?;
    if answer.text.trim().is_empty() { Err(AskError::NoText) } else { Ok(answer) }
}

/// What lets a nested `claude` read a project before it answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reader<'a> {
    pub directory: &'a Path,
    /// One that `claude` does not know is ignored.
    pub effort: Option<&'a str>,
    pub max_turns: u32,
}

/// As [`ask`] of a nested `claude`, which may read and search the files of one directory.
pub async fn consult(program: &Path, question: &Question<'_>, reader: &Reader<'_>) -> Result<Answer, AskError> {
    claude_cli::ask(program, question, Some(reader)).await
}

/// `input` includes cached tokens. A backend that does not count states zero.
fn usage(input: u64, output: u64) -> Option<Usage> {
    (input > 0 || output > 0).then_some(Usage { input, output })
}

async fn within<T>(timeout: Duration, call: impl Future<Output = Result<T, AskError>>) -> Result<T, AskError> {
    tokio::time::timeout(timeout, call).await.unwrap_or(Err(AskError::Timeout(timeout)))
}

/// [`ask`] for callers without a runtime. No thread outlives the call, so it also waits for a name lookup that the
/// timeout overtook.
pub fn ask_blocking(backend: &Backend, question: &Question<'_>) -> Result<Answer, AskError> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| AskError::Setup(error.to_string()))?.block_on(ask(backend, question))
    };
    if tokio::runtime::Handle::try_current().is_err() {
        return run();
    }
    // Tokio panics when one runtime starts inside another.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, run);
        let outcome = thread.map_err(|error| AskError::Setup(error.to_string()))?.join();
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
