//! Supabase Realtime. The [`Feed`] hears of new rows, the [`Hub`] tells the sockets that want them, and each socket
//! fetches its own, so that a slow client holds up no other.

mod channels;
mod feed;
mod frame;
mod hub;
mod socket;

pub use feed::Feed;
pub use frame::{Frame, Version};
pub use hub::Hub;
pub use socket::upgrade;
