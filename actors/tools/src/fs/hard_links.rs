//! Finds the secret names that a file with several hard links has.
//!
//! Only a walk can find a file's other names. Making or renaming a link sets the file's change time, so one walk
//! answers for every file that has not changed since.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use base::settings::Workspace;
use base::stamps::ChangeTime;
use parking_lot::Mutex;
use rustix::fs::{FileType, Stat};

use super::Door;

/// Large, and without secrets of the user's.
const UNWALKED: [&str; 2] = [".git", "node_modules"];
/// How long a walk answers for files dated in the future, as those of a mount with a fast clock are.
const SKEWED_TRUST: Duration = Duration::from_secs(1);

/// One for each set of rules in use.
static SURVEYS: Mutex<Vec<Arc<Survey>>> = Mutex::new(Vec::new());
/// Held during a walk, so that callers who come together share it.
static WALKING: Mutex<()> = Mutex::new(());

struct Survey {
    workspace: Weak<Workspace>,
    /// The project whose own rules it follows, unless those are the defaults.
    rules_of: Option<PathBuf>,
    begun: SystemTime,
    ended: SystemTime,
    /// The files with a secret name and several links, by inode.
    names: HashMap<u64, Vec<PathBuf>>,
}

/// The names of the file at `path` that are secret unless committed. None if it has one link.
pub(super) fn secret_names(door: &Door, path: &Path) -> Vec<PathBuf> {
    let Some(file) = linked_file(path) else { return Vec::new() };
    let known = || {
        let survey = SURVEYS.lock().iter().find(|survey| survey.is_for(door)).cloned()?;
        survey.covers(&file).then(|| survey.names_of(&file))?
    };
    known().unwrap_or_else(|| {
        let _turn = WALKING.lock();
        known().unwrap_or_else(|| {
            let survey = Arc::new(Survey::take(door));
            let mut surveys = SURVEYS.lock();
            surveys.retain(|old| old.workspace.strong_count() > 0 && !old.is_for(door));
            surveys.push(survey.clone());
            survey.candidates(&file).iter().filter(|name| is_name_of(name, &file) != Some(false)).cloned().collect()
        })
    })
}

fn linked_file(path: &Path) -> Option<Stat> {
    let stat = rustix::fs::lstat(path).ok()?;
    (stat.st_nlink > 1 && FileType::from_raw_mode(stat.st_mode).is_file()).then_some(stat)
}

/// `None` where the path no longer has that inode, as after the move of a folder.
fn is_name_of(path: &Path, file: &Stat) -> Option<bool> {
    linked_file(path).filter(|found| found.st_ino == file.st_ino).map(|found| found.st_dev == file.st_dev)
}

fn rules_of(door: &Door) -> Option<&PathBuf> {
    door.project.files.secrets.as_ref().map(|_| &door.project.root)
}

impl Survey {
    fn take(door: &Door) -> Self {
        let (begun, mut names) = (SystemTime::now(), HashMap::<_, Vec<_>>::new());
        let mut note = |path: PathBuf| {
            if let Some(file) = door.has_secret_name(&path).then(|| linked_file(&path)).flatten() {
                names.entry(file.st_ino).or_default().push(path);
            }
        };
        door.project.files.secret_configs.iter().cloned().for_each(&mut note);
        let mut folders = roots(&door.workspace);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let path = entry.path();
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    note(path);
                } else if !UNWALKED.iter().any(|name| path.ends_with(name))
                    && !door.workspace.private_folders().contains(&&*path)
                {
                    folders.push(path);
                }
            }
        }
        let (workspace, rules_of) = (Arc::downgrade(&door.workspace), rules_of(door).cloned());
        Self { workspace, rules_of, begun, ended: SystemTime::now(), names }
    }

    fn is_for(&self, door: &Door) -> bool {
        self.workspace.as_ptr() == Arc::as_ptr(&door.workspace) && self.rules_of.as_ref() == rules_of(door)
    }

    fn covers(&self, file: &Stat) -> bool {
        let (changed, now) = (ChangeTime::of(&base::os::Stat(*file)), SystemTime::now());
        let is_skewed = || !changed.is_before(now + 2 * changed.tick());
        changed.is_before(self.begun) || (is_skewed() && now < self.ended + SKEWED_TRUST)
    }

    fn candidates(&self, file: &Stat) -> &[PathBuf] {
        self.names.get(&file.st_ino).map_or(&[], Vec::as_slice)
    }

    /// `None` if one of them has moved.
    fn names_of(&self, file: &Stat) -> Option<Vec<PathBuf>> {
        let mut names = Vec::new();
        for name in self.candidates(file) {
            names.extend(is_name_of(name, file)?.then(|| name.clone()));
        }
        Some(names)
    }
}

/// All that any project reaches, with no folder twice.
fn roots(workspace: &Workspace) -> Vec<PathBuf> {
    let reached = workspace.projects.iter().flat_map(|project| {
        project.files.allowed_paths.iter().chain(&project.files.directories).chain([&project.root])
    });
    let mut roots: Vec<_> = reached.chain([&workspace.root]).cloned().collect();
    roots.sort();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    roots
}
