//! Where the index of a checkout is saved: `indexes/<key>/` under `BETTER_MCP_HOME`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base::home::{create_private_dir, path_key};
use base::os::{as_path, bytes_of};

use super::shard::Shard;

const ALL: &str = "indexes";
/// Holds the checkout's path, and is locked by the server that writes the shard.
const CHECKOUT: &str = "checkout";
const SHARD: &str = "shard";
const UNFINISHED: &str = "shard.part";

#[derive(Clone)]
pub(super) struct Cache {
    folder: PathBuf,
    root: PathBuf,
}

impl Cache {
    pub fn new(home: &Path, root: &Path) -> Self {
        Self { folder: home.join(ALL).join(path_key(root)), root: root.into() }
    }

    pub fn load(&self) -> Option<Shard> {
        Shard::open(File::open(self.folder.join(SHARD)).ok()?)
    }

    /// Waits for any other server that is writing, and keeps others waiting while the file is open.
    pub fn lock(&self) -> io::Result<File> {
        create_private_dir(&self.folder).map_err(io::Error::other)?;
        let mut lock = File::options().create(true).write(true).truncate(false).open(self.folder.join(CHECKOUT))?;
        lock.lock()?;
        lock.write_all(bytes_of(&self.root))?;
        Ok(lock)
    }

    /// Replaces the saved shard, under the lock. A checksum guards it, so it needs no sync.
    pub fn save(&self, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Shard> {
        let path = self.folder.join(UNFINISHED);
        let file = File::options().create(true).read(true).write(true).truncate(true).open(&path)?;
        let saved = write(&file).and_then(|()| std::fs::rename(&path, self.folder.join(SHARD)));
        saved.inspect_err(|_| _ = std::fs::remove_file(&path))?;
        opened(file)
    }

    /// A shard with no name, which goes when the server does.
    pub fn temporary(&self, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Shard> {
        create_private_dir(&self.folder).map_err(io::Error::other)?;
        let file = tempfile::tempfile_in(&self.folder)?;
        write(&file)?;
        opened(file)
    }
}

fn opened(file: File) -> io::Result<Shard> {
    Shard::open(file).ok_or_else(|| io::Error::other("cannot map the new index"))
}

/// Removes the caches of checkouts that are gone, and what servers that were killed left half written.
pub(super) fn sweep(home: &Path) {
    for folder in std::fs::read_dir(home.join(ALL)).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Ok(lock) = File::open(folder.join(CHECKOUT)) else { continue };
        if lock.try_lock().is_ok() {
            let root = std::fs::read(folder.join(CHECKOUT)).unwrap_or_default();
            _ = match as_path(&root).try_exists() {
                Ok(false) if !root.is_empty() => std::fs::remove_dir_all(&folder),
                _ => std::fs::remove_file(folder.join(UNFINISHED)),
            };
        }
    }
}
