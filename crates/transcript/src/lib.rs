//! One shape for a stop, whichever host it came from.
//!
//! A [`Turn`] is a list of [`Step`]s that ends where the agent stopped. Each reader turns one stored or live format
//! into that shape, and [`ToolCall::action`] says what a call did whatever the host names its tools.

pub mod case;
pub mod claude_code;
mod message;
pub mod opencode;
mod reminder;
pub mod stored;
pub mod text;
mod tool;
mod turn;

pub use message::{Message, Part, Role, Stop, Tokens};
pub use reminder::Reminder;
pub use tool::{Action, ChangeKind, FileChange, Todo, TodoStatus, ToolCall, ToolStatus};
pub use turn::{ADDITION_MARKER, Ending, FEEDBACK_MARKER, Step, Turn};
