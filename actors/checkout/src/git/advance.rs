//! Moving the checked-out branch, and the index with it. All of it blocks.
//!
//! An index that lagged behind HEAD would make the next `git commit` revert this one. So git's lock is held until it has
//! caught up, and a note lets the next server finish what a killed one began.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};

use base::Result;
use base::error::Context;
use base::file_lock::FileLock;
use base::text::merge::merge_back;
use bstr::BString;
use git2::Oid;

use super::index::{IndexChange, LockedIndex};
use super::trees::Stored;
use super::view::View;
use super::{objects, revision, stored};
use crate::lock_file::locked_file;

/// In the git directory. It is locked and has text while a move is under way.
const NOTE: &str = "better-mcp-advance";

#[derive(Clone, Copy)]
pub struct Move {
    pub old: Option<Oid>,
    pub new: Oid,
    /// Whether it ends the merge, cherry-pick or revert that is under way.
    pub concludes: bool,
}

/// While it lives, no git command commits or switches branches.
pub struct Advance<'a> {
    view: &'a View,
    step: Move,
    index: LockedIndex,
    note: Note,
}

/// Dropping it says that nothing is left to finish.
struct Note(FileLock);

impl Drop for Note {
    fn drop(&mut self) {
        _ = self.0.set_len(0);
    }
}

impl<'a> Advance<'a> {
    pub fn begin(view: &'a View, step: Move) -> Result<Self> {
        finish_abandoned(view)?;
        let mut note = Note(locked_file(&view.repository.git_dir, NOTE)?);
        let old = step.old.unwrap_or(view.repository.no_object());
        note.0
            .write_all(format!("{old} {} {}", step.new, step.concludes).as_bytes())
            .context("Cannot prepare the commit")?;
        Ok(Self { view, step, index: LockedIndex::take(view)?, note })
    }

    pub fn index(&self) -> &LockedIndex {
        &self.index
    }

    /// `false` if HEAD is no longer at the old commit.
    pub fn move_branch(&self, reflog: &str) -> Result<bool> {
        let Move { old, new, .. } = self.step;
        let ids = [new.to_string(), old.map_or_default(|old| old.to_string())];
        let moved = self.view.git(&["update-ref", "-m", reflog, "HEAD"]).args(ids).despite_cancellation().output();
        match moved {
            Err(_) if revision::head(self.view)? != old => Ok(false),
            moved => moved.map(|_| true),
        }
    }

    /// For after the branch has moved. What was staged stays so.
    pub fn finish(self) -> Result<()> {
        self.finish_replacing(|_, _| false).map(drop)
    }

    /// The same, but for staged content at a path that `is_outdated`. Gives the other staged versions that had to go,
    /// since they collide with the commit.
    pub fn finish_replacing(self, is_outdated: impl Fn(&[u8], &[u8]) -> bool) -> Result<Vec<(BString, Oid)>> {
        let Self { view, step, index, note: _note } = self;
        let (mut changes, mut displaced) = (Vec::new(), Vec::new());
        let differences = stored::differences(view, [step.old, Some(step.new)])?;
        // `git mv` stages the committed version under the new name, which is no change to keep.
        let deleted = differences.iter().filter_map(|(_, [old, new])| old.filter(|_| new.is_none()));
        let deleted = HashSet::<_>::from_iter(deleted.map(|old| old.id));
        for (path, [old, mut new]) in differences {
            let staged = index.entry(&path)?.filter(|staged| ![old, new].contains(&Some(*staged)) && !step.concludes);
            let staged = staged.filter(|staged| old.is_some() || !deleted.contains(&staged.id));
            if let Some(staged) = staged.filter(|staged| staged.is_regular())
                && !stored::blob(view, staged.id, stored::MAX_MERGED_BYTES)
                    .is_some_and(|content| is_outdated(&path, &content))
            {
                let both = with_staged(view, old, staged, new);
                displaced.extend(both.is_none().then(|| (path.clone(), staged.id)));
                new = both.or(new);
            }
            changes.push(IndexChange { stored: new, path });
        }
        if step.concludes {
            let resolved = |path: BString| IndexChange { stored: stored::entry(view, step.new, &path), path };
            changes.extend(index.conflicted()?.into_iter().map(resolved));
        }
        index.write(&changes)?;
        step.concludes.then(|| forget_operation(view)).transpose()?;
        Ok(displaced)
    }
}

/// The new version with the staged changes too, unless the two collide.
fn with_staged(view: &View, old: Option<Stored>, staged: Stored, new: Option<Stored>) -> Option<Stored> {
    let text = |version: Option<Stored>| version.map_or(Some(Vec::new()), |version| stored::text(view, version.id));
    let merged = merge_back(&text(old)?, &text(new)?, &text(Some(staged))?).ok()?;
    Some(Stored { id: objects::store_as_it_is(view, &merged).ok()?, ..new? })
}

/// As `git commit` does. The rest of a series of cherry-picks stays to be continued.
fn forget_operation(view: &View) -> Result<()> {
    let git = |arguments: &[&str]| view.git(arguments).despite_cancellation();
    // It remembers how the conflicts were resolved, if that is turned on.
    _ = git(&["rerere"]).output();
    git(&["update-ref", "--no-deref", "--stdin"]).input(b"delete CHERRY_PICK_HEAD\ndelete REVERT_HEAD\n").output()?;
    git(&["merge", "--quit"]).output().map(drop)
}

/// Ends a move whose server was killed: the index catches up if the branch has moved, and its lock goes.
pub fn finish_abandoned(view: &View) -> Result<()> {
    let (repository, path) = (&view.repository, view.repository.git_dir.join(NOTE));
    if !path.metadata().is_ok_and(|note| note.len() > 0) {
        return Ok(());
    }
    let file = File::options().read(true).write(true).open(path)?;
    if file.try_lock().is_err() {
        return Ok(());
    }
    let file = FileLock::held(file);
    let (text, index) = (io::read_to_string(&*file)?, LockedIndex::take(view)?);
    let note = Note(file);
    let [old, new, concludes] = text.split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    let (old, new) = (repository.parse_id(old.as_bytes())?, repository.parse_id(new.as_bytes())?);
    let step = Move { old: Some(old).filter(|old| !old.is_zero()), new, concludes: concludes == "true" };
    if revision::head(view)? == Some(new) { Advance { view, step, index, note }.finish() } else { Ok(()) }
}
