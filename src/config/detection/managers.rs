//! What a project takes from the folders above it, up to its repository's top: package managers and wrappers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base::manifests::{Locks, NODE_LOCKS, PYTHON_LOCKS, folders_above};

use super::discover;
use super::folder::Folder;

/// Remembers the folders that projects have in common.
#[derive(Default)]
pub struct FoldersAbove {
    exists: HashMap<PathBuf, bool>,
    folders: HashMap<PathBuf, Rc<Folder>>,
    consulted: Vec<PathBuf>,
}

impl FoldersAbove {
    /// The files that were looked for since the last time.
    pub fn take_consulted(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.consulted)
    }

    /// The one that the package or its workspace declares, else the one that the nearest lock file names.
    pub fn node_manager(&mut self, folder: &Folder) -> &'static str {
        let declared = declared_node_manager(folder).or_else(|| {
            let outer = self.holding(&folder.path, "package.json");
            let (root, manager) = outer.iter().find_map(|root| Some((root, declared_node_manager(root)?)))?;
            // A package outside the workspace, such as an example, may be installed in its own way.
            let has_lock = NODE_LOCKS.iter().any(|(file, _)| folder.has(file));
            (!has_lock || discover::is_node_member(root, &folder.path)).then_some(manager)
        });
        declared.or_else(|| self.locked(folder, NODE_LOCKS)).unwrap_or("npm")
    }

    /// Where there are several lock files, that of the tool which `pyproject.toml` sets up.
    pub fn python_manager(&mut self, folder: &Folder) -> Option<&'static str> {
        let mut declared = PYTHON_LOCKS.iter().filter(|(_, tool)| !folder.pyproject()["tool"][tool].is_null());
        let with_lock = declared.clone().find(|(file, _)| folder.has(file)).map(|(_, tool)| *tool);
        with_lock.or_else(|| self.locked(folder, PYTHON_LOCKS)).or_else(|| Some(declared.next()?.1))
    }

    /// The package manager that the nearest lock file names.
    fn locked(&mut self, folder: &Folder, locks: &Locks) -> Option<&'static str> {
        if let Some((_, manager)) = locks.iter().find(|(file, _)| folder.has(file)) {
            return Some(manager);
        }
        let mut possible = folders_above(&folder.path)
            .flat_map(|path| locks.iter().map(|(file, manager)| (path.join(file), *manager)));
        // Reloading looks for new lock files anyway, so only the one found counts as consulted.
        let (file, manager) = possible.find(|(file, _)| self.exists(file.clone()))?;
        self.consulted.push(file);
        Some(manager)
    }

    /// The nearest file of this name, in the folder or above it.
    pub fn nearest(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        [folder].into_iter().chain(folders_above(folder)).find(|path| self.has(path, name)).map(|path| path.join(name))
    }

    /// The folders above that have this file, the nearest first.
    pub fn holding(&mut self, folder: &Path, name: &str) -> Vec<Rc<Folder>> {
        let paths: Vec<_> = folders_above(folder).filter(|path| self.has(path, name)).collect();
        let read =
            |path: &Path| self.folders.entry(path.into()).or_insert_with(|| Rc::new(Folder::read(path.into()))).clone();
        paths.into_iter().map(read).collect()
    }

    fn has(&mut self, folder: &Path, name: &str) -> bool {
        self.consulted.push(folder.join(name));
        self.exists(folder.join(name))
    }

    fn exists(&mut self, path: PathBuf) -> bool {
        *self.exists.entry(path).or_insert_with_key(|path| path.exists())
    }
}

fn declared_node_manager(folder: &Folder) -> Option<&'static str> {
    let package = folder.package();
    let named = package["packageManager"].as_str().or(package["devEngines"]["packageManager"]["name"].as_str())?;
    NODE_LOCKS.iter().map(|(_, manager)| *manager).find(|manager| named.trim().split('@').next() == Some(manager))
}
