//! What the watcher knows of a working tree.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::os::{as_path, bytes_of};
use bstr::BString;

use crate::git::index::Entry;
use crate::git::repository::Repository;
use crate::git::trees::Stored;
use crate::tree;

/// The watcher's file list, in git's paths.
pub struct WatchedFiles<'a> {
    files: &'a tree::Snapshot,
    /// The top of the working tree, from the watched folder.
    top: PathBuf,
    /// `core.ignoreCase`.
    pub ignores_case: bool,
}

impl<'a> WatchedFiles<'a> {
    /// `None` for a repository in a folder that is ignored, and so not watched.
    pub fn of(files: &'a tree::Snapshot, repository: &Repository) -> Option<Self> {
        let top = repository.top.strip_prefix(&files.root).ok()?;
        let ignores_case = repository.config.is_on("core.ignorecase", false);
        files.tracks(&top.join(".git")).then(|| Self { files, top: top.into(), ignores_case })
    }

    pub fn lists(&self, path: &[u8]) -> bool {
        self.files.lists(&self.top.join(as_path(path)))
    }

    pub fn is_repository(&self, folder: &[u8]) -> bool {
        self.files.is_repository(&self.top.join(as_path(folder)))
    }

    /// Whether every change to the entry gets into the log. A submodule's own index and HEAD do not.
    pub fn reports(&self, entry: Entry) -> bool {
        let path = self.top.join(as_path(entry.path()));
        // A disk that ignores case may hold the file under another spelling, which the log would then have.
        let is_logged = if self.ignores_case { self.files.has(&path) } else { self.files.tracks(&path) };
        entry.mode() != Stored::SUBMODULE && is_logged
    }

    /// `None` when anything may have changed.
    pub fn changed_since(&self, cursor: u64) -> Option<BTreeSet<BString>> {
        let changes = self.files.changes_since(cursor)?;
        if changes.iter().any(|change| self.top.starts_with(&change.path)) {
            return None;
        }
        let inside = changes.iter().filter_map(|change| change.path.strip_prefix(&self.top).ok());
        Some(inside.filter(|path| *path != ".git").map(|path| bytes_of(path).into()).collect())
    }
}
