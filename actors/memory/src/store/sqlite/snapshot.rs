//! A whole memory in a temporary file, on its way to a download or to another database.

use std::fs::File;
use std::path::Path;

use base::error::Context;
use base::{Error, Result};
use rusqlite::{Connection, OpenFlags};
use tempfile::NamedTempFile;

use super::file::{self, about};
use super::transaction::{failure, reading, writing};
use crate::store::migrations;
use crate::store::transaction::Store;

pub struct Snapshot {
    connection: Connection,
    file: NamedTempFile,
}

pub struct Table {
    pub name: String,
    pub columns: Vec<String>,
}

/// The tables of today's schema, but for the search index and the list of migrations.
pub fn tables() -> Result<Vec<Table>> {
    let sql = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name != '_migrations'
               AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'fts_*' ORDER BY name";
    reading(&file::empty()?, |store| {
        store.all(sql, (), |row| {
            let name: String = row.get(0)?;
            Ok(Table { columns: store.column("SELECT name FROM pragma_table_info(?)", [&name])?, name })
        })
    })
}

impl Snapshot {
    /// Of a memory file of this or an earlier version, which is only read.
    pub fn of_file(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::not_found(format!("There is no file {}", path.display())));
        }
        let copy = || {
            let original = file::open(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            reading(&original, |store| {
                migrations::pending(store)?;
                if store.count("SELECT count(*) FROM sqlite_master WHERE name = 'sdd_entries'", ())? == 0 {
                    return Err(Error::failed("It is not a memory database"));
                }
                file::check_pages(store)
            })?;
            Self::of(&original)
        };
        copy().map_err(|error| about(path, error))
    }

    /// A consistent copy, with what is still in the WAL.
    pub(super) fn of(source: &Connection) -> Result<Self> {
        let file = NamedTempFile::new().context("Cannot make a temporary file")?;
        source.execute("VACUUM INTO ?", [file.path().to_string_lossy()]).map_err(failure)?;
        let connection = file::reader(file.path())?;
        writing(&connection, migrations::bring_up_to_date)?;
        Ok(Self { connection, file })
    }

    /// An empty memory with what `fill` writes to it, in any order.
    pub fn filled(fill: impl FnOnce(&Store) -> Result<()>) -> Result<Self> {
        let snapshot = Self::of(&file::empty()?)?;
        file::check_parents(&snapshot.connection, false)?;
        writing(&snapshot.connection, fill)?;
        Ok(snapshot)
    }

    pub fn read<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        reading(&self.connection, job)
    }

    /// The file, which no longer has a name.
    pub fn into_file(self) -> File {
        drop(self.connection);
        self.file.into_file()
    }
}
