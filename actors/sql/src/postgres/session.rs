//! A pooled connection for the length of one call. It goes back to the pool only outside a transaction.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{ClientWrapper, Object};
use futures::TryStreamExt;
use tokio_postgres::types::{FromSql, Type};
use tokio_postgres::{Client, Error, SimpleQueryMessage};

use super::connect::{Profile, Server};
use super::lexer::Sql;
use super::params::bound;
use crate::rows::Rows;

/// Advisory locks are the one thing a query can take that a rollback leaves. The snapshot tells whether the catalog
/// may have changed.
pub const ROLL_BACK: &str = "ROLLBACK; SELECT pg_catalog.pg_advisory_unlock_all(), pg_catalog.txid_current_snapshot()";

/// A cancel can arrive between two statements, or be caught by a function.
const CANCEL_ATTEMPTS: usize = 4;
const CANCEL_PATIENCE: Duration = Duration::from_millis(500);

pub struct Session {
    /// Taken on drop.
    client: Option<Object>,
    pub server: Arc<Server>,
    pub profile: Arc<Profile>,
    timeout: Duration,
    /// Whether the server may still be in a transaction of this call's.
    pub busy: bool,
    pub may_have_committed: bool,
    /// Whether its connection was made for this call alone.
    is_disposable: bool,
    /// The server's snapshot after the last read.
    pub snapshot: String,
}

/// What a batch gave besides its first result.
#[derive(Default)]
pub struct BatchSummary {
    /// The count of the last statement.
    pub affected: u64,
    /// Whether the second result holds a value.
    pub second_has_value: bool,
    /// What [`ROLL_BACK`] gave, if the batch ends in it.
    pub snapshot: String,
}

impl Session {
    pub fn new(client: Object, server: Arc<Server>, timeout: Duration) -> Self {
        let profile = server.profile.load_full();
        Self {
            client: Some(client),
            server,
            profile,
            timeout,
            busy: false,
            may_have_committed: false,
            is_disposable: false,
            snapshot: String::new(),
        }
    }

    pub fn client(&self) -> &Client {
        self.client.as_ref().expect("a session has its connection until it is dropped")
    }

    /// Trades the connection for one that will not go back to the pool, and keeps its place there.
    pub fn trade_for(&mut self, connection: ClientWrapper) {
        self.is_disposable = true;
        if let Some(pooled) = &mut self.client {
            **pooled = connection;
        }
    }

    /// The statements that open this call's transaction, each with its semicolon.
    pub fn begin(&mut self, mode: &str) -> String {
        self.busy = true;
        let timeout = self.timeout.as_millis().clamp(1, i32::MAX as u128);
        let search_path = self.profile.search_path.as_ref().map(|path| format!("SET LOCAL search_path = {path};"));
        format!("BEGIN {mode}; SET LOCAL statement_timeout = {timeout}; {}", search_path.unwrap_or_default())
    }

    /// Runs a query of our own on the catalog, in a transaction where no user's object may stand in for a name.
    pub async fn in_catalog<T>(&mut self, query: impl AsyncFnOnce(&Client) -> Result<T, Error>) -> Result<T, Error> {
        let begin = self.begin("READ ONLY") + "SET LOCAL jit = off; SET LOCAL search_path = pg_catalog";
        let (begun, found) = futures::join!(self.client().batch_execute(&begin), query(self.client()));
        self.end("ROLLBACK", begun.and(found)).await
    }

    /// Catches up with the views and functions that were committed before the last read.
    pub async fn refresh_definitions(&mut self) -> Result<(), Error> {
        let known = self.server.definitions.load_full();
        // A read that failed, or a report, leaves no snapshot.
        if known.snapshot == self.snapshot && !self.snapshot.is_empty() {
            return Ok(());
        }
        let snapshot = self.snapshot.clone();
        let current = self.in_catalog(async move |client| known.refreshed(client, snapshot).await).await?;
        self.server.definitions.store(Arc::new(current));
        Ok(())
    }

    /// Ends the transaction in which `result` came about. After a fault of the connection it stays busy.
    pub async fn end<T>(&mut self, ending: &str, result: Result<T, Error>) -> Result<T, Error> {
        if result.as_ref().err().is_none_or(|error| error.code().is_some()) {
            self.busy = self.client().batch_execute(ending).await.is_err();
        }
        result
    }

    /// Runs a batch, whose first result goes into `rows` as the server prints it.
    pub async fn fetch(&self, batch: &str, rows: &mut Rows) -> Result<BatchSummary, Error> {
        let mut messages = pin!(self.client().simple_query_raw(batch).await?);
        let (mut summary, mut results) = (BatchSummary::default(), 0);
        while let Some(message) = messages.try_next().await? {
            match message {
                SimpleQueryMessage::RowDescription(columns) => {
                    results += 1;
                    if results == 1 {
                        rows.set_columns(columns.iter().map(|column| column.name()));
                    }
                }
                SimpleQueryMessage::Row(row) if results == 1 => {
                    let values = (0..row.len()).map(|index| row.try_get(index)).collect::<Result<Vec<_>, _>>()?;
                    rows.push(|index| values[index]);
                }
                SimpleQueryMessage::Row(row) if row.len() == 2 => {
                    summary.snapshot = row.try_get(1)?.unwrap_or_default().into();
                }
                SimpleQueryMessage::Row(row) if results == 2 => summary.second_has_value = row.try_get(0)?.is_some(),
                SimpleQueryMessage::CommandComplete(count) => summary.affected = count,
                _ => {}
            }
        }
        Ok(summary)
    }

    /// Runs `EXPLAIN` or `SHOW` with its parameters.
    pub async fn fetch_report(&self, sql: &Sql<'_>, rows: &mut Rows) -> Result<(), Error> {
        let mut lines = pin!(self.client().query_typed_raw(sql.text, bound(&sql.params)).await?);
        let mut described = false;
        while let Some(line) = lines.try_next().await? {
            if !std::mem::replace(&mut described, true) {
                rows.set_columns(line.columns().iter().map(|column| column.name()));
            }
            let values =
                (0..line.len()).map(|index| line.try_get(index)).collect::<Result<Vec<Option<Printed>>, _>>()?;
            rows.push(|index| values[index].as_ref().map(|value| value.0));
        }
        Ok(())
    }
}

/// A value of a report. Those are text, JSON or XML, whose binary form is their text.
struct Printed<'a>(&'a str);

impl<'a> FromSql<'a> for Printed<'a> {
    fn from_sql(_: &Type, raw: &'a [u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(str::from_utf8(raw)?))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(client) = self.client.take().filter(|_| self.busy || self.is_disposable)
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            match self.busy {
                true => _ = runtime.spawn(abandon(client, self.server.clone())),
                false => drop(Object::take(client)),
            }
        }
    }
}

/// Stops what a connection runs and closes it. It keeps its place in the pool until then.
async fn abandon(client: Object, server: Arc<Server>) {
    // Behind a pooler, the backend lives on.
    let ending = format!("{ROLL_BACK}; DEALLOCATE ALL");
    for _ in 0..CANCEL_ATTEMPTS {
        if client.is_closed() {
            break;
        }
        _ = tokio::time::timeout(server.target.connect_timeout, server.cancel(&client)).await;
        if tokio::time::timeout(CANCEL_PATIENCE, client.batch_execute(&ending)).await.is_ok() {
            break;
        }
    }
    drop(Object::take(client));
}
