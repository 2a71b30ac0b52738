#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

mod commands;
mod conclusions;
mod config;
mod floor;
mod goals;
mod inquiries;
mod mail;
mod projects;
mod races;
mod rig;
mod secrets;
mod speech_config;
mod stops;
mod store;
mod telegram_config;
