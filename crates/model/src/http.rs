//! One JSON request for both HTTP backends.

use followthrough_http::client;
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::Value;

use crate::error::excerpt;
use crate::{ApiKey, AskError, MAX_RESPONSE_BYTES};

pub struct Request<'a> {
    pub url: Url,
    pub headers: HeaderMap,
    /// Null makes it a GET.
    pub body: Value,
    /// Kept out of errors.
    pub key: Option<&'a ApiKey>,
}

/// The base URL with its path, less any trailing slash, replaced by `complete_path`.
pub fn endpoint(base_url: &str, complete_path: impl FnOnce(&str) -> String) -> Result<Url, AskError> {
    // The URL may hold a password, so errors do not repeat it.
    let mut url = Url::parse(base_url.trim()).map_err(|error| AskError::BadUrl(error.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(AskError::BadUrl("it does not start with http:// or https://".to_owned()));
    }
    let path = complete_path(url.path().trim_end_matches('/'));
    url.set_path(&path);
    Ok(url)
}

pub fn secret_header(value: &str) -> Result<HeaderValue, AskError> {
    let mut header = HeaderValue::from_str(value).ok().filter(|_| value.is_ascii()).ok_or(AskError::BadKey)?;
    header.set_sensitive(true);
    Ok(header)
}

impl Request<'_> {
    /// `read` returns `None` for JSON that is not the expected answer.
    pub async fn send<T>(self, read: impl FnOnce(&Value) -> Option<T>) -> Result<T, AskError> {
        let unreachable = |error: reqwest::Error| AskError::Unreachable {
            address: self.url.origin().ascii_serialization(),
            cause: root_cause(error, self.key),
        };
        let client = client(&self.url).build().map_err(|error| AskError::Setup(root_cause(error, None)))?;
        let request = match &self.body {
            Value::Null => client.get(self.url.clone()),
            body => client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body.to_string()),
        };
        let mut response = request.headers(self.headers).send().await.map_err(unreachable)?;
        let status = response.status();

        let mut body = Vec::new();
        while body.len() <= MAX_RESPONSE_BYTES {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Err(error) if status.is_success() => {
                    return Err(AskError::Malformed(format!("it broke off ({})", root_cause(error, self.key))));
                }
                // A failing status says more than whatever is wrong with its body.
                Ok(None) | Err(_) => break,
            }
        }
        if status.is_success() && body.len() > MAX_RESPONSE_BYTES {
            return Err(AskError::TooLarge);
        }

        let json: Value = serde_json::from_slice(&body).unwrap_or_default();
        if let Some(answer) = status.is_success().then(|| read(&json)).flatten() {
            return Ok(answer);
        }
        let stated = [&json["error"]["message"], &json["error"], &json["message"]].into_iter().find_map(Value::as_str);
        let message = excerpt(stated.unwrap_or(&String::from_utf8_lossy(&body)), self.key);
        // Some gateways answer 200 and put the real status in the body.
        let inner_status = json["error"]["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        Err(match inner_status {
            _ if !status.is_success() => AskError::of_status(status.as_u16(), message),
            Some(status) => AskError::of_status(status, message),
            None => AskError::Malformed(message),
        })
    }
}

/// [`followthrough_http::root_cause`], shortened and without the key.
fn root_cause(error: reqwest::Error, key: Option<&ApiKey>) -> String {
    excerpt(&followthrough_http::root_cause(error), key)
}
