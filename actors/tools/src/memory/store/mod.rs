//! The storage: all SQL is in this folder. A [`Store`] is one transaction.

mod audit;
mod connection;
mod database;
mod entries;
mod listing;
mod maintenance;
mod migrations;
mod projects;
mod refresh;
mod rows;
mod search;
mod tasks;

use std::cell::OnceCell;

use base::{Error, ErrorKind, Result};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row};

use self::rows::Record;
use super::records::{Noun, stamp};

pub use audit::AuditFilter;
pub use database::Database;
pub use listing::Selection;
pub use maintenance::{import, rebuild, snapshot};

pub struct Store<'a> {
    connection: &'a Connection,
    /// Who the audit log names.
    agent: Option<&'a str>,
    now: OnceCell<String>,
}

impl<'a> Store<'a> {
    fn reading<R>(connection: &'a Connection, job: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        Self { connection, agent: None, now: OnceCell::new() }.transact("BEGIN", job)
    }

    /// Takes the write lock first, so that what `job` reads cannot change under it.
    fn writing<R>(
        connection: &'a Connection,
        agent: Option<&'a str>,
        job: impl FnOnce(&Self) -> Result<R>,
    ) -> Result<R> {
        Self { connection, agent, now: OnceCell::new() }.transact("BEGIN IMMEDIATE", job)
    }

    fn transact<R>(self, begin: &str, job: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        self.execute(begin, [])?;
        let result = job(&self)?;
        self.execute("COMMIT", [])?;
        Ok(result)
    }

    /// The time of this transaction.
    pub fn now(&self) -> &str {
        self.now.get_or_init(|| stamp(Timestamp::now()))
    }

    /// The row with this id, which must be in `project` if there is one.
    pub fn get<T: Record>(&self, id: &str, project: Option<&str>) -> Result<T> {
        self.load(self.key_in::<T>(id, project)?)
    }

    /// Fails as `noun` unless a row has this id.
    pub fn require<T: Record>(&self, id: &str, noun: Noun) -> Result<()> {
        self.key::<T>(id)?.map(drop).ok_or_else(|| noun.not_found(id))
    }

    /// Fails unless a row of `project` has this id.
    pub fn require_in<T: Record>(&self, id: &str, project: &str) -> Result<()> {
        self.key_in::<T>(id, Some(project)).map(drop)
    }

    fn key<T: Record>(&self, id: &str) -> Result<Option<i64>> {
        self.first(&format!("SELECT rowid FROM {} WHERE id = ?", T::TABLE), [id], |row| row.get(0))
    }

    fn key_in<T: Record>(&self, id: &str, project: Option<&str>) -> Result<i64> {
        let key = match project {
            None => self.key::<T>(id)?,
            Some(project) => {
                let sql = format!("SELECT rowid FROM {} WHERE id = ? AND project_id = ?", T::TABLE);
                self.first(&sql, [id, project], |row| row.get(0))?
            }
        };
        key.ok_or_else(|| T::NOUN.not_found(id))
    }

    fn load<T: Record>(&self, key: i64) -> Result<T> {
        let mut statement = self.connection.prepare_cached(T::BY_KEY).map_err(failure)?;
        statement.query_row([key], |row| T::read(row, self)).map_err(failure)
    }

    /// The rows whose keys `sql` selects.
    fn load_all<T: Record>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.column(sql, values)?.into_iter().map(|key| self.load(key)).collect()
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(values)).map_err(failure)?;
        Ok(())
    }

    fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failure)?;
        statement.query_row(values, read).optional().map_err(failure)
    }

    fn column<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failure)?;
        statement.query_map(values, |row| row.get(0)).and_then(Iterator::collect).map_err(failure)
    }

    fn count(&self, sql: &str, values: impl Params) -> Result<usize> {
        Ok(self.first(sql, values, |row| row.get::<_, i64>(0))?.unwrap_or(0) as usize)
    }
}

/// An error or a panic leaves nothing half written.
impl Drop for Store<'_> {
    fn drop(&mut self) {
        if !self.connection.is_autocommit() {
            _ = self.execute("ROLLBACK", []);
        }
    }
}

fn failure(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy) => {
            Error::new(ErrorKind::Busy, "Another process keeps the memory database locked. Retry shortly.")
        }
        Some(ErrorCode::DatabaseCorrupt) => damaged(error),
        Some(ErrorCode::NotADatabase) => {
            Error::failed("It is not a database, or it is damaged").hint("Check the path, or restore a backup.")
        }
        Some(ErrorCode::DiskFull) => Error::failed("The disk is full, so nothing was saved").hint("Free some space."),
        _ => Error::failed(format!("The memory database failed: {error}")),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("The memory database is damaged ({cause})"))
        .hint("Restore a backup, or move the file away to start anew.")
}
