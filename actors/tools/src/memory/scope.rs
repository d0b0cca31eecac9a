//! What a call implies: which memory project it means, and how large its reply may be.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::UNIX_EPOCH;

use base::repository::{GitDirs, main_checkout_of, top_of};
use base::secrets::{Hidden, Secrets};
use base::{Error, Result};
use runtime::Call;

use super::arguments::{Format, Shape, given};
use super::records::{Noun, Project};
use super::store::Store;
use super::window::Window;

/// Stands for the bound project until the first write makes it. No row has this id, so its lists are empty.
pub const UNMADE: &str = "";
/// What a result needs beside its items.
const FRAME_CHARS: usize = 450;

/// The folder that a project's memory is bound to, found on first use.
pub type Repository = Arc<OnceLock<PathBuf>>;

pub struct Scope {
    pub call: Call,
    pub repository: Repository,
}

impl Scope {
    pub fn stands_alone(&self) -> bool {
        !self.call.workspace.is_project
    }

    /// Gives a field new text, if any was sent. The caller saw the field masked, so its secrets are put back.
    pub fn revise(&self, name: &str, field: &mut String, sent: Option<String>) -> Result<()> {
        let Some(sent) = sent else { return Ok(()) };
        let known = self.call.server.vault().known();
        let hidden = Hidden::new(field.as_bytes(), &Secrets::default(), &known.everywhere);
        let restored = hidden.restore(sent.into_bytes(), name)?;
        *field = String::from_utf8_lossy(&restored).into_owned();
        Ok(())
    }

    /// The id of the project to read: the one named, else the bound one.
    pub fn project(&self, store: &Store, named: &Option<String>) -> Result<String> {
        match given(named) {
            Some(id) => store.require::<Project>(id, Noun::PROJECT).map(|()| id.into()),
            None if self.stands_alone() => Err(Error::invalid("The id of a project is required").hint(
                "Pass `project_id` (`id` for project-get); project-list shows them, and project-create adds one.",
            )),
            None => Ok(self.bound(store)?.unwrap_or_else(|| UNMADE.into())),
        }
    }

    /// Like [`Self::project`], making the bound project if this is its first write.
    pub fn project_to_write(&self, store: &Store, named: &Option<String>) -> Result<String> {
        let mut id = self.project(store, named)?;
        if given(named).is_some() {
            return Ok(id);
        }
        if let Some(name) = &self.call.project.memory_project {
            return if id == UNMADE { store.add_project(name, None) } else { Ok(id) };
        }
        let repository = self.repository();
        if id == UNMADE {
            let name = repository.file_name().unwrap_or(repository.as_os_str()).to_string_lossy();
            id = store.add_project(&name, Some(&format!("The memory of {}", repository.display())))?;
        }
        binding_keys(repository).try_for_each(|key| store.bind(&key, &id))?;
        Ok(id)
    }

    /// The project to filter by, or `None` for all. `narrowed` says that the call names one entry or task.
    pub fn filter(&self, store: &Store, named: &Option<String>, narrowed: bool) -> Result<Option<String>> {
        match given(named) {
            Some(id) => Ok(Some(id.into())),
            None if narrowed || self.stands_alone() => Ok(None),
            None => self.project(store, &None).map(Some),
        }
    }

    /// The whole of a list, as far as the reply budget goes.
    pub fn window(&self, shape: Shape) -> Window<'static> {
        let room = self.call.budget.saturating_sub(FRAME_CHARS);
        // Items are measured as JSON, and TOON's indentation can take more.
        Window::within(if shape.format() == Format::Toon { room / 5 * 4 } else { room })
    }

    fn bound(&self, store: &Store) -> Result<Option<String>> {
        let Some(setting) = &self.call.project.memory_project else {
            return binding_keys(self.repository()).find_map(|key| store.bound_project(&key).transpose()).transpose();
        };
        match store.project_called(setting)? {
            None if uuid::Uuid::try_parse(setting).is_ok() => {
                Err(Noun::PROJECT.not_found(setting).hint("Correct tools.memory.project; project-list shows the ids."))
            }
            found => Ok(found),
        }
    }

    fn repository(&self) -> &Path {
        self.repository.get_or_init(|| {
            let (workspace, project) = (&self.call.workspace.root, &self.call.project.root);
            let own = || main_checkout(project);
            let shared = if project.starts_with(workspace) { main_checkout(workspace) } else { own() };
            shared.or_else(own).unwrap_or_else(|| workspace.clone())
        })
    }
}

/// What a repository is known by: its path, which a new clone can take over, and then its folder's inode and time of
/// birth, which a move keeps.
fn binding_keys(repository: &Path) -> impl Iterator<Item = String> {
    let identity = std::iter::once_with(|| {
        let folder = repository.metadata().ok()?;
        let born = folder.created().ok()?.duration_since(UNIX_EPOCH).ok().filter(|born| !born.is_zero())?;
        Some(format!("folder {} of {}", folder.ino(), born.as_nanos()))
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
