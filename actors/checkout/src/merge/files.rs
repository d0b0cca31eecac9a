//! Bringing the working files from one tree to another.
//!
//! Git replaces those that hold no uncommitted work, since it knows filters, links and sparse checkouts. It works on an
//! index that has only them, so it can touch no other. The rest are merged line by line, each in one atomic write.

use std::collections::BTreeSet;
use std::path::Path;

use base::os::as_path;
use base::{Result, spelling};
use bstr::{BString, ByteSlice};

use crate::commit::Committer;
use crate::git::View;
use crate::git::index::LockedIndex;
use crate::git::objects::{self, Entries, ScratchIndex};
use crate::git::stored::Difference;
use crate::git::trees::Stored;

/// What a move between two trees finds in a checkout.
pub struct Files {
    /// They are as the old tree has them.
    pub clean: Vec<Difference>,
    /// They hold uncommitted work.
    pub changed: Vec<Difference>,
    /// They have a staged version that is neither tree's, and may be nowhere else.
    pub only_staged: Vec<BString>,
    submodules: Vec<Difference>,
}

/// What to take a file for that its tree has and the disk lacks.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Deleted,
    /// Git removes a file before it writes the new one.
    Clean,
}

impl Files {
    pub fn sort(view: &View, index: &LockedIndex, differences: Vec<Difference>) -> Result<Self> {
        let is_submodule = |(_, sides): &Difference| sides.iter().flatten().all(|side| side.mode == Stored::SUBMODULE);
        let (submodules, mut files): (Vec<_>, Vec<_>) = differences.into_iter().partition(is_submodule);
        files.retain(|(path, _)| !index.skips_worktree(path) || view.absolute(path).symlink_metadata().is_ok());
        let mut only_staged = Vec::new();
        let (clean, rest) = partition_clean(view, files, Missing::Deleted)?;
        // An interrupted merge leaves files that are as the new tree has them.
        let (done, changed) = partition_clean(view, reversed(&rest), Missing::Deleted)?;
        for (path, sides) in clean.iter().chain(&done) {
            only_staged.extend((!sides.contains(&index.entry(path)?)).then(|| path.clone()));
        }
        Ok(Self { clean, changed: reversed(&changed), only_staged, submodules })
    }

    /// Replaces the clean ones.
    pub fn update(&self, committer: &Committer) -> Result<()> {
        check_out(committer, &self.clean)?;
        for (path, [_, new]) in &self.submodules {
            // Git takes an empty folder for a submodule that is not set up.
            let folder = committer.view.absolute(path);
            _ = if new.is_some() { std::fs::create_dir_all(folder) } else { std::fs::remove_dir(folder) };
        }
        Ok(())
    }

    /// Takes back all of [`Self::update`] or the part that was done, but for files that have been edited since.
    pub fn take_back(&self, committer: &Committer) -> Result<()> {
        check_out(committer, &partition_clean(&committer.view, reversed(&self.clean), Missing::Clean)?.0)
    }

    /// What remains to be done once the index has the new tree.
    pub fn finish(&self, Committer { view, access, .. }: &Committer) {
        if view.repository.config.is_on("core.sparsecheckout", false) {
            // This marks the new files that were left out.
            _ = view.git(&["sparse-checkout", "reapply"]).output();
        }
        if self.submodules.iter().any(|(_, [_, new])| new.is_some()) {
            let top = view.repository.top.display();
            access.notices.add(format!("The merge moved a submodule. Run `git submodule update --init` in {top}."));
        }
    }
}

fn reversed(files: &[Difference]) -> Vec<Difference> {
    files.iter().map(|(path, [old, new])| (path.clone(), [*new, *old])).collect()
}

fn side(files: &[Difference], side: usize) -> Entries {
    files.iter().filter(|(_, sides)| sides[side].is_some()).map(|(path, sides)| (path.clone(), sides[side])).collect()
}

/// An index of the old versions, which knows the files that are those versions.
fn index_of_old(view: &View, files: &[Difference]) -> Result<ScratchIndex> {
    let index = ScratchIndex::new(view)?;
    index.set(&side(files, 0))?;
    index
        .git(&["-c", "core.ignoreStat=false", "-c", "index.sparse=false", "update-index", "-q", "--refresh"])
        .output()?;
    Ok(index)
}

/// Those that are on the disk as their old side has them, and the others.
fn partition_clean(
    view: &View,
    files: Vec<Difference>,
    missing: Missing,
) -> Result<(Vec<Difference>, Vec<Difference>)> {
    if files.is_empty() {
        return Ok((Vec::new(), files));
    }
    let listing = index_of_old(view, &files)?.git(&["diff-files", "--name-only", "-z"]).output()?;
    let is_missing = |path: &[u8]| view.absolute(path).symlink_metadata().is_err();
    let modified =
        BTreeSet::from_iter(listing.split_str("\0").filter(|path| missing == Missing::Deleted || !is_missing(path)));
    let is_unmodified =
        |path: &BString, old: Stored| old.mode != Stored::SUBMODULE && !modified.contains(path.as_slice());
    let going =
        files.iter().filter(|(path, [old, new])| new.is_none() && old.is_some_and(|old| is_unmodified(path, old)));
    let going = BTreeSet::from_iter(going.map(|(path, _)| view.absolute(path)));
    let is_going =
        |path: &Path| going.contains(path) || going.contains(&spelling::corrected(path, &view.repository.top));
    Ok(files.iter().cloned().partition(|(path, [old, _])| match old {
        Some(old) => is_unmodified(path, *old),
        None => has_room(&view.repository.top, path, &is_going),
    }))
}

/// Whether a new file would replace only what is going anyway. Git itself would overwrite an ignored one.
fn has_room(top: &Path, path: &[u8], is_going: &impl Fn(&Path) -> bool) -> bool {
    let mut place = top.to_owned();
    for name in as_path(path) {
        place.push(name);
        match place.symlink_metadata() {
            Err(_) => return true,
            Ok(found) if !found.is_dir() => return is_going(&place),
            Ok(_) => {}
        }
    }
    is_all_going(&place, is_going)
}

fn is_all_going(folder: &Path, is_going: &impl Fn(&Path) -> bool) -> bool {
    let goes = |entry: std::fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true => is_all_going(&entry.path(), is_going),
        false => is_going(&entry.path()),
    };
    folder.read_dir().is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(goes)))
}

/// Git checks once more that each file is as its old side has it, and changes none otherwise.
fn check_out(committer: &Committer, files: &[Difference]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let (index, tree) =
        (index_of_old(&committer.view, files)?, objects::tree_with(&committer.view, None, &side(files, 1))?);
    // With the agent's variables, which a filter may need to fetch content.
    let mut git = committer.git();
    git.env("GIT_INDEX_FILE", index.path());
    git.args(
        ["core.splitIndex", "core.fsmonitor", "index.sparse"]
            .iter()
            .flat_map(|key| ["-c".into(), format!("{key}=false")]),
    );
    git.args(["read-tree", "-m", "-u", "--no-recurse-submodules", &tree.to_string()]);
    committer.run("git", git, false).map(drop)
}
