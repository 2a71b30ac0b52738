//! The worktree plugin's worktree.json.

use serde_json::json;

use super::{Config, originals};
use crate::Environment;

/// That plugin has no switch, so its file turns the feature on by being there.
pub(super) fn read(config: &mut Config, environment: &Environment) {
    let path = originals::file(environment, "worktree.json");
    if let Some((_, file)) = config.read(&path, originals::parse_object) {
        config.apply(&path.to_string_lossy(), &json!({ "worktree": originals::section("worktree", &file) }));
    }
}
