//! A folder of small files, one for each key, whose times say when something last happened. All processes share it.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::os::files::{create_private_folders, private_options};

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);
/// About one new mark in this many clears the old ones away.
const SWEEPS_APART: u128 = 64;

pub struct Marks(pub PathBuf);

impl Marks {
    pub fn path(&self, key: &str) -> PathBuf {
        self.0.join(format!("{:032x}", hash(key)))
    }

    /// Opens the mark for writing. A missing one is made.
    pub fn open(&self, key: &str) -> io::Result<File> {
        self.open_with(key, private_options().write(true))
    }

    /// Opens the mark for reading and appending. A missing one is made.
    pub fn open_log(&self, key: &str) -> io::Result<File> {
        self.open_with(key, private_options().read(true).append(true))
    }

    fn open_with(&self, key: &str, options: &mut OpenOptions) -> io::Result<File> {
        let mut open = |create| options.create(create).open(self.path(key));
        open(false).or_else(|_| {
            create_private_folders(&self.0)?;
            if hash(key).is_multiple_of(SWEEPS_APART) {
                self.sweep()?;
            }
            open(true)
        })
    }

    fn sweep(&self) -> io::Result<()> {
        for entry in self.0.read_dir()?.flatten() {
            if entry.metadata().is_ok_and(|metadata| age(&metadata) > KEPT_FOR) {
                _ = std::fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

/// How long ago the file was written. After the clock was set back, that is no time at all.
pub(crate) fn age(metadata: &std::fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

fn hash(key: &str) -> u128 {
    xxhash_rust::xxh3::xxh3_128(key.as_bytes())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn new_marks_clear_old_ones_away() {
        let folder = tempfile::tempdir().unwrap();
        let marks = Marks(folder.path().join("marks"));
        marks.open("old").unwrap().set_modified(SystemTime::now() - 2 * KEPT_FOR).unwrap();
        marks.open("recent").unwrap();
        (0..500).for_each(|key| drop(marks.open(&key.to_string()).unwrap()));
        assert!(!marks.path("old").exists() && marks.path("recent").exists());
    }
}
