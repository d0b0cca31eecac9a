//! The audit log: one row for each change of an entry or a task.

use base::Result;
use serde_json::{Value, json};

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
        let sql = "SELECT rowid FROM audit_log WHERE entity_id = ? ORDER BY rowid DESC";
        for row in self.load_each::<AuditRow>(&self.column(sql, [entry])?) {
            let AuditRow { action, agent, changes, .. } = row?;
            let changes: Value = changes.and_then(|changes| changes.parse().ok()).unwrap_or_default();
            if action != Action::Updated || agent.is_none() || changes["old"]["content"] != changes["new"]["content"] {
                return Ok(agent.filter(|author| Some(author.as_str()) != self.agent));
            }
        }
        Ok(None)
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
