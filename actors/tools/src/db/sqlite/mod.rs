//! SQLite files. Each call opens its own connection, so nothing that it sets outlives it.

mod guard;
mod location;
mod math;
mod schema;
mod statement;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::error::clip;
use base::home::resolve_existing;
use base::os::sqlite_file;
use base::settings::Db;
use base::work::Work;
use base::{Error, Result};
use runtime::Call;
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tokio::sync::Semaphore;

use self::location::Location;
use super::database::{Usage, all_connections_busy, several_statements, timed_out};
use super::query::{Reading, Statement};
use super::rows::Rows;
use super::schema::{Catalog, Selection};
use super::url::Dialect;

/// SQLite holds a whole value in this process's memory.
const MAX_VALUE_BYTES: i32 = 32 << 20;
/// How many of SQLite's instructions run between looks at the clock.
const STEPS_BETWEEN_CHECKS: i32 = 1000;

pub struct Sqlite {
    location: Arc<Location>,
    places: Arc<Semaphore>,
    pool_size: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

/// The file that a URL means at this moment, given what follows its scheme.
pub fn file(location: &str, dialect: Dialect, base: &Path) -> Option<PathBuf> {
    Some(resolve_existing(Location::new(location, dialect, base).ok()?.path()))
}

impl Sqlite {
    /// Takes what follows the scheme.
    pub fn new(location: &str, dialect: Dialect, settings: &Db) -> Result<Self> {
        let location = Arc::new(Location::new(location, dialect, &settings.base)?);
        Ok(Self { location, places: Arc::new(Semaphore::new(settings.pool_size)), pool_size: settings.pool_size })
    }

    pub async fn read(&self, statement: &Statement, call: &Call) -> Result<Reading> {
        if statement.may_write && creates(&statement.sql) && !self.location.path().exists() {
            return Ok(Reading::Writes(Error::denied("The statement makes the database")));
        }
        let statement = statement.clone();
        self.with_connection(Access::Read, call, move |connection, call| statement::read(connection, &statement, call))
            .await
    }

    pub async fn write(&self, statement: &Statement, call: &Call) -> Result<Rows> {
        let statement = statement.clone();
        self.with_connection(Access::Write, call, move |connection, call| {
            statement::write(connection, &statement, call)
        })
        .await
    }

    pub async fn describe(&self, selection: Selection, call: &Call) -> Result<Catalog> {
        self.with_connection(Access::Read, call, move |connection, call| schema::describe(connection, &selection, call))
            .await
    }

    pub fn usage(&self) -> Usage {
        let in_use = self.pool_size - self.places.available_permits();
        let path = self.location.path();
        Usage { kind: "sqlite", address: path.display().to_string(), in_use, idle: 0, connected: path.is_file() }
    }

    async fn with_connection<R: Send + 'static>(
        &self,
        access: Access,
        call: &Call,
        work: impl FnOnce(&mut Connection, &Call) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let place = tokio::time::timeout(call.project.db.timeout, self.places.clone().acquire_owned()).await;
        let place = place.map_err(|_| all_connections_busy(call))?;
        let (location, call) = (self.location.clone(), call.clone());
        Work::blocking(move || {
            let _place = place;
            let path = resolve_existing(location.path());
            let result = work(&mut open(&path, access, &call)?, &call);
            if access == Access::Read {
                _ = remove_empty_wal(&path);
            }
            result
        })
        .await
    }
}

/// Whether the first word after any comments is `CREATE`.
fn creates(mut sql: &str) -> bool {
    loop {
        sql = sql.trim_start();
        let Some((start, end)) = [("--", "\n"), ("/*", "*/")].into_iter().find(|(start, _)| sql.starts_with(start))
        else {
            return sql.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("create"));
        };
        sql = sql[start.len()..].split_once(end).unwrap_or_default().1;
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

fn open(path: &Path, access: Access, call: &Call) -> Result<Connection> {
    if call.workspace.private_folders().iter().any(|folder| path.starts_with(folder)) {
        return Err(Error::denied(
            "tools.db.url names a file of better-mcp's own (BETTER_MCP_HOME, MCP_MEMORY_HOME), which no tool reads",
        ));
    }
    if !path.is_file() && (access == Access::Read || path.exists()) {
        return Err(Error::failed(format!("There is no SQLite file at {}", path.display())).hint("Check tools.db.url."));
    }
    let flags = match access {
        Access::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
        Access::Write => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
    };
    let opened = || {
        let mut connection = sqlite_file::open(path, flags | OpenFlags::SQLITE_OPEN_NOFOLLOW)?;
        let (timeout, started, cancel) = (call.project.db.timeout, Instant::now(), call.cancel.clone());
        connection.busy_timeout(timeout.min(Duration::from_secs(3600)))?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        math::install(&mut connection)?;
        let must_stop = move || cancel.is_cancelled() || started.elapsed() > timeout;
        connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(must_stop))?;
        Ok(connection)
    };
    opened().map_err(|error| explain(&error, call))
}

fn explain(error: &rusqlite::Error, call: &Call) -> Error {
    if let rusqlite::Error::SqlInputError { error, msg, sql, offset } = error {
        let position = usize::try_from(*offset).ok().and_then(|at| sql.get(..at)).map_or(0, |s| s.chars().count());
        let code = error.extended_code;
        return Error::invalid(format!("{} (SQLite code {code}, position {})", clip(msg, 1000), position + 1));
    }
    let code = error.sqlite_error().map(|error| format!(" (SQLite code {})", error.extended_code)).unwrap_or_default();
    let message = format!("{}{code}", clip(&error.to_string(), 1000));
    match (error, error.sqlite_error_code()) {
        (rusqlite::Error::Empty, _) => Statement::empty(),
        (rusqlite::Error::MultipleStatement, _) => several_statements(),
        (_, Some(ErrorCode::OperationInterrupted)) => timed_out(call),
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
