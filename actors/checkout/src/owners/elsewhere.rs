//! Whether a command of another server is running, whose changes this one could take for its own command's.
//!
//! Each command holds a shared lock on its server's file. Both functions are for the holder of the recorder's lock.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use base::home::create_private_dir;

/// It holds until the file is closed.
pub fn announce_command(state_dir: &Path) -> Option<File> {
    let path = own_file(state_dir);
    let open = || File::options().append(true).create(true).open(&path).ok();
    let file = open().or_else(|| create_private_dir(path.parent()?).ok().and_then(|()| open()))?;
    file.lock_shared().ok().map(|()| file)
}

pub fn is_command_running(state_dir: &Path) -> bool {
    let own = own_file(state_dir);
    let files = own.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let mut is_any_held = false;
    for path in files.map(|file| file.path()).filter(|path| *path != own) {
        if File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            // Its server runs no command, and makes the file anew for the next.
            _ = fs::remove_file(path);
        } else {
            is_any_held = true;
        }
    }
    is_any_held
}

fn own_file(state_dir: &Path) -> PathBuf {
    state_dir.join("commands").join(std::process::id().to_string())
}
