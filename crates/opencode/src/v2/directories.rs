//! Sessions in other directories.

use followthrough_runtime::directories::Directories;

use super::OpenCode2;

impl Directories for OpenCode2 {}
