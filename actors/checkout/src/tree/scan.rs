//! Reading folders from the disk, wholly or just where something changed.
//!
//! No link is followed, so a scan cannot be led outside.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use base::ignore_rules::{FolderRules, GIT, IgnoreRules, RULE_NAMES, Visibility};
use base::os::exact::met_link;
use base::os::{FileFacts, FileKind, OpenFolder, bytes_of};
use base::spelling::is_any_misspelt;
use base::stamps::{Stamp, is_recent};
use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::folder::{Folder, Node};
use super::watcher::{Mark, Watcher};
use crate::temporary::is_write_in_progress;

/// Folders below this depth are reported as unreadable, which bounds the stack.
const DEEPEST: usize = 200;
/// The folders that are watched in one round trip to the watcher's thread, and then read by one thread.
const BATCH: usize = 32;

/// The paths that events named, as a tree.
#[derive(Default)]
pub(super) struct Marks {
    own: Option<Mark>,
    below: BTreeMap<OsString, Marks>,
}

impl Marks {
    pub fn add(&mut self, path: &Path, mark: Mark) {
        let marks = path.iter().fold(self, |marks, name| marks.below.entry(name.into()).or_default());
        marks.own = marks.own.max(Some(mark));
    }
}

pub(super) struct Scan<'a> {
    /// `None` reads ignored entries too.
    pub ignore_rules: Option<&'a IgnoreRules>,
    /// Folders that are never opened.
    pub private: &'a [PathBuf],
    pub watcher: Option<&'a Watcher>,
    pub cancel: &'a CancellationToken,
}

/// A folder whose subfolders are not read yet.
struct Listing {
    path: PathBuf,
    nodes: Vec<Node>,
    rules: FolderRules,
}

