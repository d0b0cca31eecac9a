//! One landing at a time, through any server.

use std::fs::TryLockError;
use std::time::Duration;

use base::Result;
use base::error::Context;
use base::file_lock::FileLock;
use base::settings::Workspace;
use base::work::Work;

use crate::lock_file::lock_file;

const POLL: Duration = Duration::from_millis(20);

/// It ends when it is dropped, or with its process.
pub struct LandingTurn {
    _lock: FileLock,
}

impl LandingTurn {
    /// It polls, since a wait for a file's lock cannot be broken off.
    pub async fn wait(workspace: &Workspace) -> Result<Self> {
        let folder = workspace.common_dir.clone();
        let file = Work::blocking(move || lock_file(&folder, "landing.lock")).await?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _lock: FileLock::held(file) }),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(POLL).await,
                Err(TryLockError::Error(error)) => return Err(error).context("Cannot take a turn to land"),
            }
        }
    }
}
