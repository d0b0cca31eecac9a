//! Where a workspace starts, seen from a folder inside it.

use std::path::{Path, PathBuf};

use base::home::is_too_wide;
use base::manifests;
use base::os::{FileFacts, user};
use base::repository::{Linked, has_repository, is_linked_worktree};

use super::file;

/// The nearest folder upward whose config has `projects`, else the git top level, else `start`.
pub fn workspace_folder(start: &Path) -> PathBuf {
    let mut top_level = None;
    for folder in start.ancestors() {
        let config = folder.join(manifests::CONFIG);
        if is_own(&config, start) && file::lists_projects(&config) {
            return folder.into();
        }
        if has_repository(folder) {
            top_level = top_level.or(Some(folder));
            if is_linked_worktree(folder) {
                break;
            }
        }
    }
    // A config that is not committed marks a subfolder as the workspace in the main checkout alone.
    if let Some(linked) = top_level.and_then(Linked::at) {
        return counterpart(&workspace_folder(&linked.in_main(start)), &linked);
    }
    // A repository of dotfiles does not make the home folder the workspace of all below it.
    top_level.filter(|folder| !is_too_wide(folder)).unwrap_or(start).into()
}

/// The root in a worktree for the workspace at `root`, which may lie in the main checkout or hold it.
pub fn counterpart(root: &Path, linked: &Linked) -> PathBuf {
    if root.starts_with(&linked.main) { linked.in_worktree(root) } else { linked.top.clone() }
}

/// A config names commands to run, so one that a stranger left above the folder, as in `/tmp`, is passed over.
fn is_own(config: &Path, start: &Path) -> bool {
    config.metadata().is_ok_and(|config| {
        [user::ROOT, user::current()].contains(&config.owner())
            || start.metadata().is_ok_and(|start| start.owner() == config.owner())
    })
}
