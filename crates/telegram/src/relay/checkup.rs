//! Tries each part of a relay with a request that has no effect.

use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use super::api::PATIENCE;
use super::{Offer, Relay};
use crate::transport::Fault;

impl Relay<'_> {
    /// Sends no message and claims no reply.
    pub async fn check_up(&self, needs_replies: bool) -> Result<Offer, Fault> {
        let (api, offer) = (&self.api, self.offer().await?);
        // A notification with no recipient and no text, which a deployed function refuses as a bad request.
        let answer = api.exchange(api.post(&api.subscription.notify_url, &json!({}))).await?;
        if answer.status != 400 {
            return Err(api.fault(&answer));
        }
        if needs_replies {
            self.check().await?;
            api.call(api.post(&self.rpc("mark_reply_processed"), &json!({ "p_reply_id": Uuid::nil() }))).await?;
        }
        if offer.extensions > 0 {
            // Only this shows that it has stopped hearing of new replies. A proxy need not pass it on.
            let health = api.exchange(api.request(Method::GET, &api.url("/health", &[])).timeout(PATIENCE)).await?;
            if health.status == 503 {
                return Err(api.fault(&health));
            }
        }
        Ok(offer)
    }
}
