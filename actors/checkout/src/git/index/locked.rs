//! Changing entries of the real index, under git's lock.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use base::error::Context;
use base::os::durable;
use base::{Error, Result};
use bstr::BString;

use super::entry::Entry;
use super::file::IndexFile;
use super::lock::Lock;
use super::rewrite::{Rewrite, Wanted};
use super::through_git::{copy_real, record};
use crate::git::command::{Git, MAX_PATHSPECS};
use crate::git::trees::Stored;
use crate::git::view::View;

/// The file beside the index in which the next one is prepared.
const DRAFT: &str = "index.better-mcp";

pub struct IndexChange {
    pub path: BString,
    /// `None` removes the path.
    pub stored: Option<Stored>,
}

/// While it lives, no git command changes the index. Nothing here is cancelled with its call.
pub struct LockedIndex {
    index: IndexFile,
    /// False if git had to make a copy that could be read.
    is_plain: bool,
    draft: Draft,
    _lock: Lock,
}

impl LockedIndex {
    /// Waits a few seconds for another git process.
    pub fn take(view: &View) -> Result<Self> {
        let repository = &view.repository;
        let lock = Lock::take(&repository.git_dir)?;
        let draft = Draft { view: view.clone(), path: repository.git_dir.join(DRAFT) };
        draft.clear();
        let plain = match File::open(draft.real()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Some(IndexFile::empty(repository.format)),
            opened => IndexFile::read(&opened.context("Cannot read git's index")?, repository.format),
        };
        let is_plain = plain.is_some();
        Ok(Self { index: plain.map_or_else(|| draft.read_through_git(), Ok)?, is_plain, draft, _lock: lock })
    }

    /// `None` also for a conflict, and for a file added with `git add -N`.
    pub fn entry(&self, path: &[u8]) -> Result<Option<Stored>> {
        Ok(self
            .index
            .entry(path)
            .filter(|entry| !entry.is_conflicted() && !entry.is_intent_to_add())
            .map(Entry::stored))
    }

    /// Whether a sparse checkout or a person has told git to pass over the working file.
    pub fn skips_worktree(&self, path: &[u8]) -> bool {
        self.index.entry(path).is_some_and(Entry::skips_worktree)
    }

    pub fn conflicted(&self) -> Result<Vec<BString>> {
        let sides = self.index.entries().filter(|entry| entry.is_conflicted());
        let mut paths = Vec::from_iter(sides.map(|side| BString::from(side.path())));
        paths.dedup();
        Ok(paths)
    }

    /// Makes all the changes or none, and unlocks. A new entry replaces every side of a conflict, and any file or
    /// folder in its way. It keeps the `skip-worktree` and `assume-unchanged` marks of its path.
    pub fn write(self, changes: &[IndexChange]) -> Result<()> {
        if changes.is_empty() { Ok(()) } else { self.write_with_conflicts(changes, b"") }
    }

    /// Also adds the sides of conflicts, given as `git update-index -z --index-info` takes them.
    pub fn write_with_conflicts(self, changes: &[IndexChange], sides: &[u8]) -> Result<()> {
        let wanted = Wanted::from_iter(changes.iter().map(|change| (change.path.as_slice(), change.stored)));
        let rewrite = Rewrite::plan(&self.draft.view.repository, &self.index, &wanted);
        let written = match rewrite.filter(|_| self.is_plain && sides.is_empty()) {
            Some(rewrite) => File::create(&self.draft.path).and_then(|file| rewrite.write_to(&file)),
            None => Ok(self.draft.write_through_git(&self.index, &wanted, sides)?),
        };
        written.and_then(|()| self.draft.publish()).context("Cannot write git's index")
    }
}

struct Draft {
    view: View,
    path: PathBuf,
}

impl Draft {
    fn real(&self) -> PathBuf {
        self.path.with_file_name("index")
    }

    fn git(&self, arguments: &[&str]) -> Git<'_> {
        self.view.git(arguments).on_index(&self.path).despite_cancellation()
    }

    fn read_through_git(&self) -> Result<IndexFile> {
        copy_real(&self.view.repository, &self.path)?;
        let plainly = ["-c", "core.splitIndex=false", "-c", "index.sparse=false"];
        self.git(&plainly).args(["update-index", "--no-split-index", "--force-write-index"]).output()?;
        IndexFile::read(&File::open(&self.path)?, self.view.repository.format)
            .ok_or_else(|| Error::failed(format!("The format of {} is unknown", self.real().display())))
    }

    fn write_through_git(&self, old: &IndexFile, wanted: &Wanted, sides: &[u8]) -> Result<()> {
        copy_real(&self.view.repository, &self.path)?;
        // A removal comes first, since only that takes the sides of a conflict away for sure.
        let mut records = Vec::new();
        for (path, stored) in wanted {
            let entries = [None].into_iter().chain(stored.map(Some));
            records.extend(entries.flat_map(|entry| record(&self.view.repository, path, entry)));
        }
        self.git(&["update-index", "-z", "--index-info"]).input(&[&records, sides].concat()).output()?;

        let replaced = wanted.iter().filter_map(|(path, stored)| stored.and(old.entry(path)));
        let skipping = Vec::from_iter(replaced.clone().filter(|entry| entry.skips_worktree()));
        let assumed = Vec::from_iter(replaced.filter(|entry| entry.is_assumed_unchanged()));
        for (mark, marked) in [("--skip-worktree", skipping), ("--assume-unchanged", assumed)] {
            let paths = Vec::from_iter(marked.iter().flat_map(|entry| [entry.path(), b"\0"].concat()));
            if !paths.is_empty() {
                self.git(&["update-index", mark, "-z", "--stdin"]).input(&paths).output()?;
            }
        }
        // This only spares later commands the reading of the files.
        let written = Vec::from_iter(wanted.iter().filter_map(|(path, stored)| stored.and(Some(path))));
        if (1..=MAX_PATHSPECS).contains(&written.len()) {
            _ = self.git(&["add", "--refresh", "--sparse"]).paths(written).output();
        }
        Ok(())
    }

    fn publish(&self) -> io::Result<()> {
        // They matter in a repository that a group shares.
        if let Ok(real) = self.real().metadata() {
            _ = fs::set_permissions(&self.path, real.permissions());
        }
        // Git does not sync its index either, unless it is told to.
        if self.view.repository.config.get("core.fsync").is_some() {
            durable::sync(&File::open(&self.path)?)?;
        }
        fs::rename(&self.path, self.real())
    }

    fn clear(&self) {
        _ = fs::remove_file(&self.path);
        _ = fs::remove_file(self.path.with_added_extension("lock"));
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.clear();
    }
}
