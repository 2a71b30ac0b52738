//! What a host can do beyond the project's own directory.

pub trait Directories {}
