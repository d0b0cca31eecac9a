//! The files of a checkout at one moment, and what changed on the way there.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use base::ignore_rules::GIT;
use base::os::{FileKind, as_path};
use base::secrets::Witness;

use super::changes::{Change, Log};
use super::folder::{Folder, Totals};

/// The files of a checkout at one moment.
pub struct Snapshot {
    pub root: PathBuf,
    /// Where the log of changes stood.
    pub cursor: u64,
    pub(super) top: Arc<Folder>,
    /// Why the checkout has no working watcher. The next snapshot then takes a survey of the disk.
    pub unwatched: Option<String>,
    pub(super) log: Arc<Log>,
}

impl Snapshot {
    pub fn totals(&self) -> Totals {
        self.top.totals
    }

    /// The folder at a relative path, unless it is unreadable or some rule leaves it out.
    pub fn folder(&self, path: &Path) -> Option<&Arc<Folder>> {
        self.top.descend(path).filter(|folder| folder.unreadable.is_none() && folder.rules.is_in_plain_view())
    }

    /// Oldest first; a path may come several times. `None` when the log does not reach back to `cursor`.
    pub fn changes_since(&self, cursor: u64) -> Option<Vec<Change>> {
        self.log.between(cursor, self.cursor)
    }

    /// Like [`Self::changes_since`], for a cursor that may also be a later one.
    pub(super) fn changes_between(&self, cursor: u64) -> Option<Vec<Change>> {
        self.log.between(cursor.min(self.cursor), cursor.max(self.cursor))
    }

    /// Whether a change at this relative path would be logged: not so inside an ignored or missing folder.
    pub(crate) fn tracks(&self, path: &Path) -> bool {
        path.parent()
            .and_then(|parent| self.top.descend(parent))
            .is_some_and(|folder| folder.unreadable.is_none() && !folder.rules.is_of_other_worktree())
    }

    /// Whether this relative path is a file or a link, and not ignored.
    pub(crate) fn lists(&self, path: &Path) -> bool {
        self.top
            .node(path)
            .is_some_and(|node| node.shown.listed && matches!(node.kind, FileKind::File | FileKind::Link))
    }

    /// Whether something has just this relative path, in this case, ignored or not.
    pub(crate) fn has(&self, path: &Path) -> bool {
        self.top.node(path).is_some()
    }

    /// The relative folders below the root that have a `.git`.
    pub(crate) fn repositories(&self) -> Vec<PathBuf> {
        let mut tops = Vec::new();
        self.top.visit(&mut Vec::new(), &mut |path, node| {
            if node.shown.listed && node.folder.as_ref().is_some_and(|folder| folder.child(GIT.as_ref()).is_some()) {
                tops.push(as_path(path).into());
            }
            node.shown.listed
        });
        tops
    }

    /// Whether this relative folder has a `.git`, and so ignore rules of its own.
    pub(crate) fn is_repository(&self, folder: &Path) -> bool {
        self.has(&folder.join(GIT))
    }
}

/// It holds only for a snapshot that has just passed a watcher's barrier.
impl Witness for Snapshot {
    fn names(&self) -> Weak<dyn Any + Send + Sync> {
        Arc::downgrade(&self.top.derived) as _
    }

    fn watches(&self, folder: &Path) -> bool {
        folder.strip_prefix(&self.root).is_ok_and(|folder| self.tracks(&folder.join("entry")))
    }
}
