//! The journals of a repository's worktrees, taken together.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use base::author::Author;
use base::os::bytes_of;
use base::repository::{top_of, transposed, worktrees};
use base::settings::Workspace;

use super::change::{ChangeId, Cursor};
use super::names::owning_agents;
use super::state::{IsPresent, Journal};

/// A linked worktree counts its changes from a multiple of this, so that an id means one change in all of them.
const IDS_APART: i64 = 100_000;
const ID_RANGES: std::ops::Range<u64> = 1000..10_000;

impl Journal {
    /// `is_present` says whether an agent is connected to this server.
    pub fn of(workspace: &Workspace, is_present: IsPresent) -> Self {
        let journal = Self::new(&workspace.state_dir, is_present);
        if let Some(linked) = &workspace.linked {
            let hash = xxhash_rust::xxh3::xxh3_64(bytes_of(&linked.top));
            let range = ID_RANGES.start + hash % (ID_RANGES.end - ID_RANGES.start);
            journal.last_id.store(range as i64 * IDS_APART, Ordering::Relaxed);
        }
        journal
    }
}

impl Cursor {
    /// Whether it is another worktree's, and would pass over every change up to `end`.
    pub fn is_foreign_to(self, end: Self) -> bool {
        self > end && self.change.0 >= ID_RANGES.start as i64 * IDS_APART
    }
}

/// The agents that have uncommitted work in any worktree. A journal that cannot be read tells its own callers so.
pub fn owning_agents_anywhere(workspace: &Workspace) -> Vec<Author> {
    state_folders(workspace).iter().flat_map(|folder| owning_agents(folder)).flatten().collect()
}

/// The state folder of each worktree.
pub fn state_folders(workspace: &Workspace) -> Vec<PathBuf> {
    others(workspace).into_iter().map(|(_, folder)| folder).chain([workspace.state_dir.clone()]).collect()
}

/// The top of the worktree whose journal has the change, unless the workspace's own has it.
pub fn other_worktree_with(id: ChangeId, workspace: &Workspace) -> Option<PathBuf> {
    let has_it = |folder: &PathBuf| Journal::new(folder, Arc::new(|_| false)).change(id).is_ok();
    let others = Some(others(workspace)).filter(|others| !others.is_empty() && !has_it(&workspace.state_dir))?;
    others.into_iter().find(|(_, folder)| has_it(folder)).map(|(top, _)| top)
}

/// The top and the state folder of each other worktree.
fn others(workspace: &Workspace) -> Vec<(PathBuf, PathBuf)> {
    let own_top = top_of(&workspace.root).unwrap_or(&workspace.root);
    // A private server in a subfolder has the journal of the workspace around it.
    let is_journals = |folder: &&std::path::Path| workspace.home.workspace_dir(folder) == workspace.state_dir;
    let root = workspace.root.ancestors().find(is_journals).unwrap_or(&workspace.root);
    let tops = worktrees(&workspace.root).into_iter().map(|worktree| worktree.path).filter(|top| top != own_top);
    let with_folder = |top: PathBuf| {
        let folder = workspace.home.workspace_dir(&transposed(root, own_top, &top));
        (top, folder)
    };
    tops.map(with_folder).collect()
}
