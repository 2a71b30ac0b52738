//! Chat completions, as OpenAI, Ollama and most gateways serve them.

use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::{Value, json};

use crate::http::{self, Request};
use crate::{Answer, ApiKey, AskError, Question};

pub async fn ask(base_url: &str, key: Option<&ApiKey>, question: &Question<'_>) -> Result<Answer, AskError> {
    let (url, headers) = (http::endpoint(base_url, |base| path(base, "chat/completions"))?, headers(key)?);
    let system = (!question.system.is_empty()).then(|| json!({ "role": "system", "content": question.system }));
    let messages: Vec<Value> =
        system.into_iter().chain([json!({ "role": "user", "content": question.prompt })]).collect();
    // OpenAI's reasoning models reject the older name, which is the only one that many other servers know.
    let is_openai = url.host_str().is_some_and(|host| host.ends_with(".openai.com") || host.ends_with(".azure.com"));
    let limit = if is_openai { "max_completion_tokens" } else { "max_tokens" };
    let body = json!({ "model": question.model, "messages": messages, "stream": false, limit: question.max_tokens });

    let read = |completion: &Value| {
        let choice = &completion["choices"][0];
        let text = text(choice["message"].as_object()?.get("content").unwrap_or(&Value::Null));
        let count = |name: &str| completion["usage"][name].as_u64().unwrap_or(0);
        let usage = crate::usage(count("prompt_tokens"), count("completion_tokens"));
        Some(if choice["finish_reason"] == "length" {
            Err(AskError::CutOff(question.max_tokens))
        } else {
            Ok(Answer { text, usage })
        })
    };
    Request { url, headers, body, key }.send(read).await?
}

pub fn path(stated: &str, route: &str) -> String {
    format!("{}/{route}", if stated.is_empty() { "/v1" } else { stated.trim_end_matches("/chat/completions") })
}

pub fn headers(key: Option<&ApiKey>) -> Result<HeaderMap, AskError> {
    let mut headers = HeaderMap::new();
    if let Some(key) = key {
        headers.insert(AUTHORIZATION, http::secret_header(&format!("Bearer {}", key.0))?);
    }
    Ok(headers)
}

/// Leaves out the reasoning that local models put in front of their answer.
fn text(content: &Value) -> String {
    let text: String = match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => content.as_str().unwrap_or_default().to_owned(),
    };
    match text.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>")) {
        Some((_, answer)) => answer.trim_start().to_owned(),
        None => text,
    }
}
