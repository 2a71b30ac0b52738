//! Asking huggingface.co, or the mirror in `HF_ENDPOINT`, for one file.

use std::time::Duration;

use followthrough_http::{client, excerpt, root_cause};
use followthrough_runtime::Environment;
use reqwest::header::{CONTENT_LENGTH, ETAG, LOCATION, RANGE};
use reqwest::{Method, Response, StatusCode, Url};
use ring::digest::{self, Context};

use super::network::{Fault, Network};
use super::{Error, Fetch, Result};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const DEFAULT_PATIENCE_SECONDS: u64 = 20;
const MAX_REDIRECTS: usize = 5;

/// What the hub says of a file before sending it.
pub struct Description {
    pub size: u64,
    /// The SHA-256 of a large file, or the git id of a small one. Absent on a plain web server.
    pub hash: Option<String>,
}

impl Description {
    /// Arrives at `hash` when given the file's content.
    pub fn hasher(&self) -> Context {
        if self.hash.as_ref().is_none_or(|hash| hash.len() == 64) {
            return Context::new(&digest::SHA256);
        }
        let mut hasher = Context::new(&digest::SHA1_FOR_LEGACY_USE_ONLY);
        hasher.update(format!("blob {}\0", self.size).as_bytes());
        hasher
    }
}

pub struct HubFile<'a> {
    url: Url,
    name: String,
    patience: Duration,
    is_cancelled: &'a dyn Fn() -> bool,
    network: Network,
}

impl<'a> HubFile<'a> {
    pub fn new(fetch: &Fetch<'a>, repository: &str, path: &str) -> Result<Self> {
        let Fetch { environment, is_cancelled, .. } = *fetch;
        check_online(environment, fetch.name)?;
        let endpoint = Url::parse(environment.get("HF_ENDPOINT").unwrap_or(DEFAULT_ENDPOINT).trim());
        let mut url = endpoint.ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(Error::BadEndpoint)?;
        let segments = repository.split('/').chain(["resolve", "main"]).chain(path.split('/'));
        url.path_segments_mut().map_err(|()| Error::BadEndpoint)?.pop_if_empty().extend(segments);
        let seconds = environment.get("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let patience = Duration::from_secs(seconds.unwrap_or(DEFAULT_PATIENCE_SECONDS).max(1));
        Ok(Self { url, name: format!("{repository}/{path}"), patience, is_cancelled, network: Network::new() })
    }

    pub fn describe(&self) -> Result<Description> {
        // The hub describes a large file in its redirect. The store that it leads to has ETags of its own.
        let response = self.follow(Method::HEAD, 0, |response| header(response, "x-linked-size").is_some())?;
        let size = header(&response, "x-linked-size").or(header(&response, CONTENT_LENGTH.as_str()));
        let size = size.and_then(|size| size.parse().ok()).ok_or_else(|| self.refused("its size is not stated"))?;
        let tag = header(&response, "x-linked-etag").or(header(&response, ETAG.as_str())).unwrap_or_default();
        let hash = tag.trim_start_matches("W/").trim_matches('"').to_ascii_lowercase();
        let is_hash = matches!(hash.len(), 40 | 64) && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        Ok(Description { size, hash: is_hash.then_some(hash) })
    }

    /// Also gives the offset at which the answer starts, since a server may ignore the range.
    pub fn open(&self, offset: u64) -> Result<(Response, u64)> {
        let response = self.follow(Method::GET, offset, |_| false)?;
        let start = if response.status() == StatusCode::PARTIAL_CONTENT { offset } else { 0 };
        Ok((response, start))
    }

    pub fn wait<T>(&self, work: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        self.network.wait(self.patience, self.is_cancelled, work).map_err(|fault| match fault {
            Fault::Cancelled => Error::Cancelled,
            Fault::Failed(cause) => self.interrupted(cause),
        })
    }

    fn follow(&self, method: Method, offset: u64, is_enough: fn(&Response) -> bool) -> Result<Response> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let client = client(&url).build().map_err(|error| self.interrupted(excerpt(&root_cause(error), None)))?;
            let mut request = client.request(method.clone(), url.clone());
            if offset > 0 {
                request = request.header(RANGE, format!("bytes={offset}-"));
            }
            let response = self.wait(async { request.send().await })?;
            match response.status().as_u16() {
                200 | 206 => return Ok(response),
                300..=399 if is_enough(&response) => return Ok(response),
                300..=399 => {
                    let next = header(&response, LOCATION.as_str()).and_then(|location| url.join(location).ok());
                    let next = next.filter(|next| next.scheme() == "https" || next.scheme() == url.scheme());
                    url = next.ok_or_else(|| self.refused("it redirects to no safe address"))?;
                }
                status @ (401 | 403 | 404) => {
                    return Err(Error::NotServed { hub: self.hub(), file: self.name.clone(), status });
                }
                status => return Err(self.interrupted(format!("the answer was status {status}"))),
            }
        }
        Err(self.refused("it redirects without end"))
    }

    pub fn interrupted(&self, cause: impl Into<String>) -> Error {
        Error::Interrupted { hub: self.hub(), file: self.name.clone(), cause: cause.into() }
    }

    pub fn refused(&self, cause: impl Into<String>) -> Error {
        Error::Refused { hub: self.hub(), file: self.name.clone(), cause: cause.into() }
    }

    /// Without any password that the address holds.
    fn hub(&self) -> String {
        self.url.origin().ascii_serialization()
    }
}

pub fn check_online(environment: &Environment, model: &str) -> Result<()> {
    let value = environment.get("HF_HUB_OFFLINE").unwrap_or_default();
    let is_offline = ["1", "on", "yes", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes));
    if is_offline { Err(Error::Offline(model.to_owned())) } else { Ok(()) }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
