#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

mod claude_code;
mod claude_session;
mod opencode;
mod stored;