impl Scan<'_> {
    /// The folder at `path`, with `depth` levels of entries and its watches placed.
    pub fn folder(&self, path: &Path, depth: usize) -> Folder {
        let rules = self.ignore_rules.map_or_default(|reader| reader.above(path));
        self.level(vec![(path.into(), rules)], depth).pop().unwrap_or_default()
    }

    /// The checkout that was `old` before the marked paths changed.
    pub fn changed_checkout(&self, root: &Path, old: &Folder, marks: &Marks) -> Folder {
        let patched = (marks.own != Some(Mark::Entry)).then(|| self.patch(root, old, marks));
        patched.flatten().unwrap_or_else(|| self.folder(root, usize::MAX))
    }

    /// Reads folders, each with the rules that it inherits. Going a level at a time lets watches be placed in batches.
    fn level(&self, folders: Vec<(PathBuf, FolderRules)>, depth: usize) -> Vec<Folder> {
        let list = |batch: &[(PathBuf, FolderRules)]| {
            self.watch(batch.iter().map(|(path, _)| path.clone()));
            batch.iter().map(|(path, inherited)| self.list(path, inherited)).collect::<Vec<_>>()
        };
        let mut listings = match folders.len() {
            0 => return Vec::new(),
            1..=BATCH => list(&folders),
            _ => folders.par_chunks(BATCH).flat_map_iter(list).collect(),
        };
        self.open_subfolders(listings.iter_mut().flatten(), depth);
        let finish = |listing: Listing| Folder::new(listing.nodes, listing.rules);
        listings.into_iter().map(|listing| listing.map_or_else(Folder::failed, finish)).collect()
    }

    fn open_subfolders<'a>(&self, listings: impl Iterator<Item = &'a mut Listing>, depth: usize) {
        let (mut nodes, mut folders) = (Vec::new(), Vec::new());
        for listing in listings {
            let opens = |node: &&mut Node| {
                node.kind == FileKind::Folder && node.shown != Visibility::NOWHERE && node.name != GIT
            };
            for node in listing.nodes.iter_mut().filter(opens) {
                let path = listing.path.join(&node.name);
                if depth > 1 && !self.private.contains(&path) {
                    folders.push((path, listing.rules.handed_down(node.shown)));
                    nodes.push(node);
                } else if listing.rules.has_worktree_at(&path) {
                    node.shown = Visibility::NOWHERE;
                }
            }
        }
        for (node, folder) in nodes.into_iter().zip(self.level(folders, depth.saturating_sub(1))) {
            // It stays watched, for when it stops being a worktree.
            if folder.rules.is_of_other_worktree() {
                node.shown = Visibility::NOWHERE;
            }
            node.folder = Some(Arc::new(folder));
        }
    }

    fn list(&self, path: &Path, inherited: &FolderRules) -> Result<Listing, io::ErrorKind> {
        if self.cancel.is_cancelled() {
            return Err(io::ErrorKind::Interrupted);
        }
        if memchr::memchr_iter(b'/', bytes_of(path)).count() > DEEPEST {
            return Err(io::ErrorKind::InvalidFilename);
        }
        let list = || {
            // Taken before the rules are read, so that a rule file that changes meanwhile counts as recent.
            let now = SystemTime::now();
            let mut handle = OpenFolder::at(path)?;
            let mut entries = Vec::new();
            handle.visit_entries(|name, kind| entries.push((name.to_owned(), kind)))?;
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            if let Some(watcher) = self.watcher.filter(|_| !handle.is_local()) {
                watcher.give_up("a network, FUSE or shared file system can change without an event".into());
            }
            let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
            let rules = self.ignore_rules.map_or_default(|reader| reader.enter(inherited.clone(), path, has));
            self.describe_all(&handle, path, rules, entries, now)
        };
        list().map_err(|cause: io::Error| {
            let lasting = [io::ErrorKind::PermissionDenied, io::ErrorKind::NotFound, io::ErrorKind::NotADirectory];
            if let Some(watcher) = self.watcher
                && !lasting.contains(&cause.kind())
                && !met_link(&cause)
            {
                // No event will tell when such a fault, like a lack of descriptors, is over.
                watcher.give_up(format!("cannot read {}: {cause}", path.display()));
            }
            cause.kind()
        })
    }

    /// `None` when the folder must be read anew.
    fn patch(&self, path: &Path, old: &Folder, marks: &Marks) -> Option<Folder> {
        if old.unreadable.is_some() || RULE_NAMES.iter().any(|name| marks.below.contains_key(OsStr::new(name))) {
            return None;
        }
        let handle = &OpenFolder::at(path).ok()?;
        let mut nodes: Vec<_> =
            old.nodes.iter().filter(|node| !marks.below.contains_key(&node.name)).cloned().collect();
        let mut unknown = Vec::new();
        for (name, marks) in &marks.below {
            let same_folder = |node: &&Node| match marks.own {
                None => true,
                Some(Mark::Attributes) => {
                    handle.stat(name).is_ok_and(|stat| Stamp::ignoring_entries(&stat) == node.stamp)
                }
                Some(Mark::Entry) => false,
            };
            let patched = old.child(name).filter(|node| node.folder.is_some()).filter(same_folder).and_then(|node| {
                let folder = self.patch(&path.join(name), node.folder.as_ref()?, marks)?;
                Some(Node { folder: Some(Arc::new(folder)), ..node.clone() })
            });
            match patched {
                Some(node) => nodes.push(node),
                None => unknown.push((name.clone(), None)),
            }
        }
        // After a rename that changes only the case, a disk that ignores case still finds the old name.
        if is_any_misspelt(path, unknown.iter().map(|(name, _)| name)) {
            return None;
        }
        let mut fresh = self.describe_all(handle, path, old.rules.clone(), unknown, SystemTime::now()).ok()?;
        self.open_subfolders(std::iter::once(&mut fresh), usize::MAX);
        nodes.extend(fresh.nodes);
        Some(Folder::new(nodes, fresh.rules).keeping_derived(old))
    }

    /// Describes these entries of a folder. What has vanished is left out.
    fn describe_all(
        &self,
        handle: &OpenFolder,
        path: &Path,
        rules: FolderRules,
        entries: Vec<(OsString, Option<FileKind>)>,
        now: SystemTime,
    ) -> io::Result<Listing> {
        let mut nodes = Vec::with_capacity(entries.len());
        let mut entry_path = path.to_owned();
        for (name, listed_kind) in
            entries.into_iter().filter(|(name, _)| !rules.is_of_other_worktree() && !is_write_in_progress(name))
        {
            entry_path.push(&name);
            let judge = |kind| {
                self.ignore_rules.map_or(Visibility::EVERYWHERE, |_| rules.judge(&entry_path, kind == FileKind::Folder))
            };
            nodes.extend(describe(handle, name, listed_kind, judge, now)?);
            entry_path.as_mut_os_string().clear();
            entry_path.push(path);
        }
        // A write through another hard link tells the file's watchers, but not this folder's.
        self.watch(nodes.iter().filter(|node| node.linked).map(|node| path.join(&node.name)));
        for node in nodes.iter_mut().filter(|node| node.linked && self.watcher.is_some()) {
            let again = describe(handle, node.name.clone(), None, |_| node.shown, now)?;
            *node = again.filter(|again| again.inode == node.inode).unwrap_or_else(|| node.clone());
        }
        Ok(Listing { path: path.into(), nodes, rules })
    }

    fn watch(&self, paths: impl Iterator<Item = PathBuf>) {
        if let Some(watcher) = self.watcher {
            watcher.watch(paths.collect());
        }
    }
}

fn describe(
    folder: &OpenFolder,
    name: OsString,
    listed_kind: Option<FileKind>,
    judge: impl Fn(FileKind) -> Visibility,
    now: SystemTime,
) -> io::Result<Option<Node>> {
    let shown = listed_kind.map(&judge);
    let mut node = Node::bare(name, listed_kind.unwrap_or(FileKind::Other));
    if shown == Some(Visibility::NOWHERE) && !node.is_stamped() {
        return Ok(Some(node));
    }
    let stat = match folder.stat(&node.name) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        stat => stat?,
    };
    node.kind = stat.kind();
    node.shown = shown.filter(|_| Some(node.kind) == listed_kind).unwrap_or_else(|| judge(node.kind));
    if node.is_stamped() {
        node.stamp = Stamp::ignoring_entries(&stat);
        node.recent = is_recent(&stat, now);
    }
    if node.shown != Visibility::NOWHERE {
        node.size = if node.kind == FileKind::Folder { 0 } else { stat.size() };
        node.linked = node.kind == FileKind::File && stat.links() > 1;
        node.inode = stat.id().inode;
    }
    Ok(Some(node))
}
