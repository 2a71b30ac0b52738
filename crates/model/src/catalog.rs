//! Asking a provider for its list of models, which tests the address and the key and spends no token.

use std::time::Duration;

use serde_json::Value;

use crate::http::{self, Request};
use crate::{AskError, Backend, anthropic, openai, within};

/// `None` when the backend answers, but has no list or keeps it from this key. A nested `claude` is not asked.
pub async fn list_models(backend: &Backend, timeout: Duration) -> Result<Option<Vec<String>>, AskError> {
    let (url, headers, key) = match backend {
        Backend::Anthropic { api_key, base_url } => {
            (anthropic::url(base_url.as_deref(), "models")?, anthropic::headers(api_key)?, Some(api_key))
        }
        Backend::OpenAiCompatible { base_url, api_key } => {
            let url = http::endpoint(base_url, |path| openai::path(path, "models"))?;
            (url, openai::headers(api_key.as_ref())?, api_key.as_ref())
        }
        Backend::ClaudeCli { .. } => return Ok(None),
    };
    let read = |list: &Value| {
        Some(list["data"].as_array()?.iter().filter_map(|model| Some(model["id"].as_str()?.to_owned())).collect())
    };
    match within(timeout, Request { url, headers, body: Value::Null, key }.send(read)).await {
        Ok(names) => Ok(Some(names)),
        Err(
            AskError::Provider { status: 400..=499 | 501, .. }
            | AskError::Unauthorized { status: 403, .. }
            | AskError::Malformed(_)
            | AskError::TooLarge,
        ) => Ok(None),
        Err(error) => Err(error),
    }
}
