//! Removing and making entries in a copy, where a run may have left anything.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base::Result;
use base::os::entries::create_link;
use base::os::files::permissions;
use base::os::{FileFacts, FileKind, OpenFolder, Stat, as_path, exact};
use bstr::ByteSlice;

use crate::git::command::Git;

/// Paths from the top of a working tree. A folder comes right before what it holds.
pub type Paths = BTreeSet<PathBuf>;

/// What a git command lists with `-z`.
pub fn listed_paths(git: Git) -> Result<Paths> {
    Ok(git.output()?.split_str("\0").filter(|path| !path.is_empty()).map(|path| as_path(path).into()).collect())
}

/// Whether `path`, or a folder above it, is among `paths`.
pub fn is_under_any(path: &Path, paths: &Paths) -> bool {
    path.ancestors().any(|above| paths.contains(above))
}

/// Those of the paths that lie in no other.
pub fn outermost(paths: &Paths) -> Vec<&Path> {
    let mut outermost = Vec::from_iter(paths.iter().map(PathBuf::as_path));
    outermost.dedup_by(|path, earlier| path.starts_with(earlier));
    outermost
}

/// What a folder holds. It is empty if it cannot be read, or if a link leads to it.
pub fn entries(folder: &Path) -> Vec<(OsString, FileKind)> {
    let mut entries = Vec::new();
    _ = OpenFolder::at(folder).and_then(|mut open| {
        open.visit_entries(|name, kind| {
            entries.extend(kind.or_else(|| kind_at(&folder.join(name))).map(|kind| (name.into(), kind)))
        })
    });
    entries
}

/// Follows no link at the end.
pub fn kind_at(path: &Path) -> Option<FileKind> {
    Stat::of_entry(path).ok().map(|stat| stat.kind())
}

/// Whether the folders above an absolute path are real ones. Through a link, a change could reach the checkout.
pub fn is_reached_directly(path: &Path) -> bool {
    path.parent().is_some_and(|folder| exact::open_dir(folder).is_ok())
}

/// Removes whatever is at an absolute path, if it [`is_reached_directly`].
pub fn remove(path: &Path) -> io::Result<()> {
    match kind_at(path).filter(|_| is_reached_directly(path)) {
        None => Ok(()),
        Some(FileKind::Folder) => fs::remove_dir_all(path).or_else(|_| {
            make_writable(path);
            fs::remove_dir_all(path)
        }),
        Some(_) => fs::remove_file(path),
    }
}

/// Go and Bazel make folders that nothing can be removed from.
fn make_writable(folder: &Path) {
    _ = fs::set_permissions(folder, permissions(0o700));
    for (name, _) in entries(folder).into_iter().filter(|(_, kind)| *kind == FileKind::Folder) {
        make_writable(&folder.join(name));
    }
}

pub fn make_link(place: &Path, target: &Path) -> io::Result<()> {
    let (folder, name) = exact::split(place)?;
    create_link(&exact::open_dir(folder)?, name, target.as_os_str())
}

/// Makes the folders above the file too.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    fs::create_dir_all(exact::split(path)?.0)?;
    fs::write(path, content)
}
