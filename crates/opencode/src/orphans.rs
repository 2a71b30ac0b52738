//! Hidden sessions whose process died before it could remove them.

use followthrough_runtime::{Result, Workspace};
use serde_json::Value;

use crate::{items, text};

/// `children` lists those of a session, and none for one that is gone, since it took them with it.
pub(crate) async fn sweep(
    workspace: &Workspace,
    host: &str,
    now: i64,
    children: impl AsyncFn(&str) -> Result<Value>,
    remove: impl AsyncFn(&str) -> Result<()>,
) -> Result<()> {
    let orphans = workspace.store.orphaned_hidden_sessions(&workspace.directory, now)?;
    for orphan in orphans.iter().filter(|orphan| orphan.is_of(host)) {
        let children = children(&orphan.parent_id).await?;
        for child in items(&children).iter().filter(|child| child["title"] == orphan.title.as_str()) {
            remove(text(&child["id"])).await?;
        }
        workspace.store.forget_hidden_session(orphan)?;
    }
    Ok(())
}
