//! What the disk records about a file, beyond what `Metadata` offers on every platform.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::FileType;

/// Answered alike by [`Metadata`] and by [`Stat`].
pub trait FileFacts {
    fn id(&self) -> FileId;
    /// The kind and the permissions, as `st_mode` and git hold them.
    fn mode(&self) -> u32;
    fn size(&self) -> u64;
    /// How many names the file has.
    fn links(&self) -> u64;
    fn owner(&self) -> u32;
    fn group(&self) -> u32;
    /// When its content was last written. Any program can set this.
    fn modified_at(&self) -> FileTime;
    /// When its content, rights or names last changed. No program can set this back.
    fn changed_at(&self) -> FileTime;

    fn kind(&self) -> FileKind {
        FileKind::of_mode(self.mode())
    }

    /// Whether anybody may run it.
    fn is_executable(&self) -> bool {
        self.mode() & 0o111 != 0
    }
}

/// Tells a file from another that has taken its name since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub device: u64,
    pub inode: u64,
}

impl FileId {
    /// `None` if nothing is there.
    pub fn at(path: &Path) -> Option<Self> {
        Stat::at(path).ok().map(|stat| stat.id())
    }
}

/// A time since 1970, as exact as the file system keeps it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileTime {
    pub seconds: i64,
    pub nanoseconds: u32,
}

impl FileTime {
    pub fn as_nanoseconds(self) -> i128 {
        i128::from(self.seconds) * 1_000_000_000 + i128::from(self.nanoseconds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A device, a socket or a named pipe.
    Other,
}

impl FileKind {
    #[inline]
    pub fn of_mode(mode: u32) -> Self {
        Self::of_type(FileType::from_raw_mode(mode as _))
    }

    pub(super) fn of_type(file_type: FileType) -> Self {
        match file_type {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            FileType::Symlink => Self::Link,
            _ => Self::Other,
        }
    }
}

/// The system's own record, which is cheaper to get than [`Metadata`].
#[derive(Clone, Copy)]
pub struct Stat(pub(super) rustix::fs::Stat);

impl Stat {
    /// Follows a link.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::stat(path)?))
    }

    /// Describes a link itself.
    pub fn of_entry(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::lstat(path)?))
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        Ok(Self(rustix::fs::fstat(file)?))
    }
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ by platform")]
impl FileFacts for Stat {
    fn id(&self) -> FileId {
        FileId { device: self.0.st_dev as u64, inode: self.0.st_ino }
    }
    fn mode(&self) -> u32 {
        self.0.st_mode as u32
    }
    fn size(&self) -> u64 {
        self.0.st_size.unsigned_abs()
    }
    fn links(&self) -> u64 {
        self.0.st_nlink as u64
    }
    fn owner(&self) -> u32 {
        self.0.st_uid
    }
    fn group(&self) -> u32 {
        self.0.st_gid
    }
    fn modified_at(&self) -> FileTime {
        FileTime { seconds: self.0.st_mtime as i64, nanoseconds: self.0.st_mtime_nsec as u32 }
    }
    fn changed_at(&self) -> FileTime {
        FileTime { seconds: self.0.st_ctime as i64, nanoseconds: self.0.st_ctime_nsec as u32 }
    }
}

impl FileFacts for Metadata {
    fn id(&self) -> FileId {
        FileId { device: self.dev(), inode: self.ino() }
    }
    fn mode(&self) -> u32 {
        MetadataExt::mode(self)
    }
    fn size(&self) -> u64 {
        self.len()
    }
    fn links(&self) -> u64 {
        self.nlink()
    }
    fn owner(&self) -> u32 {
        self.uid()
    }
    fn group(&self) -> u32 {
        self.gid()
    }
    fn modified_at(&self) -> FileTime {
        FileTime { seconds: self.mtime(), nanoseconds: self.mtime_nsec() as u32 }
    }
    fn changed_at(&self) -> FileTime {
        FileTime { seconds: self.ctime(), nanoseconds: self.ctime_nsec() as u32 }
    }
}
