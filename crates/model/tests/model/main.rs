#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

#[cfg(unix)]
mod claude_cli;
mod http;
