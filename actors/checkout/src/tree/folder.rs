//! A folder and all below it, as an immutable value. A change copies only the folders on its way.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use base::ignore_rules::{FolderRules, GIT, RULE_NAMES, Visibility};
use base::os::{FileKind, as_path, bytes_of};
use base::settings::{Project, Workspace};
use base::stamps::Stamp;
use parking_lot::Mutex;

use super::path_list::PathList;

/// An entry of a folder.
#[derive(Clone)]
pub struct Node {
    pub name: OsString,
    pub kind: FileKind,
    pub size: u64,
    /// `None` unless this is a folder that was opened.
    pub folder: Option<Arc<Folder>>,
    pub(super) shown: Visibility,
    pub(super) stamp: Stamp,
    /// Whether it changed so shortly before it was stamped that the next write may leave the stamp as it is.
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
    pub(super) rules: FolderRules,
    /// Whether it or a folder below is unreadable.
    pub(super) incomplete: bool,
    pub(super) derived: Arc<Derived>,
}

/// What tools have worked out from the names below a folder. It outlasts changes of content.
#[derive(Default)]
pub(super) struct Derived {
    path_list: OnceLock<PathList>,
    pub secret_names: Mutex<Option<SecretNames>>,
}

/// The files below a folder whose names make them secret under some settings.
pub(super) struct SecretNames {
    pub settings: (Weak<Workspace>, Weak<Project>),
    pub paths: Arc<[PathBuf]>,
}

impl Node {
    /// An entry of which nothing more is known, and that appears nowhere.
    pub(super) fn bare(name: OsString, kind: FileKind) -> Self {
        let (shown, stamp) = (Visibility::NOWHERE, Stamp::default());
        Self { name, kind, size: 0, folder: None, shown, stamp, recent: false, linked: false, inode: 0 }
    }

    /// Whether its stamp is kept. Of an ignored entry only the name and kind matter, unless it holds rules.
    pub(super) fn is_stamped(&self) -> bool {
        self.shown != Visibility::NOWHERE || RULE_NAMES.iter().any(|name| self.name == *name)
    }

    /// Whether a search reads it.
    pub(super) fn is_searched_file(&self) -> bool {
        self.kind == FileKind::File && self.shown.searched
    }
}

impl Folder {
    pub(super) fn new(mut nodes: Vec<Node>, rules: FolderRules) -> Self {
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        nodes.shrink_to_fit();
        let mut totals = Totals::default();
        for node in nodes.iter().filter(|node| node.shown.listed) {
            let below = node.folder.as_ref().map_or_default(|folder| folder.totals);
            totals.files += below.files + u64::from(node.kind != FileKind::Folder);
            totals.folders += below.folders + u64::from(node.kind == FileKind::Folder);
            totals.unopened += below.unopened + u64::from(node.kind == FileKind::Folder && node.folder.is_none());
            totals.bytes += below.bytes + node.size;
        }
        let incomplete = nodes.iter().filter_map(|node| node.folder.as_ref()).any(|folder| folder.incomplete);
        Self { totals, nodes, rules, incomplete, ..Self::default() }
    }

    /// Takes over what was derived from `old`, if the names below are the same.
    pub(super) fn keeping_derived(mut self, old: &Self) -> Self {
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

    /// This folder with another put at the relative `path`, and folders on the way to it that show nothing else.
    pub fn with_folder_at(&self, path: &Path, folder: Arc<Self>) -> Arc<Self> {
        let mut names = path.iter();
        let Some(name) = names.next() else { return folder };
        let below = self.child(name).and_then(|node| node.folder.clone()).unwrap_or_default();
        let folder = Some(below.with_folder_at(names.as_path(), folder));
        let mut nodes: Vec<_> = self.nodes.iter().filter(|node| node.name != name).cloned().collect();
        nodes.push(Node { folder, shown: Visibility::EVERYWHERE, ..Node::bare(name.into(), FileKind::Folder) });
        Arc::new(Self::new(nodes, FolderRules::default()))
    }

    /// The entries that rules leave out, by name.
    pub fn ignored(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| !node.shown.listed && node.name != GIT)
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

    /// [`Self::files`], made once and kept until a name below changes.
    pub(super) fn path_list(&self) -> &PathList {
        self.derived.path_list.get_or_init(|| {
            let mut list = PathList::default();
            self.visit_files(|path| list.push(path));
            list.shrink_to_fit();
            list
        })
    }

    fn visit_files(&self, mut visitor: impl FnMut(&[u8])) {
        self.visit(&mut Vec::new(), &mut |path, node| {
            if node.shown.listed && node.kind != FileKind::Folder {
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
            prefix.extend_from_slice(bytes_of(&node.name));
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

    /// Whether the relative path is at or in another worktree of the repository, which is opened but has no entries.
    pub(super) fn leads_into_other_worktree(&self, path: &Path) -> bool {
        let mut folders = path.iter().scan(self, |folder, name| {
            *folder = folder.child(name)?.folder.as_ref()?;
            Some(*folder)
        });
        folders.any(|folder| folder.rules.is_of_other_worktree())
    }

    /// The opened folder at a relative path, which may be empty.
    pub(super) fn descend<'a>(self: &'a Arc<Self>, path: &Path) -> Option<&'a Arc<Self>> {
        path.iter().try_fold(self, |folder, name| folder.child(name)?.folder.as_ref())
    }
}
