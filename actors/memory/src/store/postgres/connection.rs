//! One connection, used from a thread that may block.
//!
//! A statement that gives no rows waits for the next that does, so that they share one trip to the database.

use std::cell::{Cell, RefCell};
use std::task::Poll;
use std::time::Duration;

use base::error::Context;
use base::{Error, ErrorKind, Result};
use futures::future::{MaybeDone, maybe_done};
use futures::{FutureExt, TryStreamExt};
use jiff::Timestamp;
use sql::Endpoint;
use tokio::runtime::Runtime;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;

use super::statement::Statement;
use crate::store::transaction::{Dialect, Transaction, Visit};
use crate::store::values::{Row, Value};

/// The server's own timeout comes first, and leaves the connection usable.
const TIMEOUT_GRACE: Duration = Duration::from_secs(1);
const MOST_UNSENT: usize = 500;
const READ_AHEAD: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Good,
    Closed,
    /// It gave no answer in time.
    Silent,
}

pub struct Connection {
    client: Client,
    /// It runs only while a call waits, so a trip to the database wakes no other thread. Taken on drop.
    runtime: Option<Runtime>,
    address: String,
    unsent: RefCell<Vec<Statement>>,
    pub health: Cell<Health>,
    /// How long the server may take over one statement.
    pub patience: Duration,
    /// The database's clock when the transaction began.
    time: Timestamp,
}

impl Connection {
    pub fn open(endpoint: &Endpoint) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("Cannot connect to PostgreSQL")?;
        match runtime.block_on(endpoint.connect()) {
            Ok(client) => Ok(Self {
                client,
                runtime: Some(runtime),
                address: endpoint.address(),
                unsent: RefCell::default(),
                health: Health::Good.into(),
                patience: endpoint.timeout(),
                time: Timestamp::UNIX_EPOCH,
            }),
            Err(error) => {
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    pub fn set_time(&mut self, milliseconds: i64) -> Result<()> {
        self.time = Timestamp::from_millisecond(milliseconds).context("Cannot read the database's clock")?;
        Ok(())
    }

    /// Ends the transaction with nothing saved.
    pub fn roll_back(&self) {
        self.unsent.take();
        if self.send(Some(Statement::script("ROLLBACK"))).is_err() && self.health.get() == Health::Good {
            self.health.set(Health::Closed);
        }
    }

    fn defer(&self, statement: Statement) -> Result<()> {
        self.unsent.borrow_mut().push(statement);
        let is_full = self.unsent.borrow().len() >= MOST_UNSENT;
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Sends all that waits, and then `last`, whose rows it returns.
    fn send(&self, last: Option<Statement>) -> Result<Vec<tokio_postgres::Row>> {
        if self.health.get() != Health::Good {
            return Err(self.lost("it failed earlier"));
        }
        let statements: Vec<_> = self.unsent.take().into_iter().chain(last).collect();
        self.runtime.as_ref().expect("a connection has its runtime until it is dropped").block_on(async {
            let mut answers: Vec<_> = statements.iter().map(|one| maybe_done(self.run(one).boxed_local())).collect();
            // The driver sends a statement when it is first polled.
            std::future::poll_fn(|context| {
                answers.iter_mut().for_each(|answer| _ = answer.poll_unpin(context));
                Poll::Ready(())
            })
            .await;
            let mut rows = Vec::new();
            for mut answer in answers {
                _ = tokio::time::timeout(self.patience.saturating_add(TIMEOUT_GRACE), &mut answer).await;
                let MaybeDone::Done(answer) = answer else { return Err(self.silent()) };
                rows = answer.map_err(|error| self.failure(&error))?;
            }
            Ok(rows)
        })
    }

    async fn run(&self, statement: &Statement) -> Result<Vec<tokio_postgres::Row>, tokio_postgres::Error> {
        let Some(values) = &statement.values else {
            return self.client.batch_execute(&statement.sql).await.map(|()| Vec::new());
        };
        let values = values.iter().map(|(value, kind)| (&**value as &(dyn ToSql + Sync), kind.clone()));
        self.client.query_typed_raw(&statement.sql, values).await?.try_collect().await
    }

    fn visit_rows(&self, statement: Statement, visit: Visit) -> Result<()> {
        for row in self.send(Some(statement))? {
            if !visit(&Row(&row))? {
                break;
            }
        }
        Ok(())
    }

    fn failure(&self, error: &tokio_postgres::Error) -> Error {
        let cause = sql::cause(error);
        match error.as_db_error().filter(|reported| !matches!(reported.severity(), "FATAL" | "PANIC")) {
            None => {
                self.health.set(Health::Closed);
                self.lost(&cause)
            }
            Some(reported) if *reported.code() == SqlState::QUERY_CANCELED => {
                let message = format!("The memory database at {} was busy for {:?}", self.address, self.patience);
                Error::new(ErrorKind::Busy, message).hint("Nothing was saved. Retry shortly.")
            }
            Some(_) => Error::failed(format!("The memory database at {} failed: {cause}", self.address)),
        }
    }

    fn lost(&self, cause: &str) -> Error {
        Error::failed(format!("The connection to the memory database at {} was lost: {cause}", self.address))
            .hint("The next call connects again.")
    }

    fn silent(&self) -> Error {
        self.health.set(Health::Silent);
        Error::failed(format!("The memory database at {} gave no answer in {:?}", self.address, self.patience))
            .hint("The next call connects again.")
    }
}

impl Transaction for Connection {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn time(&self) -> Timestamp {
        self.time
    }

    fn execute(&self, sql: &str, values: &[Value]) -> Result<()> {
        self.defer(Statement::new(sql, values))
    }

    fn execute_script(&self, sql: &str) -> Result<()> {
        self.defer(Statement::script(sql))
    }

    fn flush(&self) -> Result<()> {
        self.send(None).map(drop)
    }

    fn roll_back_to(&self, savepoint: &str) -> Result<()> {
        self.unsent.take();
        self.send(Some(Statement::script(&format!("ROLLBACK TO {savepoint}")))).map(drop)
    }

    fn scan(&self, sql: &str, values: &[Value], visit: Visit) -> Result<()> {
        self.visit_rows(Statement::new(sql, values), visit)
    }

    fn scan_each(&self, sql: &str, keys: &[Value], visit: Visit) -> Result<()> {
        if keys.is_empty() { Ok(()) } else { self.visit_rows(Statement::for_each(sql, keys), visit) }
    }

    fn read_ahead(&self) -> usize {
        READ_AHEAD
    }
}

/// Any thread may drop a connection, also one that must not wait for a runtime to end.
impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
