#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "helpers of tests")]

mod desk;
mod editors;
mod launchers;
mod outcomes;
mod terminals;
mod text;
