//! The lock under which files change. It is made of `flock`s, which end with their process and so never go stale.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::file_lock::FileLock;
use base::home::lacks_room_for;
use base::os::{as_path, bytes_of, exact, files};
use base::repository::top_above;
use base::send_order::Ticket;
use base::settings::Workspace;
use base::work::Work;
use base::{Error, ErrorKind, Result};
use tokio::sync::{OwnedMutexGuard, oneshot};

use crate::access::Access;
use crate::lock_file::locked_file;
use crate::rename_plan;
use crate::temporary::{is_write_in_progress, temporary_name};

const LOCK_FILE: &str = "write.lock";
/// Clients give up on a call after 60 s, and would not learn why.
const PATIENCE: Duration = Duration::from_secs(50);

pub struct WriteLock {
    /// Shuts out the other servers of this workspace, and names the last temporary files.
    /// `None` for a [`Need::Erasing`] on a disk with no room for it, which the folders' locks alone then guard.
    file: Option<FileLock>,
    /// Shut out the servers of other workspaces that reach the same files.
    folders: Vec<FileLock>,
    /// Queues this process's writers fairly, with no thread each.
    _turn: OwnedMutexGuard<()>,
}

/// What the holder of the lock will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Writing,
    /// A permanent delete, which is how a full disk gets room, and so may not depend on any.
    Erasing,
}

fn busy() -> Error {
    Error::new(ErrorKind::Busy, format!("Nothing was changed: other writes have gone on for {PATIENCE:?}"))
        .hint("Retry later; reading works.")
}

impl Access {
    /// Ends once the changes that come before `ticket` are made.
    pub fn after_earlier_changes(self, ticket: Option<Arc<Ticket>>) -> Work<()> {
        self.locked(Need::Writing, ticket, |_, _| Ok(()))
    }

    /// Does blocking work under the lock, once the temporary files of a killed writer are gone.
    pub(super) fn locked<R: Send + 'static>(
        self,
        need: Need,
        ticket: Option<Arc<Ticket>>,
        work: impl FnOnce(&Self, WriteLock) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let (begin, mut has_begun) = oneshot::channel();
        let write = async move {
            if let Some(ticket) = &ticket {
                ticket.turn().await;
            }
            let turn = self.journal.turn.clone().lock_owned().await;
            drop(ticket);
            Work::blocking(move || {
                let lock = WriteLock::take(&self.door.workspace.state_dir, need, turn)?;
                // A wait for a `flock` cannot be broken off, so it may end long after the call was refused.
                begin.send(()).map_err(|()| Error::cancelled())?;
                rename_plan::finish(&self.door.workspace.state_dir);
                lock.remove_temporaries();
                work(&self, lock)
            })
            .await
        };
        Work::future(async move {
            let mut write = std::pin::pin!(write);
            tokio::select! {
                outcome = &mut write => outcome,
                () = tokio::time::sleep(PATIENCE) => {
                    has_begun.close();
                    if has_begun.try_recv().is_ok() { write.await } else { Err(busy()) }
                }
            }
        })
    }
}

impl WriteLock {
    fn take(state_dir: &Path, need: Need, turn: OwnedMutexGuard<()>) -> Result<Self> {
        let file = match locked_file(state_dir, LOCK_FILE) {
            Err(_) if need == Need::Erasing && lacks_room_for(state_dir) => None,
            locked => Some(locked?),
        };
        Ok(Self { file, folders: Vec::new(), _turn: turn })
    }

    fn file(&self) -> io::Result<&File> {
        self.file.as_deref().ok_or(io::ErrorKind::StorageFull.into())
    }

    /// Also locks the repository of each path, else its folder. Once only, so that all lock in one order.
    pub fn cover(&mut self, paths: &[PathBuf]) -> Result<()> {
        let nearest_folder = |path| Path::ancestors(path).skip(1).find(|folder| folder.is_dir());
        let mut folders: Vec<_> =
            paths.iter().filter_map(|path| top_above(path).or_else(|| nearest_folder(path))).collect();
        folders.sort_unstable();
        folders.dedup();
        let started = Instant::now();
        for folder in folders.into_iter().filter_map(|path| File::open(path).ok()) {
            // Any other failure is passed over: NFS cannot lock a folder, and the lock file still holds there.
            while let Err(TryLockError::WouldBlock) = folder.try_lock() {
                if started.elapsed() > PATIENCE {
                    return Err(busy());
                }
                std::thread::sleep(Duration::from_millis(1));
            }
            self.folders.push(FileLock::held(folder));
        }
        Ok(())
    }

    /// Names a temporary file beside each path, and notes them so that they are found after a crash.
    pub fn temporaries_beside(&self, paths: &[&Path]) -> io::Result<Vec<PathBuf>> {
        let temporaries = Vec::from_iter(paths.iter().map(|path| path.with_file_name(temporary_name())));
        // An empty name ends the list, after which a longer one of the past may go on.
        let names = temporaries.iter().map(bytes_of).chain([&[][..]]);
        files::write_all_at(self.file()?, &Vec::from_iter(names.flat_map(|name| name.iter().copied().chain([0]))), 0)?;
        Ok(temporaries)
    }

    pub fn remove_temporaries(&self) {
        self.file.as_ref().inspect(|file| remove_temporaries(file));
    }

    /// Spares later writes the look for each of them.
    pub fn forget_temporaries(&self) {
        _ = self.file().and_then(|file| file.set_len(0));
    }
}

/// Finishes or clears away a write that was killed, at a server's start.
pub fn sweep(workspace: &Workspace) {
    if let Ok(file) = File::open(workspace.state_dir.join(LOCK_FILE))
        && file.try_lock().is_ok()
    {
        rename_plan::finish(&workspace.state_dir);
        remove_temporaries(&file);
    }
}

fn remove_temporaries(lock_file: &File) {
    let mut note = vec![0; lock_file.metadata().map_or(0, |metadata| metadata.len() as usize)];
    _ = files::read_at(lock_file, &mut note, 0);
    for path in note.split(|byte| *byte == 0).take_while(|name| !name.is_empty()) {
        if let Ok((folder, name)) = exact::split(as_path(path))
            && is_write_in_progress(name)
        {
            _ = exact::open_dir(folder).and_then(|folder| folder.remove_file(name));
        }
    }
}
