//! The files that a search reads.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use base::settings::{Project, Workspace};
use checkout::door::Door;
use runtime::Call;

use crate::tree::folder::{Folder, Node};
use crate::tree::index::Span;
use crate::tree::stamp::Stamp;

pub struct Target {
    pub path: PathBuf,
    pub size: u64,
    pub(in crate::tree) stamp: Stamp,
    /// The lines that can match while the file has that stamp.
    pub spans: Vec<Span>,
    /// How many of its hits belong to earlier pages.
    pub skipped: usize,
}

/// In path order, and worked out only as far as they are taken.
pub type Targets<'a> = Box<dyn Iterator<Item = Target> + Send + 'a>;

impl Target {
    pub fn whole(path: PathBuf, node: &Node) -> Self {
        Self { size: node.size, stamp: node.stamp, ..Self::named(path) }
    }

    pub fn named(path: PathBuf) -> Self {
        Self { path, size: 0, stamp: Stamp::default(), spans: vec![Span::WHOLE], skipped: 0 }
    }
}

/// Every searched file below `folder`, relative to it.
pub(super) fn all(folder: &Folder) -> Targets<'_> {
    let (mut open, mut at) = (vec![folder.nodes.iter()], PathBuf::new());
    Box::new(std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(node) if node.is_searched_file() => return Some(Target::whole(at.join(&node.name), node)),
                Some(Node { name, folder: Some(folder), shown, .. }) if shown.searched => {
                    open.push(folder.nodes.iter());
                    at.push(name);
                }
                Some(_) => {}
                None => {
                    open.pop();
                    at.pop();
                }
            }
        }
    }))
}

/// The files below a folder whose names make them secret under some settings.
pub struct SecretNames {
    settings: (Weak<Workspace>, Weak<Project>),
    paths: Arc<[PathBuf]>,
}

/// The searched files below `folder`, which lies at `path`, that are secret unless committed; relative to it.
/// Each folder remembers its own, so that after a change only the folders above it are looked at again.
pub(super) fn with_secret_names(call: &Call, door: &Door, folder: &Folder, path: &Path) -> Arc<[PathBuf]> {
    let settings = (Arc::downgrade(&call.workspace), Arc::downgrade(&call.project));
    let mut known = folder.derived.secret_names.lock();
    if let Some(known) =
        known.as_ref().filter(|known| known.settings.0.ptr_eq(&settings.0) && known.settings.1.ptr_eq(&settings.1))
    {
        return known.paths.clone();
    }
    let mut paths = Vec::new();
    for node in folder.nodes.iter().filter(|node| node.shown.searched) {
        let (name, path) = (Path::new(&node.name), path.join(&node.name));
        match &node.folder {
            Some(folder) => {
                paths.extend(with_secret_names(call, door, folder, &path).iter().map(|below| name.join(below)))
            }
            None => {
                let is_suspect =
                    || door.has_secret_name(&path) || (node.linked && door.is_linked_to_secret_name(&path));
                paths.extend((node.is_searched_file() && is_suspect()).then(|| name.into()));
            }
        }
    }
    known.insert(SecretNames { settings, paths: paths.into() }).paths.clone()
}
