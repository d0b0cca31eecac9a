//! Telling from its metadata whether a file has changed.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use crate::os::{FileFacts, FileKind, FileTime, Stat};

/// A hash of what any change of a file alters, including the change time, which no program can set back.
/// The search index stores these numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp(pub u64);

impl Stamp {
    /// That of a folder changes with its entries.
    pub fn of(file: &impl FileFacts) -> Self {
        Self::with_change_time(file, file.changed_at())
    }

    /// Follows a link. `None` if nothing is there.
    pub fn at(path: &Path) -> Option<Self> {
        Stat::at(path).ok().map(|stat| Self::of(&stat))
    }

    /// Like [`Stamp::of`], but for a folder it covers only identity and rights, not what happens inside.
    pub fn ignoring_entries(file: &impl FileFacts) -> Self {
        match file.kind() {
            FileKind::Folder => {
                Self::hash([file.id().inode.into(), file.mode().into(), file.owner().into(), file.group().into()])
            }
            _ => Self::of(file),
        }
    }

    /// Leaves out the change time, which renaming and deleting alter too. It misses a write that sets the time back.
    pub fn ignoring_renames(file: &impl FileFacts) -> Self {
        Self::with_change_time(file, FileTime::default())
    }

    fn with_change_time(file: &impl FileFacts, changed: FileTime) -> Self {
        let modified = file.modified_at();
        Self::hash([file.id().inode.into(), file.size().into(), modified.as_nanoseconds(), changed.as_nanoseconds()])
    }

    fn hash(parts: [i128; 4]) -> Self {
        Self(xxh3_64(parts.map(i128::to_le_bytes).as_flattened()))
    }
}

/// When a file's content, rights or names last changed.
#[derive(Clone, Copy, PartialEq)]
pub struct ChangeTime(Duration);

impl ChangeTime {
    pub fn of(file: &impl FileFacts) -> Self {
        let changed = file.changed_at();
        Self(Duration::new(changed.seconds.try_into().unwrap_or(0), changed.nanoseconds))
    }

    /// How long the clock of the file's file system may stand still: two changes within it can leave one time.
    pub fn tick(self) -> Duration {
        if self.0.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) }
    }

    /// Whether the change surely came before `moment`, so that any after it leaves another stamp.
    pub fn is_before(self, moment: SystemTime) -> bool {
        self.0 + self.tick() < moment.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

/// Whether a file changed so shortly before `now` that the next write may leave its stamp as it is. A folder never has,
/// as [`Stamp::ignoring_entries`] sees it.
pub fn is_recent(file: &impl FileFacts, now: SystemTime) -> bool {
    file.kind() != FileKind::Folder && !ChangeTime::of(file).is_before(now)
}

/// The stamps of the files that something was worked out from.
pub struct Stamps {
    files: Vec<(Option<Stamp>, PathBuf)>,
    read_from: SystemTime,
    /// False if a file may have changed while it was being read, which its stamp would not show.
    are_reliable: bool,
}

impl Stamps {
    /// Stamps files that were, or will be, read no earlier than `read_from`.
    pub fn take(paths: impl IntoIterator<Item = PathBuf>, read_from: SystemTime) -> Self {
        let mut stamps = Self { files: Vec::new(), read_from, are_reliable: true };
        paths.into_iter().for_each(|path| stamps.add(path));
        stamps
    }

    pub fn add(&mut self, path: PathBuf) {
        let stat = Stat::at(&path).ok();
        self.are_reliable &= stat.is_none_or(|stat| ChangeTime::of(&stat).is_before(self.read_from));
        self.files.push((stat.as_ref().map(Stamp::of), path));
    }

    /// How many `stat` calls [`Stamps::hold`] makes at most.
    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// For stamps taken after the reading, which found these files: a file that has gone since leaves no time behind.
    pub fn expecting(mut self, found: &[PathBuf]) -> Self {
        self.are_reliable &= found.iter().all(|path| path.symlink_metadata().is_ok());
        self
    }

    /// Whether the files are surely as they were read.
    pub fn hold(&self) -> bool {
        self.are_reliable && self.files.iter().all(|(stamp, path)| Stamp::at(path) == *stamp)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_source_gives_one_stamp_until_the_file_changes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let of_folder = || Stamp::ignoring_entries(&Stat::at(folder.path()).unwrap());
        let empty_folder = of_folder();
        std::fs::write(&path, "a").unwrap();
        let first = Stamp::at(&path);
        assert_eq!(first, Some(Stamp::of(&path.metadata().unwrap())));
        std::fs::write(&path, "ab").unwrap();
        assert_ne!(Stamp::at(&path), first);
        assert_eq!(of_folder(), empty_folder);
    }
}
