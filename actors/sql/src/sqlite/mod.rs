//! SQLite files. Each statement has its own connection, so nothing that it sets outlives it.

mod connection;
mod guard;
mod location;
mod math;
mod run;
mod schema;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base::work::Work;
use base::{Error, Result};
use rusqlite::Connection;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::connection::{Access, look_for_damage, with_connection};
use crate::errors::all_connections_busy;
use crate::rows::Rows;
use crate::schema::{Schema, TableFilter};
use crate::statement::{Reading, Statement};
use crate::usage::Usage;

pub use self::location::locate;

pub struct Sqlite {
    pub file: PathBuf,
    free_connections: Arc<Semaphore>,
    pool_size: usize,
}

impl Sqlite {
    pub fn new(file: PathBuf, pool_size: usize) -> Self {
        Self { file, free_connections: Arc::new(Semaphore::new(pool_size)), pool_size }
    }

    pub async fn read(&self, statement: &Statement) -> Result<Reading> {
        if statement.may_write && creates(&statement.sql) && !self.file.exists() {
            return Ok(Reading::Writes(Error::denied("The statement makes the database")));
        }
        self.run(statement.clone(), Access::Read).await
    }

    pub async fn write(&self, statement: &Statement) -> Result<Rows> {
        match self.run(statement.clone(), Access::Write).await? {
            Reading::Rows(rows) => Ok(rows),
            Reading::Writes(refusal) => Err(refusal),
        }
    }

    pub async fn describe(&self, filter: TableFilter, timeout: Duration) -> Result<Schema> {
        self.on_connection(Access::Read, timeout, move |open| schema::describe(open, &filter, timeout)).await
    }

    pub async fn check(&self, timeout: Duration) -> Result<()> {
        let file = self.file.clone();
        let look = move |open: &mut Connection| look_for_damage(open, timeout);
        Work::blocking(move || with_connection(&file, Access::Read, timeout, CancellationToken::new(), look)).await
    }

    pub fn usage(&self) -> Usage {
        let in_use = self.pool_size - self.free_connections.available_permits();
        let address = self.file.display().to_string();
        Usage { kind: "sqlite", address, in_use, idle: 0 }
    }

    async fn run(&self, statement: Statement, access: Access) -> Result<Reading> {
        self.on_connection(access, statement.limits.timeout, move |open| run::run(open, &statement, access)).await
    }

    /// Waits for a free connection, and runs `work` on another thread. Dropping this future stops its statement.
    async fn on_connection<R: Send + 'static>(
        &self,
        access: Access,
        timeout: Duration,
        work: impl FnOnce(&mut Connection) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let permit = tokio::time::timeout(timeout, self.free_connections.clone().acquire_owned()).await;
        let permit = permit.map_err(|_| all_connections_busy(self.pool_size, timeout))?;
        let (file, cancel) = (self.file.clone(), CancellationToken::new());
        let _cancels_on_drop = cancel.clone().drop_guard();
        Work::blocking(move || {
            let _permit = permit;
            with_connection(&file, access, timeout, cancel, work)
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
