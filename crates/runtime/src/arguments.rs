//! A tool's arguments. OpenCode 1 does not validate them.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::text::shortened;
use crate::{Error, Result};

const MAX_FAULT_CHARACTERS: usize = 400;

/// Models fill unused fields with `null` or blank text, so those count as absent.
pub fn filled(input: &Value) -> Map<String, Value> {
    let mut fields = input.as_object().cloned().unwrap_or_default();
    fields.retain(|_, value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()));
    fields
}

/// Reads the [`filled`] fields. An error says what to change.
pub fn read<T: DeserializeOwned>(input: &Value) -> Result<T> {
    if !input.is_object() && !input.is_null() {
        return Err(Error::Usage("The arguments must be a JSON object.".into()));
    }
    serde_path_to_error::deserialize(Value::Object(filled(input))).map_err(|error| {
        let (field, cause) = (error.path().to_string(), error.inner().to_string());
        let fault = match cause.strip_prefix("missing field ") {
            Some(name) => format!("{name} is required, and cannot be empty"),
            None if cause.starts_with("unknown field") => format!("Remove the {cause}"),
            None => format!("Change `{field}`: {cause}"),
        };
        Error::Usage(format!("{}.", shortened(&fault, MAX_FAULT_CHARACTERS)))
    })
}
