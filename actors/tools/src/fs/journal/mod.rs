//! The journal of who changed what, and the leases: one SQLite file that all servers of a workspace share.

mod contents;
mod history;
mod leases;
mod record;

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::{Duration, Instant};

use base::error::clip;
use base::home::create_private_dir;
use base::os::{FileId, sqlite_file};
use base::{Error, Result};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OpenFlags, Params, Row, ToSql, Transaction, TransactionBehavior};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::contents::Contents;

pub use history::{Change, Cursor, Record};

pub const KEPT_FOR: Duration = Duration::from_hours(7 * 24);
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Write,
    Append,
    Edit,
    Mkdir,
    Move,
    Delete,
    /// A delete that keeps no copy.
    Erase,
    Undo,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangeId(i64);

impl ChangeId {
    pub fn parse(text: &str) -> Result<Self> {
        let number = text.trim().strip_prefix('c').and_then(|number| number.parse().ok());
        number.map(Self).ok_or_else(|| Self::unknown(text))
    }

    fn unknown(text: &str) -> Error {
        Error::not_found(format!("There is no change `{}` in the journal, which keeps 7 days and 1 GB", clip(text, 50)))
            .hint("fs_undo with no arguments lists recent changes.")
    }
}

impl Display for ChangeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "c{}", self.0)
    }
}

/// Every method blocks. The file is made by the first change or lease, under the write lock.
pub struct Journal {
    path: PathBuf,
    connection: Mutex<Option<Open>>,
    /// The last id given. A journal that is begun anew counts on from it, so that no old id names a new change.
    last_id: AtomicI64,
    contents: Contents,
    /// When it was last pruned, and the bytes added since.
    growth: Mutex<Option<(Instant, usize)>>,
    /// The queue of this process's writers.
    pub turn: Arc<tokio::sync::Mutex<()>>,
}

struct Open {
    connection: Connection,
    file: Option<FileId>,
}

impl Journal {
    pub fn new(state_dir: &Path) -> Self {
        Self {
            path: state_dir.join("journal.db"),
            connection: Mutex::default(),
            last_id: AtomicI64::new(0),
            contents: Contents { folder: state_dir.join("journal-contents") },
            growth: Mutex::default(),
            turn: Arc::default(),
        }
    }

    /// Gives the default where there is no journal yet.
    fn read<T: Default>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = self.current();
        let done = match &*slot {
            Some(open) => work(&open.connection),
            None if !self.path.exists() => Ok(T::default()),
            None => match self.open() {
                Ok(open) => work(&slot.insert(open).connection),
                // Leases still bind a delete that makes room.
                Err(_) => open_on_full_disk(&self.path)
                    .and_then(|alone| if has_tables(&alone)? { work(&alone) } else { Ok(T::default()) }),
            },
        };
        done.map_err(|error| self.failure(&error))
    }

    fn write<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.connected(|connection| in_transaction(connection, work))
    }

    fn connected<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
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
        let turn = self.path.parent().and_then(|folder| File::open(folder).ok()).filter(|folder| folder.lock().is_ok());
        if !self.path.exists() {
            // Another server may still hold these open, and SQLite would then take them for the new journal's.
            for side_file in ["db-wal", "db-shm"] {
                _ = std::fs::remove_file(self.path.with_extension(side_file));
            }
        }
        let opened = open(&self.path).map(|connection| Open { connection, file: FileId::at(&self.path) });
        turn.inspect(|folder| _ = folder.unlock());
        opened
    }

    fn failure(&self, error: &rusqlite::Error) -> Error {
        Error::failed(format!("The journal {} failed: {error}", self.path.display())).hint(
            "Files change only if it works. If its disk is full, make room: fs_delete with `permanent` still works. \
             If it is damaged, delete it, which loses undo and leases.",
        )
    }

    fn rows<T>(&self, sql: &str, params: impl Params, row: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        self.read(|connection| connection.prepare_cached(sql)?.query_map(params, row)?.collect())
    }
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let mut connection = sqlite_file::open(path, OpenFlags::default())?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 33554432",
    )?;
    if !has_tables(&connection)? {
        in_transaction(&mut connection, |transaction| {
            transaction.execute_batch(concat!(include_str!("schema.sql"), "PRAGMA user_version = 1"))
        })?;
    }
    Ok(connection)
}

/// A connection that others can share needs a file for its index. This one keeps that in memory and shuts them out.
fn open_on_full_disk(path: &Path) -> rusqlite::Result<Connection> {
    if !path.with_extension("db-wal").exists() {
        // Not even an empty log could be made. Without one nobody can be writing, and the file holds everything.
        let uri = format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC));
        return sqlite_file::open(uri.as_ref(), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI);
    }
    let connection = sqlite_file::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

fn has_tables(connection: &Connection) -> rusqlite::Result<bool> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0)).map(|version| version != 0)
}

fn in_transaction<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = work(&transaction)?;
    transaction.commit().map(|()| done)
}

fn execute(connection: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<usize> {
    connection.prepare_cached(sql)?.execute(params)
}

fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn path_of(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

fn time_of(microseconds: i64) -> Timestamp {
    Timestamp::from_microsecond(microseconds).unwrap_or_default()
}

impl ToSql for Action {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        format!("{self:?}").to_lowercase().to_sql(column)
    }
}

impl FromSql for Action {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}
