//! Finding a row by its id, or by an unambiguous start of it.

use base::error::clip;
use base::{Error, Result};

use super::rows::Record;
use super::transaction::Store;
use crate::records::{Entry, Project, Task, unknown_id};

/// The lengths of a text that may be the start of an id.
const ABBREVIATED: std::ops::Range<usize> = 8..36;
const CHOICES_SHOWN: usize = 5;

impl Store<'_> {
    /// The row with this id, which must be in `project` if there is one.
    pub fn get<T: Record>(&self, id: &str, project: Option<&str>) -> Result<T> {
        self.load(self.key_in::<T>(id, project)?)
    }

    /// The whole id of the row that [`Self::get`] would load.
    pub fn resolve<T: Record>(&self, id: &str, project: Option<&str>) -> Result<String> {
        Ok(self.locate::<T>(id, project)?.ok_or_else(|| not_found::<T>(id))?.0)
    }

    /// The same for an optional reference to a row of this project.
    pub fn resolve_in<T: Record>(&self, id: Option<&str>, project: &str) -> Result<Option<String>> {
        id.map(|id| self.resolve::<T>(id, Some(project))).transpose()
    }

    /// The whole id of an entry or task, also of one that only the audit log still has. Any other stays as it is.
    pub fn resolve_logged(&self, id: &str) -> Result<String> {
        self.resolve_among(id, &[(Entry::TABLE, "id"), (Task::TABLE, "id"), ("audit_log", "entity_id")])
    }

    /// The same for a project.
    pub fn resolve_logged_project(&self, id: &str) -> Result<String> {
        self.resolve_among(id, &[(Project::TABLE, "id"), ("audit_log", "project_id")])
    }

    pub(super) fn key<T: Record>(&self, id: &str) -> Result<Option<i64>> {
        Ok(self.locate::<T>(id, None)?.map(|(_, key)| key))
    }

    pub(super) fn key_in<T: Record>(&self, id: &str, project: Option<&str>) -> Result<i64> {
        Ok(self.locate::<T>(id, project)?.ok_or_else(|| not_found::<T>(id))?.1)
    }

    /// The keys of those entries that exist, in the order asked.
    pub(super) fn entry_keys(&self, ids: &[String]) -> Result<Vec<i64>> {
        if ids.iter().any(|id| last_with_start(id).is_some()) {
            return ids.iter().filter_map(|id| self.key::<Entry>(id).transpose()).collect();
        }
        self.all_of_each("SELECT rowid FROM sdd_entries WHERE id = ?", ids, |row| row.get(0))
    }

    /// The whole id and the key.
    fn locate<T: Record>(&self, id: &str, project: Option<&str>) -> Result<Option<(String, i64)>> {
        let last = last_with_start(id);
        let sql = format!(
            "SELECT id, rowid FROM {} WHERE id {}{} ORDER BY id LIMIT {CHOICES_SHOWN}",
            T::TABLE,
            if last.is_some() { "BETWEEN ? AND ?" } else { "= ?" },
            if project.is_some() { " AND +project_id = ?" } else { "" },
        );
        let values = Vec::from_iter([Some(id), last.as_deref(), project].into_iter().flatten());
        let found: Vec<(String, i64)> = self.all(&sql, &values[..], |row| Ok((row.get(0)?, row.get(1)?)))?;
        check_unambiguous(id, &Vec::from_iter(found.iter().map(|(id, _)| id.clone())))?;
        Ok(found.into_iter().next())
    }

    fn resolve_among(&self, id: &str, columns: &[(&str, &str)]) -> Result<String> {
        let Some(last) = last_with_start(id) else { return Ok(id.into()) };
        let select =
            |(table, column): &(_, _)| format!("SELECT {column} FROM {table} WHERE {column} BETWEEN ?1 AND ?2");
        let all = Vec::from_iter(columns.iter().map(select)).join(" UNION ");
        let found = self.column(&format!("{all} ORDER BY 1 LIMIT {CHOICES_SHOWN}"), [id, &last])?;
        check_unambiguous(id, &found)?;
        Ok(found.into_iter().next().unwrap_or_else(|| id.into()))
    }
}

/// A text that sorts after every id with this start, unless it is too short or too long to be one.
fn last_with_start(id: &str) -> Option<String> {
    ABBREVIATED.contains(&id.len()).then(|| format!("{id}{}", char::MAX))
}

/// `found` is sorted, so a whole match is first.
fn check_unambiguous(id: &str, found: &[String]) -> Result<()> {
    if found.len() < 2 || found[0] == id {
        return Ok(());
    }
    Err(Error::invalid(format!("Several ids start with {}: {}", clip(id, 100), found.join(", ")))
        .hint("Pass more of the id."))
}

fn not_found<T: Record>(id: &str) -> Error {
    let unknown = unknown_id(T::NOUN, id);
    match id.len() < ABBREVIATED.start && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => unknown.hint(format!("An id needs its first {} characters or more.", ABBREVIATED.start)),
        false => unknown,
    }
}
