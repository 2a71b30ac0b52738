#![expect(clippy::unwrap_used, reason = "a helper that cannot set its test up should fail it")]

mod seam;
mod stops;
mod terminals;
