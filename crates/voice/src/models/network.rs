//! HTTP for callers that block, and that must be able to give up.

use std::pin::pin;
use std::time::{Duration, Instant};

use followthrough_http::{excerpt, root_cause};
use tokio::runtime::{Builder, Runtime};

const CANCEL_INTERVAL: Duration = Duration::from_millis(50);

pub enum Fault {
    Cancelled,
    Failed(String),
}

pub struct Network(Option<Runtime>);

impl Network {
    pub fn new() -> Self {
        Self(Builder::new_current_thread().enable_all().build().ok())
    }

    /// `work` must do nothing before it is polled: an `async` block.
    pub fn wait<T>(
        &self,
        patience: Duration,
        is_cancelled: &dyn Fn() -> bool,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Fault> {
        let runtime = self.0.as_ref().ok_or_else(|| Fault::Failed("the system is out of resources".into()))?;
        let (start, mut work) = (Instant::now(), pin!(work));
        // Asked outside the runtime, since the answer may take a blocking call.
        while !is_cancelled() {
            match runtime.block_on(async { tokio::time::timeout(CANCEL_INTERVAL, &mut work).await }) {
                Ok(result) => return result.map_err(|error| Fault::Failed(excerpt(&root_cause(error), None))),
                Err(_) if start.elapsed() < patience => {}
                Err(_) => return Err(Fault::Failed(format!("nothing came for {} s", patience.as_secs()))),
            }
        }
        Err(Fault::Cancelled)
    }
}

impl Drop for Network {
    /// A name lookup that hangs must not be waited for.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
