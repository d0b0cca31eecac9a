//! Finds the secret names that a file with several hard links has.
//!
//! Only a walk can find a file's other names. Making or renaming a link sets the file's change time, so one walk
//! answers for every file that has not changed since.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::files;
use crate::os::{FileFacts, FileKind, Stat};
use crate::settings::{Project, Workspace};
use crate::stamps::ChangeTime;

/// Folders that are large, and hold none of the user's secrets.
const UNWALKED: [&str; 2] = [".git", "node_modules"];
/// How long a walk answers for files dated in the future, as those of a mount with a fast clock are.
const SKEWED_TRUST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct HardLinks {
    /// One for each set of rules in use.
    walks: Mutex<Vec<Arc<Walk>>>,
    /// Held during a walk, so that callers who come together share it.
    walking: Mutex<()>,
}

struct Walk {
    workspace: Weak<Workspace>,
    /// The project whose own rules it follows, unless those are the defaults.
    rules_of: Option<PathBuf>,
    begun: SystemTime,
    ended: SystemTime,
    /// The files with a secret name and several links, by inode.
    names: HashMap<u64, Vec<PathBuf>>,
}

impl HardLinks {
    /// The names of the file at `path` that are secret unless committed. None if it has one link.
    pub fn secret_names(&self, workspace: &Arc<Workspace>, project: &Project, path: &Path) -> Vec<PathBuf> {
        let Some(file) = linked_file(path) else { return Vec::new() };
        let known = || {
            let walk = self.walks.lock().iter().find(|walk| walk.is_for(workspace, project)).cloned()?;
            walk.covers(&file).then(|| walk.names_of(&file))?
        };
        known().unwrap_or_else(|| {
            let _turn = self.walking.lock();
            known().unwrap_or_else(|| {
                let walk = Arc::new(Walk::take(workspace, project));
                let mut walks = self.walks.lock();
                walks.retain(|old| old.workspace.strong_count() > 0 && !old.is_for(workspace, project));
                walks.push(walk.clone());
                walk.candidates(&file).iter().filter(|name| is_name_of(name, &file) != Some(false)).cloned().collect()
            })
        })
    }
}

fn linked_file(path: &Path) -> Option<Stat> {
    let stat = Stat::of_entry(path).ok()?;
    (stat.links() > 1 && stat.kind() == FileKind::File).then_some(stat)
}

/// `None` where the path no longer has that inode, as after the move of a folder.
fn is_name_of(path: &Path, file: &Stat) -> Option<bool> {
    linked_file(path)
        .filter(|found| found.id().inode == file.id().inode)
        .map(|found| found.id().device == file.id().device)
}

fn rules_of(project: &Project) -> Option<&PathBuf> {
    project.files.secrets.as_ref().map(|_| &project.root)
}

impl Walk {
    fn take(workspace: &Arc<Workspace>, project: &Project) -> Self {
        let (begun, mut names) = (SystemTime::now(), HashMap::<_, Vec<_>>::new());
        let mut note = |path: PathBuf| {
            if let Some(file) = files::has_secret_name(workspace, project, &path).then(|| linked_file(&path)).flatten()
            {
                names.entry(file.id().inode).or_default().push(path);
            }
        };
        project.files.secret_configs.iter().cloned().for_each(&mut note);
        let mut folders = roots(workspace);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let path = entry.path();
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    note(path);
                } else if !UNWALKED.iter().any(|name| path.ends_with(name))
                    && !workspace.private_folders().contains(&&*path)
                {
                    folders.push(path);
                }
            }
        }
        let (workspace, rules_of) = (Arc::downgrade(workspace), rules_of(project).cloned());
        Self { workspace, rules_of, begun, ended: SystemTime::now(), names }
    }

    fn is_for(&self, workspace: &Arc<Workspace>, project: &Project) -> bool {
        self.workspace.as_ptr() == Arc::as_ptr(workspace) && self.rules_of.as_ref() == rules_of(project)
    }

    fn covers(&self, file: &Stat) -> bool {
        let (changed, now) = (ChangeTime::of(file), SystemTime::now());
        let is_skewed = || !changed.is_before(now + 2 * changed.tick());
        changed.is_before(self.begun) || (is_skewed() && now < self.ended + SKEWED_TRUST)
    }

    fn candidates(&self, file: &Stat) -> &[PathBuf] {
        self.names.get(&file.id().inode).map_or(&[], Vec::as_slice)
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
