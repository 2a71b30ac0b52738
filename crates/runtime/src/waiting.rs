//! Waiting on a host's own clock.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};

use crate::{Answer, Host, Result, Snapshot};

impl dyn Host + '_ {
    /// `None` when the time is up first, which drops the work.
    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), self.sleep(limit)).await {
            Either::Left((outcome, _)) => Some(outcome),
            Either::Right(_) => None,
        }
    }

    /// As [`Self::within`] for a model call, with any failure in words. `option` is the one that sets `seconds`.
    pub async fn answer_within(
        &self,
        seconds: u32,
        option: &str,
        asking: impl Future<Output = Result<Answer>>,
    ) -> Result<Answer, String> {
        match self.within(Duration::from_secs(seconds.into()), asking).await {
            Some(answer) => answer.map_err(|error| error.to_string()),
            None => Err(format!("no answer within {seconds} s ({option})")),
        }
    }

    /// Hosts store a message a moment after they have started its tool. So this reads the session after each pause
    /// until it `has_caught_up`, and returns the last reading either way.
    pub async fn snapshot_when(
        &self,
        session: &str,
        pauses_ms: &[u64],
        has_caught_up: impl Fn(&Snapshot) -> bool,
    ) -> Result<Snapshot> {
        let mut snapshot = Ok(Snapshot::default());
        for &pause in pauses_ms {
            if pause > 0 {
                self.sleep(Duration::from_millis(pause)).await;
            }
            snapshot = self.snapshot(session).await;
            if snapshot.as_ref().is_ok_and(&has_caught_up) {
                break;
            }
        }
        snapshot
    }
}
