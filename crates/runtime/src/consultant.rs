//! A hidden agent that a feature consults.

pub struct Consultant {}
