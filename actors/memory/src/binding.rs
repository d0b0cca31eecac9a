//! Which memory project is meant when none is named.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use base::Result;
use base::os::FileFacts;
use base::repository::{GitDirs, main_checkout_of, top_of};

use crate::records::unknown_id;
use crate::store::Store;

pub enum DefaultProject<'a> {
    /// `tools.memory.project`: a name or an id.
    Configured(&'a str),
    BoundTo(&'a Repository),
}

impl DefaultProject<'_> {
    /// Its id, unless nothing has been saved to it yet.
    pub fn find(&self, store: &Store) -> Result<Option<String>> {
        match *self {
            Self::BoundTo(repository) => {
                binding_keys(repository.locate()).find_map(|key| store.bound_project(&key).transpose()).transpose()
            }
            Self::Configured(setting) => {
                match store.project_called(setting)? {
                    None if uuid::Uuid::try_parse(setting).is_ok() => Err(unknown_id("Project", setting)
                        .hint("Correct tools.memory.project; project-list shows the ids.")),
                    found => Ok(found),
                }
            }
        }
    }

    pub fn find_or_create(&self, store: &Store) -> Result<String> {
        let found = self.find(store)?;
        let folder = match *self {
            Self::Configured(name) => return found.map_or_else(|| store.add_project(name, None), Ok),
            Self::BoundTo(repository) => repository.locate(),
        };
        let create = || {
            let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
            store.add_project(&name, Some(&format!("The memory of {}", folder.display())))
        };
        let id = found.map_or_else(create, Ok)?;
        binding_keys(folder).try_for_each(|key| store.bind(&key, &id))?;
        Ok(id)
    }
}

/// The repository whose memory a project of a workspace shares.
pub struct Repository {
    workspace: PathBuf,
    project: PathBuf,
    folder: OnceLock<PathBuf>,
}

impl Repository {
    /// Takes the two roots, and looks at nothing yet.
    pub fn of(workspace: &Path, project: &Path) -> Self {
        Self { workspace: workspace.into(), project: project.into(), folder: OnceLock::new() }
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
}

/// What a repository is known by: its path, which a new clone can take over, and then its folder's inode and time of
/// birth, which a move keeps.
fn binding_keys(repository: &Path) -> impl Iterator<Item = String> {
    let identity = std::iter::once_with(|| {
        let folder = repository.metadata().ok()?;
        let born = folder.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|born| !born.is_zero())?;
        Some(format!("folder {} of {}", folder.id().inode, born.as_nanos()))
    });
    std::iter::once(repository.to_string_lossy().into()).chain(identity.flatten())
}

/// The folder that all worktrees of the repository around `folder` have in common. For a usual repository this is
/// its first checkout, so that `git init` in a workspace keeps its memory.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let top = top_of(folder)?;
    let common = GitDirs::of(top).common.canonicalize().ok()?;
    Some(main_checkout_of(&common).into())
}
