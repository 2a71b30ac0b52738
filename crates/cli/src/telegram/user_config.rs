//! The `telegram` key of the user's config.jsonc.

use std::path::PathBuf;

use followthrough_runtime::config::{Config, Options};
use followthrough_runtime::{Environment, Workspace};
use serde_json::{Value, json};

use super::failure;
use crate::Failure;
use crate::config_file::{ConfigFile, section, set};

/// Names and texts under `telegram`.
pub(super) type Keys<'a> = [(&'static str, &'a str)];

/// The user's options apart from any project's. It fails while their file could not be edited.
pub(super) fn open(environment: &Environment) -> Result<Workspace, Failure> {
    ConfigFile::open(environment)?;
    Ok(Workspace::open(environment.clone(), environment.state_directory(), &Value::Null))
}

/// The options as they would be with these keys, which are checked as any others are.
pub(super) fn with(options: &Options, keys: &Keys) -> Result<Options, Failure> {
    let mut config = Config::from(options.clone());
    config.apply("what you gave", &json!({ "telegram": keys.iter().copied().collect::<Value>() }));
    config.notices.first().map(failure).map_or(Ok(config.options), Err)
}

/// Turns Telegram on with these keys. Returns the file's path.
pub(super) fn save(environment: &Environment, keys: &Keys) -> Result<PathBuf, Failure> {
    let file = ConfigFile::open(environment)?;
    let telegram = section(&file.options, "telegram");
    set(&telegram, "enabled", true.into());
    keys.iter().for_each(|(name, text)| set(&telegram, name, (*text).into()));
    file.save()?;
    Ok(file.path)
}
