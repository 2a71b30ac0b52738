//! Decides whether a stop should stand. Pure functions: the caller does all I/O.
//!
//! [`assess`] applies the guards, builds a ledger of what the agent did, and compares the request and the reply with
//! it. Where that leaves the verdict [`Basis::Unsure`], the caller may send [`Assessment::prompt`] to a model and hand
//! the answer to [`Assessment::settle`].
//!
//! ```
//! use followthrough_judge::{Context, Decision, assess};
//! use followthrough_transcript::{Step, Turn};
//!
//! let steps = vec![Step::Human("Fix the parser".into()), Step::Assistant("Let me read the parser first.".into())];
//! let (turn, context) = (Turn { steps, ..Turn::default() }, Context::default());
//! assert_eq!(assess(&turn, &context).verdict.decision, Decision::Continue);
//! ```

mod assessment;
mod context;
pub mod eval;
mod feedback;
mod guards;
mod ledger;
mod model;
mod orders;
mod reaction;
mod reply;
mod request;
mod rules;
mod test_state;
pub mod text;
mod verdict;

pub use assessment::{Assessment, assess, open_work, sets_goal_aside};
pub use context::{Context, Gate, Gates, Project};
pub use feedback::{feedback, is_feedback};
pub use followthrough_shell::{CheckKind, Outcome};
pub use model::{AnswerError, Category, PROMPT_MARKER, fenced, last_object_with, parse_category, routing_prompt};
pub use reaction::{Concern, Reaction};
pub use test_state::{TestState, test_state};
pub use text::{clip, one_line};
pub use verdict::{Basis, CheckRun, Decision, Finding, Kind, Verdict};
