//! Changing one name in a folder that is open, so that no link above it can lead the change elsewhere.

use std::ffi::OsStr;
use std::fs::File;
use std::io;

use cap_std::fs::Dir;
use rustix::fs::{Access, AtFlags, OFlags};

use super::umask::Creation;

/// Replaces what is at the new name. Across mounts it fails with `CrossesDevices`.
pub fn rename(from_folder: &Dir, from: &OsStr, to_folder: &Dir, to: &OsStr) -> io::Result<()> {
    Ok(rustix::fs::renameat(from_folder, from, to_folder, to)?)
}

pub fn create_folder(folder: &Dir, name: &OsStr, creation: &Creation) -> io::Result<()> {
    Ok(rustix::fs::mkdirat(folder, name, creation.mode())?)
}

/// For writing. It fails if anything has the name.
pub fn create_file(folder: &Dir, name: &OsStr, creation: &Creation) -> io::Result<File> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(folder, name, flags, creation.mode())?.into())
}

pub fn create_link(folder: &Dir, name: &OsStr, target: &OsStr) -> io::Result<()> {
    folder.symlink_contents(target, name)
}

pub fn check_writable(folder: &Dir, name: &OsStr) -> io::Result<()> {
    Ok(rustix::fs::accessat(folder, name, Access::WRITE_OK, AtFlags::empty())?)
}
