//! The files that a search must not read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::door::Door;
use crate::tree::folder::{Folder, SecretNames};

/// The secret files below `folder`, which lies at `path`, among those that are `wanted`; in order and relative to it.
pub(super) fn below(door: &Door, folder: &Folder, path: &Path, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let named = with_secret_names(door, folder, path);
    let linked = door.link_targets().filter_map(|target| target.strip_prefix(path).ok());
    let suspects: BTreeSet<_> = named.iter().map(PathBuf::as_path).chain(linked).collect();
    let mut is_secret = door.secret_test();
    suspects.into_iter().filter(|file| wanted(file) && is_secret(&path.join(file))).map(PathBuf::from).collect()
}

/// The searched files below `folder`, which lies at `path`, that are secret unless committed; relative to it.
/// Each folder remembers its own, so that after a change only the folders above it are looked at again.
fn with_secret_names(door: &Door, folder: &Folder, path: &Path) -> Arc<[PathBuf]> {
    let settings = (Arc::downgrade(&door.workspace), Arc::downgrade(&door.project));
    let mut known = folder.derived.secret_names.lock();
    if let Some(known) =
        known.as_ref().filter(|known| known.settings.0.ptr_eq(&settings.0) && known.settings.1.ptr_eq(&settings.1))
    {
        return known.paths.clone();
    }
    let (mut paths, mut entry) = (Vec::new(), PathBuf::new());
    for node in folder.nodes.iter().filter(|node| node.shown.searched) {
        // One buffer serves all entries, since a first search comes through here for every file.
        entry.clear();
        entry.extend([path.as_os_str(), &node.name]);
        let (name, path) = (Path::new(&node.name), entry.as_path());
        match &node.folder {
            Some(folder) => paths.extend(with_secret_names(door, folder, path).iter().map(|below| name.join(below))),
            None => {
                let is_suspect = || door.has_secret_name(path) || (node.linked && door.is_linked_to_secret_name(path));
                paths.extend((node.is_searched_file() && is_suspect()).then(|| name.into()));
            }
        }
    }
    known.insert(SecretNames { settings, paths: paths.into() }).paths.clone()
}
