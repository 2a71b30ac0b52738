//! Opens text in the user's editor, and says what changed.
