//! Sessions in other directories.

use followthrough_runtime::directories::Directories;

use crate::host::ClaudeCode;

impl Directories for ClaudeCode {}
