//! Claude Code as a host.
//!
//! The host starts a process for each event: [`hook::run`] turns its payload into runtime events, and what the features
//! did into one JSON answer. [`mcp::serve`] offers their tools, and [`plugin::manifest`] registers both. These processes
//! share nothing but the state database.

mod asking;
mod consulting;
mod dialog;
mod directories;
mod errand;
mod goal;
pub mod hook;
mod host;
pub mod mail;
pub mod mcp;
mod memory;
mod payload;
pub mod plugin;
mod snapshot;
mod tail;
mod termination;
mod tool_calls;
