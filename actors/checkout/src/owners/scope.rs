//! Which files a look compares with the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::Result;
use base::ignore_rules::GIT;
use base::repository::vanishing_worktrees;

use crate::journal::Journal;
use crate::tree::{ChangeKind, Snapshot};

/// Why a path is looked at. Outside a repository, nothing else tells whether a file with no row has changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    None,
    /// The watcher has seen no change of it, but it may have stopped being ignored.
    Touched,
    /// A client is about to edit it, so its content is needed.
    Expected,
    Changed,
    Created,
}

#[derive(Default)]
pub struct Scope {
    /// Absolute.
    pub paths: BTreeMap<PathBuf, Sign>,
    /// The watched folder, if the look is to leave all of it up to date.
    pub root: Option<PathBuf>,
    /// The watcher cannot tell what has changed, so git is asked.
    pub is_whole: bool,
    /// The tops of the repositories whose HEAD is looked at, beside those of `paths`.
    pub tops: BTreeSet<PathBuf>,
}

impl Scope {
    pub fn of_files<'a>(paths: impl IntoIterator<Item = &'a Path>, sign: Sign) -> Self {
        Self { paths: paths.into_iter().map(|path| (path.into(), sign)).collect(), ..Self::default() }
    }

    /// What has happened since the tree's log stood at `cursor`.
    pub fn since(cursor: Option<u64>, snapshot: &Snapshot, journal: &Journal) -> Result<Self> {
        let root = &snapshot.root;
        let changes = cursor.and_then(|cursor| snapshot.changes_since(cursor.min(snapshot.cursor)));
        let is_whole =
            changes.as_ref().is_none_or(|changes| changes.iter().any(|change| change.path.as_os_str().is_empty()));
        let mut scope = Self { root: Some(root.clone()), is_whole, ..Self::default() };
        let mut folders = BTreeSet::new();
        for change in changes.iter().flatten().filter(|change| !change.path.ends_with(GIT)) {
            let sign = match change.kind {
                ChangeKind::Created => Sign::Created,
                ChangeKind::Modified | ChangeKind::Deleted => Sign::Changed,
                ChangeKind::Touched => Sign::Touched,
            };
            let path = root.join(&change.path);
            folders.extend((sign == Sign::Touched).then(|| path.clone()));
            // The first sign says what the file was before.
            let first = scope.paths.entry(path).or_insert(sign);
            *first = if *first == Sign::Touched { sign } else { *first };
        }
        // What is left of a worktree inside the checkout comes into view once its `.git` is gone.
        if folders.iter().any(|touched| touched.strip_prefix(root).is_ok_and(|touched| snapshot.lists(touched))) {
            for top in vanishing_worktrees(root).iter().filter(|top| top.starts_with(root)) {
                scope.paths.retain(|path, _| !path.starts_with(top));
            }
        }
        if is_whole {
            folders = [root.clone()].into();
            scope.tops.extend(snapshot.repositories().iter().map(|top| root.join(top)));
        }
        // The watcher has nothing on a file that came and went with its folder before it looked.
        for folder in folders {
            journal
                .known_paths_in(&folder)?
                .into_iter()
                .for_each(|path| _ = scope.paths.entry(path).or_insert(Sign::None));
        }
        Ok(scope)
    }
}
