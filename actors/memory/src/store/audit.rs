//! The audit log: one row for each change of an entry or a task.

use base::Result;
use rusqlite::params;
use serde_json::Value;

use super::listing::Conditions;
use super::transaction::Store;
use crate::records::{Action, AuditRow, Audited};
use crate::window::{Slice, Window};

pub struct AuditFilter<'a> {
    pub project: Option<&'a str>,
    pub entity_type: Option<Audited>,
    pub entity: Option<&'a str>,
}

impl Store<'_> {
    pub fn audit(&self, filter: &AuditFilter, window: Window) -> Result<Slice<AuditRow>> {
        let narrowed = filter.entity.is_some();
        // A literal lets SQLite use the partial indexes.
        let of_tasks = !narrowed && filter.entity_type == Some(Audited::Task);
        let rows = Conditions::ordered_by("rowid DESC")
            .in_project(filter.project, narrowed)
            .with("entity_id = ?", filter.entity)
            .with("+entity_type = ?", filter.entity_type.filter(|_| !of_tasks).map(Audited::name))
            .when(of_tasks, "entity_type = 'task'");
        self.list(rows, window)
    }

    /// The agent that gave an entry its present content, unless that is the caller or unknown.
    pub(crate) fn other_author(&self, entry: &str) -> Result<Option<String>> {
        let sql = "SELECT agent FROM audit_log WHERE entity_id = ?
                   AND CASE WHEN action != 'updated' OR agent IS NULL THEN true
                            ELSE changes ->> '$.old.content' != changes ->> '$.new.content' END
                   ORDER BY rowid DESC LIMIT 1";
        let author: Option<String> = self.first(sql, [entry], |row| row.get(0))?.flatten();
        Ok(author.filter(|author| Some(author.as_str()) != self.agent))
    }

    /// Logs a change from the fields `old` to the fields `new`. Without `old`, it is a creation.
    pub(super) fn log(&self, kind: Audited, id: &str, project: &str, old: Option<Value>, new: Value) -> Result<()> {
        let (action, changes) = match old {
            Some(old) => (Action::Updated, Value::from_iter([("old", old), ("new", new)])),
            None => (Action::Created, new),
        };
        self.execute(
            "INSERT INTO audit_log (id, entity_type, entity_id, action, changes, project_id, timestamp, agent)
             VALUES (lower(hex(randomblob(16))), ?, ?, ?, ?, ?, ?, ?)",
            params![kind.name(), id, action.name(), changes.to_string(), project, self.now(), self.agent],
        )
    }

    /// Logs the deletion of the rows of `table` whose `column` is `value`, and removes their classifications.
    pub(super) fn prepare_deletion(&self, kind: Audited, table: &str, column: &str, value: &str) -> Result<()> {
        let rows = format!("FROM {table} WHERE {column} = ?1");
        self.execute(
            &format!(
                "INSERT INTO audit_log (id, entity_type, entity_id, action, changes, project_id, timestamp, agent)
                 SELECT lower(hex(randomblob(16))), ?2, id, ?3, json_object('title', title), project_id, ?4, ?5
                 {rows} ORDER BY rowid"
            ),
            params![value, kind.name(), Action::Deleted.name(), self.now(), self.agent],
        )?;
        self.execute(
            &format!(
                "DELETE FROM classifications WHERE classifiable_type = ?2 AND classifiable_id IN (SELECT id {rows})"
            ),
            [value, kind.name()],
        )
    }
}
