//! What differs between HEAD, the index and the working tree, as `git status` reports it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::os::as_path;
use base::repository::worktrees;
use base::{Error, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;

use crate::git::command::despite_edits;
use crate::git::history::text;
use crate::git::repository::Repository;
use crate::git::stored::parse_stored;
use crate::git::trees::Stored;
use crate::git::view::{View, is_within};
use crate::temporary::is_write_in_progress;

/// What `git status` reports.
#[derive(Clone, Default)]
pub struct Changes {
    pub indexed: Arc<Indexed>,
    pub unstaged: BTreeMap<BString, Unstaged>,
    /// A folder that git does not look into ends with a slash.
    pub untracked: BTreeSet<BString>,
}

/// The part that no change to a working file can alter.
#[derive(Clone, Default)]
pub struct Indexed {
    pub head: Option<Oid>,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    pub ahead: usize,
    pub behind: usize,
    /// What the index has; `None` for a deletion.
    pub staged: BTreeMap<BString, Option<Stored>>,
    /// What HEAD has at each path where the index has something else, the old path of a rename too.
    pub(super) in_head: BTreeMap<BString, Option<Stored>>,
    /// The old path of each new one. Only a file added with `git add -N` is renamed without being staged.
    pub renamed: BTreeMap<BString, BString>,
    pub conflicted: BTreeSet<BString>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unstaged {
    Modified,
    Deleted,
}

impl Changes {
    /// Asks the command about `paths`, or about everything if there are none.
    pub fn ask(view: &View, options: &[&str], paths: &[BString]) -> Result<Self> {
        // Any path at all would turn git's untracked cache off.
        let paths = if paths.iter().any(|path| path.is_empty()) { &[] } else { paths };
        let output =
            despite_edits(|| view.git(&["status", "--porcelain=v2", "-z"]).args(options).paths(paths).output())?;
        let changes = Self::parse(&view.repository, &output);
        changes.ok_or_else(|| Error::failed("git status printed something unexpected"))?.without_worktrees(view)
    }

    /// Git takes a linked worktree inside the working tree for an untracked folder, as it does a folder of them.
    fn without_worktrees(mut self, view: &View) -> Result<Self> {
        if !self.untracked.iter().any(|path| path.ends_with(b"/")) {
            return Ok(self);
        }
        let inside = worktrees(&view.repository.top).into_iter().filter_map(|other| view.path_from_top(&other.path));
        let inside = Vec::from_iter(inside.map(|path| BString::from([&path, &b"/"[..]].concat())));
        self.untracked.retain(|path| !inside.contains(path));
        let is_around = |path: &&BString| path.ends_with(b"/") && inside.iter().any(|other| other.starts_with(path));
        for folder in Vec::from_iter(self.untracked.iter().filter(is_around).cloned()) {
            let others = ["ls-files", "--others", "--exclude-standard", "-z"];
            let listing = view.git(&others).paths([&folder]).output()?;
            if listing.split_str("\0").all(|path| path.is_empty() || inside.iter().any(|other| other == path)) {
                self.untracked.remove(&folder);
            }
        }
        Ok(self)
    }

    /// Changes that cover all that the caller may see: those `known`, if they do.
    pub fn covering(view: &View, known: Option<Arc<Changes>>) -> Result<Arc<Changes>> {
        let roots = view.roots()?;
        let hides_a_root = |changes: &Changes| {
            let folders = changes.untracked.iter().filter_map(|path| path.strip_suffix(b"/"));
            folders.filter(|folder| !view.admits(folder)).any(|folder| roots.iter().any(|root| is_within(root, folder)))
        };
        match known {
            Some(changes) if roots[0].is_empty() || !hides_a_root(&changes) => Ok(changes),
            _ => Ok(Arc::new(Self::ask(view, &["--branch"], &roots)?)),
        }
    }

    fn parse(repository: &Repository, output: &[u8]) -> Option<Self> {
        let (mut changes, mut indexed) = (Self::default(), Indexed::default());
        let mut records = output.split_str("\0").filter(|record| !record.is_empty());
        while let Some(record) = records.next() {
            let fields = |count| record.splitn_str(count, " ").collect::<Vec<_>>();
            match record[0] {
                b'#' => match fields(4)[1..] {
                    [b"branch.oid", id] if id != b"(initial)" => indexed.head = Some(repository.parse_id(id).ok()?),
                    [b"branch.head", name] if name != b"(detached)" => indexed.branch = Some(text(name)),
                    [b"branch.ab", [b'+', ahead @ ..], [b'-', behind @ ..]] => {
                        (indexed.ahead, indexed.behind) = (text(ahead).parse().ok()?, text(behind).parse().ok()?);
                    }
                    _ => {}
                },
                // The watcher never reports the file that a write is being prepared in.
                b'?' if as_path(record.get(2..)?).file_name().is_some_and(is_write_in_progress) => {}
                b'?' => _ = changes.untracked.insert(record.get(2..)?.into()),
                b'u' => _ = indexed.conflicted.insert((*fields(11).get(10)?).into()),
                kind => {
                    let fields = fields(if kind == b'2' { 10 } else { 9 });
                    let [_, &[staged, unstaged], _, head_mode, mode, _, head_id, id, .., path] = fields[..] else {
                        return None;
                    };
                    let in_head = parse_stored(repository, head_mode, head_id);
                    if staged != b'.' {
                        indexed.staged.insert(path.into(), parse_stored(repository, mode, id));
                        indexed.in_head.insert(path.into(), in_head.filter(|_| !b"RC".contains(&staged)));
                    }
                    if unstaged != b'.' {
                        let how = if unstaged == b'D' { Unstaged::Deleted } else { Unstaged::Modified };
                        changes.unstaged.insert(path.into(), how);
                    }
                    if kind == b'2' {
                        let from = records.next()?;
                        if staged == b'R' || unstaged == b'R' {
                            indexed.renamed.insert(path.into(), from.into());
                        }
                        if staged == b'R' {
                            indexed.in_head.insert(from.into(), in_head);
                        }
                    }
                }
            }
        }
        Some(Self { indexed: Arc::new(indexed), ..changes })
    }

    /// The paths that git tracks, or did in HEAD, and that have any change.
    pub fn tracked(&self) -> BTreeSet<&BString> {
        let Indexed { staged, renamed, conflicted, .. } = &*self.indexed;
        staged.keys().chain(renamed.values()).chain(conflicted).chain(self.unstaged.keys()).collect()
    }

    /// The tracked paths that are gone from the index or the working tree.
    pub fn deleted(&self) -> impl Iterator<Item = &BString> {
        let staged = self.indexed.staged.iter().filter_map(|(path, stored)| stored.is_none().then_some(path));
        staged.chain(self.unstaged.iter().filter_map(|(path, how)| (*how == Unstaged::Deleted).then_some(path)))
    }

    pub fn all(&self) -> BTreeSet<BString> {
        self.tracked().into_iter().chain(&self.untracked).cloned().collect()
    }

    /// Drops a path, and everything under it, from the untracked ones.
    pub(super) fn forget_untracked(&mut self, path: &BString) {
        self.untracked.remove(path);
        // `0` is the byte after the slash.
        let [first, end] = [b"/", b"0"].map(|byte| BString::from([path, &byte[..]].concat()));
        self.untracked.extract_if(first..end, |_| true).for_each(drop);
    }

    /// Replaces what is known of the working files at and under `paths`.
    pub(super) fn replace(&mut self, paths: &[BString], answer: Self) {
        let is_kept = |path: &BString| !paths.iter().any(|asked| is_within(path, asked));
        self.unstaged.retain(|path, _| is_kept(path));
        self.untracked.retain(is_kept);
        self.unstaged.extend(answer.unstaged);
        self.untracked.extend(answer.untracked);
    }
}
