//! One database, whichever engine it runs on.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use base::origin::Origin;
use base::settings::Db;
use base::text::Version;
use base::trust::Power;
use base::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use crate::postgres::{self, PgVariables, Postgres};
use crate::rows::Rows;
use crate::schema::{Schema, TableFilter};
use crate::sqlite::{self, Sqlite};
use crate::statement::{Reading, Statement};
use crate::url::{DatabaseUrl, URL_FORMS};
use crate::usage::{Health, Usage};

pub struct Database {
    engine: Engine,
    identity: Identity,
    health: Mutex<Option<Health>>,
}

enum Engine {
    Postgres(Postgres),
    Sqlite(Sqlite),
}

/// All that decides where connections lead and how many there may be.
#[derive(PartialEq)]
struct Identity {
    url: String,
    /// The folder that the URL's relative paths start from, if it can have any.
    base: Option<PathBuf>,
    variables: PgVariables,
    pool_size: usize,
}

/// The file that a URL means at this moment, or its hosts on other machines. It blocks.
pub fn destinations(url: &str, base: &Path) -> Vec<Power> {
    match DatabaseUrl::recognise(url) {
        Some(DatabaseUrl::Postgres(rest, dialect)) => {
            let hosts = postgres::hosts(rest, dialect).into_iter().filter(|host| !postgres::is_local(host));
            hosts.map(Power::DatabaseHost).collect()
        }
        Some(DatabaseUrl::Sqlite(rest, dialect)) => {
            sqlite::locate(rest, dialect, base).map(Power::Path).into_iter().collect()
        }
        None => Vec::new(),
    }
}

impl Database {
    /// Checks the URL and connects to nothing yet. It blocks, to look for the files that the URL names.
    pub fn new(url: &str, settings: &Db, origin: &Origin) -> Result<Self> {
        let form =
            DatabaseUrl::recognise(url).ok_or_else(|| Error::invalid(format!("tools.db.url must be {URL_FORMS}")))?;
        let (variables, pool_size) = (PgVariables::of(origin), settings.pool_size);
        let engine = match form {
            DatabaseUrl::Sqlite(rest, dialect) => {
                Engine::Sqlite(Sqlite::new(sqlite::locate(rest, dialect, &settings.base)?, pool_size))
            }
            DatabaseUrl::Postgres(rest, dialect) => {
                Engine::Postgres(Postgres::new(rest, dialect, settings, &variables)?)
            }
        };
        let base = form.may_name_files().then(|| settings.base.clone());
        let identity = Identity { url: url.trim().into(), base, variables, pool_size };
        Ok(Self { engine, identity, health: Mutex::default() })
    }

    /// Whether the connections of either would do for the other.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.identity == other.identity && self.file() == other.file()
    }

    /// Tells its URL from any other, and shows no password.
    pub fn fingerprint(&self) -> String {
        let Identity { url, base, .. } = &self.identity;
        Version::of(format!("{url} {base:?}").as_bytes()).to_string()
    }

    /// The SQLite file, with links resolved. No other is ever opened, even if a link takes its place.
    pub fn file(&self) -> Option<&Path> {
        match &self.engine {
            Engine::Postgres(_) => None,
            Engine::Sqlite(sqlite) => Some(&sqlite.file),
        }
    }

    /// Runs a statement if it turns out to change nothing.
    pub async fn read(&self, statement: &Statement) -> Result<Reading> {
        self.note_health(match &self.engine {
            Engine::Postgres(postgres) => postgres.read(statement).await,
            Engine::Sqlite(sqlite) => sqlite.read(statement).await,
        })
    }

    /// Runs a statement that [`Self::read`] found to write, as a transaction of its own.
    pub async fn write(&self, statement: &Statement) -> Result<Rows> {
        self.note_health(match &self.engine {
            Engine::Postgres(postgres) => postgres.write(statement).await,
            Engine::Sqlite(sqlite) => sqlite.write(statement).await,
        })
    }

    pub async fn describe(&self, filter: TableFilter, timeout: Duration) -> Result<Schema> {
        self.note_health(match &self.engine {
            Engine::Postgres(postgres) => postgres.describe(&filter, timeout).await,
            Engine::Sqlite(sqlite) => sqlite.describe(filter, timeout).await,
        })
    }

    /// Brings [`Self::health`] up to date, on a connection of its own that does not stay open.
    pub async fn check(&self, timeout: Duration) {
        let result = match &self.engine {
            Engine::Postgres(postgres) => postgres.check(timeout).await,
            Engine::Sqlite(sqlite) => sqlite.check(timeout).await,
        };
        self.set_health(result.err().map(|error| error.message));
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

    pub fn health(&self) -> Option<Health> {
        self.health.lock().clone()
    }

    fn note_health<T>(&self, result: Result<T>) -> Result<T> {
        match &result {
            Ok(_) => self.set_health(None),
            Err(error) if matches!(error.kind, ErrorKind::Failed | ErrorKind::Busy) => {
                self.set_health(Some(error.message.clone()));
            }
            // A fault of the statement may be found before anything is sent, so it says nothing of the database.
            Err(_) => {}
        }
        result
    }

    fn set_health(&self, failure: Option<String>) {
        *self.health.lock() = Some(Health { at: SystemTime::now(), failure });
    }
}
