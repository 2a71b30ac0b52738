//! Sessions in other directories.

use followthrough_runtime::directories::Directories;

use super::OpenCode1;

impl Directories for OpenCode1 {}
