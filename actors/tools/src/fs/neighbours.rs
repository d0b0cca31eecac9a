//! The journals of other workspaces that hold the same files: one inside this workspace, or one around it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::settings::Workspace;
use parking_lot::Mutex;

use super::journal::Journal;

/// Worktrees come and go, and each journal that is kept holds descriptors.
const MAX_KEPT: usize = 16;

/// By the workspace's folder under the home.
#[derive(Default)]
pub struct Neighbours(Mutex<HashMap<PathBuf, Arc<Journal>>>);

impl Neighbours {
    /// Those of the workspaces whose root is at or above any of these absolute paths. They are only to be read.
    pub fn over(&self, workspace: &Workspace, paths: &[&Path]) -> Vec<Arc<Journal>> {
        let roots: BTreeSet<_> = paths.iter().flat_map(|path| path.ancestors()).map(Path::as_os_str).collect();
        let state_dirs = roots.into_iter().map(|root| workspace.home.workspace_dir(root.as_ref()));
        state_dirs
            .filter(|folder| *folder != workspace.state_dir && folder.exists())
            .map(|folder| self.at(folder))
            .collect()
    }

    fn at(&self, state_dir: PathBuf) -> Arc<Journal> {
        let mut kept = self.0.lock();
        if kept.len() >= MAX_KEPT && !kept.contains_key(&state_dir) {
            kept.clear();
        }
        kept.entry(state_dir).or_insert_with_key(|folder| Journal::new(folder).into()).clone()
    }
}
