//! The audit log: one row for each change of an entry or a task.

use base::Result;
use serde_json::{Value, json};

use super::listing::Conditions;
use super::transaction::Store;
use super::values::params;
use crate::records::{Action, AuditRow, Audited};
use crate::window::{Slice, Window};

pub struct AuditFilter<'a> {
    pub project: Option<&'a str>,
    pub entity_type: Option<Audited>,
    pub entity: Option<&'a str>,
}

/// What became of an entry's content after some time.
pub(crate) struct MissedChange {
    /// As it was then.
    pub earlier: String,
    /// Who changed it last.
    pub author: Option<String>,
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
        let sql = "SELECT rowid FROM audit_log WHERE entity_id = ? ORDER BY rowid DESC";
        for row in self.load_each::<AuditRow>(&self.column(sql, [entry])?) {
            let row = row?;
            if row.action != Action::Updated || row.agent.is_none() || replaced_content(&row).is_some() {
                return Ok(row.agent.filter(|author| Some(author.as_str()) != self.agent));
            }
        }
        Ok(None)
    }

    /// The agents that made an entry or a task and that last changed it, where they had names.
    pub fn authors(&self, id: &str) -> Result<[Option<String>; 2]> {
        let newest = |action: Action| {
            let sql = "SELECT agent FROM audit_log WHERE entity_id = ? AND action = ? ORDER BY rowid + 0 DESC LIMIT 1";
            self.first(sql, [id, action.name()], |row| row.get(0)).map(Option::flatten)
        };
        Ok([newest(Action::Created)?, newest(Action::Updated)?])
    }

    /// The id of the newest row. Writes are serial, so it stands for the state of the whole memory.
    pub(crate) fn latest_change(&self) -> Result<Option<String>> {
        self.first("SELECT id FROM audit_log ORDER BY rowid DESC LIMIT 1", (), |row| row.get(0))
    }

    /// `None` unless the entry's content changed after the newest of these rows. Unknown ids count for nothing.
    pub(crate) fn content_change_after(&self, entry: &str, rows: &[&str]) -> Result<Option<MissedChange>> {
        let keys = self.all_of_each("SELECT rowid FROM audit_log WHERE id = ?", rows, |row| row.get::<i64>(0))?;
        let Some(after) = keys.into_iter().max() else { return Ok(None) };
        let sql = "SELECT rowid FROM audit_log WHERE entity_id = ? AND rowid > ? ORDER BY rowid";
        let mut missed: Option<MissedChange> = None;
        for row in self.load_each::<AuditRow>(&self.column(sql, params![entry, after])?) {
            let row = row?;
            if let Some(replaced) = replaced_content(&row) {
                missed =
                    Some(MissedChange { earlier: missed.map_or(replaced, |first| first.earlier), author: row.agent });
            }
        }
        Ok(missed)
    }

    /// Logs a change from the fields `old` to the fields `new`. Without `old`, it is a creation.
    pub(super) fn log(&self, kind: Audited, id: &str, project: &str, old: Option<Value>, new: Value) -> Result<()> {
        let (action, changes) = match old {
            Some(old) => (Action::Updated, Value::from_iter([("old", old), ("new", new)])),
            None => (Action::Created, new),
        };
        self.append(kind, id, project, action, &changes)
    }

    fn append(&self, kind: Audited, id: &str, project: &str, action: Action, changes: &Value) -> Result<()> {
        self.insert(&AuditRow {
            id: uuid::Uuid::new_v4().simple().to_string(),
            entity_type: kind,
            entity_id: id.into(),
            action,
            changes: Some(changes.to_string()),
            project_id: Some(project.into()),
            timestamp: self.now().into(),
            agent: self.agent.map(String::from),
        })
    }

    /// Logs the deletion of the rows of `table` whose `column` is `value`, and removes their classifications.
    pub(super) fn prepare_deletion(&self, kind: Audited, table: &str, column: &str, value: &str) -> Result<()> {
        let rows = format!("FROM {table} WHERE {column} = ?1");
        self.scan(&format!("SELECT id, project_id, title {rows} ORDER BY rowid"), [value], |row| {
            let changes = json!({"title": row.text(2)?});
            self.append(kind, &row.text(0)?, &row.text(1)?, Action::Deleted, &changes).map(|()| true)
        })?;
        self.execute(
            &format!(
                "DELETE FROM classifications WHERE classifiable_type = ?2 AND classifiable_id IN (SELECT id {rows})"
            ),
            [value, kind.name()],
        )
    }
}

/// What an entry held before this change, if it was one of its content.
fn replaced_content(row: &AuditRow) -> Option<String> {
    let changes: Value = row.changes.as_ref()?.parse().ok()?;
    let old = changes["old"]["content"].as_str()?;
    (changes["new"]["content"] != old).then(|| old.into())
}
