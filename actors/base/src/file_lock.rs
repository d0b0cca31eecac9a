//! Holding the lock on a file.

use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};

/// A file whose lock ends when this is dropped.
///
/// Closing the file is not enough: a child that is being started holds a copy of the descriptor, and so of the lock.
pub struct FileLock(File);

impl FileLock {
    /// Waits for the exclusive lock.
    pub fn wait(file: File) -> io::Result<Self> {
        loop {
            match file.lock() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                locked => return locked.map(|()| Self(file)),
            }
        }
    }

    /// For a file that the caller has locked.
    pub fn held(file: File) -> Self {
        Self(file)
    }
}

impl Deref for FileLock {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl DerefMut for FileLock {
    fn deref_mut(&mut self) -> &mut File {
        &mut self.0
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
