//! One memory, whichever database holds it, for the calls of a server.

use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::Result;
use base::author::Author;
use base::work::Work;
use sql::Endpoint;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;

use super::queue::{Batch, Queue};
use super::transaction::Store;
use super::{postgres, sqlite};

const SLOW_READERS: usize = 4;

pub struct Memory {
    pub(super) pool: Pool,
    writes: Queue,
    /// Held by the caller that runs the next batch of writes, for all who wait.
    turn_to_write: Arc<Mutex<()>>,
    slow_reads: Arc<Semaphore>,
}

pub(super) enum Pool {
    Sqlite(Box<sqlite::Pool>),
    Postgres(Box<postgres::Pool>),
}

impl Memory {
    /// Opens nothing yet. The first write makes the file.
    pub fn in_file(path: PathBuf) -> Self {
        Self::new(Pool::Sqlite(sqlite::Pool::at(path).into()))
    }

    /// Connects to nothing yet. The first call makes the schema.
    pub fn on_server(endpoint: Endpoint) -> Self {
        Self::new(Pool::Postgres(postgres::Pool::new(endpoint).into()))
    }

    fn new(pool: Pool) -> Self {
        let slow_reads = Semaphore::new(SLOW_READERS).into();
        Self { pool, writes: Queue::default(), turn_to_write: Arc::default(), slow_reads }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Pool::Sqlite(pool) = &self.pool { Some(pool.path()) } else { None }
    }

    pub fn endpoint(&self) -> Option<&Endpoint> {
        if let Pool::Postgres(pool) = &self.pool { Some(pool.endpoint()) } else { None }
    }

    /// Runs `job` after the writes that came before it, and returns once its changes would outlast a power cut.
    /// An error rolls all of it back.
    pub async fn write<R: Send + 'static>(
        self: Arc<Self>,
        author: Arc<Author>,
        job: impl FnOnce(&Store) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let mut result = pin!(self.writes.push((!author.anonymous).then(|| author.name.clone()), job));
        loop {
            let turn = tokio::select! {
                biased;
                result = &mut result => return result,
                turn = self.turn_to_write.clone().lock_owned() => turn,
            };
            let memory = self.clone();
            Work::blocking(move || {
                let _turn = turn;
                memory.write_batch();
                Ok(())
            })
            .await?;
        }
    }

    fn write_batch(&self) {
        if self.writes.is_empty() {
            return;
        }
        let mut batch = Batch::default();
        let job = |store: &Store| self.writes.run(store, &mut batch);
        let ending = match &self.pool {
            Pool::Sqlite(pool) => pool.write(job),
            Pool::Postgres(pool) => pool.write(job),
        };
        self.writes.answer(batch, ending);
    }

    /// Runs `job` on one state of the memory, beside any write. It may be started twice.
    pub async fn read<R: Send + 'static>(
        self: Arc<Self>,
        cancel: CancellationToken,
        job: impl Fn(&Store) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        if let Pool::Sqlite(pool) = &self.pool
            && let Some(result) = pool.read_if_quick(&job)
        {
            return result;
        }
        let asked = Instant::now();
        let turn = self.slow_reads.clone().acquire_owned().await;
        Work::blocking(move || {
            let _turn = turn;
            match &self.pool {
                Pool::Sqlite(pool) => pool.read(cancel, job),
                Pool::Postgres(pool) => pool.read(asked, job),
            }
        })
        .await
    }

    /// Closes connections to a server that have gone unused this long.
    pub fn close_idle(&self, lifetime: Duration) {
        if let Pool::Postgres(pool) = &self.pool {
            pool.close_idle(lifetime);
        }
    }

    /// Waits for the queued writes.
    pub async fn close(self: Arc<Self>) -> Result<()> {
        let turn = self.turn_to_write.clone().lock_owned().await;
        Work::blocking(move || {
            let _turn = turn;
            while !self.writes.is_empty() {
                self.write_batch();
            }
            match &self.pool {
                Pool::Sqlite(pool) => pool.close(),
                Pool::Postgres(pool) => pool.close_idle(Duration::ZERO),
            }
            Ok(())
        })
        .await
    }
}

/// Where it is, with no password.
impl fmt::Display for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.pool {
            Pool::Sqlite(pool) => pool.path().display().fmt(formatter),
            Pool::Postgres(pool) => pool.name().fmt(formatter),
        }
    }
}
