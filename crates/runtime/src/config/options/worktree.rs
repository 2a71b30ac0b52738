use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Environment;

const DEFAULT_PORT: u16 = 4096;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WorktreeOptions {
    /// Whether the feature is on: true or false.
    pub enabled: bool,
    /// A running OpenCode server for new sessions and their terminals: an http(s) URL with no password in it.
    pub server_url: Option<String>,
    /// A server's port on this machine, in place of `serverUrl`: a whole number from 1 to 65535.
    #[schemars(range(min = 1))]
    pub server_port: Option<u16>,
    /// The server's password: text. The default is OpenCode's own variable for it.
    pub server_password: Option<String>,
}

impl WorktreeOptions {
    /// The URL of the server that the user has named, if they have.
    pub fn server(&self, environment: &Environment) -> Option<String> {
        let variable = environment.get("OPENCODE_SERVER_URL").filter(|url| is_plain_address(url));
        let port = self.server_port.or(self.server_password.as_ref().map(|_| DEFAULT_PORT));
        let url = self.server_url.as_deref().or(variable).map(|url| url.trim_end_matches('/').to_owned());
        url.or(port.map(|port| format!("http://127.0.0.1:{port}")))
    }

    pub(super) fn is_within_limits(&self) -> bool {
        self.server_url.as_deref().is_none_or(is_plain_address) && self.server_port != Some(0)
    }

    pub(super) fn is_no_louder_than(&self, before: &Self) -> bool {
        self.enabled <= before.enabled && *self == Self { enabled: self.enabled, ..before.clone() }
    }
}

impl fmt::Debug for WorktreeOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("WorktreeOptions").field("enabled", &self.enabled).finish_non_exhaustive()
    }
}

/// The URL goes on a command line.
fn is_plain_address(url: &str) -> bool {
    super::is_web_address(url) && !url.contains(['@', '?'])
}
