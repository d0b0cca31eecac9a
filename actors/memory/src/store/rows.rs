//! Each record as a row of its table.

use base::Result;
use base::error::Context;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, value};

use super::transaction::Store;
use super::values::{FromValue, Params, Row, params};
use crate::records::{
    AuditRow, Classification, CompactEntry, CompactTask, Decision, Entry, Fact, Project, Relationship, Task,
    TaskStatus, unknown_id,
};
use crate::window::Item;

pub trait Record: Item + Sized {
    const TABLE: &str;
    /// What a missing one is reported as. Only projects, entries and tasks are asked for by id.
    const NOUN: &str = "Entry";
    /// Selects one by its rowid.
    const BY_KEY: &str;

    fn read(row: &Row, store: &Store) -> Result<Self>;
}

/// A record that holds every column of its table.
pub trait Insert {
    fn insert(&self, store: &Store) -> Result<()>;
}

impl Store<'_> {
    pub(crate) fn insert(&self, record: &impl Insert) -> Result<()> {
        record.insert(self)
    }

    pub(super) fn load<T: Record>(&self, key: i64) -> Result<T> {
        self.first(T::BY_KEY, [key], |row| T::read(row, self))?.ok_or_else(|| unknown_id(T::NOUN, &key.to_string()))
    }

    /// Loads little more than is taken from it.
    pub(super) fn load_each<T: Record>(&self, keys: &[i64]) -> impl Iterator<Item = Result<T>> {
        keys.chunks(self.transaction.read_ahead()).flat_map(|keys| {
            let loaded = self.all_of_each(T::BY_KEY, keys, |row| T::read(row, self));
            let failure = loaded.as_ref().err().cloned();
            loaded.into_iter().flatten().map(Ok).chain(failure.map(Err))
        })
    }

    /// The rows whose keys `sql` selects.
    pub(super) fn load_all<T: Record>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.load_each(&self.column(sql, values)?).collect()
    }
}

/// An enum, by its stored name.
fn choice<T: DeserializeOwned>(row: &Row, index: usize) -> Result<T> {
    T::deserialize(StrDeserializer::<value::Error>::new(&row.text(index)?)).context("The memory database failed")
}

/// Implements [`Record`] and [`Insert`] for a struct whose fields are columns of the same name. Each is kept as it is
/// (`get`), by its name (`choice`) as `json` or as a JSON `list`. The function after `then` completes a record that was read.
macro_rules! record {
    ($name:ident in $table:literal $(as $noun:literal)? { id, $($how:ident $field:ident),+ } $(then $last:ident)?) => {
        impl Record for $name {
            const TABLE: &str = $table;
            $(const NOUN: &str = $noun;)?
            const BY_KEY: &str =
                concat!("SELECT id", $(", ", stringify!($field),)+ " FROM ", $table, " WHERE rowid = ?");

            fn read(row: &Row, _store: &Store) -> Result<Self> {
                let mut index = 0;
                let record = Self { id: row.get(0)?, $($field: { index += 1; $how(row, index)? }),+ };
                Ok(record) $(.map(|record| $last(record, _store)))?
            }
        }

        impl Insert for $name {
            fn insert(&self, store: &Store) -> Result<()> {
                let sql = concat!(
                    "INSERT INTO ", $table, " (id", $(", ", stringify!($field),)+ ")",
                    " VALUES (?", $(record!(@ placeholder $field),)+ ")"
                );
                store.execute(sql, params![self.id, $(record!(@ $how self.$field)),+])
            }
        }
    };
    (@ placeholder $field:ident) => { ", ?" };
    (@ get $value:expr) => { $value };
    (@ choice $value:expr) => { $value.name() };
    (@ json $value:expr) => { $value.as_ref().map(serde_json::Value::to_string) };
    (@ list $value:expr) => { serde_json::json!($value).to_string() };
}

fn get<T: FromValue>(row: &Row, index: usize) -> Result<T> {
    row.get(index)
}

/// Text that is no JSON comes back as a string, rather than making its entry unreadable.
fn json(row: &Row, index: usize) -> Result<Option<serde_json::Value>> {
    let parsed = row.get::<Option<String>>(index)?.map(|text| text.parse().unwrap_or_else(|_| text.into()));
    Ok(parsed.filter(|value: &serde_json::Value| !value.is_null()))
}

fn list<T: DeserializeOwned>(row: &Row, index: usize) -> Result<Vec<T>> {
    serde_json::from_str(&row.text(index)?).context("The memory database failed")
}

record!(Project in "projects" as "Project" {
    id, get name, get description, choice status, get created_at, get updated_at
});
record!(Entry in "sdd_entries" {
    id, get project_id, choice section, get title, get content, choice status, get parent_id, json metadata,
    get created_at, get updated_at
});
record!(Classification in "classifications" {
    id, choice classifiable_type, get classifiable_id, get tag, get confidence, get created_at
});
record!(Decision in "design_decisions" {
    id, get entry_id, get decision, get rationale, get alternatives_considered, get created_at
});
record!(Relationship in "entry_relationships" {
    id, get source_entry_id, get target_entry_id, choice relationship_type, get created_at
});
record!(Fact in "memory_facts" {
    id, get project_id, get entry_id, get kind, get subject, get predicate, get object, get weight, get source,
    get created_at
});
record!(AuditRow in "audit_log" {
    id, choice entity_type, get entity_id, choice action, get changes, get project_id, get timestamp, get agent
});

impl Record for CompactEntry {
    const TABLE: &str = Entry::TABLE;
    // Only another program can leave an entry without a summary.
    const BY_KEY: &str = "
        SELECT id, project_id, section, status, title, coalesce(summary_short, title), coalesce(summary_dense, ''),
            coalesce(keywords, '')
        FROM sdd_entries LEFT JOIN entry_summaries ON entry_id = id WHERE sdd_entries.rowid = ?";

    fn read(row: &Row, _: &Store) -> Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            project_id: row.get(1)?,
            section: choice(row, 2)?,
            status: choice(row, 3)?,
            title: row.get(4)?,
            summary_short: row.get(5)?,
            summary_dense: row.get(6)?,
            keywords: serde_json::from_str(&row.text(7)?).unwrap_or_default(),
        })
    }
}

record!(Task in "tasks" as "Task" {
    id, get project_id, get sdd_entry_id, get title, get description, choice status, choice priority, get created_at,
    get updated_at, get claimed_by, get claim_expires_at, get claimant_id, list blocked_by, list notes
} then expire_claim);

/// A claim expires as it is read, so that no timer has to run.
fn expire_claim(mut task: Task, store: &Store) -> Task {
    if task.claim_expires_at.as_deref().is_some_and(|expiry| expiry <= store.now()) {
        task.status = TaskStatus::Pending;
        task.end_claim();
    }
    task
}

impl Record for CompactTask {
    const TABLE: &str = Task::TABLE;
    const NOUN: &str = Task::NOUN;
    const BY_KEY: &str = Task::BY_KEY;

    fn read(row: &Row, store: &Store) -> Result<Self> {
        let Task { id, project_id, sdd_entry_id, title, status, priority, .. } = Task::read(row, store)?;
        Ok(Self { id, project_id, sdd_entry_id, title, status, priority })
    }
}
