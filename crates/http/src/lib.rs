//! The HTTP client that every feature uses, and its failures in words.

use std::error::Error;
use std::net::IpAddr;

use reqwest::{Client, ClientBuilder, Url, redirect};

const EXCERPT_CHARS: usize = 300;

/// Set up for `url`: it follows no redirect unless told to, and reaches loopback without a proxy.
pub fn client(url: &Url) -> ClientBuilder {
    // This fails only when a provider is already installed, which serves as well.
    #[allow(deprecated, reason = "the post-quantum provider needs more than a C compiler to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("followthrough/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry the key and the prompt to wherever it points.
        .redirect(redirect::Policy::none())
        .pool_max_idle_per_host(0);
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails in containers that have none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// reqwest's own message is only "error sending request", and a URL that may hold a secret.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// Someone else's text, made fit for a log or a terminal: one short line, without the key.
pub fn excerpt(text: &str, key: Option<&str>) -> String {
    // The key goes first, because the cut could leave half of it.
    let text = key.map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(EXCERPT_CHARS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None if line.is_empty() => "(empty)".to_owned(),
        None => line,
    }
}
