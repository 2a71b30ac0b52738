//! A Whisper server, in the protocol of the one that the original Telegram plugin starts.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use followthrough_http::{client, excerpt};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, StatusCode, Url};
use serde_json::{Value, json};

use super::{Error, Result, Settings, Transcript, media};
use crate::models::network::{Fault, Network};

const HEALTH_PATIENCE: Duration = Duration::from_secs(2);
const BASE_PATIENCE: Duration = Duration::from_secs(120);
/// A second more for each of these bytes, which is about ten seconds of a voice note.
const BYTES_FOR_A_SECOND: u64 = 40_000;
const MAX_ANSWER_BYTES: usize = 4_000_000;

pub struct Server<'a> {
    url: Url,
    network: Network,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Server<'a> {
    /// `None` when the built-in Whisper is to be used.
    pub fn choose(settings: &Settings, is_cancelled: &'a dyn Fn() -> bool) -> Result<Option<Self>> {
        let Some(url) = settings.server.as_ref().or(settings.optional_server.as_ref()) else { return Ok(None) };
        let url = Url::parse(url.trim()).map_err(|error| {
            Error::Message(format!(
                "`whisper.serverUrl` is no address: {error}. Use one such as http://127.0.0.1:8787."
            ))
        })?;
        let server = Self { url, network: Network::new(), is_cancelled };
        Ok((settings.server.is_some() || server.is_healthy()).then_some(server))
    }

    pub fn transcribe(&self, settings: &Settings, media: &[u8]) -> Result<Transcript> {
        let (audio, format) = (BASE64_STANDARD.encode(media), media::extension(media));
        let mut body = json!({ "audio": audio, "format": format, "model": settings.model });
        if let Some(language) = &settings.language {
            body["language"] = language.as_str().into();
        }
        let patience = BASE_PATIENCE + Duration::from_secs(media.len() as u64 / BYTES_FOR_A_SECOND);
        let post = |path| self.exchange(Method::POST, path, body.to_string(), patience);
        let (status, answer) = match post("transcribe")? {
            // A server of another make may take only form uploads on that path.
            (status, _) if matches!(status.as_u16(), 404 | 405 | 415 | 422) => post("transcribe-base64")?,
            answered => answered,
        };
        if !status.is_success() {
            let detail = answer["detail"].as_str().map(|detail| format!(" ({})", excerpt(detail, None)));
            return Err(self.failure(&format!("it answered {status}{}", detail.unwrap_or_default())));
        }
        let text = answer["text"].as_str().ok_or_else(|| self.failure("its answer holds no text"))?.trim();
        Ok(Transcript {
            text: text.to_owned(),
            language: answer["language"].as_str().filter(|_| !text.is_empty()).map(str::to_owned),
            seconds: answer["duration"].as_f64().unwrap_or_default(),
        })
    }

    /// Its address, once it has given any answer: a server of another make has no such route.
    pub fn reach(&self, patience: Duration) -> Result<String> {
        self.exchange(Method::GET, "health", String::new(), patience).map(|_| self.url.origin().ascii_serialization())
    }

    /// Whatever else listens on the port must not get the recording.
    fn is_healthy(&self) -> bool {
        let answered = self.exchange(Method::GET, "health", String::new(), HEALTH_PATIENCE);
        answered.is_ok_and(|(_, answer)| answer["status"] == "healthy" && answer.get("model_loaded").is_some())
    }

    /// An answer that is no JSON is null.
    fn exchange(&self, method: Method, path: &str, body: String, patience: Duration) -> Result<(StatusCode, Value)> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
        let exchange = async {
            let request = client(&url).build()?.request(method, url).header(CONTENT_TYPE, "application/json");
            let mut response = request.body(body).send().await?;
            let mut answer = Vec::new();
            while answer.len() <= MAX_ANSWER_BYTES
                && let Some(chunk) = response.chunk().await?
            {
                answer.extend_from_slice(&chunk);
            }
            Ok((response.status(), answer))
        };
        match self.network.wait(patience, self.is_cancelled, exchange) {
            Ok((_, answer)) if answer.len() > MAX_ANSWER_BYTES => Err(self.failure("its answer is larger than 4 MB")),
            Ok((status, answer)) => Ok((status, serde_json::from_slice(&answer).unwrap_or_default())),
            Err(Fault::Cancelled) => Err(followthrough_addon::Error::Cancelled.into()),
            Err(Fault::Failed(cause)) => Err(self.failure(&cause)),
        }
    }

    fn failure(&self, cause: &str) -> Error {
        Error::Message(format!(
            "The Whisper server at {} failed: {cause}. Check it, or remove `whisper.serverUrl` and `whisper.port` \
             to use the built-in Whisper.",
            self.url.origin().ascii_serialization()
        ))
    }
}
