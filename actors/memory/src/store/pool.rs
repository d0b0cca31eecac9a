//! The connections to one file: a single writer with a queue, and a few readers beside it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::Result;
use base::author::Author;
use base::os::FileId;
use base::work::Work;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::transaction::{Store, failure};
use super::{connection, maintenance};

/// Most reads take less time than a hop to another thread and back. One that outlasts this starts again there.
const INLINE_READ: Duration = Duration::from_millis(2);
/// How many of SQLite's instructions pass between two looks at the clock.
const INSTRUCTIONS_PER_CHECK: i32 = 500;
const SLOW_READERS: usize = 4;

pub struct Memory {
    path: PathBuf,
    /// Tokio's lock is fair, so writes happen in the order they came.
    writer: Arc<tokio::sync::Mutex<Option<Open>>>,
    readers: Mutex<Readers>,
    slow_reads: Arc<Semaphore>,
}

struct Open {
    connection: Connection,
    /// What was at the path, if anything. A connection to a file that was deleted or replaced is of no use.
    file: Option<FileId>,
}

#[derive(Default)]
struct Readers {
    /// The file that the writer has accepted and migrated.
    file: Option<FileId>,
    idle: Vec<Connection>,
}

impl Memory {
    /// Opens nothing yet. The first write makes the file.
    pub fn at(path: PathBuf) -> Self {
        Self {
            path,
            writer: Arc::default(),
            readers: Mutex::default(),
            slow_reads: Semaphore::new(SLOW_READERS).into(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `job` after the writes that came before it. An error rolls all of it back.
    pub async fn write<R: Send + 'static>(
        self: Arc<Self>,
        author: Arc<Author>,
        job: impl FnOnce(&Store) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let agent = (!author.anonymous).then(|| author.name.clone());
        let mut writer = self.writer.clone().lock_owned().await;
        Work::blocking(move || Store::writing(&self.current(&mut writer)?.connection, agent.as_deref(), job)).await
    }

    /// Runs `job` on one state of the memory, beside any write. It may be started twice.
    pub async fn read<R: Send + 'static>(
        self: Arc<Self>,
        cancel: CancellationToken,
        job: impl Fn(&Store) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        if let Some(reader) = self.idle_reader() {
            let deadline = Instant::now() + INLINE_READ;
            let result = self.read_on(reader, move || Instant::now() > deadline, &job);
            if result.is_ok() || Instant::now() <= deadline {
                return result;
            }
        }
        let turn = self.slow_reads.clone().acquire_owned().await;
        Work::blocking(move || {
            let _turn = turn;
            let reader = self.idle_reader().map_or_else(|| self.new_reader(), Ok)?;
            self.read_on(reader, move || cancel.is_cancelled(), &job)
        })
        .await
    }

    /// A copy of the whole database, in a file that has no name. It blocks.
    pub fn snapshot(&self) -> Result<File> {
        Ok(maintenance::copy(&self.new_reader()?.connection)?.into_file())
    }

    /// Waits for the queued writes. The last connection to close moves the WAL into the file.
    pub async fn close(self: Arc<Self>) -> Result<()> {
        let mut writer = self.writer.clone().lock_owned().await;
        Work::blocking(move || {
            self.forget(&mut writer);
            Ok(())
        })
        .await
    }

    fn file(&self) -> Option<FileId> {
        FileId::at(&self.path)
    }

    fn forget(&self, writer: &mut Option<Open>) {
        let readers = std::mem::take(&mut *self.readers.lock());
        drop(readers);
        *writer = None;
    }

    /// The writer of the file that is at the path now.
    fn current<'a>(&self, writer: &'a mut Option<Open>) -> Result<&'a Open> {
        if writer.as_ref().is_some_and(|open| open.file != self.file()) {
            self.forget(writer);
        }
        match writer {
            Some(open) => Ok(open),
            None => {
                let open = Open { connection: connection::writer(&self.path)?, file: self.file() };
                *self.readers.lock() = Readers { file: open.file, idle: Vec::new() };
                Ok(writer.insert(open))
            }
        }
    }

    fn idle_reader(&self) -> Option<Open> {
        let file = self.file();
        let mut readers = self.readers.lock();
        if readers.file == file { readers.idle.pop().map(|connection| Open { connection, file }) } else { None }
    }

    fn new_reader(&self) -> Result<Open> {
        let mut file = self.file();
        if file.is_none() {
            return Ok(Open { connection: connection::empty()?, file });
        }
        if self.readers.lock().file != file {
            file = self.current(&mut self.writer.blocking_lock())?.file;
        }
        Ok(Open { connection: connection::reader(&self.path)?, file })
    }

    fn read_on<R>(
        &self,
        mut reader: Open,
        gives_up: impl FnMut() -> bool + Send + 'static,
        job: impl Fn(&Store) -> Result<R>,
    ) -> Result<R> {
        reader.connection.progress_handler(INSTRUCTIONS_PER_CHECK, Some(gives_up)).map_err(failure)?;
        let result = Store::reading(&reader.connection, job);
        let mut readers = self.readers.lock();
        // A transaction whose rollback was interrupted too would keep showing the past.
        if readers.file == reader.file && reader.connection.is_autocommit() {
            readers.idle.push(reader.connection);
        }
        result
    }
}
