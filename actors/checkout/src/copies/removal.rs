//! Removing a linked worktree.

use std::path::Path;

use base::{Error, Result};
use bstr::ByteSlice;

use super::clean_up::remove_copies;
use super::site::Site;
use crate::git::View;

/// Removes a linked worktree with its ignored files, unless it holds work that is nowhere else. Its branch stays.
pub fn remove_worktree(view: &View, path: &Path) -> Result<()> {
    let site = Site { view: view.clone(), top: path.into(), watches: Default::default() };
    let status =
        site.git(&["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"]).output()?;
    if let Some(line) = status.lines().next() {
        let file = line.get(3..).unwrap_or(line).as_bstr();
        return Err(Error::conflict(format!("{} holds uncommitted work, such as `{file}`", path.display()))
            .hint("Commit or undo it first."));
    }
    // The commits of a submodule lie in the worktree, and would go with it.
    let own_commits = "test -z \"$(git rev-list -1 HEAD --not --remotes --alternate-refs)\" || echo \"$displaypath\"";
    if path.join(".gitmodules").exists()
        && let Some(submodule) =
            site.git(&["submodule", "--quiet", "foreach", "--recursive", own_commits]).line()?.lines().next()
    {
        return Err(Error::conflict(format!(
            "The submodule `{submodule}` in {} has commits that are nowhere else",
            path.display()
        ))
        .hint("Push them first."));
    }
    // Git refuses any worktree with a submodule unless it is forced.
    let force = path.join(".gitmodules").exists().then_some("--force");
    view.git(&["worktree", "remove"]).args(force).args([path]).despite_cancellation().output()?;
    remove_copies(&view.door().workspace.home, path);
    Ok(())
}
