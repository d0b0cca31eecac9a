//! Removing the state of checkouts that are gone.
//!
//! Nothing tells a deleted folder from one on a disk that is unmounted. So a checkout counts as gone only when it is
//! still missing a week after it was first missed, and nothing has used its state meanwhile.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use base::home::{Home, create_private_dir};
use base::os::{bytes_of, into_path, sqlite_file};
use base::settings::Workspace;
use rusqlite::OpenFlags;

use crate::journal::{KEPT_FOR, owning_agents};

/// Holds the checkout's path.
const CHECKOUT: &str = "checkout";
/// As old as the checkout's absence.
const MISSED: &str = "missed";

/// Notes which checkout this workspace's state is for, and looks after that of the others.
pub fn sweep(workspace: &Workspace) {
    let Workspace { home, state_dir, root, .. } = workspace;
    if checkout_named_in(home, state_dir).is_none() && create_private_dir(state_dir).is_ok() {
        note_checkout(home, state_dir, root);
    }
    for folder in state_dir.parent().into_iter().flat_map(entries).filter(|folder| !folder.is_symlink()) {
        let Some(checkout) = checkout_named_in(home, &folder).or_else(|| checkout_in_journal(home, &folder)) else {
            continue;
        };
        if folder == *state_dir || !matches!(checkout.try_exists(), Ok(false)) {
            _ = fs::remove_file(folder.join(MISSED));
        } else if let Err(error) = remove_if_abandoned(&folder) {
            tracing::debug!("Cannot clear up {}: {error}", folder.display());
        }
    }
}

/// Removes the state of a linked worktree that is gone. It waits its week if git still lists the worktree, or if
/// agents had uncommitted work there.
pub fn clear_removed_worktree(workspace: &Workspace) {
    let Some(linked) = &workspace.linked else { return };
    let has_work = !owning_agents(&workspace.state_dir).is_ok_and(|owners| owners.is_empty());
    if linked.is_forgotten() && !has_work {
        _ = fs::remove_dir_all(&workspace.state_dir);
    }
}

fn checkout_named_in(home: &Home, folder: &Path) -> Option<PathBuf> {
    Some(into_path(fs::read(folder.join(CHECKOUT)).ok()?)).filter(|checkout| home.workspace_dir(checkout) == folder)
}

/// Finds the checkout above a path, by the name of its state's folder.
fn note_checkout(home: &Home, folder: &Path, inside: &Path) -> Option<PathBuf> {
    let checkout = inside.ancestors().find(|checkout| home.workspace_dir(checkout) == folder)?;
    fs::write(folder.join(CHECKOUT), bytes_of(checkout)).ok().map(|()| checkout.into())
}

/// For state that names no checkout. It is only read, since an older server may be using it.
fn checkout_in_journal(home: &Home, folder: &Path) -> Option<PathBuf> {
    let journal = sqlite_file::open(&folder.join("journal.db"), OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    let mut paths = journal.prepare("SELECT path FROM changes LIMIT 100").ok()?;
    let mut paths = paths.query_map([], |row| row.get(0).map(into_path)).ok()?.flatten();
    paths.find_map(|path| note_checkout(home, folder, &path))
}

fn remove_if_abandoned(folder: &Path) -> io::Result<()> {
    let modified = |path: &Path| path.symlink_metadata()?.modified();
    let is_held = |path: &Path| {
        path.extension() == Some("lock".as_ref()) && File::open(path).is_ok_and(|lock| lock.try_lock_shared().is_err())
    };
    let is_used_since = |time| entries(folder).any(|path| modified(&path).is_ok_and(|used| used > time));
    let Some(missed) = modified(&folder.join(MISSED)).ok().filter(|missed| !is_used_since(*missed)) else {
        return fs::write(folder.join(MISSED), "The checkout is missing. This folder is removed if it stays so.\n");
    };
    if !missed.elapsed().is_ok_and(|absence| absence > KEPT_FOR) || entries(folder).any(|path| is_held(&path)) {
        return Ok(());
    }
    // The notes go last, so that a later sweep can finish the job.
    for path in entries(folder).filter(|path| !path.ends_with(CHECKOUT) && !path.ends_with(MISSED)) {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
    }
    fs::remove_dir_all(folder)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
