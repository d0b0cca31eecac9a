//! Tasks and claims.

use base::author::AgentId;
use base::budget::{fit_items, room_beside};
use base::inbox::{Inbox, Notice};
use base::text::Version;
use base::{Error, ErrorKind, Result};
use memory::tasks::{self, Fields};
use memory::{Entry, Priority, Project, Store, Task, TaskStatus};
use runtime::agent::Audience;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::memory::answer::{Answer, Body, Changed, Created, Done, done, window};
use crate::memory::arguments::{Paging, Prose, Seconds, Sent, Shape, Text, given};
use crate::memory::call::MemoryCall;
use crate::memory::operation::{Access, Operation};

const DEFAULT_TTL: usize = 900;

/// Add a task. It waits for the blocked_by ids.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
    project_id: Option<String>,
    title: Text,
    description: Option<Prose>,
    priority: Option<Priority>,
    sdd_entry_id: Option<String>,
    blocked_by: Option<Vec<String>>,
}

impl Operation for Create {
    const NAME: &str = "task-create";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Created>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let fields = Fields {
            title: Some(&self.title),
            description: Some(self.description.as_deref()),
            priority: self.priority,
            entry_id: Some(given(&self.sdd_entry_id)),
            blocked_by: self.blocked_by.as_deref(),
            ..Fields::default()
        };
        let id = tasks::create(store, call.project_to_write(store, &self.project_id)?, fields)?;
        done(Created { id, message: format!("Task \"{}\" created", &*self.title) })
    }
}

/// List tasks and who holds them; with `open`, only unfinished ones.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    project_id: Option<String>,
    sdd_entry_id: Option<String>,
    open: Option<bool>,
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

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = call.project_to_read(store, &self.project_id)?;
        let entry = store.resolve_in::<Entry>(given(&self.sdd_entry_id), &project)?;
        let (entry, shape) = (entry.as_deref(), Shape::default());
        // Finished tasks would fill a model's reply before the first one that matters.
        let is_open_unasked = call.compact && self.open.is_none();
        let hint = is_open_unasked.then_some("These are the open tasks; `open: false` lists all.");
        let window = self.paging.narrow(window(shape, json!({"count": 0, "tasks": [], "hints": hint}), call.budget));
        let slice = match self.open.unwrap_or(call.compact) {
            true => store.tasks_still_open(&project, entry, window)?,
            false => store.tasks(&project, entry, window)?,
        };
        Ok(Answer::list(shape, slice, |task| &task.id, |tasks| Tasks { count: tasks.len(), tasks }).hinting(hint))
    }
}

/// Change a task or add a note. blocked_by replaces.
#[derive(Deserialize, JsonSchema)]
pub struct Update {
    id: Text,
    status: Option<TaskStatus>,
    note: Option<Prose>,
    title: Option<Text>,
    description: Option<Prose>,
    priority: Option<Priority>,
    blocked_by: Option<Vec<String>>,
}

impl Operation for Update {
    const NAME: &str = "task-update";
    const ACCESS: Access = Access::Changes;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let fields = Fields {
            title: self.title.as_deref(),
            description: self.description.as_deref().map(|text| Some(text).filter(|text| !text.is_empty())),
            status: self.status,
            priority: self.priority,
            entry_id: None,
            blocked_by: self.blocked_by.as_deref(),
            note: written(&self.note),
        };
        if fields == Fields::default() {
            return Err(Error::invalid("There is nothing to change")
                .hint("Pass `status`, `note`, `title`, `description`, `priority` or `blocked_by`."));
        }
        let task = update(store, call, store.get(&self.id, None)?, fields)?;
        let status = self.status.map(|status| format!(" to {}", status.name())).unwrap_or_default();
        done(Changed { message: format!("Task {} updated{status}", task.id) })
    }
}

