//! Work on a whole memory. All of it blocks, and is safe beside running servers.

use std::fs::File;

use base::{Error, Result};

use super::memory::{Memory, Pool};
use super::sqlite::{self, Snapshot, Table};
use super::transaction::Store;

const ROWS_AT_ONCE: usize = 500;

impl Memory {
    /// Regenerates summaries, facts and the search index, and returns the number of entries.
    pub fn rebuild(&self) -> Result<usize> {
        let job = |store: &Store| store.regenerate();
        match &self.pool {
            Pool::Sqlite(pool) => pool.write(job),
            Pool::Postgres(pool) => pool.write_all(job),
        }
    }

    /// All of it as a SQLite database, in a file that has no name.
    pub fn download(&self) -> Result<File> {
        let snapshot = match &self.pool {
            Pool::Sqlite(pool) => pool.snapshot(),
            Pool::Postgres(pool) => Snapshot::filled(|copy| pool.read_all(|store| copy_rows(store, copy)).map(drop)),
        };
        Ok(snapshot?.into_file())
    }

    /// Adds all that `source` holds at one moment, and then runs `finish`, in one transaction. The source is only
    /// read. Returns the number of entries.
    pub fn import(&self, source: &Self, finish: impl FnOnce(&Store) -> Result<()>) -> Result<usize> {
        let import = |from: &Store| {
            let job = |to: &Store| {
                if to.count("SELECT EXISTS (SELECT 1 FROM sdd_entries) OR EXISTS (SELECT 1 FROM tasks)", ())? > 0 {
                    return Err(Error::conflict(format!("The target, {self}, already holds entries or tasks"))
                        .hint("Nothing was changed."));
                }
                // Its projects are empty, so a repository's notes are in the one that arrives.
                for repository in from.bound_repositories()? {
                    to.execute("DELETE FROM workspace_bindings WHERE repository = ?", [repository])?;
                }
                let entries = copy_rows(from, to)?;
                finish(to).map(|()| entries)
            };
            match &self.pool {
                Pool::Sqlite(pool) => pool.fill(job),
                Pool::Postgres(pool) => pool.fill(job),
            }
        };
        match &source.pool {
            Pool::Sqlite(pool) => Snapshot::of_file(pool.path())?.read(import),
            Pool::Postgres(pool) => pool.require_memory().and_then(|()| pool.read_all(import)),
        }
    }
}

/// Copies every table in its order, and indexes the entries. Returns their number.
fn copy_rows(from: &Store, to: &Store) -> Result<usize> {
    for Table { name, columns } in sqlite::tables()? {
        let (names, placeholders) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        let select = format!("SELECT {names}, rowid FROM {name} WHERE rowid > ? ORDER BY rowid LIMIT {ROWS_AT_ONCE}");
        let insert = format!("INSERT INTO {name} ({names}) VALUES ({placeholders}) ON CONFLICT DO NOTHING");
        let mut copied_up_to = Some(i64::MIN);
        while let Some(start) = copied_up_to.take() {
            from.scan(&select, [start], |row| {
                let values = (0..columns.len()).map(|index| row.0.value(index)).collect::<Result<Vec<_>>>()?;
                to.execute(&insert, &values[..])?;
                copied_up_to = Some(row.get(columns.len())?);
                Ok(true)
            })?;
        }
    }
    to.reindex()
}
