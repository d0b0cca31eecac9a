//! Files in the state folder that servers lock to take turns.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

use base::Result;
use base::error::Context;
use base::file_lock::FileLock;
use base::home::create_private_dir;

/// Waits for the lock.
pub fn locked_file(state_dir: &Path, name: &str) -> Result<FileLock> {
    FileLock::wait(lock_file(state_dir, name)?).context(cannot_lock(&state_dir.join(name)))
}

/// Opens the file, and leaves the locking to the caller.
pub fn lock_file(state_dir: &Path, name: &str) -> Result<File> {
    let path = state_dir.join(name);
    let open = || OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path);
    let opened = match open() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => create_private_dir(state_dir).map(|()| open())?,
        opened => opened,
    };
    opened.context(cannot_lock(&path))
}

fn cannot_lock(path: &Path) -> String {
    format!("Cannot lock {} (under BETTER_MCP_HOME)", path.display())
}
