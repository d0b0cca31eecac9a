//! One transaction of SQLite's, and wording its errors.

use base::{Error, ErrorKind, Result};
use jiff::Timestamp;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};

use crate::store::transaction::{Dialect, Store, Transaction, Visit};
use crate::store::values::{Columns, Row, Value};

struct Open<'a>(&'a Connection);

pub fn reading<R>(connection: &Connection, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
    transact(connection, "BEGIN", job)
}

/// Takes the write lock first, so that what `job` reads cannot change under it.
pub fn writing<R>(connection: &Connection, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
    transact(connection, "BEGIN IMMEDIATE", job)
}

fn transact<R>(connection: &Connection, begin: &str, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
    let transaction = Open(connection);
    transaction.execute(begin, &[])?;
    let result = job(&Store::new(&transaction))?;
    transaction.execute("COMMIT", &[])?;
    Ok(result)
}

/// An error or a panic leaves nothing half written.
impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            _ = self.execute("ROLLBACK", &[]);
        }
    }
}

impl Transaction for Open<'_> {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn time(&self) -> Timestamp {
        Timestamp::now()
    }

    fn execute(&self, sql: &str, values: &[Value]) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql).map_err(failure)?;
        statement.execute(params_from_iter(values)).map(drop).map_err(failure)
    }

    fn execute_script(&self, sql: &str) -> Result<()> {
        self.0.execute_batch(sql).map_err(failure)
    }

    fn scan(&self, sql: &str, values: &[Value], visit: Visit) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql).map_err(failure)?;
        let mut rows = statement.query(params_from_iter(values)).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)?
            && visit(&Row(row))?
        {}
        Ok(())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(number) => ValueRef::Real(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        value.to_sql(parameter)
    }
}

impl Columns for rusqlite::Row<'_> {
    fn value(&self, index: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(index).map_err(failure)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Real(number) => Value::Real(number),
            // The strict check is much the quicker. Only another program can have stored what fails it.
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                Value::Text(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into))
            }
        })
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
