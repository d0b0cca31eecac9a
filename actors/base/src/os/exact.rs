//! Opening a resolved path so that a link swapped into it since makes the open fail.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::Path;

use cap_std::fs::Dir;
use rustix::fs::{CWD, Mode, OFlags};

/// Opens an absolute path for reading, following no link anywhere in it and never waiting on a FIFO.
pub fn open_file(path: &Path) -> io::Result<File> {
    open(path, OFlags::NONBLOCK | OFlags::NOCTTY)
}

/// Opens the folder at an absolute path, following no link anywhere in it.
pub fn open_dir(path: &Path) -> io::Result<Dir> {
    open(path, OFlags::DIRECTORY).map(Dir::from_std_file)
}

/// Whether an open failed because a link was in the way.
pub fn met_link(error: &io::Error) -> bool {
    rustix::io::Errno::from_io_error(error) == Some(rustix::io::Errno::LOOP)
}

/// What to do about a link at the end of a path.
#[derive(Clone, Copy, PartialEq)]
pub enum LastLink {
    Follow,
    Refuse,
}

/// Opens a file for reading through any linked folders, never waiting on a FIFO.
pub fn open_without_waiting(path: &Path, link: LastLink) -> io::Result<File> {
    let link = if link == LastLink::Refuse { OFlags::NOFOLLOW } else { OFlags::empty() };
    Ok(rustix::fs::open(path, link | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// The folder of a path, and its name there.
pub fn split(path: &Path) -> io::Result<(&Path, &OsStr)> {
    path.parent().zip(path.file_name()).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::RDONLY | OFlags::CLOEXEC;
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(CWD, path, flags, Mode::empty(), rustix::fs::ResolveFlags::NO_SYMLINKS) {
        // Kernels before 5.6, and sandboxes that filter the call.
        Err(rustix::io::Errno::NOSYS | rustix::io::Errno::PERM) => {}
        opened => return Ok(opened?.into()),
    }
    open_stepwise(path, flags)
}

fn open_stepwise(path: &Path, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW;
    let opened = match split(path).ok() {
        Some((parent, name)) => {
            let parent = open_stepwise(parent, OFlags::DIRECTORY | OFlags::CLOEXEC)?;
            rustix::fs::openat(parent, name, flags, Mode::empty())
        }
        None => rustix::fs::openat(CWD, path, flags, Mode::empty()),
    };
    Ok(opened?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_way_follows_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        std::fs::write(root.join("real/file"), "").unwrap();
        std::os::unix::fs::symlink("real", root.join("link")).unwrap();
        std::os::unix::fs::symlink("file", root.join("real/alias")).unwrap();
        for (path, opens) in [("real/file", true), ("link/file", false), ("real/alias", false)] {
            assert_eq!(open_file(&root.join(path)).is_ok(), opens, "{path}");
            assert_eq!(open_stepwise(&root.join(path), OFlags::RDONLY).is_ok(), opens, "{path}");
        }
    }
}
