//! Git's `index.lock`, held so that a killed server leaves no lasting obstacle to the next.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::error::Context;
use base::os::{FileFacts, FileId};
use base::{Error, Result};

/// Tells our lock from git's. Its holder also locks the file, until it ends in whatever way.
const MARK: &[u8] = b"better-mcp is updating the index.\n";
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);

pub struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    pub fn take(git_dir: &Path) -> Result<Self> {
        let (path, began) = (git_dir.join("index.lock"), Instant::now());
        loop {
            match Self::create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.context(format_args!("Cannot create {}", path.display())),
            }
            if let Some(file) = abandoned(&path) {
                return Ok(Self { path, file });
            }
            if began.elapsed() > PATIENCE {
                return Err(Error::conflict(format!("Another git process holds {}", path.display()))
                    .hint("Retry. If no git process is running, the file is stale and can be deleted."));
            }
            std::thread::sleep(POLL);
        }
    }

    fn create(path: &Path) -> io::Result<Self> {
        let mut lock = Self { file: File::create_new(path)?, path: path.into() };
        // Where files cannot be locked, it stays unmarked and is never taken over.
        if lock.file.try_lock().is_ok() {
            lock.file.write_all(MARK)?;
        }
        Ok(lock)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// The lock at `path`, if a server that has died left it.
fn abandoned(path: &Path) -> Option<File> {
    let (mut file, mut start) = (File::open(path).ok()?, [0; MARK.len()]);
    file.read_exact(&mut start).ok()?;
    // Its holder may have removed it since it was opened.
    (start == MARK && file.try_lock().is_ok() && FileId::at(path) == Some(file.metadata().ok()?.id())).then_some(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lock_of_a_dead_server_is_taken_over() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("index.lock");
        for content in [&b""[..], &[b'x'; 100]] {
            fs::write(&path, content).unwrap();
            assert!(abandoned(&path).is_none());
        }
        fs::write(&path, MARK).unwrap();
        let lock = Lock::take(folder.path()).unwrap();
        assert!(abandoned(&path).is_none());
        drop(lock);
        assert!(!path.exists());
    }
}
