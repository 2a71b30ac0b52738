//! The Anthropic Messages API.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};

use crate::http::{self, Request};
use crate::{Answer, ApiKey, AskError, Question, Usage};

const DEFAULT_BASE_URL: &str = "https://api.anthropic.com";

pub async fn ask(key: &ApiKey, base_url: Option<&str>, question: &Question<'_>) -> Result<Answer, AskError> {
    let (url, headers) = (url(base_url, "messages")?, headers(key)?);
    let mut body = json!({
        "model": question.model,
        "max_tokens": question.max_tokens,
        "messages": [{ "role": "user", "content": question.prompt }],
    });
    if !question.system.is_empty() {
        body["system"] = question.system.into();
    }

    let read = |message: &Value| {
        let blocks = message["content"].as_array()?.iter().filter(|block| block["type"] == "text");
        let text = blocks.filter_map(|block| block["text"].as_str()).collect();
        Some(if message["stop_reason"] == "max_tokens" {
            Err(AskError::CutOff(question.max_tokens))
        } else {
            Ok(Answer { text, usage: usage(&message["usage"]) })
        })
    };
    Request { url, headers, body, key: Some(key) }.send(read).await?
}

pub fn url(base_url: Option<&str>, route: &str) -> Result<Url, AskError> {
    let base_url = base_url.filter(|url| !url.trim().is_empty()).unwrap_or(DEFAULT_BASE_URL);
    http::endpoint(base_url, |path| format!("{}/v1/{route}", path.strip_suffix("/v1").unwrap_or(path)))
}

pub fn headers(key: &ApiKey) -> Result<HeaderMap, AskError> {
    let mut headers = HeaderMap::new();
    headers.insert("x-api-key", http::secret_header(&key.0)?);
    headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    Ok(headers)
}

pub fn usage(usage: &Value) -> Option<Usage> {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"].map(count);
    crate::usage(inputs.into_iter().fold(0, u64::saturating_add), count("output_tokens"))
}
