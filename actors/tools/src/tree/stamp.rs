//! Telling from its metadata whether a file has changed.

use std::path::Path;
use std::time::SystemTime;

use base::stamps::ChangeTime;
use rustix::fs::{FileType, Stat};
use xxhash_rust::xxh3::xxh3_64;

/// A hash of what a change alters. It holds the change time, which no program can set back.
/// For a folder it holds only identity and rights, not what happens inside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp(pub u64);

impl Stamp {
    pub fn of(stat: &Stat) -> Self {
        let parts: [i128; 4] = match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => [stat.st_ino.into(), stat.st_mode.into(), stat.st_uid.into(), stat.st_gid.into()],
            _ => {
                let modified = nanoseconds(stat.st_mtime, stat.st_mtime_nsec);
                [stat.st_ino.into(), stat.st_size.into(), modified, nanoseconds(stat.st_ctime, stat.st_ctime_nsec)]
            }
        };
        Self(xxh3_64(parts.map(i128::to_le_bytes).as_flattened()))
    }

    pub fn at(path: &Path) -> Option<Self> {
        rustix::fs::stat(path).ok().map(|stat| Self::of(&stat))
    }
}

/// Whether a file changed so shortly before `now` that the next write may leave its stamp as it is.
pub(super) fn is_recent(stat: &Stat, now: SystemTime) -> bool {
    FileType::from_raw_mode(stat.st_mode) != FileType::Directory
        && !ChangeTime::of(&base::os::Stat(*stat)).is_before(now)
}

fn nanoseconds(seconds: impl Into<i128>, fraction: impl Into<i128>) -> i128 {
    seconds.into() * 1_000_000_000 + fraction.into()
}
