//! Turns the chosen parts of working files into a tree's entries.

use std::collections::BTreeSet;

use base::Result;
use base::ignore_rules::IgnoreRules;
use base::os::FileFacts;
use bstr::BString;
use git2::{FileMode, Oid};

use super::uncommitted::Uncommitted;
use crate::git::objects::{self, Entries};
use crate::git::status::Unstaged;
use crate::git::trees::Stored;
use crate::git::{View, stored};
use crate::owners::Part;

pub struct Store<'a> {
    view: &'a View,
    found: &'a Uncommitted,
    head: Option<Oid>,
    rules: IgnoreRules,
    entries: Entries,
    /// What HEAD has of the files that are left to one git command.
    for_git: Entries,
    /// The files that go in as the working tree has them.
    whole: BTreeSet<BString>,
}

impl<'a> Store<'a> {
    pub fn new(view: &'a View, found: &'a Uncommitted, head: Option<Oid>, staged: Entries) -> Self {
        let whole = staged.keys().filter(|path| !found.changes.unstaged.contains_key(*path)).cloned().collect();
        Self { view, found, head, rules: IgnoreRules::default(), entries: staged, for_git: Entries::new(), whole }
    }

    pub fn add(&mut self, path: &BString, part: Part) -> Result<()> {
        let view = self.view;
        let old = || self.head.and_then(|head| stored::entry(view, head, path));
        let content = match part {
            Part::Lines(content) => {
                // A change of mode has no owner, and goes with the whole file.
                let old = old();
                let stored = Stored {
                    mode: old.map(|old| old.mode).or_else(|| self.mode_of(path, None)).unwrap_or(FileMode::Blob.into()),
                    id: objects::store(view, path, &content, old)?,
                };
                self.entries.insert(path.clone(), Some(stored));
                return Ok(());
            }
            Part::Whole(content) => content,
            Part::Nothing | Part::Tangled(_) => return Ok(()),
        };
        let old = old();
        if self.is_deleted(path) {
            self.entries.insert(path.clone(), None);
        } else if let Some(mode) = self.mode_of(path, old)
            && let Some(id) = content.and_then(|content| objects::store_verbatim(view, path, &content))
        {
            self.entries.insert(path.clone(), Some(Stored { mode, id }));
        } else {
            self.for_git.insert(path.clone(), old);
        }
        // The old name of a renamed file would otherwise stay beside the new one.
        let old_name = self.found.names.renamed_from(path);
        self.entries.extend(old_name.map(|name| (name.clone(), None)));
        self.whole.extend(old_name.into_iter().chain([path]).cloned());
        Ok(())
    }

    /// Something else may be at a deleted path: an ignored file, a folder, or what lies behind a link.
    fn is_deleted(&self, path: &BString) -> bool {
        let (changes, absolute) = (&self.found.changes, self.found.names.on_disk(self.view, path));
        let place = self.view.door().revisit(&absolute).ok();
        let is_there = place
            .as_ref()
            .and_then(|place| place.metadata())
            .is_some_and(|found| !found.is_dir() || self.view.is_submodule(path));
        let is_untracked_now = changes.indexed.staged.get(path) == Some(&None) && self.rules.ignores(&absolute, false);
        !is_there || is_untracked_now || changes.unstaged.get(path) == Some(&Unstaged::Deleted)
    }

    /// `None` unless it is and was a regular file.
    fn mode_of(&self, path: &BString, old: Option<Stored>) -> Option<u32> {
        let file = self
            .view
            .absolute(path)
            .symlink_metadata()
            .ok()
            .filter(|file| file.is_file() && old.is_none_or(Stored::is_regular))?;
        Some(match self.view.repository.config.is_on("core.filemode", true) {
            true if file.mode() & 0o100 != 0 => FileMode::BlobExecutable.into(),
            true => FileMode::Blob.into(),
            false => old.map_or(FileMode::Blob.into(), |old| old.mode),
        })
    }

    /// The entries, and the files that are whole.
    pub fn finish(mut self) -> Result<(Entries, BTreeSet<BString>)> {
        self.entries.extend(objects::store_working_files(self.view, &self.for_git)?);
        Ok((self.entries, self.whole))
    }
}
