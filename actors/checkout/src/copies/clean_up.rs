//! Removing copies that are old, that have outlived their checkout, or that take too much room.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use base::home::Home;
use base::os::files::free_bytes;
use base::os::{FileFacts, FileKind, Stat};

use super::files::{entries, remove};
use super::pool::{Record, Slot, pool_of, pools, slots};
use crate::disk_budget;

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);
const BLOCK_BYTES: u64 = 4096;

/// Cleans all pools under the home. Copies that are in use stay.
pub fn clean_up(home: &Home) {
    let mut kept = Vec::new();
    for (name, _) in entries(&pools(home)) {
        let pool = pools(home).join(name);
        for (slot, used) in slots(&pool) {
            let original = Record::of(&slot).original;
            let is_orphan = original.is_absolute() && !original.exists();
            if is_orphan || used.elapsed().is_ok_and(|idle| idle > KEPT_FOR) {
                discard(&slot, is_orphan);
            } else if slot.exists() {
                kept.push((used, size(&slot, used), slot));
            }
        }
        _ = fs::remove_dir(pool);
    }
    let in_copies = kept.iter().map(|(_, bytes, _)| bytes).sum();
    let allowed = disk_budget::for_copies(in_copies, journal_bytes(home), free_bytes(home.path()).ok());
    for slot in beyond(allowed, kept) {
        discard(&slot, false);
    }
}

/// Removes a checkout's copies that are not in use.
pub fn remove_copies(home: &Home, top: &Path) {
    slots(&pool_of(home, top)).iter().for_each(|(slot, _)| discard(slot, false));
}

/// Whether a copy like this one could be kept beside the others.
pub fn has_room_for_another(home: &Home, copy: &Path) -> bool {
    bytes_in(copy) <= disk_budget::for_copies(0, journal_bytes(home), free_bytes(home.path()).ok()) / 2
}

/// The slots that must go for the rest to fit, given when each was used and its size.
fn beyond(allowed: u64, mut slots: Vec<(SystemTime, u64, PathBuf)>) -> Vec<PathBuf> {
    slots.sort_by_key(|(used, ..)| std::cmp::Reverse(*used));
    let (mut room, mut too_many) = (allowed, Vec::new());
    for (_, bytes, slot) in slots {
        if bytes <= room {
            room -= bytes;
        } else {
            too_many.push(slot);
        }
    }
    too_many
}

/// The lock file goes only with the checkout, since another server may be about to lock it.
fn discard(folder: &Path, with_lock: bool) {
    let Ok(Some(_locked)) = Slot::try_take(folder) else { return };
    // Without its index, a copy that is half removed is not taken for a whole one.
    for (name, _) in entries(folder) {
        _ = remove(&folder.join(name).join(".git/index"));
    }
    if let Err(error) = remove(folder) {
        return tracing::warn!("Cannot remove the copy {}: {error}", folder.display());
    }
    _ = fs::remove_file(folder.with_extension("size"));
    if with_lock {
        _ = fs::remove_file(folder.with_extension("lock"));
    }
}

/// It is measured only if it has been used since the last time.
fn size(slot: &Path, used: SystemTime) -> u64 {
    let note = slot.with_extension("size");
    let is_current = note.metadata().and_then(|note| note.modified()).is_ok_and(|measured| measured > used);
    if is_current && let Some(noted) = fs::read_to_string(&note).ok().and_then(|text| text.parse().ok()) {
        return noted;
    }
    let bytes = bytes_in(slot);
    _ = fs::write(&note, bytes.to_string());
    bytes
}

/// A file with several names counts in equal parts for each.
fn bytes_in(path: &Path) -> u64 {
    match Stat::of_entry(path) {
        Ok(stat) if stat.kind() == FileKind::Folder => {
            BLOCK_BYTES + entries(path).iter().map(|(name, _)| bytes_in(&path.join(name))).sum::<u64>()
        }
        Ok(stat) => stat.size().next_multiple_of(BLOCK_BYTES) / stat.links().max(1),
        Err(_) => 0,
    }
}

fn journal_bytes(home: &Home) -> u64 {
    let workspaces = home.workspace_dir(Path::new("/")).with_file_name("");
    let parts = |(name, _)| ["journal.db", "journal-contents"].map(|part| workspaces.join(&name).join(part));
    entries(&workspaces).into_iter().flat_map(parts).map(|part| bytes_in(&part)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copies_that_were_used_last_stay() {
        let slot = |used, bytes, name: &str| (SystemTime::UNIX_EPOCH + Duration::from_secs(used), bytes, name.into());
        let slots = vec![slot(1, 40, "old"), slot(3, 50, "new"), slot(4, 500, "huge"), slot(2, 40, "middle")];
        assert_eq!(beyond(100, slots), ["huge", "old"].map(PathBuf::from));
    }
}
