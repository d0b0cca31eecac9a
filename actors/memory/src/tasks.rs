//! Tasks, and the claims through which a team of agents works off one list.

use base::author::Author;
use base::error::clip;
use base::secrets::Secrets;
use base::{Error, Result};
use jiff::SignedDuration;

use crate::cycles;
use crate::entries::revise;
use crate::records::{Entry, Note, Priority, Task, TaskStatus, iso_time, new_id};
use crate::store::Store;

/// A century. A longer claim is cut to it, which keeps its end a date.
const LONGEST_CLAIM_SECONDS: usize = 100 * 365 * 24 * 3600;
const MOST_BLOCKERS: usize = 500;
const MOST_NOTE_CHARS: usize = 10_000;
/// Of all the notes of one task.
const MOST_NOTES_BYTES: usize = 1_000_000;
const TASKS_NAMED: usize = 3;

/// The fields to set. One that is `None` stays as it is, and `Some(None)` clears one.
#[derive(Default, PartialEq)]
pub struct Fields<'a> {
    pub title: Option<&'a str>,
    pub description: Option<Option<&'a str>>,
    pub status: Option<TaskStatus>,
    pub priority: Option<Priority>,
    pub entry_id: Option<Option<&'a str>>,
    pub blocked_by: Option<&'a [String]>,
    /// Is added to the task's notes.
    pub note: Option<&'a str>,
}

/// Returns its id. It starts as pending.
pub fn create(store: &Store, project_id: String, fields: Fields) -> Result<String> {
    let task = Task {
        id: new_id(),
        sdd_entry_id: store.resolve_in::<Entry>(fields.entry_id.flatten(), &project_id)?,
        blocked_by: resolve_blockers(store, fields.blocked_by.unwrap_or_default(), &project_id)?,
        project_id,
        title: fields.title.unwrap_or_default().into(),
        description: fields.description.flatten().map(String::from),
        status: TaskStatus::Pending,
        priority: fields.priority.unwrap_or(Priority::Medium),
        created_at: store.now().into(),
        updated_at: store.now().into(),
        claimed_by: None,
        claim_expires_at: None,
        claimant_id: None,
        notes: Vec::new(),
    };
    store.add_task(&task)?;
    if !task.blocked_by.is_empty() {
        cycles::check_task(store, &task.id)?;
    }
    Ok(task.id)
}

/// `masked` are the secrets that were masked when the task was read.
pub fn update(store: &Store, old: Task, fields: Fields, masked: &Secrets) -> Result<Task> {
    let (mut title, mut text) = (old.title.clone(), old.description.clone().unwrap_or_default());
    revise("title", &mut title, fields.title, masked)?;
    revise("description", &mut text, fields.description.flatten(), masked)?;
    let entry = fields.entry_id.map(|id| store.resolve_in::<Entry>(id, &old.project_id)).transpose()?;
    let blockers = fields.blocked_by.map(|ids| resolve_blockers(store, ids, &old.project_id)).transpose()?;
    let note = fields.note.map(|text| note(store, &old, text)).transpose()?;
    let waits_anew = entry.as_ref().is_some_and(|entry| entry.is_some() && *entry != old.sdd_entry_id)
        || blockers.iter().flatten().any(|blocker| !old.blocked_by.contains(blocker));
    let new = store.update_task(old, |task| {
        task.title = title;
        task.status = fields.status.unwrap_or(task.status);
        task.priority = fields.priority.unwrap_or(task.priority);
        if let Some(description) = fields.description {
            task.description = description.and(Some(text));
        }
        if let Some(entry) = entry {
            task.sdd_entry_id = entry;
        }
        if let Some(blockers) = blockers {
            task.blocked_by = blockers;
        }
        task.notes.extend(note);
    })?;
    if waits_anew {
        cycles::check_task(store, &new.id)?;
    }
    Ok(new)
}

/// The whole ids, each once.
fn resolve_blockers(store: &Store, ids: &[String], project: &str) -> Result<Vec<String>> {
    if ids.len() > MOST_BLOCKERS {
        return Err(Error::invalid(format!("`blocked_by` holds more than {MOST_BLOCKERS} ids"))
            .hint("Give those tasks an entry, and make this task's entry depend on it."));
    }
    let mut blockers = Vec::new();
    for id in ids {
        let id = store.resolve::<Task>(id, Some(project)).map_err(|error| error.hint("It is in `blocked_by`."))?;
        if !blockers.contains(&id) {
            blockers.push(id);
        }
    }
    Ok(blockers)
}

fn note(store: &Store, task: &Task, text: &str) -> Result<Note> {
    let problem = if text.chars().nth(MOST_NOTE_CHARS).is_some() {
        format!("`note` is over {MOST_NOTE_CHARS} characters")
    } else if task.notes.iter().map(|note| note.text.len()).sum::<usize>() + text.len() > MOST_NOTES_BYTES {
        format!("The task's notes would be over {MOST_NOTES_BYTES} bytes")
    } else {
        return Ok(Note { text: text.into(), agent: store.agent.map(String::from), created_at: store.now().into() });
    };
    Err(Error::invalid(problem).hint("Nothing was changed. Save the text with entry-create."))
}

/// What the task waits for, in words, unless that is nothing.
pub fn describe_wait(store: &Store, task: &Task) -> Result<Option<String>> {
    let awaited = store.awaited(task, TASKS_NAMED + 1)?;
    Ok((!awaited.is_empty()).then(|| format!("{} waits for {}", name(task), names(&awaited))))
}

/// What keeps the project's open tasks from being claimed, in words, unless it has none.
pub fn why_none_is_free(store: &Store, project: &str) -> Result<Option<String>> {
    let (pending, first) = store.pending_tasks(project, TASKS_NAMED)?;
    if pending == 0 {
        let (open, first) = store.open_tasks(project, TASKS_NAMED + 1)?;
        return Ok((open > 0).then(|| format!("No task is pending. In progress: {}.", names(&first))));
    }
    let waits = first.iter().filter_map(|task| describe_wait(store, task).transpose());
    let waits = waits.collect::<Result<Vec<_>>>()?.join("; ");
    Ok(Some(format!("Every pending task ({pending}) must wait: {waits}. Try again later, or name one as task_id.")))
}

fn name(task: &Task) -> String {
    let holder = task.claimed_by.as_ref().map(|holder| format!(", claimed by {holder}")).unwrap_or_default();
    format!("\"{}\" ({:.8}{holder})", clip(&task.title, 60), task.id)
}

fn names(tasks: &[Task]) -> String {
    let more = if tasks.len() > TASKS_NAMED { " and more" } else { "" };
    Vec::from_iter(tasks.iter().take(TASKS_NAMED).map(name)).join(", ") + more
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

/// Claims the oldest of the most urgent tasks that nobody holds, and that wait for none.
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
    let (obstacle, advice) = match claim_of_another(&task, agent) {
        _ if !task.is_open() => (task.status.name().into(), ""),
        Some(claim) => (claim, " If that agent has stopped for good, task-update with status pending frees this one."),
        None => return Ok(task),
    };
    Err(Error::conflict(format!("Task {} is {obstacle}", task.id))
        .hint(format!("Leave out task_id to take the next free task.{advice}")))
}
