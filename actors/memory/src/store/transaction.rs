//! One transaction, and wording SQLite's errors.

use std::cell::OnceCell;

use base::{Error, ErrorKind, Result};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row};

use crate::records::iso_time;

/// The memory as one transaction sees it.
pub struct Store<'a> {
    pub(super) connection: &'a Connection,
    /// Who the audit log names.
    pub(super) agent: Option<&'a str>,
    now: OnceCell<String>,
}

impl<'a> Store<'a> {
    pub(super) fn reading<R>(connection: &'a Connection, job: impl FnOnce(&Self) -> Result<R>) -> Result<R> {
        Self { connection, agent: None, now: OnceCell::new() }.transact("BEGIN", job)
    }

    /// Takes the write lock first, so that what `job` reads cannot change under it.
    pub(super) fn writing<R>(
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
    pub(crate) fn now(&self) -> &str {
        self.now.get_or_init(|| iso_time(Timestamp::now()))
    }

    pub(super) fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(values)).map_err(failure)?;
        Ok(())
    }

    pub(super) fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failure)?;
        statement.query_row(values, read).optional().map_err(failure)
    }

    pub(super) fn column<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failure)?;
        statement.query_map(values, |row| row.get(0)).and_then(Iterator::collect).map_err(failure)
    }

    pub(super) fn count(&self, sql: &str, values: impl Params) -> Result<usize> {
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

pub fn failure(error: rusqlite::Error) -> Error {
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

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("The memory database is damaged ({cause})"))
        .hint("Restore a backup, or move the file away to start anew.")
}
