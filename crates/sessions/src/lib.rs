//! Questions about past sessions, for people, programs and agents.
//!
//! [`answer`] writes the answer to a [`Request`] as text or JSON, without secrets. It opens OpenCode's database, so only
//! the command line and the worker call it. The agent's tool and the Node API hand their requests to the worker.

mod answers;
mod error;
mod request;
mod service;
mod show;
mod tool;

use std::rc::Rc;

pub use answers::{AGENT_BYTES, Format, Observer, Progress, answer};
pub use error::{Error, Result};
use followthrough_runtime::Feature;
use followthrough_runtime::config::Options;
pub use request::{Action, Request, parse_time};
pub use service::{services, start_call};
pub use show::time;

pub fn feature(options: &Options) -> Option<Rc<dyn Feature>> {
    options.sessions.enabled.then(|| Rc::new(tool::Sessions) as _)
}
