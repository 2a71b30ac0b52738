//! The addon. It serves the entries under `npm/` alone, so its exports may change at will.

pub mod bridge;
pub mod call;
pub mod editor;
pub mod judge;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use followthrough_runtime::{Environment, Error};

/// Bun keeps its own copy of the variables, so they are handed over rather than read here.
type Variables = HashMap<String, String>;

fn environment(variables: Variables) -> Environment {
    let environment = Environment::new(variables);
    followthrough_runtime::log::start(&environment);
    environment
}

/// Turns a failure or a panic into a JavaScript error.
fn guarded<T, E: ToString>(work: impl FnOnce() -> Result<T, E>) -> napi::Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(|error| napi::Error::from_reason(error.to_string())),
        Err(_) => Err(napi::Error::from_reason(Error::Panic.to_string())),
    }
}
