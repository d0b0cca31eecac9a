//! Opening a connection for one statement, and wording SQLite's errors.

use std::path::Path;
use std::time::{Duration, Instant};

use base::error::clip;
use base::os::sqlite_file;
use base::{Error, ErrorKind, Result};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tokio_util::sync::CancellationToken;

use super::math;
use crate::errors::{no_statement, several_statements, timed_out};

/// SQLite holds a whole value in this process's memory.
const MAX_VALUE_BYTES: i32 = 32 << 20;
/// How many of SQLite's instructions run between looks at the clock.
const STEPS_BETWEEN_CHECKS: i32 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// Runs `work` on a new connection, whose statements stop once `cancel` fires or the timeout has passed.
pub fn with_connection<R>(
    file: &Path,
    access: Access,
    timeout: Duration,
    cancel: CancellationToken,
    work: impl FnOnce(&mut Connection) -> Result<R>,
) -> Result<R> {
    if !file.is_file() && (access == Access::Read || file.exists()) {
        return Err(Error::failed(format!("There is no SQLite file at {}", file.display())).hint("Check tools.db.url."));
    }
    let result = work(&mut open(file, access, timeout, cancel).map_err(|error| explain(&error, timeout))?);
    if access == Access::Read {
        _ = remove_empty_wal(file);
    }
    result
}

fn open(file: &Path, access: Access, timeout: Duration, cancel: CancellationToken) -> rusqlite::Result<Connection> {
    let flags = match access {
        Access::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
        Access::Write => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
    };
    let mut connection = sqlite_file::open(file, flags | OpenFlags::SQLITE_OPEN_NOFOLLOW)?;
    let started = Instant::now();
    connection.busy_timeout(timeout.min(Duration::from_secs(3600)))?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    math::install(&mut connection)?;
    let must_stop = move || cancel.is_cancelled() || started.elapsed() > timeout;
    connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(must_stop))?;
    Ok(connection)
}

/// Of a large file, it reads as much as the connection's timeout allows.
pub fn look_for_damage(connection: &Connection, timeout: Duration) -> Result<()> {
    match connection.query_one("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)) {
        Ok(verdict) if verdict.starts_with("***") => {
            Err(Error::failed(format!("The file is damaged: {}", verdict.lines().last().unwrap_or_default())))
        }
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::OperationInterrupted) => {
            // Its constraints may need functions that only its own program has.
            Some(explain(&error, timeout)).filter(|error| error.kind == ErrorKind::Failed).map_or(Ok(()), Err)
        }
        _ => Ok(()),
    }
}

/// A read-only connection makes the `-wal` and `-shm` files and cannot remove them. One that may write does so as it
/// closes, if no other is open. A WAL with content is left, since that would be moved into the database.
fn remove_empty_wal(path: &Path) -> rusqlite::Result<()> {
    let mut wal = path.as_os_str().to_owned();
    wal.push("-wal");
    if std::fs::metadata(wal).is_ok_and(|wal| wal.len() == 0) {
        let connection = sqlite_file::open(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW)?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.pragma_query(None, "schema_version", |_| Ok(()))?;
    }
    Ok(())
}

pub fn explain(error: &rusqlite::Error, timeout: Duration) -> Error {
    if let rusqlite::Error::SqlInputError { error, msg, sql, offset } = error {
        let position = usize::try_from(*offset).ok().and_then(|at| sql.get(..at)).map_or(0, |s| s.chars().count());
        let code = error.extended_code;
        return Error::invalid(format!("{} (SQLite code {code}, position {})", clip(msg, 1000), position + 1));
    }
    let code = error.sqlite_error().map(|error| format!(" (SQLite code {})", error.extended_code)).unwrap_or_default();
    let message = format!("{}{code}", clip(&error.to_string(), 1000));
    match (error, error.sqlite_error_code()) {
        (rusqlite::Error::Empty, _) => no_statement(),
        (rusqlite::Error::MultipleStatement, _) => several_statements(),
        (_, Some(ErrorCode::OperationInterrupted)) => timed_out(timeout),
        (_, Some(ErrorCode::DatabaseBusy)) => {
            Error::failed(message).hint("Another program held it for all of tools.db.timeout; retry later.")
        }
        (_, Some(ErrorCode::TooBig)) => Error::invalid(message)
            .hint(format!("One value may have {} MB; select its length() instead.", MAX_VALUE_BYTES >> 20)),
        (_, Some(ErrorCode::CannotOpen | ErrorCode::NotADatabase)) => {
            Error::failed(message).hint("Check tools.db.url.")
        }
        (_, Some(ErrorCode::DatabaseCorrupt | ErrorCode::DiskFull | ErrorCode::SystemIoFailure)) => {
            Error::failed(message)
        }
        _ => Error::invalid(message),
    }
}