fn update(store: &Store, call: &MemoryCall, old: Task, fields: Fields) -> Result<Task> {
    let new = tasks::update(store, old.clone(), fields, &call.server.vault().known().everywhere)?;
    if let Some(claim) = tasks::claim_of_another(&old, &call.agent) {
        if new.claimed_by.is_some() {
            tell_holder(call, &old, "has changed it or added a note. It is still yours; claim it again to see that");
        } else {
            tell_holder(call, &old, &format!("has set it to {}, which ends your claim", new.status.name()));
            call.notice(format!("The task was {claim}. This ends that claim, and that agent may still be at work."));
        }
    }
    Ok(new)
}

/// It reaches a holder that works in this repository on this machine.
fn tell_holder(call: &MemoryCall, task: &Task, deed: &str) {
    let Some(holder) = task.claimant_id.as_deref().filter(|holder| *holder != &*call.agent.id.0) else { return };
    let who = if call.agent.anonymous { "Someone".into() } else { format!("`{}`", call.agent.name) };
    let notice = Notice { opening: format!("You claimed task {:.8}. {who} {deed}.", task.id), ..Notice::default() };
    let key = format!("task-{}", Version::of(task.id.as_bytes()));
    Inbox::of(&call.workspace, &AgentId(holder.into())).post(&key, &notice);
}

/// A model may send an empty note where it has none.
fn written(note: &Option<Prose>) -> Option<&str> {
    note.as_deref().filter(|text| !text.trim().is_empty())
}

/// Take the next free task, or task_id, for ttl seconds (900); again to renew.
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
    /// Why none is free, unless none is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Operation for Claim {
    const NAME: &str = "task-claim";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Claimed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        // Over REST the name is no field of the body, so its lack is no bad input.
        call.agent.check_known().map_err(|error| Error { kind: ErrorKind::Denied, ..error })?;
        let (agent, seconds) = (&call.agent, self.ttl.map_or(DEFAULT_TTL, |ttl| ttl.0));
        let project = || call.project_to_read(store, &self.project_id);
        let mut task = match given(&self.task_id) {
            Some(id) => {
                let named = given(&self.project_id).map(|_| project()).transpose()?;
                let task = tasks::claim(store, store.get(id, named.as_deref())?, agent, seconds)?;
                tasks::describe_wait(store, &task)?.inspect(|wait| call.notice(format!("It is yours, but {wait}.")));
                task
            }
            None => {
                let project = project()?;
                let Some(task) = tasks::claim_next(store, &project, agent, seconds)? else {
                    return done(Claimed { task: None, message: tasks::why_none_is_free(store, &project)? });
                };
                task
            }
        };
        keep_newest_notes(&mut task, call);
        done(Claimed { task: Some(task), message: None })
    }
}

/// The reply budget would keep the oldest notes, and the newest say where the work stands.
fn keep_newest_notes(task: &mut Task, call: &MemoryCall) {
    let mut notes = std::mem::take(&mut task.notes);
    let (count, room) = (notes.len(), room_beside(&json!({"success": true, "task": task}), call.budget));
    notes.reverse();
    if fit_items(&mut notes, room.max(call.budget / 2)) {
        call.notice(format!(
            "{} older notes did not fit; {} has all.",
            count - notes.len(),
            call.way_to_history(&task.id)
        ));
    }
    task.notes = notes.into_iter().rev().collect();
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
    #[serde(default)]
    blocked_by: Sent<Option<Vec<String>>>,
    note: Option<Prose>,
}

impl Operation for Edit {
    const NAME: &str = "task-edit";
    const ACCESS: Access = Access::Edits;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = store.resolve::<Project>(&self.project_id, None)?;
        let fields = Fields {
            title: self.title.0.as_deref(),
            description: self.description.0.as_ref().map(Option::as_deref),
            status: self.status.0,
            priority: self.priority.0,
            entry_id: self.sdd_entry_id.0.as_ref().map(given),
            blocked_by: self.blocked_by.0.as_ref().map(|ids| ids.as_deref().unwrap_or_default()),
            note: written(&self.note),
        };
        update(store, call, store.get(&self.id, Some(&project))?, fields)?;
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

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = store.resolve::<Project>(&self.project_id, None)?;
        let task: Task = store.get(&self.id, Some(&project))?;
        store.delete_task(&task.id)?;
        tell_holder(call, &task, "has deleted it");
        done(Changed { message: "Task deleted".into() })
    }
}
