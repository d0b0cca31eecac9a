//! Tasks and claims.

use base::Result;
use memory::tasks::{self, Fields};
use memory::{Entry, Priority, Project, Store, Task, TaskStatus};
use runtime::agent::Audience;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::answer::{Answer, Body, Changed, Created, Done, done, window};
use crate::memory::arguments::{Paging, Prose, Seconds, Sent, Shape, Text, given};
use crate::memory::call::MemoryCall;
use crate::memory::operation::{Access, Operation};

const DEFAULT_TTL: usize = 900;

/// Add a task to the shared list.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
    project_id: Option<String>,
    title: Text,
    description: Option<Prose>,
    priority: Option<Priority>,
    sdd_entry_id: Option<String>,
}

impl Operation for Create {
    const NAME: &str = "task-create";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Created>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let fields = Fields {
            title: Some(&self.title),
            description: Some(self.description.as_deref()),
            status: None,
            priority: self.priority,
            entry_id: Some(given(&self.sdd_entry_id)),
        };
        let id = tasks::create(store, call.project_to_write(store, &self.project_id)?, fields)?;
        done(Created { id, message: format!("Task \"{}\" created", &*self.title) })
    }
}

/// List tasks and who holds them.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    project_id: Option<String>,
    sdd_entry_id: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Tasks {
    count: usize,
    tasks: Vec<Task>,
}

impl Body for Tasks {}

impl Operation for List {
    const NAME: &str = "task-list";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Tasks>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let (project, entry) = (call.project_to_read(store, &self.project_id)?, given(&self.sdd_entry_id));
        if let Some(entry) = entry {
            store.require::<Entry>(entry, Some(&project))?;
        }
        let shape = Shape::default();
        let slice =
            store.tasks::<Task>(&project, entry, self.paging.narrow(window(shape, Tasks::default(), call.budget)))?;
        Ok(Answer::list(shape, slice, |task| &task.id, |tasks| Tasks { count: tasks.len(), tasks }))
    }
}

/// Set a task's status.
#[derive(Deserialize, JsonSchema)]
pub struct Update {
    id: Text,
    status: TaskStatus,
}

impl Operation for Update {
    const NAME: &str = "task-update";
    const ACCESS: Access = Access::Changes;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let task: Task = store.get(&self.id, None)?;
        if let Some(claim) = tasks::claim_of_another(&task, &call.agent) {
            call.notice(format!("The task was {claim}. Tell that agent, which may still be working on it."));
        }
        let fields = Fields { status: Some(self.status), ..Fields::default() };
        let task = tasks::update(store, task, fields, &call.server.vault().known().everywhere)?;
        done(Changed { message: format!("Task {} updated to {}", task.id, task.status.name()) })
    }
}

/// Take a task, or the most urgent free one, for ttl seconds (900). Claim it again to renew.
#[derive(Deserialize, JsonSchema)]
pub struct Claim {
    task_id: Option<String>,
    project_id: Option<String>,
    ttl: Option<Seconds>,
    // The call path takes it out. It is here to be listed on a private server too.
    #[serde(rename = "agent")]
    _agent: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Claimed {
    /// Null when no task is free.
    task: Option<Task>,
}

impl Operation for Claim {
    const NAME: &str = "task-claim";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Claimed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        call.agent.check_known()?;
        let (agent, seconds) = (&call.agent, self.ttl.map_or(DEFAULT_TTL, |ttl| ttl.0));
        let project = || call.project_to_read(store, &self.project_id);
        let task = match given(&self.task_id) {
            Some(id) => {
                let named = given(&self.project_id).map(|_| project()).transpose()?;
                Some(tasks::claim(store, store.get(id, named.as_deref())?, agent, seconds)?)
            }
            None => tasks::claim_next(store, &project()?, agent, seconds)?,
        };
        done(Claimed { task })
    }
}

/// Change the fields of a task that are sent; null clears one.
#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    project_id: Text,
    id: Text,
    #[serde(default)]
    status: Sent<TaskStatus>,
    #[serde(default)]
    title: Sent<Text>,
    #[serde(default)]
    description: Sent<Option<Prose>>,
    #[serde(default)]
    priority: Sent<Priority>,
    #[serde(default)]
    sdd_entry_id: Sent<Option<String>>,
}

impl Operation for Edit {
    const NAME: &str = "task-edit";
    const ACCESS: Access = Access::Edits;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        store.require::<Project>(&self.project_id, None)?;
        let fields = Fields {
            title: self.title.0.as_deref(),
            description: self.description.0.as_ref().map(Option::as_deref),
            status: self.status.0,
            priority: self.priority.0,
            entry_id: self.sdd_entry_id.0.as_ref().map(given),
        };
        let task = store.get(&self.id, Some(&self.project_id))?;
        tasks::update(store, task, fields, &call.server.vault().known().everywhere)?;
        done(Changed { message: "Task updated".into() })
    }
}

/// Delete a task of a memory project.
#[derive(Deserialize, JsonSchema)]
pub struct Remove {
    project_id: Text,
    id: Text,
}

impl Operation for Remove {
    const NAME: &str = "task-remove";
    const ACCESS: Access = Access::Changes;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        store.require::<Project>(&self.project_id, None)?;
        store.delete_task(&self.id, &self.project_id)?;
        done(Changed { message: "Task deleted".into() })
    }
}
