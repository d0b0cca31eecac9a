//! Writing tasks, and listing the most urgent.

use base::Result;
use serde_json::{Value, json};

use super::transaction::Store;
use super::values::params;
use crate::records::{Audited, Priority, Task, TaskStatus};

const MOST_URGENT_FIRST: [Priority; 4] = [Priority::Critical, Priority::High, Priority::Medium, Priority::Low];

impl Store<'_> {
    pub(crate) fn add_task(&self, task: &Task) -> Result<()> {
        self.insert(task)?;
        let mut logged = logged_fields(task);
        if !task.blocked_by.is_empty() {
            self.write_blockers(task)?;
            logged["blocked_by"] = json!(task.blocked_by);
        }
        self.log(Audited::Task, &task.id, &task.project_id, None, logged)
    }

    /// Stores what `change` makes of a task. Leaving `in_progress` ends its claim.
    pub(crate) fn update_task(&self, old: Task, change: impl FnOnce(&mut Task)) -> Result<Task> {
        let mut new = Task { updated_at: self.now().into(), ..old.clone() };
        change(&mut new);
        if new.status != TaskStatus::InProgress {
            new.end_claim();
        }
        self.execute(
            "UPDATE tasks SET sdd_entry_id = ?, title = ?, description = ?, status = ?, priority = ?, updated_at = ?,
                 claimed_by = ?, claim_expires_at = ?, claimant_id = ?, blocked_by = ?, notes = ?
             WHERE id = ?",
            params![
                new.sdd_entry_id,
                new.title,
                new.description,
                new.status.name(),
                new.priority.name(),
                new.updated_at,
                new.claimed_by,
                new.claim_expires_at,
                new.claimant_id,
                json!(new.blocked_by).to_string(),
                json!(new.notes).to_string(),
                new.id
            ],
        )?;
        if new.blocked_by != old.blocked_by {
            self.write_blockers(&new)?;
        }
        if new.is_open() != old.is_open() {
            self.recount_those_blocked_by(&new.id)?;
        }
        let (before, after) = logged_change(&old, &new);
        self.log(Audited::Task, &new.id, &new.project_id, Some(before), after)?;
        Ok(new)
    }

    pub fn delete_task(&self, id: &str) -> Result<()> {
        let blocked = "SELECT rowid FROM tasks WHERE id IN (SELECT task_id FROM task_blockers WHERE blocker_id = ?)";
        for task in self.load_all(&format!("{blocked} ORDER BY rowid + 0"), [id])? {
            self.update_task(task, |task| task.blocked_by.retain(|blocker| blocker != id))?;
        }
        self.prepare_deletion(Audited::Task, "tasks", "id", id)?;
        self.execute("DELETE FROM tasks WHERE id = ?", [id])
    }

    /// How many tasks are pending or in progress, and the first `shown` of them.
    pub fn open_tasks(&self, project: &str, shown: usize) -> Result<(usize, Vec<Task>)> {
        let sql = "SELECT count(*) FROM tasks WHERE project_id = ? AND status IN ('pending', 'in_progress')";
        let open = [TaskStatus::InProgress, TaskStatus::Pending];
        Ok((self.count(sql, [project])?, self.most_urgent(project, &open, shown)?))
    }

    /// How many tasks are pending, and the first `shown` of them.
    pub(crate) fn pending_tasks(&self, project: &str, shown: usize) -> Result<(usize, Vec<Task>)> {
        let count = self.count("SELECT count(*) FROM tasks WHERE project_id = ? AND status = 'pending'", [project])?;
        Ok((count, if count > 0 { self.most_urgent(project, &[TaskStatus::Pending], shown)? } else { Vec::new() }))
    }

    fn most_urgent(&self, project: &str, statuses: &[TaskStatus], wanted: usize) -> Result<Vec<Task>> {
        self.load_all(&queue(statuses, "true"), params![project, wanted])
    }
}

/// Selects the key and the entry of the most urgent tasks that meet `condition`, given a project and a number. It makes
/// one look into the index for each priority and status, however long the queue is.
pub(super) fn queue(statuses: &[TaskStatus], condition: &str) -> String {
    let queues = MOST_URGENT_FIRST.iter().flat_map(|priority| statuses.iter().map(move |status| (priority, status)));
    let heads = queues.enumerate().map(|(place, (priority, status))| {
        let (priority, status) = (priority.name(), status.name());
        format!(
            "SELECT rowid, sdd_entry_id, {place}, open_blockers FROM (
                 SELECT rowid, sdd_entry_id, open_blockers FROM tasks
                 WHERE project_id = ?1 AND status = '{status}' AND priority = '{priority}' AND {condition}
                 ORDER BY open_blockers, rowid LIMIT ?2
             ) AS head"
        )
    });
    heads.collect::<Vec<_>>().join(" UNION ALL ") + " ORDER BY 3, 4, 1 LIMIT ?2"
}

fn logged_fields(task: &Task) -> Value {
    json!({"title": task.title, "status": task.status, "priority": task.priority})
}

/// The usual fields before and after, with the others that changed.
fn logged_change(old: &Task, new: &Task) -> (Value, Value) {
    let (mut before, mut after) = (logged_fields(old), logged_fields(new));
    if new.description != old.description {
        (before["description"], after["description"]) = (json!(old.description), json!(new.description));
    }
    if new.blocked_by != old.blocked_by {
        (before["blocked_by"], after["blocked_by"]) = (json!(old.blocked_by), json!(new.blocked_by));
    }
    if let Some(note) = new.notes.get(old.notes.len()) {
        after["note"] = json!(note.text);
    }
    (before, after)
}
