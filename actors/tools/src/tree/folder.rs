//! A folder and all below it, as an immutable value. A change copies only the folders on its way.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustix::fs::FileType;

use super::find::PathList;
use super::rules::{RULE_NAMES, Rules, Shown};
use super::search::SecretNames;
use super::stamp::Stamp;
pub(super) use crate::git::as_path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Symlink,
    /// A FIFO, socket or device.
    Special,
}

impl Kind {
    pub(super) fn of(file_type: FileType) -> Self {
        match file_type {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            FileType::Symlink => Self::Symlink,
            _ => Self::Special,
        }
    }
}

#[derive(Clone)]
pub struct Node {
    pub name: OsString,
    pub kind: Kind,
    pub size: u64,
    /// `None` unless this is a folder that was opened.
    pub folder: Option<Arc<Folder>>,
    pub(super) shown: Shown,
    pub(super) stamp: Stamp,
    /// See [`super::stamp::is_recent`].
    pub(super) recent: bool,
    /// Whether the file has other hard links.
    pub(super) linked: bool,
    pub(super) inode: u64,
}

/// What is listed below a folder, at any depth.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub files: u64,
    pub folders: u64,
    pub bytes: u64,
    /// The folders among them whose entries are not counted.
    pub unopened: u64,
}

#[derive(Default)]
pub struct Folder {
    pub unreadable: Option<io::ErrorKind>,
    pub totals: Totals,
    /// Sorted by name, ignored ones too.
    pub(super) nodes: Vec<Node>,
    /// The rules for its entries.
    pub(super) rules: Rules,
    /// Whether it or a folder below is unreadable.
    pub(super) incomplete: bool,
    pub(super) derived: Arc<Derived>,
}

/// What tools have worked out from the names below a folder. It outlasts changes of content.
#[derive(Default)]
pub(super) struct Derived {
    pub path_list: OnceLock<PathList>,
    pub secret_names: Mutex<Option<SecretNames>>,
}

impl Node {
    /// An entry of which nothing more is known, and that appears nowhere.
    pub(super) fn bare(name: OsString, kind: Kind) -> Self {
        let (shown, stamp) = (Shown::NOWHERE, Stamp::default());
        Self { name, kind, size: 0, folder: None, shown, stamp, recent: false, linked: false, inode: 0 }
    }

    pub(super) fn holding(name: OsString, folder: Arc<Folder>) -> Self {
        Self { folder: Some(folder), shown: Shown::EVERYWHERE, ..Self::bare(name, Kind::Folder) }
    }

    /// Whether its stamp is kept. Of an ignored entry only the name and kind matter, unless it holds rules.
    pub(super) fn is_stamped(&self) -> bool {
        self.shown != Shown::NOWHERE || RULE_NAMES.iter().any(|name| self.name == *name)
    }

    /// Whether a search reads it.
    pub(super) fn is_searched_file(&self) -> bool {
        self.kind == Kind::File && self.shown.searched
    }
}

impl Folder {
    pub(super) fn new(mut nodes: Vec<Node>, rules: Rules) -> Self {
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        nodes.shrink_to_fit();
        let mut totals = Totals::default();
        for node in nodes.iter().filter(|node| node.shown.listed) {
            let below = node.folder.as_ref().map(|folder| folder.totals).unwrap_or_default();
            totals.files += below.files + u64::from(node.kind != Kind::Folder);
            totals.folders += below.folders + u64::from(node.kind == Kind::Folder);
            totals.unopened += below.unopened + u64::from(node.kind == Kind::Folder && node.folder.is_none());
            totals.bytes += below.bytes + node.size;
        }
        let incomplete = nodes.iter().filter_map(|node| node.folder.as_ref()).any(|folder| folder.incomplete);
        Self { totals, nodes, rules, incomplete, ..Self::default() }
    }

    /// Takes over what was derived from `old`, if the names below are the same.
    pub(super) fn succeeding(mut self, old: &Self) -> Self {
        let derived = |node: &Node| node.folder.as_ref().map(|folder| Arc::as_ptr(&folder.derived));
        // A file with hard links has names elsewhere too.
        let links = |node: &Node| node.linked.then_some(node.stamp);
        let is_alike = |(new, old): (&Node, &Node)| {
            (&new.name, new.kind, new.shown, links(new), derived(new))
                == (&old.name, old.kind, old.shown, links(old), derived(old))
        };
        if self.nodes.len() == old.nodes.len() && self.nodes.iter().zip(&old.nodes).all(is_alike) {
            self.derived = old.derived.clone();
        }
        self
    }

    pub(super) fn failed(cause: io::ErrorKind) -> Self {
        Self { unreadable: Some(cause), incomplete: true, ..Self::default() }
    }

    /// The entries that are not ignored, by name.
    pub fn listed(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.shown.listed)
    }

    /// Everything listed below that is not a folder, relative to this one.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        self.visit_files(|path| files.push(as_path(path).into()));
        files
    }

    pub(super) fn visit_files(&self, mut visitor: impl FnMut(&[u8])) {
        self.visit(&mut Vec::new(), &mut |path, node| {
            if node.shown.listed && node.kind != Kind::Folder {
                visitor(path);
            }
            node.shown.listed
        });
    }

    /// The folders at or below this one that could not be read, relative to it.
    pub(super) fn unreadable_folders(&self) -> Vec<(PathBuf, io::ErrorKind)> {
        let mut found = Vec::from_iter(self.unreadable.map(|cause| (PathBuf::new(), cause)));
        if self.incomplete {
            self.visit(&mut Vec::new(), &mut |path, node| {
                let Some(folder) = &node.folder else { return false };
                found.extend(folder.unreadable.map(|cause| (as_path(path).into(), cause)));
                folder.incomplete
            });
        }
        found
    }

    /// Shows `visitor` each entry in order, with its path after `prefix`, and enters the folders it says `true` to.
    pub(super) fn visit<'a>(&'a self, prefix: &mut Vec<u8>, visitor: &mut impl FnMut(&[u8], &'a Node) -> bool) {
        let length = prefix.len();
        for node in &self.nodes {
            prefix.extend_from_slice(node.name.as_bytes());
            if visitor(prefix, node)
                && let Some(folder) = &node.folder
            {
                prefix.push(b'/');
                folder.visit(prefix, visitor);
            }
            prefix.truncate(length);
        }
    }

    pub(super) fn position(&self, name: &OsStr) -> Option<usize> {
        self.nodes.binary_search_by(|node| node.name.as_os_str().cmp(name)).ok()
    }

    pub(super) fn child(&self, name: &OsStr) -> Option<&Node> {
        self.position(name).map(|at| &self.nodes[at])
    }

    /// The entry at a relative path.
    pub(super) fn node(&self, path: &Path) -> Option<&Node> {
        let mut names = path.iter();
        let first = self.child(names.next()?)?;
        names.try_fold(first, |node, name| node.folder.as_ref()?.child(name))
    }

    /// The opened folder at a relative path, which may be empty.
    pub(super) fn descend<'a>(self: &'a Arc<Self>, path: &Path) -> Option<&'a Arc<Self>> {
        path.iter().try_fold(self, |folder, name| folder.child(name)?.folder.as_ref())
    }
}
