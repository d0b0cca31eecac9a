//! Finds what a watcher would have reported, by comparing the disk with the last file list.
//!
//! It costs one listing of each folder and one `stat` of each entry that is not ignored, and builds nothing for what
//! is unchanged. A folder's own times are not trusted to show a new entry: FAT and many FUSE mounts do not keep them.

use std::path::{Path, PathBuf};

use base::os::{FileFacts, FileKind, OpenFolder};
use base::stamps::Stamp;
use parking_lot::Mutex;
use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::folder::{Folder, Node};
use super::watcher::{Events, Mark};
use crate::temporary::is_write_in_progress;

/// The paths that differ from `top`, at least those in the `wanted` folders and on the way to them. All are absolute.
pub(super) fn survey(root: &Path, top: &Folder, wanted: &[PathBuf], cancel: &CancellationToken) -> Events {
    let survey = Survey { wanted, cancel, events: Mutex::default() };
    survey.folder(root, top, None);
    survey.events.into_inner()
}

struct Survey<'a> {
    wanted: &'a [PathBuf],
    cancel: &'a CancellationToken,
    events: Mutex<Events>,
}

impl Survey<'_> {
    fn folder(&self, path: &Path, old: &Folder, parent: Option<&OpenFolder>) {
        let is_wanted = self.wanted.iter().any(|wanted| path.starts_with(wanted) || wanted.starts_with(path));
        if !is_wanted || self.cancel.is_cancelled() {
            return;
        }
        let is_described = match old.unreadable {
            Some(cause) => OpenFolder::at(path).is_err_and(|error| error.kind() == cause),
            None if old.rules.is_of_other_worktree() => old.rules.has_worktree_at(path),
            None => self.compare(path, old, parent).is_ok(),
        };
        if !is_described {
            self.report(path.into());
        }
    }

    fn compare(&self, path: &Path, old: &Folder, parent: Option<&OpenFolder>) -> std::io::Result<()> {
        let mut handle = match parent.zip(path.file_name()) {
            Some((parent, name)) => parent.subfolder(name)?,
            None => OpenFolder::at(path)?,
        };
        let mut listed_kinds = vec![None; old.nodes.len()];
        handle.visit_entries(|name, kind| match old.position(name) {
            Some(at) => listed_kinds[at] = Some(kind),
            None if is_write_in_progress(name) => {}
            None => self.report(path.join(name)),
        })?;
        let mut subfolders = Vec::new();
        for (node, listed_kind) in old.nodes.iter().zip(listed_kinds) {
            if listed_kind.is_some_and(|listed_kind| is_unchanged(&handle, node, listed_kind)) {
                subfolders.extend(node.folder.as_deref().map(|folder| (path.join(&node.name), folder)));
            } else {
                self.report(path.join(&node.name));
            }
        }
        subfolders.par_iter().for_each(|(path, folder)| self.folder(path, folder, Some(&handle)));
        Ok(())
    }

    fn report(&self, path: PathBuf) {
        self.events.lock().insert(path, Mark::Entry);
    }
}

/// `listed_kind` is `None` where the folder's listing does not tell it.
fn is_unchanged(folder: &OpenFolder, node: &Node, listed_kind: Option<FileKind>) -> bool {
    let stat = || folder.stat(&node.name).ok();
    if node.is_stamped() {
        !node.recent && stat().is_some_and(|stat| Stamp::ignoring_entries(&stat) == node.stamp)
    } else {
        listed_kind.or_else(|| Some(stat()?.kind())) == Some(node.kind)
    }
}
