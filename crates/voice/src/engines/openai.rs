//! Any endpoint that serves OpenAI's `/v1/audio/speech`.

use std::time::Duration;

use followthrough_http::{client, excerpt, root_cause};
use followthrough_model::{ApiKey, Backend};
use followthrough_runtime::Environment;
use followthrough_runtime::config::OpenAiOptions;
use reqwest::Url;
use reqwest::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::{EngineError, MAX_AUDIO_BYTES, POLL_INTERVAL, Result, check_text, is_wav};

const NAME: &str = "the speech endpoint";
const MAX_ERROR_BYTES: usize = 64 << 10;

/// The text as an audio file's bytes. WAV is asked for, but some servers answer with MP3 or Ogg all the same.
pub fn synthesize(
    environment: &Environment,
    options: &OpenAiOptions,
    text: &str,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Vec<u8>> {
    check_text(text)?;
    let url = speech_url(options.url.as_deref())?;
    let key = options.api_key_env.as_deref().map(|name| api_key(environment, name)).transpose()?;
    let body = json!({ "model": options.model, "voice": options.voice, "input": text, "response_format": "wav" });
    let limit = Duration::from_secs(options.timeout_seconds.into());

    // The request has a thread of its own, so that the caller may be inside another runtime.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(EngineError::of_io(NAME))?;
    let (sender, receiver) = std::sync::mpsc::channel();
    let request = runtime.spawn(async move {
        let timed_out = Err(EngineError::TimedOut { engine: NAME, limit });
        let _ = sender.send(tokio::time::timeout(limit, post(url, key, body)).await.unwrap_or(timed_out));
    });
    let abort = request.abort_handle();
    let drive = move || {
        let _ = runtime.block_on(request);
    };
    std::thread::Builder::new().spawn(drive).map_err(EngineError::of_io(NAME))?;
    while !is_cancelled() {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => {}
            outcome => return outcome.map_err(|error| EngineError::failed(NAME, error))?,
        }
    }
    abort.abort();
    Err(EngineError::Cancelled)
}

/// The same server and key, for its other routes.
pub(crate) fn backend(environment: &Environment, options: &OpenAiOptions) -> Result<Backend> {
    let mut url = speech_url(options.url.as_deref())?;
    let base = url.path().trim_end_matches("/audio/speech").to_owned();
    url.set_path(&base);
    let key = options.api_key_env.as_deref().map(|name| api_key(environment, name)).transpose()?;
    Ok(Backend::OpenAiCompatible { base_url: url.into(), api_key: key.as_deref().and_then(ApiKey::new) })
}

fn speech_url(base: Option<&str>) -> Result<Url> {
    // The URL may hold a password, so the error does not repeat it.
    let url = base.and_then(|base| Url::parse(base.trim()).ok());
    let mut url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        EngineError::Unusable("set `speech.openai.url` to an address such as https://api.openai.com/v1".to_owned())
    })?;
    let path = match url.path().trim_end_matches('/') {
        "" => "/v1/audio/speech".to_owned(),
        path => format!("{}/audio/speech", path.trim_end_matches("/audio/speech")),
    };
    url.set_path(&path);
    Ok(url)
}

fn api_key(environment: &Environment, name: &str) -> Result<String> {
    let key = environment.get(name).map(str::trim).filter(|key| !key.is_empty());
    // The name is left out, in case the key itself was pasted in its place.
    key.filter(|key| key.bytes().all(|byte| byte.is_ascii_graphic())).map(str::to_owned).ok_or_else(|| {
        EngineError::Unusable(
            "the variable that `speech.openai.apiKeyEnv` names holds no usable API key; set it".to_owned(),
        )
    })
}

async fn post(url: Url, key: Option<String>, body: Value) -> Result<Vec<u8>> {
    let broke = |error| {
        let (address, cause) = (url.origin().ascii_serialization(), excerpt(&root_cause(error), key.as_deref()));
        EngineError::failed(NAME, format!("no whole answer from {address}: {cause}"))
    };
    let mut request = client(&url).build().map_err(broke)?.post(url.clone());
    if let Some(key) = &key {
        request = request.bearer_auth(key);
    }
    let mut response =
        request.header(CONTENT_TYPE, "application/json").body(body.to_string()).send().await.map_err(broke)?;
    let status = response.status();
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broke)? {
        bytes.extend_from_slice(&chunk);
        if !status.is_success() && bytes.len() > MAX_ERROR_BYTES {
            break;
        }
        if response.content_length().unwrap_or(0).max(bytes.len() as u64) > MAX_AUDIO_BYTES {
            return Err(EngineError::failed(NAME, format!("its audio is larger than {} MiB", MAX_AUDIO_BYTES >> 20)));
        }
    }
    if status.is_success() && is_audio(&bytes) {
        state_true_lengths(&mut bytes);
        return Ok(bytes);
    }
    bytes.truncate(MAX_ERROR_BYTES);
    let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let stated = [&json["error"]["message"], &json["error"], &json["detail"]].into_iter().find_map(Value::as_str);
    let message = excerpt(stated.unwrap_or(&String::from_utf8_lossy(&bytes)), key.as_deref());
    let advice = match status.as_u16() {
        200..=299 => "the answer is not audio, so check `speech.openai.url`",
        300..=399 => "redirects are not followed, so set `speech.openai.url` to the final address",
        401 | 403 => "check the key that `speech.openai.apiKeyEnv` names",
        429 | 500.. => "try again later",
        _ => "check `url`, `model` and `voice` under `speech.openai`",
    };
    Err(EngineError::failed(NAME, format!("HTTP {}; {advice}: {message}", status.as_u16())))
}

fn is_audio(bytes: &[u8]) -> bool {
    is_wav(bytes) || matches!(bytes, [b'O', b'g', b'g', b'S', ..] | [b'I', b'D', b'3', ..] | [0xff, 0xe0..=0xff, ..])
}

/// A server that streams a WAV file cannot know its length, and states zero or 4 GiB, which decoders refuse.
fn state_true_lengths(bytes: &mut [u8]) {
    let mut chunk = 12;
    while is_wav(bytes)
        && let Some(&[n0, n1, n2, n3, l0, l1, l2, l3]) = bytes.get(chunk..).and_then(|rest| rest.first_chunk())
    {
        let (stated, rest) = (u32::from_le_bytes([l0, l1, l2, l3]) as usize, bytes.len() - chunk - 8);
        if [n0, n1, n2, n3] == *b"data" {
            if stated == 0 || stated > rest {
                let whole = bytes.len() as u32 - 8;
                bytes[4..8].copy_from_slice(&whole.to_le_bytes());
                bytes[chunk + 4..chunk + 8].copy_from_slice(&(rest as u32).to_le_bytes());
            }
            return;
        }
        chunk += 8 + stated.min(rest).next_multiple_of(2);
    }
}
