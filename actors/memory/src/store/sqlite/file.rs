//! Opening a database file, and refusing one that must not be written to.

use std::path::Path;
use std::time::{Duration, Instant};

use base::home::create_private_dir;
use base::os::sqlite_file;
use base::{Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::transaction::{damaged, failure, reading, writing};
use crate::store::migrations;
use crate::store::transaction::Store;

/// Long enough for another process to migrate or rebuild a large database.
const LOCK_PATIENCE: Duration = Duration::from_secs(60);
/// Short and even, so that a process which writes without a pause cannot starve another.
const LOCK_RETRY: Duration = Duration::from_micros(500);
/// A file up to this size is checked whole at each start. In a larger one, SQLite finds damage as it meets it.
const CHECKED_BYTES: u64 = 32 << 20;

/// Opens the file for writing, making and migrating it as needed.
pub fn writer(path: &Path) -> Result<Connection> {
    if let Some(folder) = path.parent() {
        create_private_dir(folder)?;
    }
    let open = || {
        let mut connection = open(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        // Closing would otherwise move the WAL into a file that is then refused.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map_err(failure)?;
        let outdated = reading(&connection, |store| {
            let outdated = !migrations::pending(store)?.is_empty();
            if outdated || path.metadata()?.len() <= CHECKED_BYTES {
                check_pages(store)?;
            }
            Ok(outdated)
        })?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map_err(failure)?;
        use_wal(&mut connection).map_err(failure)?;
        if outdated {
            writing(&connection, migrations::bring_up_to_date)?;
        }
        Ok(connection)
    };
    open().map_err(|error| about(path, error))
}

/// Opens a file that a [`writer`] has accepted.
pub fn reader(path: &Path) -> Result<Connection> {
    open(path, OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(|error| about(path, error))
}

/// What is read while there is no file.
pub fn empty() -> Result<Connection> {
    let connection = Connection::open_in_memory().map_err(failure)?;
    writing(&connection, migrations::bring_up_to_date)?;
    Ok(connection)
}

pub fn open(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let mut connection = sqlite_file::open(path, flags).map_err(failure)?;
    configure(&mut connection).map_err(failure)?;
    Ok(connection)
}

/// Names the file that an error is about.
pub fn about(path: &Path, error: Error) -> Error {
    Error::new(error.kind, format!("Cannot use {}. {error}", path.display()))
}

fn configure(connection: &mut Connection) -> rusqlite::Result<()> {
    let mut waiting_since = Instant::now();
    connection.busy_handler(Some(move |attempts| {
        if attempts == 0 {
            waiting_since = Instant::now();
        }
        std::thread::sleep(LOCK_RETRY);
        waiting_since.elapsed() < LOCK_PATIENCE
    }))?;
    connection.set_prepared_statement_cache_capacity(128);
    // Without it, SQLite plans a statement anew for each value of its LIMIT.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY")
}

/// Whether a row is refused unless what it refers to is there.
pub fn check_parents(connection: &Connection, checks: bool) -> Result<()> {
    connection.pragma_update(None, "foreign_keys", checks).map_err(failure)
}

/// With `FULL`, a commit has synced the WAL before it returns or any reader sees it. macOS needs `fullfsync` for that.
/// The writer's cache is small because SQLite sweeps all of it after a commit that split a page.
fn use_wal(connection: &mut Connection) -> rusqlite::Result<()> {
    let started = Instant::now();
    loop {
        let result = connection.execute_batch(
            "PRAGMA cache_size = -4000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432",
        );
        // When two processes switch to WAL at once, SQLite fails one without asking its busy handler.
        match result.as_ref().map_err(rusqlite::Error::sqlite_error_code) {
            Err(Some(ErrorCode::DatabaseBusy)) if started.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_RETRY),
            _ => return result,
        }
    }
}

/// Checks the pages of every table and index. What the search index holds is not checked, since it can be rebuilt.
pub fn check_pages(store: &Store) -> Result<()> {
    let tables: Vec<String> =
        store.column("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0", ())?;
    for table in tables {
        let sql = format!("PRAGMA quick_check('{}')", table.replace('\'', "''"));
        if store.first(&sql, (), |row| row.get::<String>(0))?.as_deref() != Some("ok") {
            return Err(damaged(format_args!("in the table {table}")));
        }
    }
    Ok(())
}
