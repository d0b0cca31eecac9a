//! Which tasks wait for which, and the queue of those that wait for none.
//!
//! A task waits for its open blockers, and for the open tasks of every entry that its own entry depends on, however
//! indirectly. `tasks.open_blockers` counts the first kind, so that the queue's index passes over them.

use base::Result;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::tasks::queue;
use super::transaction::Store;
use super::values::params;
use crate::records::{Task, TaskStatus};

const RECOUNT: &str = "
    UPDATE tasks SET open_blockers = (
        SELECT count(*) FROM task_blockers CROSS JOIN tasks AS blocker
        WHERE task_id = tasks.id AND blocker.id = blocker_id AND blocker.status IN ('pending', 'in_progress'))";

/// Pairs of ids, of all projects, since links may cross them.
pub(crate) struct Dependencies {
    /// A task and its blocker.
    pub blockers: Vec<(String, String)>,
    /// One of those tasks and its entry.
    pub entries_of_tasks: Vec<(String, String)>,
    /// An entry and one that it depends on.
    pub links: Vec<(String, String)>,
}

impl Store<'_> {
    /// The oldest of the most urgent tasks that nobody holds, and that wait for none.
    pub(crate) fn next_task(&self, project: &str) -> Result<Option<Task>> {
        // Reads already show these as pending, so storing it is no change to log.
        self.execute(
            "UPDATE tasks SET status = 'pending', claimed_by = NULL, claim_expires_at = NULL, claimant_id = NULL
             WHERE project_id = ? AND claim_expires_at <= ?",
            [project, self.now()],
        )?;
        let (sql, mut waiting) = (queue(&[TaskStatus::Pending], "open_blockers = 0"), HashSet::new());
        // The first is usually free. Otherwise the cost follows the number of tasks that wait in front.
        let mut most = 1_usize;
        loop {
            let candidates: Vec<(i64, Option<String>)> =
                self.all(&sql, params![project, most], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let entries = candidates.iter().flat_map(|(_, entry)| entry).filter(|entry| !waiting.contains(*entry));
            let depending = self.depending(&Vec::from_iter(HashSet::from_iter(entries)))?;
            for (key, entry) in &candidates {
                match entry {
                    Some(entry) if waiting.contains(entry) => {}
                    Some(entry)
                        if let Some(&waits_directly) = depending.get(entry)
                            && (waits_directly || !self.awaited_by_entry(entry, 1)?.is_empty()) =>
                    {
                        waiting.insert(entry.clone());
                    }
                    _ => return self.load(*key).map(Some),
                }
            }
            if candidates.len() < most {
                return Ok(None);
            }
            most *= 16;
        }
    }

    /// Those of the entries that depend on others, each with whether one of these itself has an open task.
    fn depending(&self, entries: &[&String]) -> Result<HashMap<String, bool>> {
        let sql = "
            SELECT source_entry_id, EXISTS (
                SELECT 1 FROM tasks WHERE sdd_entry_id = target_entry_id AND status IN ('pending', 'in_progress'))
            FROM entry_relationships
            WHERE source_entry_id = ? AND relationship_type = 'depends_on' AND target_entry_id != source_entry_id";
        let mut depending = HashMap::new();
        for (entry, waits) in self.all_of_each(sql, entries, |row| Ok((row.get(0)?, row.get::<bool>(1)?)))? {
            *depending.entry(entry).or_default() |= waits;
        }
        Ok(depending)
    }

    /// The first few of the open tasks that this one waits for.
    pub fn awaited(&self, task: &Task, most: usize) -> Result<Vec<Task>> {
        let sql = "
            SELECT tasks.rowid FROM task_blockers CROSS JOIN tasks
            WHERE task_id = ? AND id = blocker_id AND status IN ('pending', 'in_progress') ORDER BY 1 LIMIT ?";
        let mut keys: Vec<i64> = Vec::new();
        if !task.blocked_by.is_empty() {
            keys = self.column(sql, params![task.id, most])?;
        }
        if let Some(entry) = &task.sdd_entry_id {
            keys.extend(self.awaited_by_entry(entry, most)?);
        }
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter().take(most).map(|key| self.load(key)).collect()
    }

    fn awaited_by_entry(&self, entry: &str, most: usize) -> Result<Vec<i64>> {
        // Older versions let entries depend on each other. UNION ends that walk, and none waits for its own tasks.
        let sql = "
            WITH RECURSIVE needed (id) AS (
                SELECT id FROM sdd_entries WHERE id = ?1
                UNION SELECT target_entry_id FROM needed CROSS JOIN entry_relationships
                WHERE source_entry_id = needed.id AND relationship_type = 'depends_on')
            SELECT tasks.rowid FROM needed CROSS JOIN tasks
            WHERE needed.id != ?1 AND sdd_entry_id = needed.id AND status IN ('pending', 'in_progress')
            ORDER BY tasks.rowid + 0 LIMIT ?2";
        self.column(sql, params![entry, most])
    }

    /// Derives the task's rows of `task_blockers`, and its count, from `blocked_by`.
    pub(super) fn write_blockers(&self, task: &Task) -> Result<()> {
        self.execute("DELETE FROM task_blockers WHERE task_id = ?", [&task.id])?;
        for blocker in &task.blocked_by {
            // Another program may have deleted the blocker.
            let sql = "INSERT INTO task_blockers (task_id, blocker_id) SELECT ?, id FROM tasks WHERE id = ?";
            self.execute(sql, [&task.id, blocker])?;
        }
        self.execute(&format!("{RECOUNT} WHERE id = ?"), [&task.id])
    }

    /// For after a task was closed or opened again.
    pub(super) fn recount_those_blocked_by(&self, blocker: &str) -> Result<()> {
        self.execute(
            &format!("{RECOUNT} WHERE id IN (SELECT task_id FROM task_blockers WHERE blocker_id = ?)"),
            [blocker],
        )
    }

    pub(super) fn rewrite_all_blockers(&self) -> Result<()> {
        let sql = "SELECT rowid FROM tasks WHERE blocked_by != '[]' OR open_blockers > 0 ORDER BY rowid";
        self.load_all::<Task>(sql, ())?.iter().try_for_each(|task| self.write_blockers(task))
    }

    /// Whether the task blocks another, or has a blocker while an entry depends on its own. Entries alone form no cycle.
    pub(crate) fn may_be_on_cycle(&self, task: &str) -> Result<bool> {
        let sql = "
            SELECT count(*) FROM tasks WHERE id = ?1 AND (
                EXISTS (SELECT 1 FROM task_blockers WHERE blocker_id = ?1)
                OR EXISTS (SELECT 1 FROM task_blockers WHERE task_id = ?1) AND EXISTS (
                    SELECT 1 FROM entry_relationships
                    WHERE target_entry_id = sdd_entry_id AND relationship_type = 'depends_on'))";
        Ok(self.count(sql, [task])? > 0)
    }

    pub(crate) fn dependencies(&self) -> Result<Dependencies> {
        let pairs = |sql| self.all(sql, (), |row| Ok((row.get(0)?, row.get(1)?)));
        Ok(Dependencies {
            blockers: pairs("SELECT task_id, blocker_id FROM task_blockers ORDER BY rowid")?,
            entries_of_tasks: pairs(
                "SELECT id, sdd_entry_id FROM tasks WHERE sdd_entry_id IS NOT NULL
                 AND id IN (SELECT task_id FROM task_blockers UNION SELECT blocker_id FROM task_blockers)
                 ORDER BY rowid",
            )?,
            links: pairs(
                "SELECT source_entry_id, target_entry_id FROM entry_relationships
                 WHERE relationship_type = 'depends_on' ORDER BY rowid",
            )?,
        })
    }
}
