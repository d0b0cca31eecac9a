//! The last status of a working tree, kept true by looking only at what has changed: the paths that the watcher
//! reports, and those in which a new index or a new HEAD differs from the last.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::Result;
use bstr::BString;

use super::changes::Changes;
use super::index::{Index, Opened};
use super::position::Position;
use super::staged::{self, needs_full_status};
use super::watched::WatchedFiles;
use super::working_files::{WorkingFiles, is_rule_file};
use crate::git::repository::Repository;
use crate::git::stored;
use crate::git::view::View;
use crate::tree::Snapshot;

/// The last status of one working tree, if there was one and it can be kept true.
#[derive(Default)]
pub struct StatusCache(Option<Status>);

struct Status {
    repository: Arc<Repository>,
    position: Position,
    index: Index,
    /// The moment up to which the changes are true.
    files: Arc<Snapshot>,
    changes: Arc<Changes>,
    /// The tracked paths of which the watcher says nothing: submodules, and files in ignored or missing folders. They
    /// are found only when the status is asked for again.
    unwatched: Option<BTreeSet<BString>>,
}

impl StatusCache {
    /// The changes of the whole working tree, as of `files` or later, unless the watcher does not cover it. It blocks.
    pub fn refresh(&mut self, view: &View, files: &Arc<Snapshot>) -> Result<Option<Arc<Changes>>> {
        let repository = &view.repository;
        // Taken out meanwhile, so that a failure leaves nothing half updated.
        let last =
            self.0.take().filter(|last| Arc::ptr_eq(&last.repository, repository) && last.files.root == files.root);
        let files =
            last.as_ref().map(|last| &last.files).filter(|last| last.cursor > files.cursor).unwrap_or(files).clone();
        let locate = || repository.in_process(|library| Position::of(library, repository));
        let (Some(position), Some(watched)) = (locate(), WatchedFiles::of(&files, repository)) else { return Ok(None) };

        let opened = Opened::now(repository);
        let caught_up = last.and_then(|last| last.catch_up(view, &opened, &position, &watched));
        let (changes, index, unwatched) = match caught_up {
            Some(status) => (status.changes, Some(status.index), status.unwatched),
            None => {
                repository.forget_attributes();
                (Arc::new(Changes::ask(view, &["--branch"], &[])?), Index::read(repository, &opened), None)
            }
        };
        // If git has answered for another index or HEAD than ours, what differs next time would not be known.
        let index = index.filter(|_| opened.is_current(repository) && changes.indexed.head == position.head);
        let (repository, files) = (repository.clone(), files.clone());
        self.0 = index.map(|index| Status { repository, position, index, files, changes: changes.clone(), unwatched });
        Ok(Some(changes))
    }
}

impl Status {
    /// Applies what has happened since. `None` if it takes a full status to tell, which also words any error.
    fn catch_up(mut self, view: &View, opened: &Opened, position: &Position, watched: &WatchedFiles) -> Option<Self> {
        let mut touched = watched.changed_since(self.files.cursor)?;
        if touched.iter().any(|path| is_rule_file(path)) {
            return None;
        }
        let changes = Arc::make_mut(&mut self.changes);
        let was_written = self.index.file.written;
        let (index, altered) = self.index.follow(opened)?;
        if index.file.written != was_written {
            // Git compared these by content, and may now go by their times.
            let was_racy =
                |path: &&BString| index.file.entry(path).is_some_and(|entry| entry.modified_seconds() >= was_written);
            touched.extend(changes.unstaged.keys().filter(was_racy).cloned());
        }

        let mut committed = Vec::new();
        if self.position != *position {
            position.describe(view, &self.position, Arc::make_mut(&mut changes.indexed))?;
            committed = stored::differences(view, [self.position.head, position.head]).ok()?;
        }
        let restaged = Vec::from_iter(altered.iter().filter(|(_, [old, new])| old != new).cloned());
        if committed.iter().chain(&restaged).any(needs_full_status) {
            return None;
        }
        if !committed.is_empty() || !restaged.is_empty() {
            staged::follow(view, Arc::make_mut(&mut changes.indexed), &index.file, &restaged, &committed)?;
        }

        let unwatched = self.unwatched.get_or_insert_with(|| {
            let entries = index.file.entries().filter(|entry| !entry.is_special() && !watched.reports(*entry));
            entries.map(|entry| entry.path().into()).collect()
        });
        let mut working_files = WorkingFiles::new(view, &index, watched, changes, unwatched);
        for (path, [old, new]) in altered {
            if old.is_some() != new.is_some() {
                working_files.note_added_or_removed(&path)?;
            }
            touched.insert(path);
        }
        working_files.examine(&touched)?;
        Some(Self { index, ..self })
    }
}
