//! Tells whether files have changed since something was worked out from them.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::Stat;

pub struct Stamps {
    files: Vec<(Option<Stamp>, PathBuf)>,
    settled: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    size: i64,
    changed: ChangeTime,
}

/// When a file's content, rights or names last changed. No program can set it back.
#[derive(Clone, Copy, PartialEq)]
pub struct ChangeTime(Duration);

impl ChangeTime {
    pub fn of(stat: &Stat) -> Self {
        Self(Duration::new(stat.st_ctime.try_into().unwrap_or(0), stat.st_ctime_nsec.try_into().unwrap_or(0)))
    }

    /// How long the clock of the file's file system may stand still: two changes within it can leave one time.
    pub fn tick(self) -> Duration {
        if self.0.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) }
    }

    /// Whether the change surely came before `moment`, so that any after it leaves another time.
    pub fn is_before(self, moment: SystemTime) -> bool {
        self.0 + self.tick() < moment.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

impl Stamps {
    /// Stamps files that were, or will be, read no earlier than `read_from`.
    pub fn take(paths: impl IntoIterator<Item = PathBuf>, read_from: SystemTime) -> Self {
        let files: Vec<_> = paths.into_iter().map(|path| (Stamp::of(&path), path)).collect();
        let settled = files.iter().filter_map(|(stamp, _)| *stamp).all(|stamp| stamp.changed.is_before(read_from));
        Self { files, settled }
    }

    /// For stamps taken after the reading, which found these files: a file that has gone since leaves no time behind.
    pub fn expecting(mut self, found: &[PathBuf]) -> Self {
        self.settled &= found.iter().all(|path| path.symlink_metadata().is_ok());
        self
    }

    pub fn hold(&self) -> bool {
        self.settled && self.files.iter().all(|(stamp, path)| Stamp::of(path) == *stamp)
    }
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let stat = rustix::fs::stat(path).ok()?;
        Some(Self { inode: stat.st_ino, size: stat.st_size, changed: ChangeTime::of(&stat) })
    }
}
