//! What git's stash holds.

use std::collections::BTreeSet;

use base::Result;
use base::text::Version;
use bstr::{BString, ByteSlice};
use git2::Oid;

use crate::git::revision;
use crate::git::view::View;

const STASH: &str = "refs/stash";
const MAX_ENTRIES: usize = 100;

pub fn newest(view: &View) -> Result<Option<Oid>> {
    revision::tip(view, STASH)
}

/// The files of the entries that are newer than `known`, or of all. It blocks.
pub fn files_since(view: &View, known: Option<Oid>) -> Result<BTreeSet<BString>> {
    if newest(view)?.is_none_or(|newest| Some(newest) == known) {
        return Ok(BTreeSet::new());
    }
    let git = |arguments: &[&str]| view.git(arguments).despite_cancellation();
    let (entries, known) = (git(&["rev-list", "-g", STASH, "--"]).line()?, known.map(|id| id.to_string()));
    let entries = entries.lines().take(MAX_ENTRIES).take_while(|id| Some(*id) != known.as_deref());
    // An entry's third parent, if it has one, holds the untracked files.
    let commits = entries.flat_map(|id| [id.to_owned(), format!("{id}^3")]);
    let log = git(&["log", "--no-walk", "--ignore-missing", "--no-show-signature", "--format=", "-z"]);
    let log = log.args(["--root", "-m", "--first-parent", "--name-only", "--no-renames"]);
    let names = log.args(commits).args(["--"]).output()?;
    Ok(names.split_str("\0").filter(|name| !name.is_empty()).map(BString::from).collect())
}

/// A file as an entry has it, in the form of a working file. An entry's third parent holds the untracked ones.
pub fn content_in(view: &View, entry: &str, path: &[u8]) -> Option<Vec<u8>> {
    let stored = |commit: &str| view.git(&["cat-file", "--filters", &format!("{commit}:{}", path.as_bstr())]).output();
    stored(entry).or_else(|_| stored(&format!("{entry}^3"))).ok()
}

/// Where git has put away changes, to bring them back later.
#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    Stash,
    /// Of a rebase or merge that is under way.
    Autostash,
}

/// The one that has just taken this version of a file, if any.
pub fn shelf_with(view: &View, path: &[u8], version: Version) -> Option<Shelf> {
    let noted = |name: &str| std::fs::read_to_string(view.repository.git_dir.join(name)).ok();
    let autostash = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"].into_iter().find_map(noted);
    let newest = newest(view).ok().flatten().map(|id| id.to_string());
    let has_it = |entry: String| content_in(view, entry.trim(), path).is_some_and(|file| Version::of(&file) == version);
    let mut shelves = [(Shelf::Autostash, autostash), (Shelf::Stash, newest)].into_iter();
    shelves.find_map(|(shelf, entry)| has_it(entry?).then_some(shelf))
}
