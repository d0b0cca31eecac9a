//! Lists. Each finds its rowids in an index and loads only the rows that the reply will hold.

use std::collections::HashSet;

use base::Result;

use super::rows::Record;
use super::transaction::Store;
use super::values::{ToValue, Value, params};
use crate::records::{Classifiable, Classification, Decision, Fact, Project, Relationship, Section, Task, TaskStatus};
use crate::window::{Slice, Window};

/// Which entries a list holds, and in what order.
pub enum EntryFilter<'a> {
    Project {
        id: &'a str,
        section: Option<Section>,
    },
    /// A project's, the last changed first. It takes a page.
    Latest(&'a str),
    /// The keys that a search has found.
    Ranked(&'a [i64]),
    Ids(&'a [String]),
}

/// What a list selects, and its order. Rowids grow with time, so their order is oldest first.
pub(super) struct Conditions<'a> {
    sql: String,
    values: Vec<&'a str>,
    order: &'static str,
}

impl<'a> Conditions<'a> {
    pub fn ordered_by(order: &'static str) -> Self {
        Self { sql: "true".into(), values: Vec::new(), order }
    }

    pub fn oldest_first() -> Self {
        Self::ordered_by("rowid")
    }

    fn latest_first() -> Self {
        Self::ordered_by("updated_at DESC, rowid DESC")
    }

    /// Adds a condition with one parameter, if it has a value.
    pub fn with(mut self, condition: &str, value: Option<&'a str>) -> Self {
        self.values.extend(value);
        self.when(value.is_some(), condition)
    }

    pub fn when(mut self, applies: bool, condition: &str) -> Self {
        if applies {
            self.sql.extend([" AND ", condition]);
        }
        self
    }

    /// Filters by project. Beside a narrower condition, `+` keeps SQLite from choosing the project's index.
    pub fn in_project(self, project: Option<&'a str>, narrowed: bool) -> Self {
        self.with(if narrowed { "+project_id = ?" } else { "project_id = ?" }, project)
    }
}

impl Store<'_> {
    pub fn projects(&self, window: Window) -> Result<Slice<Project>> {
        self.list(Conditions::ordered_by("rowid DESC"), window)
    }

    pub fn entries<T: Record>(&self, filter: &EntryFilter, window: Window) -> Result<Slice<T>> {
        match *filter {
            EntryFilter::Project { id, section } => {
                let rows = Conditions::oldest_first().in_project(Some(id), false);
                self.list(rows.with("section = ?", section.map(Section::name)), window)
            }
            EntryFilter::Latest(project) => {
                self.list(Conditions::latest_first().in_project(Some(project), false), window)
            }
            EntryFilter::Ranked(keys) => {
                let Some(page) = window.page else { return self.load_keys(keys, window) };
                let paged = keys.get(page.offset()..).unwrap_or_default();
                let slice = self.load_keys(&paged[..page.limit.min(paged.len())], window)?;
                Ok(Slice { pagination: Some(page.of(keys.len())), ..slice })
            }
            EntryFilter::Ids(ids) => {
                let mut keys = self.entry_keys(ids)?;
                let mut seen = HashSet::new();
                keys.retain(|key| seen.insert(*key));
                self.load_keys(&keys, window)
            }
        }
    }

    pub fn tasks<T: Record>(&self, project: &str, entry: Option<&str>, window: Window) -> Result<Slice<T>> {
        self.list(tasks_of(project, entry), window)
    }

    /// Those that are pending or in progress.
    pub fn tasks_still_open(&self, project: &str, entry: Option<&str>, window: Window) -> Result<Slice<Task>> {
        self.list(tasks_of(project, entry).when(true, "status IN ('pending', 'in_progress')"), window)
    }

    /// Open ones with the most urgent first, and closed ones with the last changed first. It takes a page.
    pub fn tasks_with_status(&self, project: &str, status: TaskStatus, window: Window) -> Result<Slice<Task>> {
        let rows = match status {
            TaskStatus::Pending | TaskStatus::InProgress => Conditions::ordered_by(
                "CASE priority WHEN 'critical' THEN 0 WHEN 'high' THEN 1 WHEN 'medium' THEN 2 ELSE 3 END, rowid",
            ),
            TaskStatus::Completed | TaskStatus::Cancelled => Conditions::latest_first(),
        };
        // A task whose claim has expired is still stored as in progress.
        let rows = match status {
            TaskStatus::Pending => rows.with("(status = 'pending' OR claim_expires_at <= ?)", Some(self.now())),
            TaskStatus::InProgress => {
                rows.with("status = 'in_progress' AND coalesce(claim_expires_at > ?, true)", Some(self.now()))
            }
            closed => rows.with("status = ?", Some(closed.name())),
        };
        self.list(rows.in_project(Some(project), false), window)
    }

    pub fn decisions(&self, entry: &str, window: Window) -> Result<Slice<Decision>> {
        self.list(Conditions::oldest_first().with("entry_id = ?", Some(entry)), window)
    }

    /// In both directions.
    pub fn relationships(&self, entry: &str, window: Window) -> Result<Slice<Relationship>> {
        self.list(
            Conditions::oldest_first().with("(source_entry_id = ?1 OR target_entry_id = ?1)", Some(entry)),
            window,
        )
    }

    pub fn classifications(&self, kind: Classifiable, id: &str, window: Window) -> Result<Slice<Classification>> {
        let rows = Conditions::ordered_by("confidence DESC, rowid").with("classifiable_type = ?", Some(kind.name()));
        self.list(rows.with("classifiable_id = ?", Some(id)), window)
    }

    pub fn facts(
        &self,
        project: Option<&str>,
        entry: Option<&str>,
        kind: Option<&str>,
        window: Window,
    ) -> Result<Slice<Fact>> {
        let rows = Conditions::oldest_first().in_project(project, entry.is_some()).with("entry_id = ?", entry);
        // Spelling out the condition of the partial indexes lets SQLite use them.
        let is_rare_kind = entry.is_none() && kind.is_some_and(|kind| kind != "section" && kind != "status");
        self.list(rows.with("kind = ?", kind).when(is_rare_kind, "kind != 'section' AND kind != 'status'"), window)
    }

    pub fn count_entries(&self, project: &str) -> Result<usize> {
        self.count("SELECT count(*) FROM sdd_entries WHERE project_id = ?", [project])
    }

    /// The ids and titles of the newest entries.
    pub fn latest_titles(&self, project: &str, count: usize) -> Result<Vec<(String, String)>> {
        let sql = "SELECT id, title FROM sdd_entries WHERE project_id = ? ORDER BY rowid DESC LIMIT ?";
        self.all(sql, params![project, count], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Only a list that is oldest first may have a cursor without a page.
    pub(super) fn list<T: Record>(&self, conditions: Conditions, window: Window) -> Result<Slice<T>> {
        let Conditions { sql: conditions, values, order } = conditions;
        let rows = format!("FROM {} WHERE {conditions}", T::TABLE);
        let values: Vec<Value> = values.iter().map(ToValue::to_value).collect();

        if let Some(page) = window.page {
            let offset = page.offset();
            let sql = format!("SELECT rowid {rows} ORDER BY {order} LIMIT ? OFFSET ?");
            let keys = self.column(&sql, &[&values[..], &[page.limit.to_value(), offset.to_value()]].concat()[..])?;
            let total = match keys.len() {
                found if found < page.limit && (found > 0 || offset == 0) => offset + found,
                _ => self.count(&format!("SELECT count(*) {rows}"), &values[..])?,
            };
            return Ok(Slice { pagination: Some(page.of(total)), ..self.load_keys(&keys, window)? });
        }

        let after: Option<i64> = match window.cursor.map(|id| self.key::<T>(id)).transpose()?.flatten() {
            Some(cursor) => {
                let values = [&values[..], &[cursor.to_value()]].concat();
                self.first(&format!("SELECT rowid {rows} AND rowid = ?"), &values[..], |row| row.get(0))?
            }
            None => None,
        };
        let start = if after.is_some() { " AND rowid > ?" } else { "" };
        let sql = format!("SELECT rowid {rows}{start} ORDER BY {order} LIMIT ?");
        let most = window.most_candidates();
        let values: Vec<_> = values.into_iter().chain(after.map(Value::Integer)).chain([most.to_value()]).collect();
        window.take(self.load_each(&self.column(&sql, &values[..])?))
    }

    fn load_keys<T: Record>(&self, keys: &[i64], window: Window) -> Result<Slice<T>> {
        let cursor = window.cursor.map(|id| self.key::<T>(id)).transpose()?.flatten();
        let start = cursor.and_then(|cursor| keys.iter().position(|key| *key == cursor)).map_or(0, |at| at + 1);
        window.take(self.load_each(&keys[start..]))
    }
}

fn tasks_of<'a>(project: &'a str, entry: Option<&'a str>) -> Conditions<'a> {
    Conditions::oldest_first().in_project(Some(project), entry.is_some()).with("sdd_entry_id = ?", entry)
}
