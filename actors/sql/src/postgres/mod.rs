//! PostgreSQL: the pool, and the life of one call on a connection.
//!
//! Nothing is set outside a transaction, and what a statement leaves behind goes before its backend is let go, so
//! PgBouncer may move a connection between transactions.

mod clip;
mod connect;
mod definitions;
mod endpoint;
mod failure;
mod json_arrays;
mod lexer;
mod memory;
mod params;
mod qualify;
mod read;
mod schema;
mod screen;
mod search_path;
mod session;
mod tls;
mod transport;
mod url;
mod write;

use std::sync::Arc;
use std::time::Duration;

use base::Result;
use base::error::Context;
use base::settings::Db;
use deadpool_postgres::{Manager, ManagerConfig, Pool, PoolError, Runtime, TimeoutType, Timeouts};

use self::connect::{Connector, Server};
use self::failure::Failure;
use self::lexer::Sql;
use self::session::Session;
use crate::errors::{all_connections_busy, timed_out};
use crate::rows::Rows;
use crate::schema::{Schema, TableFilter};
use crate::statement::{Reading, Statement};
use crate::url::Dialect;
use crate::usage::Usage;

pub use self::endpoint::Endpoint;
pub use self::failure::cause;
pub use self::params::{Param, identifier};
pub use self::url::{PgVariables, is_local};

const SETTING: &str = "tools.db.url";

/// The server's own timeout comes first, and leaves the connection usable.
const TIMEOUT_GRACE: Duration = Duration::from_millis(500);

pub struct Postgres {
    pool: Pool,
    server: Arc<Server>,
}

/// The addresses that a URL connects to, given what follows its scheme. One that cannot be read has none.
pub fn hosts(location: &str, dialect: Dialect) -> Vec<String> {
    let target = url::parse(location, dialect, "".as_ref(), &PgVariables::default());
    target.into_iter().flat_map(|target| target.hosts).map(|host| host.address).collect()
}

impl Postgres {
    /// Takes what follows the scheme.
    pub fn new(location: &str, dialect: Dialect, settings: &Db, variables: &PgVariables) -> Result<Self> {
        let target =
            url::parse(location, dialect, &settings.base, variables).map_err(|error| url::about(SETTING, error))?;
        let config = target.config.clone();
        let server = Arc::new(Server { target, profile: Default::default(), definitions: Default::default() });
        let manager = Manager::from_connect(config, Connector(server.clone()), ManagerConfig::default());
        let pool = Pool::builder(manager).max_size(settings.pool_size).runtime(Runtime::Tokio1);
        let pool = pool.queue_mode(deadpool_postgres::QueueMode::Lifo).build().context("Cannot make the pool")?;
        Ok(Self { pool, server })
    }

    pub async fn read(&self, statement: &Statement) -> Result<Reading> {
        let (mut session, sql) = self.session_for(statement).await?;
        within(statement.limits.timeout, read::attempt(&mut session, &sql)).await
    }

    pub async fn write(&self, statement: &Statement) -> Result<Rows> {
        let (mut session, sql) = self.session_for(statement).await?;
        let result = within(statement.limits.timeout, write::run(&mut session, &sql)).await;
        result.map_err(|error| match session.may_have_committed {
            true => error.hint("The change may or may not have been committed: check before you repeat it."),
            false => error,
        })
    }

    pub async fn describe(&self, filter: &TableFilter, timeout: Duration) -> Result<Schema> {
        let mut session = self.session(timeout).await?;
        within(timeout, schema::describe(&mut session, filter)).await
    }

    pub async fn check(&self, timeout: Duration) -> Result<()> {
        let address = self.server.target.address();
        let answer = tokio::time::timeout(timeout, self.server.try_login()).await;
        answer
            .map_err(|_| failure::connect_timed_out(&address, SETTING))?
            .map_err(|error| failure::cannot_connect(&error, &address, SETTING))
    }

    pub fn close_idle(&self, lifetime: Duration) -> usize {
        self.pool.retain(|client, metrics| !client.is_closed() && metrics.last_used() < lifetime);
        self.pool.status().size
    }

    pub fn usage(&self) -> Usage {
        self.close_idle(Duration::MAX);
        let status = self.pool.status();
        Usage {
            kind: "postgres",
            address: self.server.target.address(),
            in_use: status.size.saturating_sub(status.available),
            idle: status.available,
        }
    }

    async fn session_for<'a>(&self, statement: &'a Statement) -> Result<(Session, Sql<'a>)> {
        let mut sql = Sql::new(statement)?;
        let mut session = self.session(statement.limits.timeout).await?;
        within(statement.limits.timeout, json_arrays::respell(&mut session, &mut sql)).await?;
        Ok((session, sql))
    }

    async fn session(&self, timeout: Duration) -> Result<Session> {
        let address = || self.server.target.address();
        match self.pool.timeout_get(&Timeouts { wait: Some(timeout), create: Some(timeout), recycle: None }).await {
            Ok(client) => Ok(Session::new(client, self.server.clone(), timeout)),
            Err(PoolError::Timeout(TimeoutType::Wait)) => {
                Err(all_connections_busy(self.pool.status().max_size, timeout))
            }
            Err(PoolError::Backend(error)) => Err(failure::cannot_connect(&error, &address(), SETTING)),
            Err(_) => Err(failure::connect_timed_out(&address(), SETTING)),
        }
    }
}

async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T, Failure>>) -> Result<T> {
    let result = tokio::time::timeout(timeout.saturating_add(TIMEOUT_GRACE), work).await;
    result.map_err(|_| timed_out(timeout))?.map_err(Failure::explain)
}
