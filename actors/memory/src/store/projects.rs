//! Writing projects, and their bindings to repositories.

use base::Result;

use super::transaction::Store;
use super::values::params;
use crate::records::{Audited, Project, new_id};

impl Store<'_> {
    pub fn add_project(&self, name: &str, description: Option<&str>) -> Result<String> {
        let id = new_id();
        self.execute(
            "INSERT INTO projects (id, name, description, created_at, updated_at) VALUES (?1, ?2, ?3, ?4, ?4)",
            params![id, name, description, self.now()],
        )?;
        Ok(id)
    }

    pub fn update_project(&self, project: &Project) -> Result<()> {
        self.execute(
            "UPDATE projects SET name = ?, description = ?, status = ?, updated_at = ? WHERE id = ?",
            params![project.name, project.description, project.status.name(), self.now(), project.id],
        )
    }

    pub fn delete_project(&self, id: &str) -> Result<()> {
        self.prepare_deletion(Audited::Task, "tasks", "project_id", id)?;
        self.execute("DELETE FROM tasks WHERE project_id = ?", [id])?;
        self.delete_entries("project_id", id)?;
        self.execute("DELETE FROM classifications WHERE classifiable_type = 'project' AND classifiable_id = ?", [id])?;
        self.execute("DELETE FROM projects WHERE id = ?", [id])
    }

    /// The project with this id, else the oldest with this name.
    pub(crate) fn project_called(&self, name_or_id: &str) -> Result<Option<String>> {
        let sql = "SELECT id FROM projects WHERE id = ?1 OR name = ?1 ORDER BY id != ?1, rowid LIMIT 1";
        self.first(sql, [name_or_id], |row| row.get(0))
    }

    pub(crate) fn bound_project(&self, repository: &str) -> Result<Option<String>> {
        let sql = "SELECT project_id FROM workspace_bindings WHERE repository = ?";
        self.first(sql, [repository], |row| row.get(0))
    }

    /// What each bound repository is known by, oldest first.
    pub(crate) fn bound_repositories(&self) -> Result<Vec<String>> {
        self.column("SELECT repository FROM workspace_bindings ORDER BY rowid", ())
    }

    /// A repository that is already bound stays as it is.
    pub(crate) fn bind(&self, repository: &str, project: &str) -> Result<()> {
        let sql = "INSERT INTO workspace_bindings (repository, project_id) VALUES (?, ?) ON CONFLICT DO NOTHING";
        self.execute(sql, [repository, project])
    }
}
