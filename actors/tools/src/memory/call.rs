//! Which memory project a call means.

use std::ops::Deref;
use std::sync::Arc;

use base::{Error, Result};
use memory::{DefaultProject, Project, Repository, Seen, Store};
use runtime::Call;

use super::arguments::given;

/// Stands for the default project until the first write makes it. No row has this id, so its lists are empty.
pub const NO_PROJECT_YET: &str = "";

#[derive(Clone)]
pub struct MemoryCall {
    pub call: Call,
    pub repository: Arc<Repository>,
}

impl Deref for MemoryCall {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}

impl MemoryCall {
    /// The id of the project that is named, else that of the default one.
    pub fn project_to_read(&self, store: &Store, named: &Option<String>) -> Result<String> {
        match given(named) {
            Some(id) => store.resolve::<Project>(id, None),
            None => Ok(self.default_project()?.find(store)?.unwrap_or_else(|| NO_PROJECT_YET.into())),
        }
    }

    /// The same, making the default project if this is its first write.
    pub fn project_to_write(&self, store: &Store, named: &Option<String>) -> Result<String> {
        match given(named) {
            Some(_) => self.project_to_read(store, named),
            None => self.default_project()?.find_or_create(store),
        }
    }

    /// The project to filter by, or `None` for all. `narrowed` says that the call names one entry or task.
    pub fn project_filter(&self, store: &Store, named: &Option<String>, narrowed: bool) -> Result<Option<String>> {
        match given(named) {
            Some(id) => store.resolve_logged_project(id).map(Some),
            None if narrowed || !self.workspace.is_project => Ok(None),
            None => self.project_to_read(store, &None).map(Some),
        }
    }

    /// The caller's log of the entries that it has been shown.
    pub fn seen(&self) -> Seen<'_> {
        Seen::of(&self.agent, &self.workspace.common_dir)
    }

    /// How the caller gets the history of a record. The compact list has no tool for that.
    pub fn way_to_history(&self, id: &str) -> String {
        match self.compact {
            true => format!("the command `better-mcp call audit-get entity_id={id}`"),
            false => "audit-get with this `entity_id`".into(),
        }
    }

    fn default_project(&self) -> Result<DefaultProject<'_>> {
        if !self.workspace.is_project {
            return Err(Error::invalid("The id of a project is required").hint(match self.compact {
                true => "Start the server in a project's folder, or name one with `--root`.",
                false => {
                    "Pass `project_id` (`id` for project-get); project-list shows them, and project-create adds one."
                }
            }));
        }
        let configured = self.project.memory_project.as_deref();
        Ok(configured.map_or(DefaultProject::BoundTo(&self.repository), DefaultProject::Configured))
    }
}
