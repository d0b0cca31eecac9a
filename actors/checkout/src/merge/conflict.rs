//! Leaving a conflict in a checkout, for the caller to resolve.
//!
//! Concluding a merge commits all that is staged, and aborting one resets those files. So it is begun only where they
//! hold no uncommitted work.

use std::collections::BTreeMap;

use base::work::Work;
use base::{Error, Result};
use bstr::BString;

use super::combine::{Conflict, mark_as_merging};
use super::follow::{in_the_way, recorded, sorted, while_paused};
use super::tip::Tip;
use crate::commit::Committer;
use crate::git::index::{IndexChange, LockedIndex};
use crate::git::objects::Entries;
use crate::git::{Changes, View, stored};
use crate::naming::list;
use crate::owners::warn_if_failed;

/// `false` if the checkout is no longer at `ours`.
pub fn leave_conflict(committer: &Committer, ours: Tip, conflict: Conflict, message: String) -> Work<bool> {
    while_paused(committer, move |committer, writes| {
        let (view, trees) = (&committer.view, [ours.commit, conflict.tree]);
        let index = LockedIndex::take(view)?;
        if Tip::of(view)? != ours {
            return Ok(false);
        }
        let files = sorted(committer, writes, &index, trees)?;
        let mut entries = Entries::from_iter(
            stored::differences(view, trees.map(Some))?.into_iter().map(|(path, [_, new])| (path, new)),
        );
        let mut obstacles =
            BTreeMap::from_iter(files.changed.iter().map(|(path, _)| (path.clone(), "the merge changes it too")));
        obstacles.extend(other_obstacles(view, &conflict, &entries)?);
        if !obstacles.is_empty() {
            let obstacles = obstacles.into_iter().map(|(path, reason)| (view.absolute(&path), reason)).collect();
            return Err(elsewhere(in_the_way(committer, obstacles)?, view, &conflict));
        }

        entries.extend(conflict.paths.iter().map(|path| (path.clone(), None)));
        let paths = Vec::from_iter(entries.keys().map(|path| view.absolute(path)));
        let changes = Vec::from_iter(entries.into_iter().map(|(path, stored)| IndexChange { path, stored }));
        recorded(committer, &paths, || {
            let begun = files.update(committer).and_then(|()| index.write_with_conflicts(&changes, &conflict.sides));
            begun.inspect_err(|_| warn_if_failed(files.take_back(committer)))?;
            mark_as_merging(&view.repository.git_dir, conflict.theirs, &message)?;
            files.finish(committer);
            // It resolves what it has seen resolved before, if that is turned on.
            _ = view.git(&["rerere"]).output();
            Ok(true)
        })
    })
}

/// What is staged, and changes to a file whose conflict leaves it as it is, as that of a deletion does.
fn other_obstacles(view: &View, conflict: &Conflict, entries: &Entries) -> Result<Vec<(BString, &'static str)>> {
    let Changes { indexed, mut unstaged, .. } = Changes::ask(view, &["--no-renames", "--untracked-files=no"], &[])?;
    unstaged.retain(|path, _| conflict.paths.contains(path) && !entries.contains_key(path));
    let staged = indexed.staged.keys().chain(&indexed.conflicted).map(|path| (path.clone(), "it is staged"));
    Ok(staged.chain(unstaged.into_keys().map(|path| (path, "it has a conflict"))).collect())
}

fn elsewhere(refusal: Error, view: &View, conflict: &Conflict) -> Error {
    let paths = list(conflict.paths.iter().map(|path| view.show(path)).collect());
    refusal.hint(format!(
        "The merge has conflicts in {paths}. Retry once that work is committed. Or resolve them apart: git_worktree with \
         a new `branch`, git_merge with `from: \"{}\"`, git_commit, then git_merge.",
        conflict.theirs
    ))
}
