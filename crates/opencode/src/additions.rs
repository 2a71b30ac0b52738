//! What features add to a person's prompt, on both versions.

use std::rc::Rc;
use std::time::Duration;

use followthrough_runtime::{Error, Result, Runtime, UserPrompt};
use serde_json::Value;

use crate::agents::{model_name, variant_name};
use crate::link::Link;

/// Marks or holds our addition in metadata. Under the key of our own messages, the whole prompt would read as ours.
pub(crate) const KEY: &str = "followthroughAddition";
/// The prompt waits for the lookup.
const LOOKUP_LIMIT: Duration = Duration::from_secs(5);

/// `info` looks the session up, since a subagent's task comes through the same hook as a person's prompt.
pub(crate) async fn gather(
    link: &Link,
    runtime: &Rc<Runtime>,
    session: &str,
    info: impl Future<Output = Result<Value>>,
    prompt: UserPrompt,
) -> Result<Option<String>> {
    let info = link.within(LOOKUP_LIMIT, info).await;
    let info = info.ok_or_else(|| Error::Host("the session could not be looked up in time".to_owned()))??;
    if info["parentID"].is_string() {
        return Ok(None);
    }
    let mode = prompt.mode.or_else(|| info["agent"].as_str().map(str::to_owned));
    let (model, variant) = match prompt.model {
        Some(model) => (Some(model), prompt.variant),
        None => (model_name(&info["model"], "id"), variant_name(&info["model"]["variant"])),
    };
    let addition = runtime.addition_to(session, UserPrompt { mode, model, variant, ..prompt }).await;
    Ok(addition.map(|text| format!("<system-reminder>\n{text}\n</system-reminder>")))
}
