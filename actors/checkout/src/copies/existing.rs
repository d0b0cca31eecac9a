//! Furnishing a linked worktree that another program has made.

use std::fs;
use std::path::Path;

use base::error::Context;
use base::notices::Notices;
use base::repository::GitDirs;
use base::{Error, Result};

use super::copy::{Copies, Copy};
use super::files::{is_reached_directly, remove};
use super::ignored::Ignored;
use super::site::Wanted;
use crate::git::{View, revision};

/// Lies in the git folder of a worktree that has been furnished.
const MARK: &str = "better-mcp-furnished";

/// Whether [`Copies::furnish_worktree`] has been through the worktree with this top.
pub fn is_furnished(top: &Path) -> bool {
    GitDirs::of(top).own.join(MARK).exists()
}

impl Copies {
    /// Gives a worktree the ignored files of the checkout `source`, once. What it has already stays as it is.
    pub fn furnish_worktree(&self, source: &View, worktree: &View, notices: &Notices) -> Result<()> {
        let top = &worktree.repository.top;
        let Some(head) = revision::head(worktree)? else { return Ok(()) };
        let tree = revision::tree(source, head)?;
        let wanted = Wanted { tree, head: Some(head), branch: revision::branch(worktree)? };
        let slot = Self::spare_of(source)?;
        if !is_furnished(top) {
            self.use_spare(slot, source, top, wanted, notices, |copy| hand_over(copy, top, notices))?;
            fs::write(GitDirs::of(top).own.join(MARK), "")?;
        }
        Ok(())
    }
}

fn hand_over(copy: &Copy, top: &Path, notices: &Notices) -> Result<()> {
    let site = &copy.site;
    let mut contents = copy.contents.lock().take().ok_or_else(|| Error::failed("The copy has left the pool"))?;
    contents.furnishings.relocate(site, &contents.tracked, top, notices)?;
    for root in Ignored::below(&site.top).roots(|_| false) {
        let place = top.join(&root);
        let folder = place.parent().unwrap_or(top);
        let is_free =
            place.symlink_metadata().is_err() && fs::create_dir_all(folder).is_ok() && is_reached_directly(&place);
        if is_free {
            fs::rename(site.top.join(&root), &place).context(format_args!("Cannot make {}", place.display()))?;
        }
    }
    // Without its index, the copy counts as never finished.
    Ok(remove(&site.index())?)
}
