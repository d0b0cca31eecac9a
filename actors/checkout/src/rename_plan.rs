//! The note that lets the next server finish a change of many files whose renames a kill has cut short.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use base::os::{Stat, as_path, bytes_of, entries, exact};
use base::stamps::Stamp;

/// For each file: its temporary's path, its own, and the stamps of both. A null byte ends each of the three.
const PLAN: &str = "renames";

/// Call it once every temporary is whole, under the write lock and the recorder's.
pub fn note(state_dir: &Path, temporaries: &[PathBuf], paths: &[&Path]) -> io::Result<()> {
    let mut plan = Vec::new();
    for (temporary, path) in temporaries.iter().zip(paths) {
        let stamps = format!("{} {}", stamp(temporary), stamp(path));
        for field in [bytes_of(temporary), bytes_of(path), stamps.as_bytes()] {
            plan.extend(field.iter().chain(&[0]));
        }
    }
    fs::write(state_dir.join(PLAN), plan)
}

pub fn forget(state_dir: &Path) {
    _ = fs::remove_file(state_dir.join(PLAN));
}

/// Makes the renames that are left of a plan that was begun. Either of the two locks shows that its server is gone.
///
/// It makes none if one of the files has changed since, as when a person has taken back the part that was done.
pub fn finish(state_dir: &Path) {
    let Ok(plan) = fs::read(state_dir.join(PLAN)) else { return };
    for (temporary, path) in left_of(&plan).unwrap_or_default() {
        if let Err(error) = rename(temporary, path) {
            tracing::warn!("Cannot finish the change of {}: {error}", path.display());
        }
    }
    forget(state_dir);
}

fn left_of(plan: &[u8]) -> Option<Vec<(&Path, &Path)>> {
    let fields = Vec::from_iter(plan.split(|byte| *byte == 0));
    let (files, mut left) = (fields.as_chunks::<3>().0, Vec::new());
    for [temporary, path, stamps] in files {
        let (temporary, path) = (as_path(temporary), as_path(path));
        let (new, old) = str::from_utf8(stamps).ok()?.split_once(' ')?;
        if stamp(temporary) == new && stamp(path) == old {
            left.push((temporary, path));
        } else if stamp(path) != new {
            return None;
        }
    }
    (left.len() < files.len()).then_some(left)
}

fn stamp(path: &Path) -> String {
    Stat::of_entry(path).map_or_default(|stat| Stamp::ignoring_renames(&stat).0.to_string())
}

fn rename(temporary: &Path, path: &Path) -> io::Result<()> {
    let (folder, name) = exact::split(path)?;
    let folder = exact::open_dir(folder)?;
    entries::rename(&folder, exact::split(temporary)?.1, &folder, name)
}
