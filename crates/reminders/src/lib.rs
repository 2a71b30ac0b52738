//! Prompts on a timer.
//!
//! A reminder is a file in its project, in the format of the reminders plugin. It fires only once it is enrolled in the
//! state database: by the tool that made it, or by a host that has found its session. The worker's [`Timer`] posts
//! each occurrence as a letter, and the host that ran the turn records how it ended. The [`Desk`] lists and changes
//! reminders for all of them, and for the command line.

mod adoption;
mod book;
pub mod clock;
mod course;
mod desk;
mod entry;
mod feature;
mod lock;
mod record;
mod schedule;
mod shelf;
mod timer;
mod tools;
mod turns;

pub use desk::{Desk, Listing};
pub use entry::Entry;
pub use feature::feature;
pub use lock::wait_for;
pub use record::Record;
pub use schedule::Schedule;
pub use timer::Timer;

pub fn services() -> Vec<Box<dyn followthrough_worker::Service>> {
    vec![Box::new(Timer::default())]
}
