//! The writes that wait their turn. Those that wait together commit together, and so share one sync of the disk.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use base::{Error, Result};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::transaction::Store;

/// No further write joins a commit after this, since the first is waiting and so are other servers.
const LONGEST_BATCH: Duration = Duration::from_millis(50);
/// PostgreSQL slows down past 64 savepoints in a transaction.
const LARGEST_BATCH: usize = 60;

type Anything = Box<dyn Any + Send>;
type Job = Box<dyn FnOnce(&Store) -> Result<Anything> + Send>;
/// The outer error is a panic.
type Outcome = std::thread::Result<Result<Anything>>;

struct Write {
    job: Job,
    agent: Option<String>,
    reply: oneshot::Sender<Outcome>,
}

#[derive(Default)]
pub struct Queue(Mutex<VecDeque<Write>>);

/// The writes of one transaction, whose callers hear nothing until it has ended.
#[derive(Default)]
pub struct Batch(Vec<(oneshot::Sender<Outcome>, Outcome)>);

impl Queue {
    /// The future gives what came of `job`, once some batch has had it. Dropping it before then withdraws the write.
    pub fn push<R: Send + 'static, J: FnOnce(&Store) -> Result<R> + Send + 'static>(
        &self,
        agent: Option<String>,
        job: J,
    ) -> impl Future<Output = Result<R>> + use<R, J> {
        let (reply, outcome) = oneshot::channel();
        self.0.lock().push_back(Write { job: Box::new(|store| Ok(Box::new(job(store)?))), agent, reply });
        async {
            let result = outcome.await.map_err(|_| Error::cancelled())?.unwrap_or_else(|panic| resume_unwind(panic))?;
            Ok(*result.downcast().expect("a write gets its own job's result"))
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    /// Runs writes that wait, each all or nothing. After an error the transaction must not be committed.
    pub fn run(&self, store: &Store, batch: &mut Batch) -> Result<()> {
        let started = Instant::now();
        // The first needs no savepoint, as nothing else is lost with it.
        let Some(first) = self.pop() else { return Ok(()) };
        batch.run(first, store)?;
        while batch.0.len() < LARGEST_BATCH && started.elapsed() < LONGEST_BATCH && !self.is_empty() {
            store.execute("SAVEPOINT write", ())?;
            store.transaction.flush()?;
            let Some(next) = self.pop() else { break };
            if let Err(error) = batch.run(next, store) {
                // A full disk or a lost connection has ended the whole transaction, and then this fails.
                store.transaction.roll_back_to("write").map_err(|_| error)?;
            }
            store.execute("RELEASE write", ())?;
        }
        Ok(())
    }

    /// Tells each caller, given how the transaction ended. If it could not even begin, that holds for all who wait.
    pub fn answer(&self, Batch(writes): Batch, ending: Result<()>) {
        if let (true, Err(error)) = (writes.is_empty(), &ending) {
            std::mem::take(&mut *self.0.lock())
                .into_iter()
                .for_each(|write| _ = write.reply.send(Ok(Err(error.clone()))));
        }
        for (reply, outcome) in writes {
            _ = reply.send(outcome.map(|result| ending.clone().and(result)));
        }
    }

    fn pop(&self) -> Option<Write> {
        let mut waiting = self.0.lock();
        std::iter::from_fn(|| waiting.pop_front()).find(|write| !write.reply.is_closed())
    }
}

impl Batch {
    fn run(&mut self, Write { job, agent, reply }: Write, store: &Store) -> Result<()> {
        // A statement that fails later must not be put down to the next write. The first shares the commit's trip.
        let flush = || if self.0.is_empty() { Ok(()) } else { store.transaction.flush() };
        let run = || job(&store.for_agent(agent.as_deref())).and_then(|result| flush().map(|()| result));
        let outcome = catch_unwind(AssertUnwindSafe(run));
        let status = match &outcome {
            Ok(result) => result.as_ref().map(drop).map_err(Error::clone),
            Err(_) => Err(Error::failed("A write to the memory failed")),
        };
        self.0.push((reply, outcome));
        status
    }
}
