//! The journal's SQLite file, which may be deleted, replaced or on a full disk at any time.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base::file_lock::FileLock;
use base::home::create_private_dir;
use base::os::{FileId, bytes_of, sqlite_file};
use base::{Error, Result};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior};

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// A released one is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_changes.sql"),
    include_str!("migrations/002_owners.sql"),
    include_str!("migrations/003_contents.sql"),
];

/// Opened by its first use, and made by its first write.
pub struct Database {
    path: PathBuf,
    connection: Mutex<Option<Open>>,
}

struct Open {
    connection: Connection,
    file: Option<FileId>,
}

impl Database {
    pub fn in_folder(state_dir: &Path) -> Self {
        Self { path: state_dir.join("journal.db"), connection: Mutex::default() }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn drop_caches(&self) {
        if let Some(Open { connection, .. }) = &*self.connection.lock() {
            connection.flush_prepared_statement_cache();
            _ = connection.execute_batch("PRAGMA shrink_memory");
        }
    }

    /// Gives the default where there is no journal yet.
    pub fn read<T: Default>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = self.current();
        let done = match &*slot {
            Some(open) => work(&open.connection),
            None if !self.path.exists() => Ok(T::default()),
            None => match self.open() {
                Ok(open) => work(&slot.insert(open).connection),
                // Leases still bind a delete that makes room.
                Err(_) => open_on_full_disk(&self.path)
                    .and_then(|exclusive| if format_of(&exclusive)? > 0 { work(&exclusive) } else { Ok(T::default()) }),
            },
        };
        done.map_err(|error| self.failure(&error))
    }

    pub fn write<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.connected(|connection| in_transaction(connection, work))
    }

    pub fn connected<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = self.current();
        let open = match &mut *slot {
            Some(open) => open,
            None => {
                self.path.parent().map(create_private_dir).transpose()?;
                slot.insert(self.open().map_err(|error| self.failure(&error))?)
            }
        };
        work(&mut open.connection).map_err(|error| self.failure(&error))
    }

    /// The connection, unless its file has been deleted or replaced.
    fn current(&self) -> MutexGuard<'_, Option<Open>> {
        let mut slot = self.connection.lock();
        slot.take_if(|open| open.file != FileId::at(&self.path));
        slot
    }

    fn open(&self) -> rusqlite::Result<Open> {
        // Servers take turns, so that none removes the side files of a journal that another has just made.
        let _turn = self.path.parent().and_then(|folder| File::open(folder).and_then(FileLock::wait).ok());
        if !self.path.exists() {
            // Another server may still hold these open, and SQLite would then take them for the new journal's.
            for side_file in ["db-wal", "db-shm"] {
                _ = std::fs::remove_file(self.path.with_extension(side_file));
            }
        }
        open(&self.path).map(|connection| Open { connection, file: FileId::at(&self.path) })
    }

    fn failure(&self, error: &rusqlite::Error) -> Error {
        Error::failed(format!("The journal {} failed: {error}", self.path.display())).hint(
            "Files change only if it works. If its disk is full, make room: fs_delete with `permanent` still works. \
             If it is damaged, delete it, which loses undo and leases.",
        )
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        row: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.read(|connection| connection.prepare_cached(sql)?.query_map(params, row)?.collect())
    }
}

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let mut connection = sqlite_file::open(path, OpenFlags::default())?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432",
    )?;
    if format_of(&connection)? != MIGRATIONS.len() {
        in_transaction(&mut connection, migrate)?;
    }
    Ok(connection)
}

fn migrate(transaction: &Transaction) -> rusqlite::Result<()> {
    // Read again, since another server may have come first.
    let Some(missing) = MIGRATIONS.get(format_of(transaction)?..) else {
        return Err(rusqlite::Error::ToSqlConversionFailure("a newer version of better-mcp wrote it".into()));
    };
    missing.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)
}

/// A connection that others can share needs a file for its index. This one keeps that in memory and shuts them out.
fn open_on_full_disk(path: &Path) -> rusqlite::Result<Connection> {
    if !path.with_extension("db-wal").exists() {
        // Not even an empty log could be made. Without one nobody can be writing, and the file holds everything.
        let uri = format!("file:{}?immutable=1", percent_encode(bytes_of(path), NON_ALPHANUMERIC));
        return sqlite_file::open(uri.as_ref(), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI);
    }
    let connection = sqlite_file::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

/// How many migrations it has had.
fn format_of(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|format| format as usize)
}

pub fn in_transaction<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = work(&transaction)?;
    transaction.commit().map(|()| done)
}

pub fn execute(connection: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<usize> {
    connection.prepare_cached(sql)?.execute(params)
}

pub fn time_of(microseconds: i64) -> Timestamp {
    Timestamp::from_microsecond(microseconds).unwrap_or_default()
}
