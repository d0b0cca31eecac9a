//! Projects, and classifications.

use base::{Error, Result};
use memory::{Classifiable, Classification, EntryFilter, Project, ProjectStatus, Store, Window, tags};
use runtime::agent::Audience;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::answer::{Answer, Body, Changed, Created, Done, done, window};
use crate::memory::arguments::{Paging, Prose, Sent, Shape, Text};
use crate::memory::call::{MemoryCall, NO_PROJECT_YET};
use crate::memory::envelope::{Packed, Packer};
use crate::memory::operation::{Access, Operation};
use crate::memory::views::{ViewedEntry, ViewedTask, shares, viewed_entries};

const MAX_COMPACT_ITEMS: usize = 200;

/// Create a separate memory project.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
    name: Text,
    description: Option<Prose>,
}

impl Operation for Create {
    const NAME: &str = "project-create";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Created>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let id = store.add_project(&self.name, self.description.as_deref())?;
        done(Created { id, message: format!("Project \"{}\" created", &*self.name) })
    }
}

/// List memory projects.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Projects {
    projects: Vec<Project>,
}

impl Body for Projects {}

impl Operation for List {
    const NAME: &str = "project-list";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Projects>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let shape = Shape::default();
        let slice = store.projects(self.paging.narrow(window(shape, Projects::default(), call.budget)))?;
        Ok(Answer::list(shape, slice, |project| &project.id, |projects| Projects { projects }))
    }
}

/// Get a memory project with its entries and tasks.
#[derive(Deserialize, JsonSchema)]
pub struct Get {
    id: Option<String>,
    #[serde(flatten)]
    shape: Shape,
    entry_limit: Option<usize>,
    task_limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct ProjectContents {
    project: Project,
    entries: Vec<ViewedEntry>,
    tasks: Vec<ViewedTask>,
    classifications: Vec<Classification>,
}

impl Body for ProjectContents {
    fn pack(&self, packer: Packer) -> Option<Packed> {
        let data = Value::from_iter([
            ("p", packer.one(&self.project)),
            ("es", packer.all(&self.entries)),
            ("ts", packer.all(&self.tasks)),
            ("cs", packer.all(&self.classifications)),
        ]);
        Some(Packed { kind: "project_compact", data, count: self.entries.len() + self.tasks.len() })
    }
}

impl Operation for Get {
    const NAME: &str = "project-get";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<ProjectContents>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let id = &call.project_to_read(store, &self.id)?;
        if id == NO_PROJECT_YET {
            return Err(Error::not_found("Project not found: nothing is saved for this workspace yet")
                .hint("The first entry-create or task-create makes it."));
        }
        let (entries, tasks, classifications) = Default::default();
        let empty = ProjectContents { project: store.get(id, None)?, entries, tasks, classifications };
        let whole = window(self.shape, &empty, call.budget);
        let first = |limit: Option<usize>| Window {
            max_items: limit.filter(|_| self.shape.is_compact()).map(|limit| limit.min(MAX_COMPACT_ITEMS)),
            ..whole
        };
        let filter = EntryFilter::Project { id, section: None };
        let mut entries = viewed_entries(store, &filter, self.shape, first(self.entry_limit))?;
        let mut tasks = if self.shape.is_compact() {
            store.tasks(id, None, first(self.task_limit))?.map(ViewedTask::Compact)
        } else {
            store.tasks(id, None, whole)?.map(ViewedTask::Full)
        };
        let mut tags = store.classifications(Classifiable::Project, id, whole)?;

        let [for_entries, for_tasks, for_tags] = shares(whole.room, [entries.used, tasks.used, tags.used]);
        entries.fit(for_entries);
        tasks.fit(for_tasks);
        tags.fit(for_tags);
        call.seen().note(store, entries.items.iter().map(|entry| entry.shown(false)))?;
        let cut = entries.cut.max(tasks.cut).max(tags.cut);
        let body = ProjectContents { entries: entries.items, tasks: tasks.items, classifications: tags.items, ..empty };
        Ok(Answer::new(self.shape, body)
            .explaining(cut, || "Page through entry-get and task-list for the rest.".into()))
    }
}

/// Change the fields of a memory project that are sent.
#[derive(Deserialize, JsonSchema)]
pub struct Update {
    id: Text,
    #[serde(default)]
    name: Sent<Text>,
    #[serde(default)]
    description: Sent<Option<Prose>>,
    #[serde(default)]
    status: Sent<ProjectStatus>,
}

impl Operation for Update {
    const NAME: &str = "project-update";
    const ACCESS: Access = Access::Edits;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let old: Project = store.get(&self.id, None)?;
        store.update_project(&Project {
            name: self.name.0.as_deref().map_or(old.name, String::from),
            description: self.description.0.as_ref().map_or(old.description, |new| new.as_deref().map(String::from)),
            status: self.status.0.unwrap_or(old.status),
            ..old
        })?;
        done(Changed { message: "Project updated".into() })
    }
}

/// Delete a memory project with its entries and tasks.
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    id: Text,
}

impl Operation for Delete {
    const NAME: &str = "project-delete";
    const ACCESS: Access = Access::Changes;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        store.delete_project(&store.resolve::<Project>(&self.id, None)?)?;
        done(Changed { message: "Project deleted".into() })
    }
}

/// Tag a memory project, an entry or a task.
#[derive(Deserialize, JsonSchema)]
pub struct Classify {
    classifiable_type: Classifiable,
    classifiable_id: Text,
    tag: Text,
    #[schemars(range(min = 0, max = 1))]
    confidence: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Classified {
    classification: Classification,
}

impl Operation for Classify {
    const NAME: &str = "memory-classify";
    const ACCESS: Access = Access::Adds;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Classified>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let classification =
            tags::add(store, self.classifiable_type, &self.classifiable_id, &self.tag, self.confidence)?;
        done(Classified { classification })
    }
}
