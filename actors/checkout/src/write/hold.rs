//! What a commit needs: a pause in all writes, and the authors of files while nothing changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::repository::top_above;
use base::send_order::Ticket;
use base::work::Work;

use super::lock::{Need, WriteLock};
use crate::access::Access;
use crate::journal::{Authored, IsInHead};

/// While it lives, every write to the repository through any server waits.
pub struct Hold {
    pub(crate) access: Access,
    top: Arc<Path>,
    lock: WriteLock,
}

impl Access {
    /// `top` is the repository's top folder. The changes that come before `ticket` are made first.
    pub fn hold_writes(self, top: &Path, ticket: Option<Arc<Ticket>>) -> Work<Hold> {
        let top: Arc<Path> = top.into();
        self.locked(Need::Writing, ticket, move |access, mut lock| {
            lock.cover(&[top.join(".git")])?;
            Ok(Hold { access: access.clone(), top, lock })
        })
    }

    /// The absolute paths that the author has changed and, as far as the journal knows, nobody has committed.
    pub fn uncommitted_paths(&self) -> Work<Vec<PathBuf>> {
        let access = self.clone();
        Work::blocking(move || access.journal.uncommitted_paths(&access.author.id))
    }
}

impl Hold {
    /// The authors of these absolute paths.
    pub fn authors(&self, paths: Vec<PathBuf>, is_in_head: impl IsInHead) -> Work<Vec<Authored>> {
        let Access { journal, author, door, .. } = self.access.clone();
        Work::blocking(move || journal.authors(&author.id, &door.project, paths, is_in_head))
    }

    /// The files in which the caller has uncommitted changes. `stashed` gives the absolute paths that have changes in a
    /// stash.
    pub fn callers_files(
        &self,
        is_in_head: impl IsInHead,
        stashed: impl FnOnce() -> Result<BTreeSet<PathBuf>> + Send + 'static,
    ) -> Work<Vec<Authored>> {
        let (Access { journal, author, door, .. }, top) = (self.access.clone(), self.top.clone());
        Work::blocking(move || {
            let touched = journal.uncommitted_paths(&author.id)?.into_iter();
            let here = touched.filter(|path| top_above(path) == Some(&top) && door.admits(path));
            journal.files_of(&author.id, &door.project, here, is_in_head, stashed)
        })
    }

    /// Where agents have moved the files that were at these absolute paths.
    pub fn destinations(&self, sources: Vec<PathBuf>) -> Work<Vec<PathBuf>> {
        let journal = self.access.journal.clone();
        Work::blocking(move || sources.iter().filter_map(|source| journal.moved_to(source).transpose()).collect())
    }

    /// For a child process to keep open, so that writes wait for it even if the server is killed.
    pub fn share(&self) -> std::io::Result<std::fs::File> {
        self.lock.share()
    }

    /// Refuses absolute paths that another agent has leased.
    pub fn check_leases(&self, paths: Vec<PathBuf>) -> Work<()> {
        let access = self.access.clone();
        Work::blocking(move || access.check_leases(paths.iter().map(PathBuf::as_path)))
    }

    pub fn mark_committed(&self, paths: Vec<PathBuf>) -> Work<()> {
        let journal = self.access.journal.clone();
        Work::blocking(move || journal.mark_committed(&paths))
    }
}
