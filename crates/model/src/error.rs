use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::{ApiKey, MAX_RESPONSE_BYTES};

/// How providers word a prompt that does not fit.
const OVERFLOW_PHRASES: [&str; 6] =
    ["prompt is too long", "context length", "context_length", "context window", "context size", "context limit"];

/// No variant holds the key, even where the server echoes it.
#[derive(Debug, thiserror::Error)]
pub enum AskError {
    #[error("the model's base URL is unusable ({0}); write it like https://host/v1")]
    BadUrl(String),
    #[error("the API key holds characters that cannot be sent; copy it again")]
    BadKey,
    #[error("cannot reach {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error("the model did not answer within {0:?}")]
    Timeout(Duration),
    #[error("the provider refused the credentials (HTTP {status}): {message}; check the API key or the login")]
    Unauthorized { status: u16, message: String },
    #[error("the provider's rate limit or quota is reached (HTTP 429): {0}")]
    RateLimited(String),
    #[error("the prompt overflows the model's context: {0}")]
    Overflow(String),
    #[error("the provider redirects (HTTP {0}), which is not followed; set the base URL to the final address")]
    Redirected(u16),
    #[error("the provider failed (HTTP {status}): {message}")]
    Provider { status: u16, message: String },
    #[error("the response is not a model's answer: {0}")]
    Malformed(String),
    #[error("the response is larger than {} MiB", MAX_RESPONSE_BYTES >> 20)]
    TooLarge,
    #[error("the answer was cut off at the limit of {0} tokens")]
    CutOff(u32),
    #[error("the model answered with no text")]
    NoText,
    #[error("cannot run {}: {source}", program.display())]
    CannotRun { program: PathBuf, source: io::Error },
    #[error("claude failed: {0}")]
    ClaudeFailed(String),
    #[error("cannot prepare the model call: {0}")]
    Setup(String),
}

impl AskError {
    /// `message` must already be an [`excerpt`].
    pub(crate) fn of_status(status: u16, message: String) -> Self {
        match status {
            300..=399 => Self::Redirected(status),
            401 | 403 => Self::Unauthorized { status, message },
            429 => Self::RateLimited(message),
            _ if status == 413 || is_overflow(&message) => Self::Overflow(message),
            _ => Self::Provider { status, message },
        }
    }
}

pub fn is_overflow(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    OVERFLOW_PHRASES.iter().any(|phrase| message.contains(phrase))
}

pub fn excerpt(text: &str, key: Option<&ApiKey>) -> String {
    followthrough_http::excerpt(text, key.map(|key| key.0.as_str()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_excerpt_is_one_short_line_with_no_part_of_the_key(before in "(?s)[^§]{0,320}", after in "(?s)[^§]{0,40}") {
            let line = excerpt(&format!("{before}§secret§{after}"), ApiKey::new("§secret§").as_ref());
            prop_assert!(!line.contains('§') && !line.contains(char::is_control));
            prop_assert!(line.chars().count() <= 303);
        }
    }
}
