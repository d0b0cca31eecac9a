//! Finds what a watcher would have reported, by comparing the disk with the last file list.
//!
//! It costs one listing of each folder and one `stat` of each entry that is not ignored, and builds nothing for what
//! is unchanged. A folder's own times are not trusted to show a new entry: FAT and many FUSE mounts do not keep them.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use base::os::exact::open_dir;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, statat};
use tokio_util::sync::CancellationToken;

use super::folder::{Folder, Kind, Node};
use super::scan::visit_entries;
use super::stamp::Stamp;
use super::watcher::{Events, Mark};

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
    fn folder(&self, path: &Path, old: &Folder, parent: Option<BorrowedFd>) {
        let is_wanted = self.wanted.iter().any(|wanted| path.starts_with(wanted) || wanted.starts_with(path));
        if !is_wanted || self.cancel.is_cancelled() {
            return;
        }
        let is_described = match old.unreadable {
            Some(cause) => open_dir(path).is_err_and(|error| error.kind() == cause),
            None => self.compare(path, old, parent).is_ok(),
        };
        if !is_described {
            self.report(path.into());
        }
    }

    fn compare(&self, path: &Path, old: &Folder, parent: Option<BorrowedFd>) -> std::io::Result<()> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut listing = match parent.zip(path.file_name()) {
            Some((parent, name)) => Dir::new(openat(parent, name, flags, Mode::empty())?)?,
            None => Dir::new(open_dir(path)?)?,
        };
        let mut listed_types = vec![None; old.nodes.len()];
        visit_entries(&mut listing, |name, file_type| match old.position(name) {
            Some(at) => listed_types[at] = Some(file_type),
            None => self.report(path.join(name)),
        })?;
        let handle = listing.fd()?;
        let mut subfolders = Vec::new();
        for (node, listed_type) in old.nodes.iter().zip(listed_types) {
            if listed_type.is_some_and(|listed_type| is_unchanged(handle, node, listed_type)) {
                subfolders.extend(node.folder.as_deref().map(|folder| (path.join(&node.name), folder)));
            } else {
                self.report(path.join(&node.name));
            }
        }
        subfolders.par_iter().for_each(|(path, folder)| self.folder(path, folder, Some(handle.as_fd())));
        Ok(())
    }

    fn report(&self, path: PathBuf) {
        self.events.lock().insert(path, Mark::Entry);
    }
}

fn is_unchanged(folder: BorrowedFd, node: &Node, listed_type: FileType) -> bool {
    let stat = || statat(folder, &node.name, AtFlags::SYMLINK_NOFOLLOW);
    if node.is_stamped() {
        !node.recent && stat().is_ok_and(|stat| Stamp::of(&stat) == node.stamp)
    } else if listed_type == FileType::Unknown {
        stat().is_ok_and(|stat| Kind::of(FileType::from_raw_mode(stat.st_mode)) == node.kind)
    } else {
        Kind::of(listed_type) == node.kind
    }
}
