//! Makes the patches of a comparison, in process where that is sure to agree with the command.

use base::Result;

use super::comparison::Comparison;
use super::patch::FilePatch;
use super::{plain, printed};
use crate::git::view::View;

impl Comparison<'_> {
    /// The changed files that the caller may see, with as many of their patches as `budget` has room for.
    pub fn patches(&self, view: &View, budget: usize) -> Result<Vec<FilePatch>> {
        let patches = match plain::patches(view, self, budget) {
            Some(patches) => patches,
            None => printed::patches(view, &self.narrowed(), budget)?,
        };
        let mut patches = visible(view, patches);
        patches.iter_mut().for_each(|patch| patch.mask(view));
        Ok(patches)
    }

    /// The changed files that the caller may see, and the table of `git diff --stat`.
    pub fn stat(&self, view: &View) -> Result<(Vec<FilePatch>, String)> {
        let (files, table) =
            if self.is_known_empty() { Default::default() } else { printed::stat(view, &self.narrowed())? };
        Ok((visible(view, files), table))
    }
}

/// Whether git finds an untracked file at or under the path. No diff shows those.
pub fn has_untracked(view: &View, path: &[u8]) -> Result<bool> {
    let others = view.git(&["ls-files", "--others", "--exclude-standard", "--directory"]);
    Ok(!others.paths([path]).output()?.is_empty())
}

fn visible(view: &View, mut files: Vec<FilePatch>) -> Vec<FilePatch> {
    files.retain(|file| view.admits(&file.path) && file.from.as_ref().is_none_or(|from| view.admits(from)));
    files
}
