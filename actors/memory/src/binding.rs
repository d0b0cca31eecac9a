//! Which memory project is meant when none is named.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use base::Result;
use base::os::FileFacts;
use base::repository::{GitDirs, main_checkout_of, top_of};

use crate::clones::{self, Upstream};
use crate::records::unknown_id;
use crate::store::Store;

/// How far a clone of a folder is followed back to where that folder came from.
const MOST_LOCAL_CLONES: usize = 4;

pub enum DefaultProject<'a> {
    /// `tools.memory.project`: a name or an id.
    Configured(&'a str),
    BoundTo(&'a Repository),
}

impl DefaultProject<'_> {
    /// Its id, unless nothing has been saved to it yet.
    pub fn find(&self, store: &Store) -> Result<Option<String>> {
        match *self {
            Self::BoundTo(repository) => first_bound(store, repository.keys(store.is_shared())),
            Self::Configured(setting) => match store.project_called(setting)? {
                None if uuid::Uuid::try_parse(setting).is_ok() => Err(unknown_id("Project", setting)
                    .hint("Correct tools.memory.project; `better-mcp call project-list` shows the ids.")),
                found => Ok(found),
            },
        }
    }

    pub fn find_or_create(&self, store: &Store) -> Result<String> {
        let found = self.find(store)?;
        let repository = match *self {
            Self::Configured(name) => return found.map_or_else(|| store.add_project(name, None), Ok),
            Self::BoundTo(repository) => repository,
        };
        let folder = repository.locate();
        let create = || {
            let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
            store.add_project(&name, Some(&format!("The memory of {}", folder.display())))
        };
        let id = found.map_or_else(create, Ok)?;
        repository.keys(store.is_shared()).try_for_each(|key| store.bind(&key, &id))?;
        Ok(id)
    }
}

/// After a copy between SQLite and PostgreSQL, which know a repository by different keys, lets `here` and this
/// machine's other repositories find their projects again.
pub fn carry_bindings(store: &Store, here: &Repository) -> Result<()> {
    let folders = store.bound_repositories()?.into_iter().map(PathBuf::from);
    let folders = folders.filter(|folder| folder.is_absolute() && folder.is_dir());
    let others: Vec<_> = folders.map(|folder| Repository::of(&folder, &folder)).collect();
    for repository in [here].into_iter().chain(&others) {
        if let Some(project) = first_bound(store, repository.keys(false).chain(repository.keys(true)))? {
            repository.keys(store.is_shared()).try_for_each(|key| store.bind(&key, &project))?;
        }
    }
    Ok(())
}

fn first_bound(store: &Store, mut keys: impl Iterator<Item = String>) -> Result<Option<String>> {
    keys.find_map(|key| store.bound_project(&key).transpose()).transpose()
}

/// The repository whose memory a project of a workspace shares.
pub struct Repository {
    workspace: PathBuf,
    project: PathBuf,
    folder: OnceLock<PathBuf>,
    first_commit: OnceLock<String>,
}

impl Repository {
    /// Takes the two roots, and looks at nothing yet.
    pub fn of(workspace: &Path, project: &Path) -> Self {
        Self {
            workspace: workspace.into(),
            project: project.into(),
            folder: OnceLock::new(),
            first_commit: OnceLock::new(),
        }
    }

    pub fn is_located(&self) -> bool {
        self.folder.get().is_some()
    }

    /// Its folder. The first call blocks.
    pub fn locate(&self) -> &Path {
        self.folder.get_or_init(|| {
            let workspace = Some(&self.workspace).filter(|workspace| self.project.starts_with(workspace));
            let mut folders = workspace.into_iter().chain([&self.project]);
            folders.find_map(|folder| main_checkout(folder)).unwrap_or_else(|| self.workspace.clone())
        })
    }

    /// The first call that finds one blocks, for as long as reading the history takes.
    pub fn first_commit(&self) -> Option<&String> {
        self.first_commit.get().or_else(|| {
            let found = clones::first_commit(self.locate())?;
            Some(self.first_commit.get_or_init(|| found))
        })
    }

    /// What it is known by, the surest first. On one machine that is its path, which a new clone can take over, and
    /// then its folder's identity. Among machines a path says nothing.
    fn keys(&self, among_machines: bool) -> Box<dyn Iterator<Item = String> + '_> {
        let folder = self.locate();
        let path = std::iter::once_with(|| folder.to_string_lossy().into_owned());
        if !among_machines {
            return Box::new(path.chain(std::iter::once_with(|| identity(folder)).flatten()));
        }
        let upstreams: Vec<_> = std::iter::successors(clones::upstream(folder), |upstream| match upstream {
            Upstream::Folder(folder) => clones::upstream(folder),
            Upstream::Remote(_) => None,
        })
        .take(MOST_LOCAL_CLONES)
        .collect();
        let mut keys = Vec::from_iter(upstreams.into_iter().rev().filter_map(|upstream| match upstream {
            Upstream::Folder(folder) => identity(main_checkout_of(&folder)),
            Upstream::Remote(key) => Some(key),
        }));
        keys.extend(self.first_commit().cloned().into_iter().chain(identity(folder)));
        if keys.is_empty() { Box::new(path) } else { Box::new(keys.into_iter()) }
    }
}

/// A folder's inode and time of birth, which a move keeps.
fn identity(folder: &Path) -> Option<String> {
    let folder = folder.metadata().ok()?;
    let born = folder.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|born| !born.is_zero())?;
    Some(format!("folder {} of {}", folder.id().inode, born.as_nanos()))
}

/// The folder that all worktrees of the repository around `folder` have in common. For a usual repository this is
/// its first checkout, so that `git init` in a workspace keeps its memory.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let top = top_of(folder)?;
    let common = GitDirs::of(top).common.canonicalize().ok()?;
    Some(main_checkout_of(&common).into())
}
