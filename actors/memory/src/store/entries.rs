//! Writing entries, each with its audit and derived rows.

use base::{Error, Result};
use serde_json::{Value, json};

use super::transaction::Store;
use super::values::params;
use crate::derived::LinkedEntry;
use crate::records::{Audited, Entry};

impl Store<'_> {
    pub(crate) fn add_entry(&self, entry: &Entry) -> Result<()> {
        self.insert(entry)?;
        let key = self.key_in::<Entry>(&entry.id, None)?;
        self.log(Audited::Entry, &entry.id, &entry.project_id, None, logged_fields(entry))?;
        self.derive(key, &LinkedEntry { entry, decisions: Vec::new(), relationships: Vec::new() }, &[])
    }

    /// Stores what `change` makes of an entry.
    pub(crate) fn update_entry(&self, id: &str, change: impl FnOnce(&mut Entry) -> Result<()>) -> Result<Entry> {
        let key = self.key_in::<Entry>(id, None)?;
        let old: Entry = self.load(key)?;
        let mut new = Entry { updated_at: self.now().into(), ..old.clone() };
        change(&mut new)?;
        if let Some(parent) = new.parent_id.as_ref().filter(|_| new.parent_id != old.parent_id) {
            self.refuse_cycle(id, parent)?;
        }
        self.execute(
            "UPDATE sdd_entries SET title = ?, content = ?, status = ?, parent_id = ?, updated_at = ? WHERE rowid = ?",
            params![new.title, new.content, new.status.name(), new.parent_id, new.updated_at, key],
        )?;
        // Setting a column rewrites its indexes, and encoding metadata again could respell it.
        if new.section != old.section || new.metadata != old.metadata {
            self.execute(
                "UPDATE sdd_entries SET section = ?, metadata = ? WHERE rowid = ?",
                params![new.section.name(), new.metadata.as_ref().map(Value::to_string), key],
            )?;
        }
        self.log(Audited::Entry, id, &new.project_id, Some(logged_fields(&old)), logged_fields(&new))?;
        self.refresh(key, &new)?;
        Ok(new)
    }

    pub fn delete_entry(&self, id: &str) -> Result<()> {
        self.delete_entries("id", id)
    }

    /// Deletes the entries whose `column` is `value`, and updates whatever pointed at them.
    pub(super) fn delete_entries(&self, column: &str, value: &str) -> Result<()> {
        let going = format!("(SELECT id FROM sdd_entries WHERE {column} = ?1)");
        let ids = |sql: String| self.column::<String>(&sql, [value]);
        for child in
            ids(format!("SELECT id FROM sdd_entries WHERE parent_id IN {going} AND {column} != ?1 ORDER BY rowid"))?
        {
            self.update_entry(&child, |child| {
                child.parent_id = None;
                Ok(())
            })?;
        }
        for task in ids(format!("SELECT id FROM tasks WHERE sdd_entry_id IN {going} ORDER BY rowid"))? {
            self.update_task(self.get(&task, None)?, |task| task.sdd_entry_id = None)?;
        }
        let other_ends = ids(format!(
            "SELECT id FROM sdd_entries WHERE {column} != ?1 AND id IN (
                 SELECT target_entry_id FROM entry_relationships WHERE source_entry_id IN {going}
                 UNION SELECT source_entry_id FROM entry_relationships WHERE target_entry_id IN {going})
             ORDER BY rowid"
        ))?;
        self.prepare_deletion(Audited::Entry, "sdd_entries", column, value)?;
        for key in
            self.column::<i64>(&format!("SELECT rowid FROM sdd_entries WHERE {column} = ? ORDER BY rowid"), [value])?
        {
            self.unindex(key)?;
        }
        self.execute(&format!("DELETE FROM sdd_entries WHERE {column} = ?"), [value])?;
        other_ends.iter().try_for_each(|id| self.refresh_id(id))
    }

    fn refuse_cycle(&self, id: &str, parent: &str) -> Result<()> {
        // UNION ends the walk even where an imported file already has a cycle.
        let sql = "
            WITH RECURSIVE ancestors (id) AS (
                SELECT ?2 UNION SELECT parent_id FROM sdd_entries JOIN ancestors USING (id))
            SELECT count(*) FROM ancestors WHERE id = ?1";
        if self.count(sql, [id, parent])? == 0 {
            return Ok(());
        }
        Err(Error::invalid(format!("Making {parent} the parent of {id} would form a cycle"))
            .hint("Choose a parent that is neither this entry nor below it."))
    }
}

fn logged_fields(entry: &Entry) -> Value {
    json!({"title": entry.title, "content": entry.content, "section": entry.section, "status": entry.status})
}
