//! Listing a folder and describing its entries with the fewest system calls. No link is followed.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags};

use super::bytes::as_name;
use super::exact::open_dir;
use super::facts::{FileKind, Stat};

const LOCAL_FILE_SYSTEMS: [u32; 13] = [
    0xEF53,      // ext2, ext3, ext4
    0x5846_5342, // XFS
    0x9123_683E, // Btrfs
    0x2FC1_2FC1, // ZFS
    0xF2F5_2010, // F2FS
    0xCA45_1A4E, // bcachefs
    0x0102_1994, // tmpfs
    0x8584_58F6, // ramfs
    0x794C_7630, // overlayfs
    0x4D44,      // FAT
    0x2011_BAB0, // exFAT
    0x7371_7368, // SquashFS
    0xE0F5_E1E2, // EROFS
];

pub struct OpenFolder(Dir);

impl OpenFolder {
    /// The path is absolute.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self(Dir::new(open_dir(path)?)?))
    }

    pub fn subfolder(&self, name: &OsStr) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(Self(Dir::new(rustix::fs::openat(self.0.fd()?, name, flags, Mode::empty())?)?))
    }

    /// Shows `visitor` each entry, with its kind if the listing tells it. It can be called once.
    pub fn visit_entries(&mut self, mut visitor: impl FnMut(&OsStr, Option<FileKind>)) -> io::Result<()> {
        while let Some(entry) = self.0.read().transpose()? {
            let (name, file_type) = (as_name(entry.file_name().to_bytes()), entry.file_type());
            if name != "." && name != ".." {
                visitor(name, (file_type != FileType::Unknown).then(|| FileKind::of_type(file_type)));
            }
        }
        Ok(())
    }

    /// A survey calls this for every file, and takes a tenth longer unless the system call is inside its loop.
    #[inline(always)]
    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        Ok(Stat(rustix::fs::statat(self.0.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// Whether every change to it passes through this machine's kernel, as on no network or FUSE file system.
    pub fn is_local(&self) -> bool {
        let kind = self.0.statfs().map(|stat| i128::from(stat.f_type) as u32);
        kind.is_ok_and(|kind| LOCAL_FILE_SYSTEMS.contains(&kind))
    }
}
