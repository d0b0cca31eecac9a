//! Tasks, and the claims through which a team of agents works off one list.

use base::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use runtime::agent::{Agent, Audience};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::answer::{Answer, Body, Changed, Created, Done, done};
use crate::memory::arguments::{Paging, Prose, Seconds, Sent, Shape, Text, given, owned};
use crate::memory::operation::{Access, Operation};
use crate::memory::records::{Entry, Noun, Priority, Project, Task, TaskStatus, new_id, stamp};
use crate::memory::scope::Scope;
use crate::memory::store::Store;

const DEFAULT_TTL: usize = 900;
/// A century. A longer claim is cut to it, which keeps its end a date.
const LONGEST_TTL: usize = 100 * 365 * 24 * 3600;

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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let task = Task {
            id: new_id(),
            project_id: scope.project_to_write(store, &self.project_id)?,
            sdd_entry_id: given(&self.sdd_entry_id).map(str::to_owned),
            title: self.title.to_string(),
            description: owned(&self.description),
            status: TaskStatus::Pending,
            priority: self.priority.unwrap_or(Priority::Medium),
            created_at: store.now().into(),
            updated_at: store.now().into(),
            claimed_by: None,
            claim_expires_at: None,
            claimant_id: None,
        };
        store.add_task(&task)?;
        done(Created { id: task.id, message: format!("Task \"{}\" created", task.title) })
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

#[derive(Serialize, JsonSchema)]
pub struct Tasks {
    count: usize,
    tasks: Vec<Task>,
}

impl Body for Tasks {}

impl Operation for List {
    const NAME: &str = "task-list";
    const ACCESS: Access = Access::Reads;
    type Reply = Answer<Tasks>;

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let (project, entry) = (scope.project(store, &self.project_id)?, given(&self.sdd_entry_id));
        if let Some(entry) = entry {
            store.require_in::<Entry>(entry, &project)?;
        }
        let shape = Shape::default();
        let slice = store.tasks::<Task>(&project, entry, scope.window(shape).paged(&self.paging))?;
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let task: Task = store.get(&self.id, None)?;
        if let Some(claim) = claim_of_another(&task, &scope.call.agent) {
            scope.call.notice(format!("The task was {claim}. Tell that agent, which may still be working on it."));
        }
        let task = store.update_task(task, |task| task.status = self.status)?;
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let agent = scope.call.identity()?;
        let task = match given(&self.task_id) {
            Some(id) => {
                let project = given(&self.project_id).map(|_| scope.project(store, &self.project_id)).transpose()?;
                Some(claimable(store.get(id, project.as_deref())?, agent)?)
            }
            None => store.next_task(&scope.project(store, &self.project_id)?)?,
        };
        let ttl = SignedDuration::from_secs(self.ttl.map_or(DEFAULT_TTL, |ttl| ttl.0).min(LONGEST_TTL) as i64);
        let take = |task: &mut Task| {
            task.status = TaskStatus::InProgress;
            task.claimed_by = Some(agent.name.clone());
            task.claimant_id = Some(agent.id.0.to_string());
            task.claim_expires_at = Some(stamp(Timestamp::now() + ttl));
        };
        done(Claimed { task: task.map(|task| store.update_task(task, take)).transpose()? })
    }
}

fn claim_of_another(task: &Task, agent: &Agent) -> Option<String> {
    // An agent that names itself has that name as its id.
    let is_holder = [&task.claimant_id, &task.claimed_by].into_iter().flatten().any(|holder| *holder == *agent.id.0);
    let (holder, expiry) = task.claimed_by.as_ref().zip(task.claim_expires_at.as_ref()).filter(|_| !is_holder)?;
    Some(format!("claimed by {holder} until {expiry}"))
}

fn claimable(task: Task, agent: &Agent) -> Result<Task> {
    let obstacle = match (task.status, claim_of_another(&task, agent)) {
        (TaskStatus::Completed | TaskStatus::Cancelled, _) => task.status.name().into(),
        (_, Some(claim)) => claim,
        (_, None) => return Ok(task),
    };
    Err(Error::conflict(format!("Task {} is {obstacle}", task.id))
        .hint("Leave out task_id to take the next free task."))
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        store.require::<Project>(&self.project_id, Noun::PROJECT)?;
        let old: Task = store.get(&self.id, Some(&self.project_id))?;
        let (mut title, mut text) = (old.title.clone(), old.description.clone().unwrap_or_default());
        scope.revise("title", &mut title, owned(&self.title.0))?;
        scope.revise("description", &mut text, self.description.0.as_ref().and_then(owned))?;
        store.update_task(old, |task| {
            task.status = self.status.0.unwrap_or(task.status);
            task.priority = self.priority.0.unwrap_or(task.priority);
            task.title = title;
            if let Some(description) = &self.description.0 {
                task.description = description.is_some().then_some(text);
            }
            if let Some(entry) = &self.sdd_entry_id.0 {
                task.sdd_entry_id = given(entry).map(str::to_owned);
            }
        })?;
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

    fn run(&self, store: &Store, _: &Scope) -> Result<Self::Reply> {
        store.require::<Project>(&self.project_id, Noun::PROJECT)?;
        store.delete_task(&self.id, &self.project_id)?;
        done(Changed { message: "Task deleted".into() })
    }
}
