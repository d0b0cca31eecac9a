//! The connections to one file: a single writer, and readers beside it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::Result;
use base::os::FileId;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio_util::sync::CancellationToken;

use super::file;
use super::snapshot::Snapshot;
use super::transaction::{failure, reading, writing};
use crate::store::transaction::Store;

/// Most reads take less time than a hop to another thread and back. One that outlasts this starts again there.
const INLINE_READ: Duration = Duration::from_millis(2);
/// How many of SQLite's instructions pass between two looks at the clock.
const INSTRUCTIONS_PER_CHECK: i32 = 500;

/// All of it blocks, but for [`Pool::read_if_quick`].
pub struct Pool {
    path: PathBuf,
    writer: Mutex<Option<Open>>,
    readers: Mutex<Readers>,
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

impl Pool {
    /// Opens nothing yet. The first write makes the file.
    pub fn at(path: PathBuf) -> Self {
        Self { path, writer: Mutex::default(), readers: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        writing(&self.current(&mut self.writer.lock())?.connection, job)
    }

    /// Like [`Self::write`], but a row may come before its parent or have none.
    pub fn fill<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        let connection = file::writer(&self.path)?;
        file::check_parents(&connection, false)?;
        writing(&connection, job)
    }

    /// Gives up if the read needs a new connection or takes long.
    pub fn read_if_quick<R>(&self, job: impl FnOnce(&Store) -> Result<R>) -> Option<Result<R>> {
        let reader = self.idle_reader()?;
        let deadline = Instant::now() + INLINE_READ;
        let result = self.read_on(reader, move || Instant::now() > deadline, job);
        (result.is_ok() || Instant::now() <= deadline).then_some(result)
    }

    pub fn read<R>(&self, cancel: CancellationToken, job: impl FnOnce(&Store) -> Result<R>) -> Result<R> {
        let reader = self.idle_reader().map_or_else(|| self.new_reader(), Ok)?;
        self.read_on(reader, move || cancel.is_cancelled(), job)
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        Snapshot::of(&self.new_reader()?.connection)
    }

    /// The last connection to close moves the WAL into the file.
    pub fn close(&self) {
        self.forget(&mut self.writer.lock());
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
                let open = Open { connection: file::writer(&self.path)?, file: self.file() };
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
            return Ok(Open { connection: file::empty()?, file });
        }
        if self.readers.lock().file != file {
            file = self.current(&mut self.writer.lock())?.file;
        }
        Ok(Open { connection: file::reader(&self.path)?, file })
    }

    fn read_on<R>(
        &self,
        mut reader: Open,
        gives_up: impl FnMut() -> bool + Send + 'static,
        job: impl FnOnce(&Store) -> Result<R>,
    ) -> Result<R> {
        reader.connection.progress_handler(INSTRUCTIONS_PER_CHECK, Some(gives_up)).map_err(failure)?;
        let result = reading(&reader.connection, job);
        let mut readers = self.readers.lock();
        // A transaction whose rollback was interrupted too would keep showing the past.
        if readers.file == reader.file && reader.connection.is_autocommit() {
            readers.idle.push(reader.connection);
        }
        result
    }
}
