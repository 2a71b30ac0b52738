//! OpenCode 1 and 2 as hosts.
//!
//! The TypeScript entry hands each hook and each result to [`Plugin::send`], and carries out the calls that come back.
//! Our tasks run only inside `send`, on the caller's thread, so nothing of ours can outlive a worker that the host ends.

mod additions;
mod agents;
mod consulting;
mod inquiries;
mod link;
mod orphans;
mod sessions;
mod terminals;
mod v1;
mod v2;

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::rc::Rc;

use async_executor::LocalExecutor;
use async_trait::async_trait;
use followthrough_runtime::{Environment, Error, Features, Result, Runtime, Toast, Workspace, log};
use futures_util::FutureExt;
use link::{Link, Output};
use serde::Deserialize;
use serde_json::{Value, json};

const TOAST_TITLE: &str = "Followthrough";
/// In a message's metadata, names the letter that it came from.
const LETTER_KEY: &str = "followthroughLetter";

/// One load of the plugin, for one project directory.
pub struct Plugin {
    executor: LocalExecutor<'static>,
    link: Rc<Link>,
    runtime: Rc<Runtime>,
    adapter: Rc<dyn Adapter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Setup {
    major: u8,
    directory: PathBuf,
    #[serde(default)]
    options: Value,
    environment: std::collections::HashMap<String, String>,
    argv: Vec<String>,
    is_main_thread: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Input {
    Hook {
        id: u64,
        name: String,
        #[serde(default)]
        data: Value,
    },
    Result {
        id: u64,
        #[serde(default)]
        value: Value,
        error: Option<String>,
    },
}

/// What differs between the versions on the way in. The way out is their `Host`.
#[async_trait(?Send)]
trait Adapter {
    /// The host's `hooks` and `events` to forward, and whatever else the entry has to register.
    fn manifest(&self, runtime: &Runtime) -> Value;

    /// The answer may hold `patch`, laid over the hook's output, `part`, added to its parts, or `throw`.
    async fn on_hook(self: Rc<Self>, runtime: Rc<Runtime>, name: &str, data: Value) -> Result<Value>;
}

impl Plugin {
    pub fn new(setup: &str, features: Features) -> Result<Self> {
        let setup: Setup = serde_json::from_str(setup)?;
        let environment = Environment::new(setup.environment);
        log::start(&environment);
        let link = Rc::new(Link::default());
        let workspace = Rc::new(Workspace::open(environment, setup.directory, &setup.options));
        workspace.config.notices.iter().for_each(|notice| tracing::warn!("{notice}"));
        let (runtime, adapter): (_, Rc<dyn Adapter>) = if setup.major == 1 {
            let headless = v1::Headless::detect(&setup.argv, setup.is_main_thread);
            let host = Rc::new(v1::OpenCode1::new(link.clone(), workspace.clone(), headless, !setup.is_main_thread));
            (Runtime::new(host.clone(), workspace, features), host)
        } else {
            let host = Rc::new(v2::OpenCode2::new(link.clone(), workspace.clone(), &setup.argv));
            (Runtime::new(host.clone(), workspace, features), host)
        };
        Ok(Self { executor: LocalExecutor::new(), link, runtime, adapter })
    }

    pub fn workspace(&self) -> &Workspace {
        &self.runtime.workspace
    }

    /// What the entry registers with the host, as JSON.
    pub fn manifest(&self) -> String {
        let mut manifest = self.adapter.manifest(&self.runtime);
        manifest["tools"] = json!(self.runtime.tools());
        manifest["commands"] = json!(self.runtime.commands());
        manifest.to_string()
    }

    /// Takes one message, runs every task as far as it can go, and returns a JSON list of what they want done.
    pub fn send(&self, message: &str) -> Result<String> {
        match serde_json::from_str(message).inspect_err(|error| tracing::warn!("unreadable host data: {error}"))? {
            Input::Result { id, value, error } => {
                self.link.resolve(id, error.map_or(Ok(value), |text| Err(Error::Host(text))))
            }
            Input::Hook { id, name, data } => {
                let (link, runtime, adapter) = (self.link.clone(), self.runtime.clone(), self.adapter.clone());
                self.link.spawn(Box::pin(async move {
                    let handled = AssertUnwindSafe(answer(adapter, runtime, &name, data)).catch_unwind().await;
                    let value = handled.unwrap_or(Err(Error::Panic)).unwrap_or_else(|error| {
                        tracing::warn!("the {name} hook failed: {error}");
                        Value::Null
                    });
                    link.emit(Output::Done { id, value });
                }));
            }
        }
        loop {
            for task in self.link.take_spawned() {
                self.executor.spawn(AssertUnwindSafe(task).catch_unwind()).detach();
            }
            if !self.executor.try_tick() {
                return Ok(serde_json::to_string(&self.link.take_outputs())?);
            }
        }
    }
}

async fn answer(adapter: Rc<dyn Adapter>, runtime: Rc<Runtime>, name: &str, data: Value) -> Result<Value> {
    match name {
        "tool" => Ok(match runtime.call_tool(text(&data["sessionID"]), text(&data["name"]), &data["input"]).await {
            Ok(output) => json!({ "text": output }),
            Err(error) => json!({ "throw": error.to_string() }),
        }),
        "start" => {
            runtime.start();
            adapter.on_hook(runtime, name, data).await
        }
        "dispose" => {
            let result = adapter.on_hook(runtime.clone(), name, data).await;
            runtime.supersede_all();
            if !result.as_ref().is_ok_and(|answer| answer["lingers"] == true) {
                runtime.close_mailbox();
                runtime.workspace.store.close();
            }
            result
        }
        _ => adapter.on_hook(runtime, name, data).await,
    }
}

fn toast_body(toast: &Toast) -> Value {
    const BASE_MS: usize = 5000;
    const READING_MS_PER_BYTE: usize = 20;
    let duration = (BASE_MS + toast.message.len() * READING_MS_PER_BYTE).min(3 * BASE_MS);
    json!({ "title": TOAST_TITLE, "message": toast.message, "variant": toast.level, "duration": duration })
}

/// `provider/model`, split at the first slash, under the host's name for the second half.
fn model_reference(model: Option<&str>, id_key: &str) -> Option<Value> {
    let (provider, id) = model?.split_once('/')?;
    Some(json!({ "providerID": provider, id_key: id }))
}

/// The hosts refuse `null` where a field is optional.
fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// Both versions say so only in words.
fn is_not_found(error: &Error) -> bool {
    error.to_string().to_lowercase().replace(' ', "").contains("notfound")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
