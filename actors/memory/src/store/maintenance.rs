//! Work on a whole database file. All of it is safe beside a running server.

use std::path::Path;

use base::error::Context;
use base::{Error, Result};
use rusqlite::{Connection, OpenFlags};
use tempfile::NamedTempFile;

use super::connection::{self, about};
use super::migrations;
use super::transaction::{Store, failure};

/// All but the derived tables, each after those it refers to.
const COPIED: [&str; 9] = [
    "projects",
    "workspace_bindings",
    "sdd_entries",
    "tasks",
    "classifications",
    "design_decisions",
    "entry_relationships",
    "file_changes",
    "audit_log",
];

/// Regenerates summaries, facts and the search index, and returns the number of entries.
pub fn rebuild(path: &Path) -> Result<usize> {
    Store::writing(&connection::writer(path)?, None, Store::regenerate)
}

/// Fills the database at `target` from a snapshot of `source`, and returns the number of entries.
pub fn import(source: &Path, target: &Path) -> Result<usize> {
    if !source.is_file() {
        return Err(Error::not_found(format!("There is no file {}", source.display())));
    }
    let copy = migrated_copy(source).map_err(|error| about(source, error))?;
    let connection = connection::writer(target)?;
    connection.execute("ATTACH ? AS imported", [copy.path().to_string_lossy()]).map_err(failure)?;
    // The rows come as they are, also any that the source kept without their parents.
    connection.execute_batch("PRAGMA foreign_keys = OFF").map_err(failure)?;
    Store::writing(&connection, None, |store| {
        if store.count("SELECT EXISTS (SELECT 1 FROM main.sdd_entries) OR EXISTS (SELECT 1 FROM main.tasks)", [])? > 0 {
            return Err(Error::conflict(format!("{} already holds entries or tasks", target.display()))
                .hint("Nothing was changed. Move it away first."));
        }
        for table in COPIED {
            let columns: Vec<String> = store.column("SELECT name FROM pragma_table_info(?, 'main')", [table])?;
            let columns = columns.join(", ");
            store.execute(&format!("DELETE FROM main.{table}"), [])?;
            let rows = format!("SELECT {columns} FROM imported.{table} ORDER BY rowid");
            store.execute(&format!("INSERT INTO main.{table} ({columns}) {rows}"), [])?;
        }
        store.regenerate()
    })
}

fn migrated_copy(source: &Path) -> Result<NamedTempFile> {
    let original = connection::open(source, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    Store::reading(&original, |store| {
        migrations::pending(store)?;
        if store.count("SELECT count(*) FROM sqlite_master WHERE name = 'sdd_entries'", [])? == 0 {
            return Err(Error::failed("It is not a memory database"));
        }
        connection::check_pages(store)
    })?;
    let copy = copy(&original)?;
    Store::writing(&connection::reader(copy.path())?, None, migrations::apply)?;
    Ok(copy)
}

/// A consistent copy, with what is still in the WAL.
pub fn copy(source: &Connection) -> Result<NamedTempFile> {
    let copy = NamedTempFile::new().context("Cannot make a temporary file")?;
    source.execute("VACUUM INTO ?", [copy.path().to_string_lossy()]).map_err(failure)?;
    Ok(copy)
}
