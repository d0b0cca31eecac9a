//! Where copies wait between uses, and the locks by which servers take turns with them.
//!
//! A checkout's pool is a private folder under the home. Slot `0` is the folder `0`, and the file `0.lock` with its
//! record. The copy lies inside that folder, under the checkout's own name, since some tools go by it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::Result;
use base::author::AgentId;
use base::error::Context;
use base::file_lock::FileLock;
use base::home::{Home, create_private_dir, path_key};
use base::os::files::private_options;
use serde::{Deserialize, Serialize};

use super::files::entries;
use crate::git::View;
use crate::lock_file::locked_file;

const LOCK_EXTENSION: &str = "lock";

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// The top of the checkout.
    pub original: PathBuf,
    pub author: Option<AgentId>,
    /// New for each use, so that a server can tell whether another has had the copy since.
    pub use_id: String,
}

impl Record {
    pub fn of(slot: &Path) -> Self {
        let text = std::fs::read(slot.with_extension(LOCK_EXTENSION)).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }
}

/// The folder that holds all pools.
pub fn pools(home: &Home) -> PathBuf {
    home.path().join("copies")
}

pub fn pool_of(home: &Home, top: &Path) -> PathBuf {
    pools(home).join(path_key(top))
}

/// The folder of each slot of a pool, with when it was last taken or given back.
pub fn slots(pool: &Path) -> Vec<(PathBuf, SystemTime)> {
    let locks = entries(pool).into_iter().map(|(name, _)| pool.join(name));
    let locks = locks.filter(|file| file.extension().is_some_and(|extension| extension == LOCK_EXTENSION));
    locks.filter_map(|lock| Some((lock.with_extension(""), lock.metadata().ok()?.modified().ok()?))).collect()
}

/// A slot that is locked until this is dropped, or its server dies.
pub struct Slot {
    pub folder: PathBuf,
    lock: FileLock,
}

impl Slot {
    /// A free slot with a copy in it, best the one that the author had last. Else an empty one.
    pub fn take_for(view: &View, author: &AgentId) -> Result<Self> {
        let pool = pool_of(&view.door().workspace.home, &view.repository.top);
        create_private_dir(&pool)?;
        let is_numbered = |slot: &Path| {
            slot.file_name().and_then(|name| name.to_str()).is_some_and(|name| name.parse::<u32>().is_ok())
        };
        let mut filled = slots(&pool);
        filled.retain(|(slot, _)| is_numbered(slot) && slot.exists());
        // The author's own come first, the last used of them first. Of the others, the one that has waited longest does.
        filled.sort_by_key(|(_, used)| *used);
        let (own, others): (Vec<_>, Vec<_>) =
            filled.into_iter().map(|(slot, _)| slot).partition(|slot| Record::of(slot).author.as_ref() == Some(author));
        let numbered = (0u32..).map(|number| pool.join(number.to_string()));
        let mut candidates = own.into_iter().rev().chain(others).chain(numbered);
        loop {
            if let Some(slot) = candidates.next().map(|folder| Self::try_take(&folder)).transpose()?.flatten() {
                return Ok(slot);
            }
        }
    }

    /// `None` if it is in use.
    pub fn try_take(folder: &Path) -> Result<Option<Self>> {
        let path = folder.with_extension(LOCK_EXTENSION);
        let cannot_lock = format!("Cannot lock {} (under BETTER_MCP_HOME)", path.display());
        let lock =
            private_options().read(true).write(true).create(true).truncate(false).open(&path).context(&cannot_lock)?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { folder: folder.into(), lock: FileLock::held(lock) })),
            Err(std::fs::TryLockError::WouldBlock) => Ok(None),
            Err(error) => Err(error).context(cannot_lock),
        }
    }

    /// Keeps the slot locked if the server dies, and no longer than this value otherwise.
    pub fn share(&self) -> std::io::Result<File> {
        self.lock.try_clone()
    }

    pub fn wait_for(pool: &Path, name: &str) -> Result<Self> {
        Ok(Self { folder: pool.join(name), lock: locked_file(pool, &format!("{name}.{LOCK_EXTENSION}"))? })
    }

    /// Records a new use, and returns its id.
    pub fn begin_use(&mut self, original: &Path, author: Option<&AgentId>) -> Result<String> {
        let use_id = uuid::Uuid::new_v4().simple().to_string();
        let record =
            Record { original: original.to_string_lossy().into_owned().into(), author: author.cloned(), use_id };
        let text = serde_json::to_vec(&record).context("Cannot record a copy's use")?;
        self.lock.write_all(&text)?;
        self.lock.set_len(text.len() as u64)?;
        Ok(record.use_id)
    }
}
