//! Writing tasks, and the queue that claims draw from.

use base::Result;
use serde_json::{Value, json};

use super::transaction::Store;
use super::values::params;
use crate::records::{Audited, Entry, Priority, Task, TaskStatus};

const MOST_URGENT_FIRST: [Priority; 4] = [Priority::Critical, Priority::High, Priority::Medium, Priority::Low];

impl Store<'_> {
    pub(crate) fn add_task(&self, task: &Task) -> Result<()> {
        if let Some(entry) = &task.sdd_entry_id {
            self.require::<Entry>(entry, Some(&task.project_id))?;
        }
        self.insert(task)?;
        self.log(Audited::Task, &task.id, &task.project_id, None, logged_fields(task))
    }

    /// Stores what `change` makes of a task. Leaving `in_progress` ends its claim.
    pub(crate) fn update_task(&self, old: Task, change: impl FnOnce(&mut Task)) -> Result<Task> {
        let mut new = Task { updated_at: self.now().into(), ..old.clone() };
        change(&mut new);
        if new.status != TaskStatus::InProgress {
            new.end_claim();
        }
        if let Some(entry) = new.sdd_entry_id.as_ref().filter(|_| new.sdd_entry_id != old.sdd_entry_id) {
            self.require::<Entry>(entry, Some(&new.project_id))?;
        }
        self.execute(
            "UPDATE tasks SET sdd_entry_id = ?, title = ?, description = ?, status = ?, priority = ?, updated_at = ?,
                 claimed_by = ?, claim_expires_at = ?, claimant_id = ?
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
                new.id
            ],
        )?;
        self.log(Audited::Task, &new.id, &new.project_id, Some(logged_fields(&old)), logged_fields(&new))?;
        Ok(new)
    }

    pub fn delete_task(&self, id: &str, project: &str) -> Result<()> {
        self.require::<Task>(id, Some(project))?;
        self.prepare_deletion(Audited::Task, "tasks", "id", id)?;
        self.execute("DELETE FROM tasks WHERE id = ?", [id])
    }

    /// The oldest of the most urgent tasks that nobody holds.
    pub(crate) fn next_task(&self, project: &str) -> Result<Option<Task>> {
        // Reads already show these as pending, so storing it is no change to log.
        self.execute(
            "UPDATE tasks SET status = 'pending', claimed_by = NULL, claim_expires_at = NULL, claimant_id = NULL
             WHERE project_id = ? AND claim_expires_at <= ?",
            [project, self.now()],
        )?;
        Ok(self.most_urgent(project, &[TaskStatus::Pending], 1)?.pop())
    }

    /// How many tasks are pending or in progress, and the first `shown` of them.
    pub fn open_tasks(&self, project: &str, shown: usize) -> Result<(usize, Vec<Task>)> {
        let sql = "SELECT count(*) FROM tasks WHERE project_id = ? AND status IN ('pending', 'in_progress')";
        let open = [TaskStatus::InProgress, TaskStatus::Pending];
        Ok((self.count(sql, [project])?, self.most_urgent(project, &open, shown)?))
    }

    /// One look into the index for each priority and status, however long the queue is.
    fn most_urgent(&self, project: &str, statuses: &[TaskStatus], wanted: usize) -> Result<Vec<Task>> {
        let queues =
            MOST_URGENT_FIRST.iter().flat_map(|priority| statuses.iter().map(move |status| (priority, status)));
        let heads = queues.enumerate().map(|(place, (priority, status))| {
            let (priority, status) = (priority.name(), status.name());
            format!(
                "SELECT rowid, {place} FROM (SELECT rowid FROM tasks
                     WHERE project_id = ?1 AND status = '{status}' AND priority = '{priority}' ORDER BY rowid LIMIT ?2
                 ) AS head"
            )
        });
        let sql = heads.collect::<Vec<_>>().join(" UNION ALL ") + " ORDER BY 2, 1 LIMIT ?2";
        self.load_all(&sql, params![project, wanted])
    }
}

fn logged_fields(task: &Task) -> Value {
    json!({"title": task.title, "status": task.status, "priority": task.priority})
}
