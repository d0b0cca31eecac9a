//! Tasks, and the claims through which a team of agents works off one list.

use base::author::Author;
use base::secrets::Secrets;
use base::{Error, Result};
use jiff::SignedDuration;

use crate::entries::revise;
use crate::records::{Priority, Task, TaskStatus, iso_time, new_id};
use crate::store::Store;

/// A century. A longer claim is cut to it, which keeps its end a date.
const LONGEST_CLAIM_SECONDS: usize = 100 * 365 * 24 * 3600;

/// The fields to set. One that is `None` stays as it is, and `Some(None)` clears one.
#[derive(Default)]
pub struct Fields<'a> {
    pub title: Option<&'a str>,
    pub description: Option<Option<&'a str>>,
    pub status: Option<TaskStatus>,
    pub priority: Option<Priority>,
    pub entry_id: Option<Option<&'a str>>,
}

/// Returns its id. It starts as pending.
pub fn create(store: &Store, project_id: String, fields: Fields) -> Result<String> {
    let task = Task {
        id: new_id(),
        project_id,
        sdd_entry_id: fields.entry_id.flatten().map(String::from),
        title: fields.title.unwrap_or_default().into(),
        description: fields.description.flatten().map(String::from),
        status: TaskStatus::Pending,
        priority: fields.priority.unwrap_or(Priority::Medium),
        created_at: store.now().into(),
        updated_at: store.now().into(),
        claimed_by: None,
        claim_expires_at: None,
        claimant_id: None,
    };
    store.add_task(&task)?;
    Ok(task.id)
}

/// `masked` are the secrets that were masked when the task was read.
pub fn update(store: &Store, old: Task, fields: Fields, masked: &Secrets) -> Result<Task> {
    let (mut title, mut text) = (old.title.clone(), old.description.clone().unwrap_or_default());
    revise("title", &mut title, fields.title, masked)?;
    revise("description", &mut text, fields.description.flatten(), masked)?;
    store.update_task(old, |task| {
        task.title = title;
        task.status = fields.status.unwrap_or(task.status);
        task.priority = fields.priority.unwrap_or(task.priority);
        if let Some(description) = fields.description {
            task.description = description.and(Some(text));
        }
        if let Some(entry) = fields.entry_id {
            task.sdd_entry_id = entry.map(String::from);
        }
    })
}

/// Gives a task to `agent`, or renews its claim.
pub fn claim(store: &Store, task: Task, agent: &Author, seconds: usize) -> Result<Task> {
    let length = SignedDuration::from_secs(seconds.min(LONGEST_CLAIM_SECONDS) as i64);
    store.update_task(claimable(task, agent)?, |task| {
        task.status = TaskStatus::InProgress;
        task.claimed_by = Some(agent.name.clone());
        task.claimant_id = Some(agent.id.0.to_string());
        task.claim_expires_at = Some(iso_time(store.time() + length));
    })
}

/// Claims the oldest of the most urgent tasks that nobody holds.
pub fn claim_next(store: &Store, project: &str, agent: &Author, seconds: usize) -> Result<Option<Task>> {
    store.next_task(project)?.map(|task| claim(store, task, agent, seconds)).transpose()
}

/// Who holds the task and until when, in words, unless that is `agent` or nobody.
pub fn claim_of_another(task: &Task, agent: &Author) -> Option<String> {
    // An agent that names itself has that name as its id.
    let is_holder = [&task.claimant_id, &task.claimed_by].into_iter().flatten().any(|holder| *holder == *agent.id.0);
    let (holder, expiry) = task.claimed_by.as_ref().zip(task.claim_expires_at.as_ref()).filter(|_| !is_holder)?;
    Some(format!("claimed by {holder} until {expiry}"))
}

fn claimable(task: Task, agent: &Author) -> Result<Task> {
    let obstacle = match (task.status, claim_of_another(&task, agent)) {
        (TaskStatus::Completed | TaskStatus::Cancelled, _) => task.status.name().into(),
        (_, Some(claim)) => claim,
        (_, None) => return Ok(task),
    };
    Err(Error::conflict(format!("Task {} is {obstacle}", task.id))
        .hint("Leave out task_id to take the next free task."))
}
