//! One database, whichever engine it runs on.

use std::time::Duration;

use base::settings::Db;
use base::text::Version;
use base::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use runtime::Call;

use super::postgres::{Fallbacks, Postgres};
use super::query::{Reading, Statement};
use super::rows::Rows;
use super::schema::{Catalog, Selection};
use super::sqlite::Sqlite;
use super::url::DatabaseUrl;

pub struct Database {
    engine: Engine,
    /// Tells it from any other, and shows no password.
    pub fingerprint: String,
    /// Why the last call did not reach the database.
    last_error: Mutex<Option<String>>,
}

enum Engine {
    Postgres(Postgres),
    Sqlite(Sqlite),
}

pub struct Usage {
    pub kind: &'static str,
    /// Host, port and database, or the file; never the password.
    pub address: String,
    pub in_use: usize,
    pub idle: usize,
    pub connected: bool,
}

impl Database {
    /// Checks the URL, and connects to nothing yet.
    pub fn new(url: &str, form: DatabaseUrl, settings: &Db, fallbacks: &Fallbacks) -> Result<Self> {
        let engine = match form {
            DatabaseUrl::Sqlite(rest, dialect) => Engine::Sqlite(Sqlite::new(rest, dialect, settings)?),
            DatabaseUrl::Postgres(rest, dialect) => {
                Engine::Postgres(Postgres::new(rest, dialect, settings, fallbacks)?)
            }
        };
        let base = form.may_name_files().then_some(&settings.base);
        let fingerprint = Version::of(format!("{url} {base:?}").as_bytes()).to_string();
        Ok(Self { engine, fingerprint, last_error: Mutex::default() })
    }

    /// Runs a statement if it turns out to change nothing.
    pub async fn read(&self, statement: &Statement, call: &Call) -> Result<Reading> {
        self.noted(match &self.engine {
            Engine::Postgres(postgres) => postgres.read(statement, call).await,
            Engine::Sqlite(sqlite) => sqlite.read(statement, call).await,
        })
    }

    /// Runs a statement as a transaction of its own.
    pub async fn write(&self, statement: &Statement, call: &Call) -> Result<Rows> {
        self.noted(match &self.engine {
            Engine::Postgres(postgres) => postgres.write(statement, call).await,
            Engine::Sqlite(sqlite) => sqlite.write(statement, call).await,
        })
    }

    pub async fn describe(&self, selection: Selection, call: &Call) -> Result<Catalog> {
        self.noted(match &self.engine {
            Engine::Postgres(postgres) => postgres.describe(selection, call).await,
            Engine::Sqlite(sqlite) => sqlite.describe(selection, call).await,
        })
    }

    /// Returns how many connections stay open.
    pub fn close_idle(&self, lifetime: Duration) -> usize {
        match &self.engine {
            Engine::Postgres(postgres) => postgres.close_idle(lifetime),
            Engine::Sqlite(_) => 0,
        }
    }

    pub fn usage(&self) -> Usage {
        match &self.engine {
            Engine::Postgres(postgres) => postgres.usage(),
            Engine::Sqlite(sqlite) => sqlite.usage(),
        }
    }

    pub fn last_error(&self) -> Option<String> {
        self.last_error.lock().clone()
    }

    /// A fault of the statement is `Invalid` or `Denied`, and says nothing about the database's health.
    fn noted<T>(&self, result: Result<T>) -> Result<T> {
        let unhealthy = result.as_ref().err().filter(|error| matches!(error.kind, ErrorKind::Failed | ErrorKind::Busy));
        *self.last_error.lock() = unhealthy.map(|error| error.message.clone());
        result
    }
}

pub fn timed_out(call: &Call) -> Error {
    Error::failed(format!("The statement ran past its timeout of {:?} and was cancelled", call.project.db.timeout))
        .hint("Narrow it, or raise tools.db.timeout.")
}

pub fn all_connections_busy(call: &Call) -> Error {
    let Db { pool_size, timeout, .. } = &call.project.db;
    Error::new(ErrorKind::Busy, format!("All {pool_size} database connections stayed busy for {timeout:?}"))
        .hint("Retry, or raise tools.db.poolSize.")
}

pub fn several_statements() -> Error {
    Error::invalid("db_query takes one statement, and this is several").hint("Send each in a call of its own.")
}

/// An agent that believed in its `BEGIN` would count on a `ROLLBACK` that undoes nothing.
pub fn transaction_control() -> Error {
    Error::invalid("Each db_query call is a transaction of its own, so none can begin or end one")
        .hint("Nothing was run, and earlier calls are already committed.")
}
