//! What changed between two states of a checkout, and the log of it.

use std::collections::VecDeque;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use base::os::FileKind;
use parking_lot::RwLock;

use super::folder::{Folder, Node};

const CHANGES_KEPT: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
    /// It may have changed. Also any change of an ignored entry, and an entry that becomes ignored or stops being so.
    /// The path may be a folder, or gone. The empty path says that events were lost.
    Touched,
}

/// A change of a file or link. A folder that moves is a change of each file in it.
#[derive(Clone, Debug)]
pub struct Change {
    /// Relative to the checkout.
    pub path: PathBuf,
    pub kind: ChangeKind,
}

/// The latest changes, after the cursor of the first of them. A cursor grows by one with each change.
pub(super) struct Log(RwLock<(u64, VecDeque<Change>)>);

impl Log {
    /// Cursors start at the time in microseconds, so that one from an earlier log is known as too old.
    pub fn new() -> Self {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self(RwLock::new((now.as_micros() as u64, VecDeque::new())))
    }

    /// Returns the cursor after them.
    pub fn append(&self, changes: Vec<Change>) -> u64 {
        let (first, kept) = &mut *self.0.write();
        kept.extend(changes);
        let excess = kept.len().saturating_sub(CHANGES_KEPT);
        kept.drain(..excess);
        *first += excess as u64;
        *first + kept.len() as u64
    }

    pub fn between(&self, from: u64, to: u64) -> Option<Vec<Change>> {
        let (first, kept) = &*self.0.read();
        (*first <= from && from <= to)
            .then(|| kept.range((from - first) as usize..(to - first) as usize).cloned().collect())
    }
}

#[derive(Default)]
pub(super) struct Difference {
    pub changes: Vec<Change>,
    /// Folders and hard-linked files that need their watch no longer.
    pub unwatched: Vec<PathBuf>,
    /// The inodes of files that were not known to have other hard links.
    pub newly_linked: Vec<u64>,
}

impl Difference {
    pub fn of(old: &Folder, new: &Folder) -> Self {
        let mut difference = Self::default();
        difference.folders(Path::new(""), old, new, false);
        difference
    }

    /// `unseen` says that one side was not opened, so that a file's absence there proves nothing.
    fn folders(&mut self, path: &Path, old: &Folder, new: &Folder, unseen: bool) {
        let unseen = unseen || [old, new].iter().any(|side| side.unreadable.is_some_and(|cause| cause != NotFound));
        let (mut olds, mut news) = (old.nodes.iter().peekable(), new.nodes.iter().peekable());
        while let Some(name) = [olds.peek(), news.peek()].into_iter().flatten().map(|&node| &node.name).min() {
            let (old, new) = (olds.next_if(|node| node.name == *name), news.next_if(|node| node.name == *name));
            if !old.zip(new).is_some_and(|(old, new)| is_same(old, new)) {
                self.nodes(&path.join(name), old, new, unseen);
            }
        }
    }

    fn nodes(&mut self, path: &Path, old: Option<&Node>, new: Option<&Node>, unseen: bool) {
        let sides = [old, new];
        let unseen = unseen || sides.iter().flatten().any(|node| !node.shown.listed);
        let [was_watched, is_watched] = sides.map(|side| side.is_some_and(|node| node.linked || node.folder.is_some()));
        if was_watched && !is_watched {
            self.unwatched.push(path.into());
        }
        let known_link = |inode| old.is_some_and(|old| old.linked && old.inode == inode);
        self.newly_linked.extend(new.filter(|new| new.linked && !known_link(new.inode)).map(|new| new.inode));

        // A folder that is not opened, such as `.git`, counts as one entry.
        let kind = match sides.map(|side| side.filter(|node| node.folder.is_none())) {
            [None, None] => None,
            [old, new] if unseen || old.or(new).is_some_and(|node| node.kind == FileKind::Folder) => {
                Some(ChangeKind::Touched)
            }
            [None, Some(_)] => Some(ChangeKind::Created),
            [Some(_), None] => Some(ChangeKind::Deleted),
            [Some(old), Some(new)] if old.stamp == new.stamp => Some(ChangeKind::Touched),
            [Some(_), Some(_)] => Some(ChangeKind::Modified),
        };
        self.changes.extend(kind.map(|kind| Change { path: path.into(), kind }));

        let [old, new] = sides.map(|side| side.and_then(|node| node.folder.as_deref()));
        if old.or(new).is_some() {
            let empty = Folder::default();
            self.folders(path, old.unwrap_or(&empty), new.unwrap_or(&empty), unseen);
        }
    }
}

fn is_same(old: &Node, new: &Node) -> bool {
    match (&old.folder, &new.folder) {
        (Some(old), Some(new)) => Arc::ptr_eq(old, new),
        (None, None) => {
            old.kind == new.kind && old.shown == new.shown && old.stamp == new.stamp && old.linked == new.linked
        }
        _ => false,
    }
}
